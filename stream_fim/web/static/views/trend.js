// An alert's lift, or its product's share of baskets, over time.

import { axis, chart, colour, tip } from "charts";
import { $, say } from "dom";
import { clock, day, moment, nameOf, namesOf, percent, times, whole } from "words";

const draw = chart("#trend .chart");
const DAY_MS = 86_400_000;

/** The alert carries the past up to itself. `points` are the whole window's figure, which goes on. */
export function drawTrend(alert, points, latest) {
  const ofItem = "item" in alert;
  const [before, format] = ofItem ? [alert.support_before, percent] : [alert.lift_before, times];
  const title = ofItem
    ? `Share of baskets with ${nameOf(alert.item, alert)}`
    : `Lift of ${namesOf(alert.antecedent, alert)} with ${namesOf(alert.consequent, alert)}`;
  say("#trend h3", title);
  const usual = before ? `The dashed line is the usual ${format(before)}. ` : "";
  say("#trend .hint", ofItem ? usual : `${usual}A lift of 1× is pure chance.`);
  $("#trend .chart").ariaLabel = `${title}. ${alert.detail}`;

  // Without times, the axis counts baskets back from the alert.
  const timed = alert.began !== null;
  const began = timed ? Date.parse(alert.began) : -alert.began_baskets_ago;
  const trend = alert.trend.filter(([, value]) => value !== null);
  const start = trend[0]?.[0] ?? began;
  const average = timed ? windowLine(points, start, latest) : [];
  const end = Math.max(timed ? Date.parse(alert.time) : 0, average.at(-1)?.[0] ?? 0);
  const tick = timed ? (end - start > 3 * DAY_MS ? day : clock) : (at) => whole(Math.abs(at));
  const when = timed ? moment : (at) => `${tick(at)} baskets before the alert`;

  draw(() => {
    const strong = colour(alert.direction === "up" ? "accent" : "down"), muted = colour("muted");
    return {
      grid: { left: 4, right: 20, top: 20, bottom: 52 },
      legend: { show: timed, bottom: 0, left: 0, selectedMode: false, icon: "roundRect", itemHeight: 3, textStyle: { color: muted } },
      tooltip: {
        trigger: "axis",
        formatter: ([{ value: [at, value], seriesName }]) =>
          tip(when(at), `${seriesName}: ${value == null ? "too rare to say" : format(value)}`),
      },
      xAxis: axis(tick, {
        type: timed ? "time" : "value", min: start, max: end, splitLine: { show: false },
        marks: timed && tick === day ? midnights(start, end) : undefined,
        name: timed ? "" : "Baskets before the alert", nameGap: 30,
      }),
      yAxis: axis(format, { type: "value", min: 0, splitNumber: 4 }),
      series: [
        {
          name: "Up to the alert", type: "line", data: trend, color: strong, z: 3,
          showSymbol: false, lineStyle: { width: 2.5 },
          markArea: {
            silent: true, itemStyle: { color: strong, opacity: 0.1 },
            data: [[{ xAxis: began }, { xAxis: trend.at(-1)?.[0] ?? end }]],
          },
          markPoint: {
            silent: true, symbol: "circle", symbolSize: 9,
            label: { position: "left", color: strong, fontWeight: 600, fontSize: 13, distance: 10 },
            data: trend.slice(-1).map((coord) => ({ coord, label: { formatter: () => format(coord[1]) } })),
          },
          markLine: {
            silent: true, symbol: "none", precision: 8, lineStyle: { color: muted, opacity: 0.6 },
            label: { show: false },
            data: before ? [{ yAxis: before }] : [],
          },
        },
        {
          name: "Window average", type: "line", data: average, color: muted,
          symbol: "none", step: "end", lineStyle: { width: 1.2 },
        },
      ],
    };
  });
}

/** About six, evenly spaced. */
function midnights(start, end) {
  const step = Math.ceil((end - start) / DAY_MS / 7), marks = [];
  for (const date = new Date(new Date(end).setHours(0, 0, 0, 0)); date >= start; date.setDate(date.getDate() - step)) {
    marks.unshift(+date);
  }
  return marks;
}

/** Each published figure holds until the next one, and the last until now. */
function windowLine(points, start, latest) {
  const line = points.filter(({ time }) => time).map(({ time, value }) => [Date.parse(time), value]);
  const earlier = line.findLastIndex(([at]) => at <= start);
  if (earlier >= 0) line.splice(0, earlier + 1, [start, line[earlier][1]]);
  if (line.length && latest?.time) line.push([Math.max(Date.parse(latest.time), line.at(-1)[0]), line.at(-1)[1]]);
  return line;
}
