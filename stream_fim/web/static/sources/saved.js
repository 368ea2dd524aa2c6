// Answers the views' queries from the data in a report. Every figure was computed beforehand.

import { whole } from "words";

export const live = false;
export const link = () => "";
export const watch = () => {};
export const get = async (name, parameters) => ANSWERS[name](parameters);

const { labels, related, baskets, total, prefixes, ...data } = JSON.parse(document.getElementById("data").textContent);
const names = Object.assign(Object.create(null), data.names);
const searchable = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
const lists = related.map(([item, name, count, baskets, isProduct, categories, offers]) =>
  ({ item, count, baskets, isProduct, categories, offers, name: name ?? undefined }));
const listOf = new Map(lists.map((list) => [list.item, list]));
for (const { item, name } of lists) if (name) names[item] = name;
const texts = new Map([...labels, ...listOf.keys()].map((item) => [item, searchable(`${item} ${names[item] ?? ""}`)]));
const rules = [data.positive, data.negative].flatMap((columns) => columns.support.map((_, row) => {
  const rule = Object.fromEntries(Object.entries(columns).map(([field, values]) => [field, values[row]]));
  for (const side of ["antecedent", "consequent"]) rule[side] = rule[side].map((number) => labels[number]);
  return { ...rule, names, negated: columns === data.negative, items: [...rule.antecedent, ...rule.consequent] };
}));
const sellers = lists.filter((list) => list.isProduct);

/** The sum of those lists, best first, each offer with the rule that gave it the most weight. */
function addUp(sources, reason) {
  const offers = new Map();
  for (const source of sources) {
    for (const [place, weight, count] of source.offers) {
      const { item, name } = lists[place];
      const offer = offers.get(item) ?? offers.set(item, { item, name, reason, total: 0, most: 0 }).get(item);
      offer.total += weight;
      if (weight <= offer.most) continue;
      offer.most = weight;
      offer.rule = { antecedent: [source.item], count, antecedent_count: source.count, confidence: count / source.count };
    }
  }
  return [...offers.values()].sort((a, b) => b.total - a.total || (a.item < b.item ? -1 : 1));
}

function search(records, q) {
  const words = searchable(q).split(/\s+/).filter(Boolean);
  return records.filter(({ items }) => words.every((word) => items.some((item) => texts.get(item).includes(word))));
}

const ANSWERS = {
  status: () => ({
    state: "ended",
    baskets,
    window: { rules: total, prefixes },
    notice: total > rules.length ? `This report holds the ${whole(rules.length)} commonest of ${whole(total)} rules.` : null,
  }),

  scopes: () => ({ results: [] }),

  itemsets: ({ q, limit }) => ({ results: search(sellers.map(({ item }) => ({ items: [item], names })), q).slice(0, limit) }),

  rules({ q = "", negated = false, redundant = true, sort = "lift", order = "desc", offset = 0, limit, ...bounds }) {
    const { min_lift = 0, max_length = Infinity, max_consequent_length = Infinity } = bounds;
    const found = search(rules, q).filter((rule) =>
      rule.negated === negated && (redundant || !rule.redundant) && rule.lift >= min_lift
      && rule.items.length <= max_length && rule.consequent.length <= max_consequent_length);
    found.sort((a, b) => (a[sort] - b[sort]) * (order === "desc" ? -1 : 1));
    return { total: found.length, results: found.slice(offset, offset + limit) };
  },

  recommend({ item: basket, limit }) {
    const own = [...basket].sort().map((item) => listOf.get(item)).filter(Boolean);
    const ranked = addUp(own, "rule");
    for (let level = 0; own.some((list) => level < list.categories.length); level++) {
      const categories = new Set(own.map((list) => lists[list.categories[level]]).filter(Boolean));
      ranked.push(...addUp(categories, "category"));
    }
    for (const { item, name, count, baskets } of sellers.slice(0, limit + basket.length)) {
      ranked.push({ item, name, reason: "best_seller", score: count / baskets });
    }
    const offers = new Map();
    for (const offer of ranked) if (!basket.includes(offer.item) && !offers.has(offer.item)) offers.set(offer.item, offer);
    return { results: [...offers.values()].slice(0, limit), unknown: basket.filter((item) => !listOf.has(item)) };
  },
};
