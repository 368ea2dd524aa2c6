// Numbers and times as people read them. Times are on the shop's clock.

const numbers = (options) => new Intl.NumberFormat("en", options).format;

export const whole = numbers({ maximumFractionDigits: 0 });
export const percent = numbers({ style: "percent", maximumSignificantDigits: 2 });
export const times = (lift) => `${lift < 100 ? lift.toFixed(1) : whole(lift)}×`;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const about = (exact, figure) => (exact ? figure : `≈\u00a0${figure}`);
export const scopeName = (scope) => (scope === "all" ? "All stores" : scope.replace(/^store=(?=\d)/, "Store ").replace(/^store=/, ""));

const DAY = { day: "numeric", month: "short" }, CLOCK = { hour: "2-digit", minute: "2-digit" };
let formats;

export function setTimeZone(timeZone = "UTC") {
  if (formats?.timeZone === timeZone) return;
  const format = (options) => new Intl.DateTimeFormat("en-GB", { timeZone, ...options }).format;
  formats = { timeZone, day: format(DAY), date: format({ ...DAY, year: "numeric" }), clock: format(CLOCK) };
}

export const day = (time) => formats.day(new Date(time));
export const date = (time) => formats.date(new Date(time));
export const clock = (time) => formats.clock(new Date(time));
export const moment = (time) => `${date(time)}, ${clock(time)}`;

export function duration(seconds) {
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return counted(Math.round(seconds / size), unit);
}

export const between = (start, end) => duration((new Date(end) - new Date(start)) / 1000);
