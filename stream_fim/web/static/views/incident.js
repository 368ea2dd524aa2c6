// One incident: its course, its products, and its stores side by side.

import { get } from "source";
import { allChosen, changed, chosen, scope } from "address";
import { h } from "dom";
import { card, facts, heading, hint, paged, productLinks, rows } from "parts";
import { timeline } from "timeline";
import { impactOf, outcomeOf, summaryRow } from "today";
import { between, counted, moment, percent, scopeName, times, whole } from "words";

const TOO_SMALL = "A small store can have the change and too few baskets to show it.";

export async function incident(status) {
  const found = await get("incident", { id: chosen("id") ?? "", scope: scope(), item: allChosen("item") });
  const { began, ended, time, course, subjects } = found;
  const [amount, baskets] = impactOf(found);
  return [
    card("incident",
      heading(found.headline),
      !found.is_in_scope && h("p", { class: "notice" }, `${scopeName(scope())} has no alert for this. These are the figures from elsewhere.`),
      facts([
        ["State", outcomeOf(found)],
        began && ["Began about", moment(began)],
        ended && ["Ended about", moment(ended)],
        began && found.status !== "new_normal" && [ended ? "Lasted" : "So far", between(began, ended ?? time)],
        [found.direction === "both" ? "Estimated gains and losses, added up" : "Estimated impact", amount ? `${amount}, ${baskets}` : baskets],
      ])),
    courseCard(course),
    h("div", { class: found.stores ? "halves" : "stack" },
      await subjectsCard(subjects, course),
      found.stores ? await storesCard(found.scopes, status) : status.stores > 0 && hint(`No store raised an alert of its own. ${TOO_SMALL}`)),
  ];
}

function courseCard({ items, scope, points, usual, span, timed, direction, detail, time }) {
  const isPair = items.length > 1, format = isPair ? times : percent;
  const title = isPair ? "Lift of " : "Share of baskets with ";
  return card("course",
    h("h2", {}, title, productLinks(items, " with "), scope !== "all" && `, in ${scopeName(scope)}`),
    hint(
      detail && `${time ? `As of ${moment(time)}: ` : ""}${detail} `,
      "The change is shaded. ", usual > 0 && `The dashed line is the usual ${format(usual)}.`),
    points.length > 1 && timeline(title + items.map(({ name }) => name).join(" with "), points,
      { format, timed, span, usual, tone: direction === "up" ? "accent" : "down" }));
}

const pageOf = (all, name) => paged(({ offset, limit }) => ({ total: all.length, results: all.slice(offset, offset + limit) }), 8, name);

async function subjectsCard(subjects, course) {
  const { results, pager } = await pageOf(subjects, "subjects-page");
  const charted = String(course.items.map(({ item }) => item).sort());
  return card("subjects",
    h("h2", {}, "Its products"),
    subjects.length > 1 && hint("Select one to chart it."),
    rows(results.map((part) => summaryRow(part, part.headline, changed({ item: part.subject }), { isChosen: String(part.subject.toSorted()) === charted }))),
    pager);
}

async function storesCard(stores, status) {
  const { results, pager } = await pageOf(stores, "stores-page");
  const most = Math.max(...stores.map(({ impact }) => impact.baskets));
  const own = stores.filter((store) => store.scope !== "all").length;
  return card("stores",
    h("h2", {}, "Store by store"),
    hint(`${counted(own, "store")} of ${whole(Math.max(own, status.stores))} raised an alert. `, own < status.stores && TOO_SMALL),
    rows(results.map((store) => summaryRow(store, scopeName(store.scope), changed({ scope: store.scope !== "all" && store.scope }),
      { isChosen: store.scope === scope(), hasProducts: false, note: store.headline, most }))),
    pager);
}
