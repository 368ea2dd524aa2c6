// An alert's lift, or its product's share of baskets, over time.

import { axis, chart, colour, tip } from "charts";
import { $, say } from "dom";
import { clock, day, moment, nameOf, namesOf, percent, times } from "words";

const draw = chart("#trend .chart");
const DAY_MS = 86_400_000;

export function drawTrend(alert, points, latest) {
  const ofItem = "item" in alert;
  const [before, now, format] = ofItem
    ? [alert.support_before, alert.support_now, percent]
    : [alert.lift_before, alert.lift_now, times];
  const title = ofItem
    ? `Share of baskets with ${nameOf(alert.item, alert)}`
    : `Lift of ${namesOf(alert.antecedent, alert)} with ${namesOf(alert.consequent, alert)}`;
  say("#trend h3", title);
  say("#trend .hint", `${ofItem ? "" : "1× is chance. "}The window’s average follows a change slowly.`);
  $("#trend .chart").ariaLabel = `${title}. ${alert.detail}`;

  const timed = Boolean(alert.time);
  const x = ({ time, seq }) => (timed ? Date.parse(time) : seq);
  const raised = x(alert), end = Math.max(raised, latest ? x(latest) : 0);
  const began = alert.began ? Date.parse(alert.began) : raised;
  const line = points.map((point) => [x(point), point.value]).filter(([at]) => !Number.isNaN(at));
  if (line.length) line.push([Math.max(end, line.at(-1)[0]), line.at(-1)[1]]);
  // Show enough of the past to compare with, and not so much that the change is a sliver.
  const length = timed && latest?.start ? x(latest) - Date.parse(latest.start) : 40;
  const start = Math.max(0, began - Math.max(length / 2, raised - began));
  const earlier = line.findLastIndex(([at]) => at <= start);
  if (earlier >= 0) line.splice(0, earlier + 1, [start, line[earlier][1]]);
  const label = (at) => (!timed ? `Slide ${at}` : end - start > 3 * DAY_MS ? day(at) : clock(at));

  draw(() => {
    const strong = colour(alert.direction === "up" ? "accent" : "down");
    const level = (value, word, align) => ({
      value,
      symbol: "circle",
      label: { show: true, align, formatter: () => `${word} ${format(value[1])}` },
    });
    const levels = before === null || now === null ? [] : [
      { ...level([start, before], "Before", "left"), symbolSize: 0.1 },
      [began, before], [began, now], level([raised, now], "At the alert", "right"),
    ];
    return {
      grid: { left: 4, right: 16, top: 30, bottom: 52 },
      legend: { bottom: 0, left: 0, selectedMode: false, icon: "roundRect", itemHeight: 3, textStyle: { color: colour("muted") } },
      tooltip: {
        trigger: "axis",
        formatter: ([{ value: [at, value], seriesName }]) =>
          tip(timed ? moment(at) : label(at), `${seriesName}: ${value == null ? "rare" : format(value)}`),
      },
      xAxis: axis(label, { type: timed ? "time" : "value", minInterval: 1, min: start, max: end, splitLine: { show: false } }),
      yAxis: axis(format, { type: "value", min: 0, splitNumber: 4 }),
      series: [
        {
          name: "The shift", type: "line", data: levels, color: strong, z: 3,
          symbol: "none", symbolSize: 9, lineStyle: { width: 2.5 }, areaStyle: { opacity: 0.07 },
          label: { color: strong, fontWeight: 600, fontSize: 13 },
        },
        {
          name: "Window’s average", type: "line", data: line, color: colour("muted"),
          symbol: "none", step: "end", lineStyle: { width: 1.5 },
        },
      ],
    };
  });
}
