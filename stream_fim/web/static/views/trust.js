// Can I trust it? What the figures rest on, and why there may be none.

import { live } from "source";
import { scope } from "address";
import { h } from "dom";
import { card, heading } from "parts";
import { between, counted, duration, moment, percent, scopeName, whole } from "words";

export function trust(status) {
  const { window: latest, baskets, silent_s, exact, timezone, rejected = {} } = status;
  const answers = [
    ["Which sales are these?", latest?.end
      ? `${counted(baskets, "basket")} from ${moment(latest.start)} to ${moment(latest.end)}.`
      : `${counted(baskets ?? 0, "basket")}.`],
    latest?.filled !== undefined && ["Is the window filled?", filling(latest)],
    silent_s != null && ["How fresh is it?", status.state === "ended"
      ? "The input has ended, so nothing here will change."
      : `The server last had results ${duration(silent_s)} ago.`],
    ["Are the figures exact?", exactness(exact, latest)],
    ["Which rules are shown?", latest?.select === "findings"
      ? "Only those that chance does not explain, allowing for the size of the baskets and the number of pairs tried."
      : `All that pass the miner's thresholds${latest?.min_count ? `, from ${counted(latest.min_count, "basket")} up` : ""}. Some may be chance.`],
    ["What is an estimate?", "Extra baskets are those beyond what chance would give, and value is those times the mean spent "
      + `on the product on the right.${live ? " An incident's impact is its sales, less those expected. " : " "}`
      + "Money is in the currency of the input. None of these proves a cause."],
    live && ["Was it checked for changes?", unchecked(status) ?? "Yes. An alert is raised when sales shift by more than chance explains."],
    live && ["Was anything left out?", Object.keys(rejected).length ? `Records were rejected: ${reasons(rejected)}.` : "This server has seen no rejected record."],
    latest?.end && ["Whose clock is this?", timezone === "UTC"
      ? "The miner has no time zone but UTC, so times that came without an offset read as they were written."
      : `The shop's: ${timezone}.`],
  ].filter(Boolean);
  return [card("trust", heading("Can I trust it?"),
    h("dl", { class: "answers" }, answers.flatMap(([question, answer]) => [h("dt", {}, question), h("dd", {}, answer)])))];
}

function filling({ filled, start, end }) {
  if (filled === 1) return "Yes.";
  if (!end) return `It holds ${percent(filled)} of the baskets that it can.`;
  return `It is ${percent(filled)} filled: of its ${between(start, end)}, the sales go back ${duration((filled * (new Date(end) - new Date(start))) / 1000)}.`;
}

function exactness(exact, latest) {
  if (exact) return "The counts of the rules are exact. A figure marked ≈ is not.";
  const within = latest?.tolerance ? `until it has moved by about ${percent(latest.tolerance)}` : "until it has moved materially";
  return `Those marked ≈ are close. The miner counts exactly, but does not publish a figure again ${within}.`;
}

/** Why the lack of an alert says nothing, or null if it does. */
export function unchecked({ window: latest, baskets }) {
  if (!baskets) return `Nothing was checked: there are no baskets${scope() === "all" ? "" : ` from ${scopeName(scope())}`}.`;
  if (latest?.checked === undefined) return "The miner does not say whether anything was checked.";
  return latest.checked ? null : "Nothing was checked: the miner does not emit alerts, or has too few baskets yet.";
}

const reasons = (rejected) => Object.entries(rejected).map(([why, count]) => `${whole(count)} ${why}`).join(", ");

/** A title and a sentence, if the view has nothing to ask for. A closed store still has its incidents. */
export function reasonToWait({ state, events, baskets, rejected }, view) {
  if (state === "catching_up") return ["Catching up", `${counted(events, "change")} read so far. The page fills in when it is up to date.`];
  if (baskets === null && !["today", "incident"].includes(view)) {
    return [`Nothing from ${scopeName(scope())}`, "This store has no baskets in the window. Pick another one above."];
  }
  if (events !== 0) return null;
  const rejects = Object.keys(rejected).length ? ` Records were rejected: ${reasons(rejected)}.` : "";
  if (state === "ended") return ["No results", `The input ended before any basket was counted.${rejects}`];
  return ["Waiting for baskets", `The first results appear when the first block of baskets closes.${rejects}`];
}
