// A basket to try, and what would be offered with it.

import { get } from "source";
import { $, h, say, show, view } from "dom";
import { state } from "state";
import { nameOf, percent } from "words";

const basket = new Map(); // from item to name
const field = $("#product");

export const refreshBasket = view(
  () => get("recommend", { scope: state.scope, item: [...basket.keys()], limit: 6 }),
  ({ results, unknown }) => {
    const title = !results.length ? "Nothing to offer" : basket.size ? "Offer with it" : "Start with a best seller";
    say("#offers-title", unknown.length ? `Not known: ${unknown.join(", ")}. ${title}` : title);
    show($("#offers"), results.map(offer));
  },
);

function offer({ item, name = item, rule, score }) {
  const why = rule
    ? `In ${percent(rule.confidence)} of baskets with ${rule.antecedent.map((i) => basket.get(i) ?? i).join(" + ")}`
    : `Best seller, in ${percent(score)} of baskets`;
  return h("li", {},
    h("button", { class: "offer", "data-key": item, onclick: () => add({ item, name }) },
      h("span", {}, h("strong", {}, name), h("small", {}, why)),
      h("span", { class: "sign", "aria-label": "Add" }, "+")));
}

async function matches() {
  const q = field.value.trim();
  if (!q) return [];
  const { results } = await get("itemsets", { scope: state.scope, q, max_length: 1, limit: 50 });
  const found = results.map((single) => ({ item: single.items[0], name: nameOf(single.items[0], single) }));
  const exact = ({ item, name }) => [item, name].some((text) => text.toLowerCase() === q.toLowerCase());
  return found.sort((a, b) => exact(b) - exact(a)).slice(0, 5);
}

const refreshMatches = view(matches, (found) => {
  const chips = found.map((product) =>
    h("button", { class: "chip", onclick: () => (add(product), field.focus()) }, product.name));
  const none = field.value.trim() ? [h("span", { class: "hint" }, "No frequent product matches.")] : [];
  show($("#matches"), chips.length ? chips : none);
});

function add({ item, name }) {
  basket.set(item, name);
  field.value = "";
  changed();
}

function changed() {
  show($("#contents"), [...basket].map(([item, name]) =>
    h("button", { class: "chip", "aria-label": `Remove ${name}`, onclick: () => remove(item) }, `${name} ×`)));
  refreshMatches();
  refreshBasket();
}

function remove(item) {
  basket.delete(item);
  changed();
  if (document.activeElement === document.body) $("#contents > :last-child, #basket form .button").focus();
}

field.oninput = refreshMatches;
$("#basket form").onsubmit = async (event) => {
  event.preventDefault();
  const typed = field.value.trim();
  if (typed) add((await matches())[0] ?? { item: typed, name: typed });
};
