// The alerts, and the chosen one's chart.

import { get } from "source";
import { $, h, say, show, view } from "dom";
import { choose, state } from "state";
import { drawTrend } from "trend";
import { counted, moment, scopeName, whole } from "words";

const OUTCOMES = { reverted: "Back to normal", new_normal: "Now the usual pattern" };
let chosenId;

export const refreshAlerts = view(load, draw);

async function load() {
  const { scope } = state;
  const { results: alerts } = await get("alerts", { scope, limit: 100 });
  const chosen = alerts.find((alert) => alert.id === chosenId) ?? alerts[0];
  if (!chosen) return { alerts };
  const { item, antecedent, consequent } = chosen;
  const { results: points } = await get("history", { scope, item: item ?? antecedent, consequent });
  return { alerts, chosen, points };
}

function draw({ alerts, chosen, points }) {
  const calm = "Nothing unusual. An alert appears here when sales shift by more than chance explains.";
  const rows = alerts.map((alert) => row(alert, alert === chosen));
  show($("#alert-list"), rows.length ? rows : [h("li", { class: "empty" }, calm)]);
  $("#trend").hidden = !chosen;
  if (chosen) drawTrend(chosen, points, state.status.window);
}

function row(alert, chosen) {
  const settled = alert.status !== "open";
  const since = alert.began ? `Since about ${moment(alert.began).replaceAll(" ", "\u00a0")}.` : "";
  const when = alert.settled_time ? ` since ${moment(alert.settled_time)}` : "";
  return h("li", {},
    h("button", {
      class: `alert ${settled ? "settled" : alert.direction}`,
      "aria-pressed": chosen,
      "data-key": alert.id,
      onclick: () => ((chosenId = alert.id), refreshAlerts()),
    },
      h("span", { class: "sign", "aria-hidden": true }, settled ? "✓" : alert.direction === "up" ? "↑" : "↓"),
      h("span", {},
        h("strong", {}, alert.headline),
        h("small", {}, settled ? `${OUTCOMES[alert.status]}${when}.` : `${alert.detail} ${since}`))));
}

/** How many alerts are open here, and links to the stores that have the most of their own. */
export function drawAlertCounts(scopes) {
  const open = scopes.find(({ scope }) => scope === state.scope)?.alerts ?? 0;
  say("#alerts-count", open ? counted(open, "open alert") : "");
  const others = scopes.filter(({ scope, alerts }) => alerts && scope !== state.scope);
  const chips = others.sort((a, b) => b.alerts - a.alerts).slice(0, 6).map(({ scope, alerts }) =>
    h("button", { class: "chip", "data-key": scope, onclick: () => choose({ scope }) },
      `${scopeName(scope)} · ${whole(alerts)}`));
  show($("#elsewhere"), chips.length ? [h("span", { class: "hint" }, "Alerts in"), ...chips] : []);
}
