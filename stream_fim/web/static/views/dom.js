// Building the page. Text only ever enters it as text nodes, so a product's name is never markup.

export const $ = (selector) => document.querySelector(selector);

export function h(tag, { onclick, ...attributes }, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.onclick = onclick;
  element.append(...children);
  return element;
}

/** Change `parent` in place, so that a live update loses no click, scroll position or focus. */
export function show(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  patch(parent, children.map((child) => (child instanceof Node ? child : new Text(child))));
  const again = [...parent.querySelectorAll("[data-key]")].find((e) => e.dataset.key === focused);
  again?.focus({ preventScroll: true });
}

function patch(parent, children) {
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(child);
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (old instanceof Text) old.data === child.data || (old.data = child.data);
    else {
      for (const name of old.getAttributeNames()) child.hasAttribute(name) || old.removeAttribute(name);
      for (const { name, value } of child.attributes) old.setAttribute(name, value);
      old.onclick = child.onclick;
      patch(old, [...child.childNodes]);
    }
  });
}

export const say = (selector, text) => show($(selector), [text]);

/** A function that loads and then draws, unless a later call has been made meanwhile. */
export function view(load, draw) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    const loaded = await load();
    if (turn === latest) draw(loaded);
  };
}
