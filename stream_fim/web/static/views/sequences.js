// What customers come back for. It is shown only if the miner publishes sequences.

import { get } from "source";
import { changed, chosen, scope } from "address";
import { h } from "dom";
import { card, empty, exportButton, hint, productLinks, table } from "parts";
import { counted, percent, whole } from "words";

const steps = ({ sequence, names = {} }) => sequence.map((item) => ({ item, name: Object.hasOwn(names, item) ? names[item] : item }));
const sorter = (label, by) => h("a", { href: changed({ sequences: by, page: chosen("page") }) }, label);

export async function sequences() {
  const filter = { scope: scope(), q: chosen("q"), sort: chosen("sequences") };
  const [{ results, total }, all] = await Promise.all([get("sequences", { ...filter, limit: 10 }), get("sequences", { scope: scope(), limit: 0 })]);
  return all.total > 0 && card("sequences",
    h("div", { class: "heading" }, h("h2", {}, "What they come back for"), exportButton("sequences", filter)),
    hint(`${whole(results.length)} of ${counted(total, "sequence")}, each as it was last published. The search above filters them too.`),
    total ? table([
      { label: "Customers who buy", isText: true, cell: (record) => productLinks(steps(record).slice(0, -1), ", then ") },
      { label: "come back for", isText: true, cell: (record) => productLinks(steps(record).slice(-1)) },
      { label: sorter("How often", "confidence"), help: "Confidence: the share of those customers who do", cell: ({ confidence }) => percent(confidence) },
      { label: sorter("Of all", "support"), help: "Support: the share of all customers who took these steps", cell: ({ support }) => percent(support) },
      { label: "Customers", cell: ({ count }) => whole(count) },
    ], results) : empty("No sequence matches."));
}
