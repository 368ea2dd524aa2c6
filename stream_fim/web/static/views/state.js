// What the user has chosen. The store and the search are kept in the address, so it can be shared.

const address = new URLSearchParams(location.hash.slice(1));
const listeners = [];

export const state = {
  scope: address.get("scope") ?? "all",
  q: address.get("q") ?? "",
  fold: true,
  negated: false,
  status: null, // the latest answer about the feed
};

export function choose(changes) {
  Object.assign(state, changes);
  const hash = new URLSearchParams({ scope: state.scope, q: state.q });
  // In a notebook's frame, a bare "#" would resolve against the notebook's address.
  history.replaceState(null, "", new URL(`#${hash}`, location.href));
  for (const listener of listeners) listener(changes);
}

/** A rule's own count dates from when it was last published, but its support is kept current. */
export const basketsWith = (rule) =>
  Math.max(Math.round(rule.support * state.status.baskets), state.status.window?.min_count ?? 1);

export const onChoice = (listener) => listeners.push(listener);

/** The parameters that pick the rules which the table and the plot show. */
export function ruleFilter() {
  const folded = state.fold ? { redundant: false, max_consequent_length: 1 } : {};
  return { scope: state.scope, q: state.q, negated: state.negated, ...folded };
}
