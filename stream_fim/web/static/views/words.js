// Numbers, times and products as people read them.

import { state } from "state";

const number = (value, options) => value.toLocaleString("en", options);

export const whole = (value) => number(value, { maximumFractionDigits: 0 });
export const percent = (share) => number(share, { style: "percent", maximumSignificantDigits: 2 });
export const times = (lift) => `${lift < 100 ? lift.toFixed(1) : whole(lift)}×`;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
export const day = (time) => new Date(time).toLocaleString("en-GB", DAY);
export const clock = (time) => new Date(time).toLocaleString("en-GB", CLOCK);
export const moment = (time) => `${day(time)}, ${clock(time)}`;

export function duration(seconds) {
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return counted(Math.round(seconds / size), unit);
}

export const productName = (item, { names }) => (names && Object.hasOwn(names, item) ? names[item] : item);

/** Also puts `level:name`, `name=value` and `name=[low,high)` in words. */
export function nameOf(item, record) {
  const prefix = state.status?.window?.prefixes?.find((prefix) => item.startsWith(prefix));
  if (!prefix) return productName(item, record);
  const field = prefix.slice(0, -1), value = item.slice(prefix.length);
  if (prefix.endsWith(":")) return `any ${value} (${field})`;
  const [, low, high] = value.match(/^[[(]([^,]+),([^,]+)\)$/) ?? [];
  if (!low) return `${field}: ${value}`;
  if (high === "inf") return low === "-inf" ? `any ${field}` : `${field} ${low} or more`;
  return low === "-inf" ? `${field} under ${high}` : `${field} ${low} to under ${high}`;
}

export const namesOf = (items, record) => items.map((item) => nameOf(item, record)).join(" + ");
export const consequentOf = (rule) => `${rule.negated ? "not " : ""}${namesOf(rule.consequent, rule)}`;
export const scopeName = (scope) => (scope === "all" ? "All stores" : scope.replace(/^store=/, ""));
