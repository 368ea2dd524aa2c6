// The pieces that several views are made of.

import { download, get } from "source";
import { allChosen, changed, choose, chosen, scope, viewOf } from "address";
import { h } from "dom";
import { whole } from "words";

export const card = (id, ...content) => h("section", { class: "card", id }, ...content);
export const heading = (title, ...beside) => h("div", { class: "heading" }, h("h1", {}, title), ...beside);
export const hint = (...text) => h("p", { class: "hint" }, ...text);
export const empty = (...text) => h("p", { class: "empty" }, ...text);
export const rows = (items) => h("ol", { class: "rows" }, items);
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.filter(Boolean).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

export const productView = (item) => viewOf("product", { item });
export const productLink = ({ item, name }) => h("a", { href: productView(item), title: item }, name);
export const productLinks = (items, joint = " + ") => items.flatMap((item, place) => [place > 0 && joint, productLink(item)]);

const field = (label, control) => h("label", {}, h("span", {}, label), control);

/** A search is one step of the browser's history, however many letters it has. */
export const search = (label) => field(label, h("input", {
  type: "search", maxlength: 200, autocomplete: "off", value: chosen("q") ?? "",
  oninput: ({ target }) => choose({ q: target.value }, { replace: Boolean(chosen("q")) }),
}));

export const menu = (label, name, options) => field(label, h("select", {
  value: chosen(name) ?? "", onchange: ({ target }) => choose({ [name]: target.value }),
}, options.map(([value, text]) => h("option", { value }, text))));

export const dateField = (label, name) => field(label, h("input", {
  type: "date", max: "9999-12-31", value: chosen(name) ?? "",
  onchange: ({ target }) => choose({ [name]: target.value }, { replace: Boolean(chosen(name)) }),
}));

/** `kind` is product or category. */
export const itemPicker = (label, kind, pick, attributes) => h("fim-picker", {
  label, ...attributes,
  find: async (q) => (await get("products", { scope: kind === "product" ? scope() : "all", kind, q, limit: 8 })).results,
  pick: ({ item }) => pick(item),
});

export const categoryPicker = ({ has_categories }) =>
  has_categories && itemPicker("Category", "category", (category) => choose({ category }));

/** The products and categories that the address holds under these names, each with a way to drop it. */
export async function chips(prefixes) {
  const held = Object.keys(prefixes).flatMap((name) => allChosen(name).map((item) => [name, item]));
  const { results } = held.length ? await get("products", { item: held.map(([, item]) => item) }) : { results: [] };
  return h("p", { class: "chips" }, held.map(([name, item]) => {
    const known = results.find((product) => product.item === item) ?? { item, name: item };
    const onclick = () => choose({ [name]: allChosen(name).filter((other) => other !== item) });
    return h("span", { class: "chip chosen" }, prefixes[name], productLink(known),
      h("button", { "aria-label": `Remove ${known.name}`, onclick }, "×"));
  }));
}

export const exportButton = (name, parameters) =>
  h("button", { class: "button", onclick: () => download(name, parameters) }, "Export CSV");

/** The page that the address asks for under this name or, if the list has shrunk, its last. */
export async function paged(load, limit, name = "page") {
  let page = Math.min(Math.max(1, parseInt(chosen(name)) || 1), 1e6);
  let answer = await load({ offset: (page - 1) * limit, limit });
  const last = Math.max(1, Math.ceil(answer.total / limit));
  if (page > last) answer = await load({ offset: ((page = last) - 1) * limit, limit });
  const turn = (to, label, sign) => h("button", {
    class: "button", "aria-label": label, "aria-disabled": to < 1 || to > last,
    onclick: () => to >= 1 && to <= last && choose({ page: chosen("page"), [name]: to > 1 && to }),
  }, sign);
  const first = (page - 1) * limit;
  const pager = answer.total > 1 && h("div", { class: "footing" },
    h("span", { class: "hint", id: name }, `${whole(first + 1)}–${whole(first + answer.results.length)} of ${whole(answer.total)}`),
    last > 1 && turn(page - 1, "Previous page", "‹"), last > 1 && turn(page + 1, "Next page", "›"));
  return { ...answer, pager };
}

/** A column is its heading, what explains it, its cell, and for figures the name to sort by. */
export function table(columns, records, sorted) {
  const title = ({ label, help, sort, isText }) => {
    const isSorted = sort && sorted?.sort === sort;
    const order = isSorted && sorted.order === "desc" && "asc";
    return h("th", { scope: "col", class: isText ? null : "number", title: help, "aria-sort": isSorted ? `${sorted.order}ending` : null },
      sort && sorted ? h("a", { href: changed({ sort, order }) }, label) : label);
  };
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(title))),
    h("tbody", { class: "rows" }, records.map((record) =>
      h("tr", {}, columns.map(({ cell, isText }) => h("td", { class: isText ? null : "number" }, cell(record)))))));
}
