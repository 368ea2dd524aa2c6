// The table of sequences. It is hidden unless the miner publishes some.

import { get, link } from "source";
import { $, h, say, show, view } from "dom";
import { state } from "state";
import { counted, nameOf, percent, whole } from "words";

const ROWS = 10;
let sort = "support";
const filter = () => ({ scope: state.scope, q: state.q, sort });

export const refreshSequences = view(
  () => Promise.all([
    get("sequences", { ...filter(), limit: ROWS }),
    get("sequences", { scope: state.scope, limit: 0 }),
  ]),
  draw,
);

function draw([{ results, total }, all]) {
  $("#sequences").hidden = !all.total;
  show($("#sequences table"), total ? [h("thead", {}, headings()), h("tbody", {}, ...results.map(row))] : []);
  say("#sequences .hint", total
    ? `${whole(results.length)} of ${counted(total, "sequence")}. The search above filters them too.`
    : `No sequence mentions “${state.q}”.`);
  $("#sequences a").href = link("sequences", { ...filter(), format: "csv" });
}

function headings() {
  const sorter = (by, label, title) => h("th", { scope: "col", ...(by === sort && { "aria-sort": "descending" }) },
    h("button", { title, onclick: () => sortBy(by) }, label));
  return h("tr", {},
    h("th", { scope: "col" }, "Customers who buy"),
    h("th", { scope: "col" }, "come back for"),
    sorter("confidence", "How often", "Confidence: the share of those customers who do"),
    sorter("support", "Of all", "Support: the share of all customers who took these steps"),
    h("th", { scope: "col" }, "Customers"));
}

function sortBy(column) {
  sort = column;
  return refreshSequences();
}

function row(record) {
  const steps = record.sequence.map((item) => nameOf(item, record));
  const customers = state.status.window?.sequences?.customers ?? record.customers;
  return h("tr", {},
    h("td", {}, steps.slice(0, -1).join(", then ")),
    h("td", {}, steps.at(-1)),
    h("td", {}, h("progress", { value: record.confidence, "aria-hidden": true }), h("span", {}, percent(record.confidence))),
    h("td", {}, percent(record.support)),
    h("td", {}, whole(Math.round(record.support * customers))));
}
