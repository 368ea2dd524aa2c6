// The products, best sellers first.

import { get } from "source";
import { chosen, scope } from "address";
import { h } from "dom";
import { card, categoryPicker, chips, empty, heading, paged, productLink, rows, search } from "parts";
import { about, counted } from "words";

export async function products(status) {
  const filter = { scope: scope(), q: chosen("q"), category: chosen("category") };
  const [{ results, pager }, held] = await Promise.all([paged((page) => get("products", { ...filter, ...page }), 20), chips({ category: "" })]);
  return [card("products",
    heading("How is a product doing?"),
    h("div", { class: "filters" }, search("Search by name or code"), categoryPicker(status)),
    held,
    results.length ? rows(results.map(productRow)) : empty("No product matches. One that is in very few baskets is not listed."),
    pager)];
}

export const productRow = (product) => h("li", { class: "row" },
  h("div", { class: "text" }, productLink(product), h("small", {}, product.categories.map(({ short }) => short).join(" · "))),
  h("div", { class: "figure" }, product.count > 0 && about(product.exact, counted(product.count, "basket"))));
