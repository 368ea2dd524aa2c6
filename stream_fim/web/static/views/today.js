// What needs me today? The incidents, by impact.

import { get } from "source";
import { changed, chosen, scope, viewOf } from "address";
import { h } from "dom";
import { card, categoryPicker, chips, dateField, empty, exportButton, heading, hint, menu, paged, productLinks, rows, search } from "parts";
import { unchecked } from "trust";
import { between, counted, date, whole } from "words";

const SIGNS = { up: ["↑", "+"], down: ["↓", "−"], both: ["⇅", "±"] };
const OUTCOMES = { open: "Open", reverted: "Back to normal", new_normal: "Now the usual pattern" };
const FILTERS = ["q", "item", "kind", "category", "since", "until"];

export async function today(status) {
  const state = chosen("state") ?? "open";
  const filter = { scope: scope(), status: state === "any" ? null : state, ...Object.fromEntries(FILTERS.map((name) => [name, chosen(name)])) };
  const [{ results, pager, open, settled }, held] = await Promise.all([
    paged((page) => get("incidents", { ...filter, ...page }), 15),
    chips({ category: "", item: "" }),
  ]);
  const warning = unchecked(status);
  const none = FILTERS.some(chosen) || state === "settled" ? "No incident matches." : warning ?? "Nothing unusual.";
  return [card("today",
    heading("What needs me today?", exportButton("incidents", filter)),
    hint(`${whole(open)} open and ${whole(settled)} settled, the largest first. Impacts are estimates. `, results.length > 0 && warning),
    h("div", { class: "filters" },
      search("Search by product"),
      menu("State", "state", [["", "Open"], ["settled", "Settled"], ["any", "Open or settled"]]),
      menu("Kind", "kind", [["", "Any"], ["fall", "Sales fell"], ["rise", "Sales rose"], ["pair", "A pairing changed"]]),
      dateField("From", "since"), dateField("To", "until"), categoryPicker(status)),
    held,
    results.length ? rows(results.map(incidentRow)) : empty(none, " ",
      state === "open" && settled > 0 && h("a", { href: changed({ state: "settled" }) }, `See ${counted(settled, "settled incident")}.`)),
    pager)];
}

export const incidentRow = (incident) => summaryRow(incident, incident.headline, viewOf("incident", { id: incident.id }));

/** An incident, or its part in one store or for one product. */
export function summaryRow(summary, title, href, { isChosen, hasProducts = true, note, most } = {}) {
  const { status, direction, items, more_items } = summary;
  const [amount, baskets] = impactOf(summary);
  return h("li", { class: `row incident ${status === "open" ? direction : "settled"}`, "aria-current": isChosen ? "true" : null },
    h("span", { class: "sign", "aria-hidden": true }, SIGNS[direction][0]),
    h("div", { class: "text" },
      h("a", { class: "title", href, onclick: () => scrollTo(0, 0) }, title),
      note && h("small", {}, note),
      h("small", {}, [OUTCOMES[status], courseOf(summary)].filter(Boolean).join(" · ")),
      hasProducts && h("small", { class: "products" }, productLinks(items, ", "), more_items > 0 && ` and ${whole(more_items)} more`)),
    h("div", { class: "figure" }, amount ?? baskets, amount && h("small", {}, baskets),
      most > 0 && h("progress", { value: summary.impact.baskets / most, "aria-hidden": true })));
}

export function impactOf({ impact: { amount, baskets }, direction }) {
  const [, sign] = SIGNS[direction];
  return [amount === undefined ? null : `${sign}${whole(amount)} in sales`, `${sign}${counted(baskets, "basket")}`];
}

export const outcomeOf = ({ status }) => OUTCOMES[status];

function courseOf({ status, began, ended, time }) {
  if (!began) return null;
  if (status === "reverted") return `${date(began)} to ${date(ended)}, ${between(began, ended)}`;
  return `since ${date(began)}${status === "open" ? `, ${between(began, time)}` : ""}`;
}
