// The whole view is in the address, so it can be shared, reloaded and gone back to.

/** The choices that follow the user from view to view. */
const LASTING = ["scope", "hide", "basket"];
const current = () => new URLSearchParams(location.hash.slice(1));

export const chosen = (name) => current().get(name) ?? undefined;
export const allChosen = (name) => current().getAll(name);
export const scope = () => chosen("scope") || "all";

/** This view with some choices changed, from its first page. An empty choice is dropped. */
export function changed(changes, from = current()) {
  for (const [name, values] of Object.entries({ page: null, ...changes })) {
    from.delete(name);
    for (const value of new Set([values].flat())) if (value) from.append(name, value);
  }
  return `#${from}`;
}

export const viewOf = (view, choices) =>
  changed({ view, ...choices }, new URLSearchParams([...current()].filter(([name]) => LASTING.includes(name))));

export function go(hash, { replace = false } = {}) {
  // In a notebook's frame, a bare "#" would resolve against the notebook's address.
  const url = new URL(hash, location.href);
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new Event("popstate"));
}

export const choose = (changes, how) => go(changed(changes), how);

addEventListener("click", (event) => {
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(hash);
});
