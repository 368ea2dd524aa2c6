// How is this product doing? A category has the same view.

import { get, live } from "source";
import { allChosen, chosen, scope, viewOf } from "address";
import { offerRow } from "basket";
import { h } from "dom";
import { card, empty, facts, heading, hint, productLink, productLinks, rows } from "parts";
import { productRow } from "products";
import { timeline } from "timeline";
import { incidentRow } from "today";
import { unchecked } from "trust";
import { about, between, counted, percent, times, whole } from "words";

const ROWS = 8;

export async function product(status) {
  const item = chosen("item") ?? "", where = { scope: scope(), item }, hide = allChosen("hide").filter((other) => other !== item);
  const [{ results: [known] }, links, apart, offers, incidents, history] = await Promise.all([
    get("products", where),
    get("links", { ...where, hide, show: "pairs", limit: 40, growth: true }),
    get("links", { ...where, hide, show: "apart", limit: ROWS }),
    get("recommend", { ...where, exclude: hide, limit: 5 }),
    live && get("incidents", { ...where, limit: 5 }),
    live && get("history", where),
  ]);
  const isCategory = known?.kind === "category", category = isCategory ? item : known?.categories[0]?.item;
  const peers = category && await get("products", { scope: scope(), category, limit: isCategory ? ROWS : 6 });
  const name = (known ?? incidents.results?.flatMap(({ items }) => items).find((named) => named.item === item))?.name ?? item;
  return [
    card("product", heading(name), known ? summary(known, status) : hint("Not known: it is in too few of this window's baskets, or in none."),
      live && salesChart(history.results, known, status)),
    h("div", { class: "halves" },
      h("div", { class: "stack" },
        isCategory && card("members", h("h2", {}, "Its best sellers"), rows(peers.results.map(productRow)),
          more(peers, ROWS, "product", viewOf("products", { category }))),
        (!isCategory || links.total > 0) && sellsWith(item, links),
        !isCategory && substitutes(item, apart, peers)),
      h("div", { class: "stack" },
        live && card("alerts", h("h2", {}, "Its incidents"),
          incidents.total ? rows(incidents.results.map(incidentRow)) : empty(unchecked(status) ?? "None."),
          more(incidents, 5, "incident", viewOf("today", { item, state: "any" }))),
        known?.kind === "product" && card("offers", h("h2", {}, "Offer with it"),
          offers.results.length ? rows(offers.results.map((offer) => offerRow(offer, () => name))) : empty("Nothing to offer."),
          hint(h("a", { href: viewOf("basket", { basket: item }) }, "Start a basket with it"))))),
  ];
}

const more = ({ total }, shown, noun, href) => total > shown && hint(h("a", { href }, `All ${counted(total, noun)}`));

const summary = ({ item, name, kind, count, exact, categories }, { baskets }) => facts([
  count > 0 && ["Baskets", about(exact, whole(count))],
  count > 0 && ["Share of all baskets", about(exact, percent(count / baskets))],
  kind === "product" && name !== item && ["Code", item],
  categories.length > 0 && ["Categories", productLinks(categories.map(({ item, short }) => ({ item, name: short })), " · ")],
]);

function salesChart(history, known, { window: latest, baskets }) {
  const points = history.filter(({ time, value }) => time && value !== null).map(({ time, value }) => [Date.parse(time), value]);
  if (known?.count && latest?.end && Date.parse(latest.end) > points.at(-1)?.[0]) points.push([Date.parse(latest.end), known.count / baskets]);
  if (points.length < 2) return false;
  return h("figure", {},
    hint(`Its share of baskets. Each point covers the ${latest?.end ? between(latest.start, latest.end) : "window"} before it.`),
    timeline("Its share of baskets over time", points, { format: percent }));
}

/** A row of the other product in a pair, whichever side that is on. */
function partnerRow(item, link) {
  const isLeft = link.left[0].item === item, other = isLeft ? link.right : link.left;
  const share = percent(isLeft ? link.confidence : link.reverse_confidence);
  return h("li", { class: "row" },
    h("div", { class: "text" }, productLinks(other),
      h("small", {}, `In ${about(link.exact, share)} of this one's baskets · lift\u00a0${times(link.lift)}`),
      link.grown_from && h("small", { class: "growing" }, `↑ Growing: the lift was ${times(link.grown_from)}`)),
    h("div", { class: "figure" }, about(link.exact, counted(link.together, "basket"))));
}

function sellsWith(item, links) {
  const shown = links.results.filter((link, place) => place < ROWS || link.grown_from);
  return card("partners", h("h2", {}, "Sells with"),
    shown.length ? rows(shown.map((link) => partnerRow(item, link))) : empty("No rule pairs it with another product."),
    live && shown.length > 0 && !shown.some((link) => link.grown_from) && hint("None of these links is clearly growing."),
    links.total > 0 && hint(h("a", { href: viewOf("together", { item }) }, "All its rules")));
}

function substitutes(item, apart, peers) {
  const others = (peers?.results ?? []).filter((peer) => peer.item !== item).slice(0, 5);
  const rivals = apart.results.flatMap(({ left, right }) => [...left, ...right]).filter((named) => named.item !== item);
  return card("substitutes", h("h2", {}, "Substitutes"),
    rivals.length > 0 && hint("Seldom in the same basket:"),
    rivals.length > 0 && rows(rivals.map((rival) => h("li", { class: "row" }, productLink(rival)))),
    !rivals.length && hint("None is known from the baskets. The miner looks for them when given --substitutes. ", others.length > 0 && "These lead its category:"),
    !rivals.length && rows(others.map(productRow)));
}
