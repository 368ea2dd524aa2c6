// A figure over time. Without times, the axis counts baskets back from the latest.

import { axis, chart, colour, tip } from "charts";
import { clock, date, day, moment, whole } from "words";

const DAY_MS = 86_400_000;

/** `points` are pairs of a time and a value. `span` is shaded, and `usual` is a dashed line. */
export function timeline(label, points, { format, timed = true, span, usual, tone = "accent" }) {
  const [start, end] = [points[0][0], points.at(-1)[0]];
  const isLong = end - start > 3 * DAY_MS;
  const when = timed ? moment : (at) => `${whole(-at || 0)} baskets ago`;
  const marks = [0, 1, 2, 3, 4].map((step) => start + ((end - start) * step) / 4);
  const tick = (at) => {
    if (!timed) return whole(-at || 0);
    return isLong ? date(at).replace(/ (?=\d+$)/, "\n") : `${clock(at)}\n${day(at)}`;
  };
  return chart(label, () => ({
    grid: { left: 4, right: 24, top: 20, bottom: 40 },
    tooltip: { trigger: "axis", formatter: ([{ value: [at, value] }]) => tip(when(at), value == null ? "Too rare to say" : format(value)) },
    xAxis: axis(tick, { type: "value", min: start, max: end, marks, splitLine: { show: false }, name: timed ? "" : "Baskets ago", nameGap: 28 }),
    yAxis: axis(format, { type: "value", min: 0, splitNumber: 4 }),
    series: {
      type: "line", data: points, color: colour(tone), showSymbol: points.length < 40, symbolSize: 4, lineStyle: { width: 2.5 },
      markArea: {
        silent: true, itemStyle: { color: colour(tone), opacity: 0.1 },
        data: span ? [[{ xAxis: Math.max(span[0], start) }, { xAxis: span[1] ?? end }]] : [],
      },
      markLine: {
        silent: true, symbol: "none", precision: 8, lineStyle: { color: colour("muted") }, label: { show: false },
        data: usual ? [{ yAxis: usual }] : [],
      },
    },
  }));
}
