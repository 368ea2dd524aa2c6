// <fim-chart>: its `options` is a function that gives ECharts' options. A datum may have an `onclick`.

import { init } from "echarts";
import { h } from "dom";

const style = getComputedStyle(document.documentElement);
const dark = matchMedia("(prefers-color-scheme: dark)");
export const colour = (name) => style.getPropertyValue(`--${name}`);

customElements.define("fim-chart", class extends HTMLElement {
  #instance;
  #options;
  #canvas = h("div", {});
  #sizes = new ResizeObserver(() => this.#draw());
  #redraw = () => this.#draw();

  set options(options) {
    this.#options = options;
    if (this.#instance) this.#draw();
  }

  connectedCallback() {
    this.append(this.#canvas);
    this.#sizes.observe(this);
    dark.addEventListener("change", this.#redraw);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    dark.removeEventListener("change", this.#redraw);
    this.#instance?.dispose();
  }

  #draw() {
    const size = { width: this.clientWidth, height: this.clientHeight };
    if (!size.width) return;
    this.#instance ??= init(this.#canvas, null, size).on("click", ({ data }) => data?.onclick?.());
    if (this.#instance.getWidth() !== size.width) this.#instance.resize(size);
    const { tooltip, ...options } = this.#options();
    this.#instance.setOption({
      animation: false,
      textStyle: { fontFamily: style.fontFamily },
      tooltip: { confine: true, backgroundColor: colour("card"), textStyle: { color: colour("ink") }, ...tooltip },
      ...options,
    }, { replaceMerge: ["xAxis", "yAxis", "series"] });
  }
});

export const chart = (label, options) => h("fim-chart", { role: "img", "aria-label": label, options });

/** An element, because ECharts would read a string as HTML. */
export const tip = (title, text) => h("div", { class: "tip" }, h("strong", {}, title), h("div", {}, text));

/** `marks` are the values to label, where the library's own would not do. */
export function axis(formatter, { marks, ...options }) {
  return {
    axisLabel: { color: colour("muted"), formatter, lineHeight: 15, hideOverlap: true, customValues: marks },
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: colour("line") } },
    nameLocation: "middle",
    nameTextStyle: { color: colour("muted") },
    ...options,
  };
}
