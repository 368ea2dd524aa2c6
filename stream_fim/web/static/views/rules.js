// The table of rules.

import { get, link } from "source";
import { $, h, say, show, view } from "dom";
import { basketsWith, choose, onChoice, ruleFilter, state } from "state";
import { consequentOf, counted, namesOf, percent, times, whole } from "words";

const ROWS = 10;
const page = { sort: "lift", order: "desc", offset: 0 };
let total = 0;

export const refreshRules = view(
  () => Promise.all([
    get("rules", { ...ruleFilter(), ...page, limit: ROWS }),
    get("rules", { scope: state.scope, q: state.q, negated: state.negated, limit: 0 }),
    get("rules", { scope: state.scope, negated: true, limit: 0 }),
  ]),
  draw,
);

function draw([shown, unfolded, negative]) {
  total = shown.total;
  if (page.offset && page.offset >= total) return turn({ offset: 0 });
  show($("#rules tbody"), shown.results.map(row));
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.parentNode.ariaSort = button.dataset.sort === page.sort ? `${page.order}ending` : null;
  }
  $("#negated").parentNode.hidden = !negative.total && !state.negated;
  $("#no-rules").hidden = total > 0;
  say("#no-rules", state.q
    ? `No rule mentions “${state.q}”.`
    : "No rules. They need more baskets, or a lower minimum support or confidence.");
  const folded = unfolded.total - total;
  say("#folded", `Fold away ${folded > 0 ? counted(folded, "redundant rule") : "redundant rules"}`);
  say("#page", total ? `${whole(page.offset + 1)}–${whole(page.offset + shown.results.length)} of ${whole(total)}` : "");
  $("#previous").ariaDisabled = page.offset === 0;
  $("#next").ariaDisabled = page.offset + ROWS >= total;
  $("#export").href = link("rules", { ...ruleFilter(), sort: page.sort, order: page.order, format: "csv" });
}

function row(rule) {
  return h("tr", {},
    h("td", { title: rule.antecedent.join(" + ") }, namesOf(rule.antecedent, rule)),
    h("td", { title: rule.consequent.join(" + ") }, consequentOf(rule)),
    h("td", {}, h("progress", { value: rule.confidence, "aria-hidden": true }), h("span", {}, percent(rule.confidence))),
    h("td", {}, times(rule.lift)),
    h("td", {}, whole(basketsWith(rule))));
}

function turn(changes) {
  Object.assign(page, changes);
  return refreshRules();
}

for (const button of document.querySelectorAll("[data-sort]")) {
  const { sort } = button.dataset;
  button.onclick = () => turn({ sort, order: page.sort === sort && page.order === "desc" ? "asc" : "desc", offset: 0 });
}
$("#previous").onclick = () => turn({ offset: Math.max(0, page.offset - ROWS) });
$("#next").onclick = () => page.offset + ROWS < total && turn({ offset: page.offset + ROWS });
$("#fold").onchange = ({ target }) => choose({ fold: target.checked });
$("#negated").onchange = ({ target }) => choose({ negated: target.checked });
$("#search").oninput = ({ target }) => choose({ q: target.value });
$("#search").value = state.q;
onChoice(() => {
  page.offset = 0;
  if ($("#search").value !== state.q) $("#search").value = state.q;
});
