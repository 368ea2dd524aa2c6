// Building the page. Text only ever enters it as text nodes, so a product's name is never markup.

export const $ = (selector) => document.querySelector(selector);

const SVG = new Set(["svg", "path", "title"]);
const isProperty = (name, value) => typeof value === "function" || name === "value";
// What is absent still takes a place, so that its neighbours keep theirs when it comes.
const nodes = (children) => children.flat().map((child) => (child instanceof Node ? child : new Text(child || "")));

export function h(tag, { svg = SVG.has(tag), ...fields }, ...children) {
  const element = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.append(...nodes(children));
  element.properties = {};
  for (const [name, value] of Object.entries(fields)) {
    if (isProperty(name, value)) element.properties[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  return Object.assign(element, element.properties);
}

/** Change `parent` in place, so that a live update loses no click, scroll position, text or focus. */
export function show(parent, ...content) {
  const children = nodes(content);
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(child);
    else if (old.nodeName !== child.nodeName || old.id !== child.id) old.replaceWith(child);
    else if (old instanceof Text) old.data === child.data || (old.data = child.data);
    else patch(old, child);
  });
}

function patch(old, fresh) {
  for (const name of old.getAttributeNames()) fresh.hasAttribute(name) || old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.getAttribute(name) === value || old.setAttribute(name, value);
  if (!old.localName.startsWith("fim-")) show(old, ...fresh.childNodes); // Those draw themselves.
  // A value is set only when it changes, which leaves a half-typed date alone.
  for (const name in { ...old.properties, ...fresh.properties }) {
    const value = fresh.properties[name] ?? null;
    if (old[name] !== value && (old !== document.activeElement || old.properties[name] !== value)) old[name] = value;
  }
  old.properties = fresh.properties;
}
