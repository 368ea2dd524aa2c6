// The leading pairs as arcs beside a list of products, which has room for their whole names.

import { changed } from "address";
import { h } from "dom";
import { card, hint, productLink } from "parts";
import { itemsOf, titleOf } from "plot";

const PRODUCTS = 13, ROW = 44; // The height of a row in the style sheet.

export function arcs(links) {
  const { products, pairs } = leading(links.filter((link) => itemsOf(link).length === 2));
  const most = Math.max(...pairs.map(({ together }) => together));
  const arc = (link) => {
    const [top, bottom] = itemsOf(link).map((item) => ROW * (products.findIndex((p) => p.item === item) + 0.5)).sort((a, b) => a - b);
    const reach = 130 * Math.sqrt((bottom - top) / (ROW * products.length));
    return h("a", { svg: true, href: changed({ item: itemsOf(link) }), onclick: () => scrollTo(0, 0) },
      h("title", {}, titleOf(link)),
      h("path", { d: `M0,${top} C${reach},${top} ${reach},${bottom} 0,${bottom}`, "stroke-width": 2.5 + 5 * (link.together / most) }));
  };
  const height = ROW * products.length;
  return card("arcs",
    h("h2", {}, "The leading pairs"),
    hint(pairs.length ? "A thicker line is more baskets. A line leads to its rule, and a name to its product." : "No pairs to draw."),
    h("div", { class: "arcs" },
      h("ol", { class: "rows" }, products.map((product) => h("li", {}, productLink(product)))),
      h("svg", { class: "rows", height, viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none" }, pairs.map(arc))));
}

/** The first pairs that fit. A product comes next to its first partner, which keeps the arcs short. */
function leading(links) {
  const products = [], pairs = [];
  for (const link of links) {
    const ends = [link.left[0], link.right[0]], places = ends.map(({ item }) => products.findIndex((p) => p.item === item));
    const fresh = ends.filter((_, end) => places[end] < 0);
    if (products.length + fresh.length > PRODUCTS || pairs.length === 2 * PRODUCTS) continue;
    products.splice(fresh.length === 1 ? Math.max(...places) + 1 : products.length, 0, ...fresh);
    pairs.push(link);
  }
  return { products, pairs };
}
