// What sells together? The rules, with both directions of each on one row.

import { get, live } from "source";
import { allChosen, choose, chosen, scope } from "address";
import { arcs } from "arcs";
import { h } from "dom";
import { card, categoryPicker, chips, empty, exportButton, heading, hint, itemPicker, menu, paged, productLinks, search, table } from "parts";
import { plot } from "plot";
import { sequences } from "sequences";
import { about, percent, times, whole } from "words";

const DOTS = 300;

export async function together(status) {
  const filter = {
    scope: scope(), q: chosen("q"), item: allChosen("item"), side: chosen("side"), category: chosen("category"),
    hide: allChosen("hide"), show: chosen("show"),
  };
  const sorted = { sort: chosen("sort") ?? "worth", order: chosen("order") ?? "desc" };
  const [{ results, pager }, best, held, named, returns] = await Promise.all([
    paged((page) => get("links", { ...filter, ...sorted, ...page }), 12),
    get("links", { ...filter, limit: DOTS }),
    chips({ item: "With ", category: "", hide: "Hidden: " }),
    filter.q && get("products", { scope: scope(), q: filter.q, limit: 4 }),
    live && sequences(),
  ]);
  const isFiltered = filter.q || filter.category || filter.item.length || filter.hide.length;
  const hasValue = best.results.some(({ value }) => value !== null), isApart = filter.show === "apart";
  return [
    card("rules",
      heading("What sells together?", exportButton("links", { ...filter, ...sorted })),
      !isApart && hint(hasValue ? "Value estimates the sales of the second product that chance does not explain." : "Extra estimates the baskets that chance does not explain."),
      h("div", { class: "filters" },
        search("Search by product"),
        menu("On side", "side", [["", "Either"], ["left", "First"], ["right", "Second"]]),
        menu("Rules", "show", [["", "Useful ones"], ["pairs", "Pairs only"], ["all", "Implied ones too"], ["apart", "Seldom together"]]),
        categoryPicker(status),
        itemPicker("Hide a product", "product", (item) => choose({ hide: [...allChosen("hide"), item] }))),
      held,
      named?.total > 0 && hint("Open a product: ", productLinks(named.results, ", ")),
      results.length ? table(columns(hasValue, isApart), results, sorted) : empty(isFiltered ? "No rule matches." : "No rules. They need more baskets, or other settings."),
      pager),
    best.total > 0 && !isApart && h("div", { class: "halves" }, arcs(best.results), plot(best)),
    returns,
  ];
}

const columns = (hasValue, isApart) => [
  { label: "Shoppers who buy", isText: true, cell: ({ left }) => productLinks(left) },
  { label: isApart ? "leave out" : "also buy", isText: true, cell: ({ right }) => [isApart && "not ", ...productLinks(right)] },
  { label: isApart ? "Baskets" : "Together", sort: "support", help: "The baskets that bear the rule out", cell: (link) => about(link.exact, whole(link.together)) },
  { label: "How often", sort: "confidence", help: "Confidence: the share of those shoppers who do", cell: (link) => percent(link.confidence) },
  !isApart && { label: "Other way", help: "The share of the second product's shoppers who buy the first", cell: (link) => percent(link.reverse_confidence) },
  { label: "Lift", sort: "lift", help: "How many times likelier they are to do so than the average shopper", cell: (link) => times(link.lift) },
  { label: hasValue ? "Value" : "Extra", sort: "worth", help: "An estimate", cell: (link) => (link.worth === null ? "–" : about(false, whole(link.worth))) },
].filter(Boolean);
