// What the charts share. A datum may have the functions `tip` and `onclick`.

import { init } from "echarts";
import { $, h } from "dom";

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

export function chart(selector) {
  const element = $(selector);
  let instance, latest;
  const draw = () => {
    if (!latest || !element.clientWidth) return;
    instance ??= init(element).on("click", ({ data }) => data?.onclick?.());
    const { tooltip, ...option } = latest(element.clientWidth);
    instance.setOption({
      animation: false,
      textStyle: { fontFamily: style.fontFamily },
      tooltip: {
        confine: true,
        backgroundColor: colour("card"),
        textStyle: { color: colour("ink") },
        formatter: ({ data }) => data.tip(),
        ...tooltip,
      },
      ...option,
    }, { replaceMerge: ["xAxis", "yAxis"] });
  };
  new ResizeObserver(() => (instance?.resize(), draw())).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  /** Takes a function from the chart's width to its options. */
  return (options) => ((latest = options), draw());
}

/** An element, because ECharts would read a string as HTML. */
export const tip = (title, text) => h("div", { class: "tip" }, h("strong", {}, title), h("div", {}, text));

/** `marks` are the values to label, where the library's own would be uneven. */
export function axis(formatter, { marks, ...options }) {
  return {
    axisLabel: { color: colour("muted"), formatter, hideOverlap: true, customValues: marks },
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: colour("line") } },
    nameLocation: "middle",
    nameTextStyle: { color: colour("muted") },
    ...options,
  };
}
