// Products on a ring, joined when they sell together. A ring stays still as the figures move.

import { get } from "source";
import { chart, colour, tip } from "charts";
import { say, view } from "dom";
import { describe } from "plot";
import { choose, state } from "state";
import { nameOf, productName } from "words";

const PALETTE = ["#14a394", "#e8833a", "#6366f1", "#d6567f", "#3b9bd8", "#93a52b", "#a463c9", "#c99a1a"];
const draw = chart("#graph .chart");

export const refreshGraph = view(
  () => get("rules", { scope: state.scope, q: state.q, max_length: 2, min_lift: 1.1, sort: "leverage", limit: 200 }),
  ({ results: rules }) => {
    say("#graph .hint", rules.length ? "Thicker lines are more baskets. Select a product to search for it." : "No pairs to draw.");
    draw((width) => {
      const narrow = width < 480;
      const { products, pairs } = strongest(rules, narrow ? 24 : 44);
      const most = Math.max(...pairs.map((rule) => rule.support));
      const nodes = groups(products).flatMap((group, place) => group.map((item) => ({
        id: item,
        name: products.get(item).name,
        itemStyle: { color: PALETTE[place % PALETTE.length] },
        tip: () => tip(products.get(item).name, ""),
        onclick: () => choose({ q: products.get(item).q }),
      })));
      const placeOf = (item) => nodes.findIndex(({ id }) => id === item);
      const [margin, letters] = narrow ? [90, 14] : [112, 16];
      return {
        series: {
          type: "graph", layout: "circular", circular: { rotateLabel: true },
          left: margin, right: margin, top: margin, bottom: margin,
          symbolSize: narrow ? 7 : 9,
          label: {
            show: true, color: colour("ink"), fontSize: narrow ? 10 : 11,
            formatter: ({ name }) => shortened(name, letters),
          },
          lineStyle: { opacity: 0.6, curveness: 0.3 },
          emphasis: { focus: "adjacency" },
          data: nodes,
          links: pairs.map((rule) => ({
            source: placeOf(rule.antecedent[0]), target: placeOf(rule.consequent[0]),
            tip: () => describe(rule),
            lineStyle: { color: nodes[placeOf(rule.antecedent[0])].itemStyle.color, width: 0.5 + 4 * Math.sqrt(rule.support / most) },
          })),
        },
      };
    });
  },
);

/** Cut from the middle, since the products of one range often differ only at the end. */
function shortened(name, letters) {
  const all = [...name];
  if (all.length <= letters) return name;
  return `${all.slice(0, letters / 2 - 1).join("").trim()}…${all.slice(-letters / 2).join("").trim()}`;
}

/** The first pairs that fit on a ring of `size` products, each pair once. */
function strongest(rules, size) {
  const products = new Map(), pairs = [];
  for (const rule of rules) {
    const ends = [rule.antecedent[0], rule.consequent[0]];
    const fresh = ends.filter((item) => !products.has(item));
    if (products.size + fresh.length > size || products.get(ends[0])?.partners.includes(ends[1])) continue;
    for (const item of fresh) products.set(item, { name: nameOf(item, rule), q: productName(item, rule), partners: [] });
    ends.forEach((item, end) => products.get(item).partners.push(ends[1 - end]));
    pairs.push(rule);
  }
  return { products, pairs };
}

/** Each product sits with its strongest partner. */
function groups(products) {
  const groupOf = new Map();
  for (const [item, { partners: [partner] }] of products) {
    const group = groupOf.get(item) ?? groupOf.get(partner) ?? new Set();
    for (const member of [item, partner]) groupOf.set(member, group.add(member));
  }
  return [...new Set(groupOf.values())].map((group) => [...group].sort()).sort();
}
