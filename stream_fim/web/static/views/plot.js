// Each rule as a dot that leads to it: how common it is, against how often it holds.

import { choose } from "address";
import { axis, chart, colour, tip } from "charts";
import { h } from "dom";
import { card, hint } from "parts";
import { about, counted, percent, times, whole } from "words";

const names = (items) => items.map(({ name }) => name).join(" + ");
export const titleOf = ({ left, right }) => `${names(left)} → ${names(right)}`;
export const itemsOf = ({ left, right }) => [...left, ...right].map(({ item }) => item);

export function plot({ results: links, total }) {
  const data = links.map((link) => ({
    value: [link.together, link.confidence],
    tip: () => tip(titleOf(link), `Holds ${percent(link.confidence)} of the time, in ${about(link.exact, counted(link.together, "basket"))}. Lift ${times(link.lift)}.`),
    onclick: () => (choose({ item: itemsOf(link) }), scrollTo(0, 0)),
  }));
  return card("plot",
    h("h2", {}, "How common, how reliable"),
    hint(`Each dot is ${total > links.length ? `one of the first ${whole(links.length)} rules` : "a rule"}, and leads to it. The best are high and to the right.`),
    chart("The table's rules, by baskets together and by how often they hold", () => ({
      grid: { left: 4, right: 16, top: 16, bottom: 28 },
      tooltip: { formatter: ({ data }) => data.tip() },
      xAxis: axis(whole, { name: "Baskets together", nameGap: 28, ...logarithmic(links.map(({ together }) => together)) }),
      yAxis: axis(percent, { name: "How often it holds", nameGap: 44, min: 0, max: 1 }),
      series: { type: "scatter", symbolSize: 10, color: colour("accent"), itemStyle: { opacity: 0.55 }, data },
    })));
}

/** An axis that is marked at round numbers. */
function logarithmic(values) {
  const marks = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();
  const min = marks.findLast((mark) => mark < Math.min(...values)) ?? 1, max = marks.find((mark) => mark > Math.max(...values));
  return { type: "log", min, max, splitLine: { show: false }, marks: marks.filter((mark) => mark >= min && mark <= max) };
}
