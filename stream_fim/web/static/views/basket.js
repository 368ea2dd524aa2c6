// A basket to try, and what would be offered with it.

import { get } from "source";
import { allChosen, choose, scope } from "address";
import { h } from "dom";
import { card, chips, empty, heading, hint, itemPicker, productLink, rows } from "parts";
import { percent } from "words";

const add = (item) => choose({ basket: [...allChosen("basket"), item] });

export async function basket() {
  const item = allChosen("basket");
  const [{ results, unknown }, known, held] = await Promise.all([
    get("recommend", { scope: scope(), item, exclude: allChosen("hide"), limit: 8 }),
    item.length && get("products", { item }),
    chips({ basket: "" }),
  ]);
  const nameOf = (item) => known.results.find((product) => product.item === item)?.name ?? item;
  // The second click of a double one would land on the next offer.
  const button = ({ item, name = item }) =>
    h("button", { class: "sign", "aria-label": `Add ${name}`, onclick: ({ detail }) => detail > 1 || add(item) }, "+");
  return [card("basket",
    heading("Try a basket"),
    h("div", { class: "filters" }, itemPicker("Add a product", "product", add)),
    held,
    unknown.length > 0 && hint(`Not known: ${unknown.join(", ")}.`),
    h("h2", {}, item.length ? "Offer with it" : "Start with a best seller"),
    results.length ? rows(results.map((offer) => offerRow(offer, nameOf, button(offer)))) : empty("Nothing to offer."))];
}

export function offerRow({ item, name = item, reason, rule, score }, nameOf, button) {
  const why = {
    rule: () => `In about ${percent(rule.confidence)} of baskets with ${nameOf(rule.antecedent[0])}`,
    category: () => "Sells with others of the same category",
    best_seller: () => `Best seller, in about ${percent(score)} of baskets`,
  }[reason]();
  return h("li", { class: "row offer" }, button, h("div", { class: "text" }, productLink({ item, name }), h("small", {}, why)));
}
