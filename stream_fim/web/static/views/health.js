// The state of the feed, and the store picker.

import { $, h, say, show } from "dom";
import { choose, state } from "state";
import { counted, duration, moment, scopeName, whole } from "words";

const STATES = {
  live: "Live",
  ended: "Finished",
  catching_up: "Catching up",
  disconnected: "Disconnected",
  unreachable: "Disconnected",
};
const LOST = {
  disconnected: "The server has lost its connection to Kafka, or its topics.",
  unreachable: "The server is not answering.",
};

/** Returns whether there are results to ask for. */
export function drawHealth(status) {
  say("#state", STATES[status.state]);
  $("#state").className = `pill live-only ${status.state}`;
  const lost = LOST[status.state];
  notice(lost ? `${lost} What you see may be out of date. Trying again…` : status.notice ?? overBudget(status.window));
  if (status.state === "unreachable") return false;

  const waiting = reasonToWait(status);
  $("#waiting").hidden = !waiting;
  $("#views").hidden = Boolean(waiting);
  if (waiting) {
    say("#waiting h2", waiting[0]);
    say("#waiting p", waiting[1]);
  }
  show($("#health"), facts(status).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
  return !waiting;
}

export function notice(text) {
  $("#notice").hidden = !text;
  say("#notice", text ?? "");
}

function reasonToWait({ state: feed, events, baskets, rejected }) {
  if (feed === "catching_up") return ["Catching up", `${counted(events, "change")} read so far. The page fills in when it is up to date.`];
  if (baskets === null) return [`Nothing from ${scopeName(state.scope)}`, "This store has published no results. Pick another one above."];
  if (events !== 0) return null;
  const rejects = Object.keys(rejected).length ? ` Records were rejected: ${reasons(rejected)}.` : "";
  if (feed === "ended") return ["No results", `The input ended before any basket was counted.${rejects}`];
  return ["Waiting for baskets", `The first results appear when the first block of baskets closes.${rejects}`];
}

function overBudget(latest) {
  if (!latest?.over_budget) return null;
  return `There are more patterns than the budget allows, so only those in ${whole(latest.min_count)} baskets or more are shown.`;
}

const reasons = (rejected) => Object.entries(rejected).map(([why, count]) => `${whole(count)} ${why}`).join(", ");

function facts({ window: latest, baskets, silent_s, rejected = {} }) {
  const { start, end, rules, min_count } = latest ?? {};
  return [
    start && ["Window", `${duration((Date.parse(end) - Date.parse(start)) / 1000)} to ${moment(end)}`],
    baskets !== undefined && ["Baskets", whole(baskets)],
    latest && ["Rules", whole(rules)],
    min_count && ["A habit needs", counted(min_count, "basket")],
    silent_s != null && ["Last update", silent_s < 5 ? "Just now" : `${duration(silent_s)} ago`],
    Object.keys(rejected).length && ["Rejected", reasons(rejected)],
  ].filter(Boolean);
}

export function drawScopes(scopes) {
  const names = [...new Set([...scopes.map(({ scope }) => scope), state.scope])];
  const picker = $("#scope");
  picker.hidden = names.length < 2;
  if (names.length !== picker.length || names.some((name, place) => name !== picker[place].value)) {
    show(picker, names.map((scope) => h("option", { value: scope }, scopeName(scope))));
  }
  if (picker.value !== state.scope) picker.value = state.scope;
}

$("#scope").onchange = ({ target }) => choose({ scope: target.value });
