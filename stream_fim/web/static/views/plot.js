// Support against confidence, coloured by lift.

import { get } from "source";
import { axis, chart, colour, tip } from "charts";
import { say, view } from "dom";
import { basketsWith, ruleFilter } from "state";
import { consequentOf, counted, namesOf, percent, times, whole } from "words";

const MOST = 1000;
const draw = chart("#plot .chart");

export const refreshPlot = view(
  () => get("rules", { ...ruleFilter(), sort: "support", limit: MOST }),
  ({ results: rules, total }) => {
    const which = total > MOST ? `one of the ${whole(MOST)} commonest rules` : "a rule";
    say("#plot .hint", total ? `Each dot is ${which}. The best are high and to the right.` : "No rules to plot.");
    const lifts = rules.map((rule) => rule.lift).sort((a, b) => a - b);
    // A few extreme lifts must not wash out the colours of the rest.
    const top = Math.max(2, Math.ceil(lifts[Math.floor(lifts.length * 0.95)] ?? 0));
    const data = rules.map((rule) => ({
      value: [rule.support, rule.confidence, Math.min(Math.max(rule.lift, 1), top)],
      tip: () => describe(rule),
    }));
    draw(() => ({
      grid: { left: 4, right: 16, top: 52, bottom: 28 },
      visualMap: {
        min: 1, max: top, dimension: 2, orient: "horizontal", right: 0, top: 6, itemWidth: 10, itemHeight: 110,
        text: [`${top}× or more`, "Lift 1×"], textStyle: { color: colour("muted") }, hoverLink: false,
        inRange: { color: ["low", "middle", "high"].map((level) => colour(`lift-${level}`)) },
      },
      xAxis: axis(percent, { name: "Share of all baskets (support)", nameGap: 28, ...supportScale(rules) }),
      yAxis: axis(percent, { name: "How often it holds (confidence)", nameGap: 44, min: 0, max: 1 }),
      series: { type: "scatter", symbolSize: data.length > 400 ? 7 : 10, itemStyle: { opacity: 0.85 }, data },
    }));
  },
);

/** A logarithmic axis, marked at round numbers. The rules come commonest first. */
function supportScale(rules) {
  const marks = [6, 5, 4, 3, 2, 1].flatMap((power) => [1, 1.5, 2, 3, 5, 7].map((digit) => digit / 10 ** power)).concat(1);
  const min = marks.findLast((mark) => mark < (rules.at(-1)?.support ?? 0.01)) ?? marks[0];
  const max = marks.find((mark) => mark >= (rules[0]?.support ?? 0.1));
  return { type: "log", min, max, splitLine: { show: false }, marks: marks.filter((mark) => mark >= min && mark <= max) };
}

export function describe(rule) {
  return tip(
    `${namesOf(rule.antecedent, rule)} → ${consequentOf(rule)}`,
    `Holds ${percent(rule.confidence)} of the time, in ${counted(basketsWith(rule), "basket")}. Lift ${times(rule.lift)}.`,
  );
}
