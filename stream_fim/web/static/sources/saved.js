// Answers the views' queries from the data in a report. Every figure was computed beforehand.

import { whole } from "words";

export const live = false;
export const link = () => "";
export const watch = () => {};
export const get = async (name, parameters) => ANSWERS[name](parameters);

const { labels, sales, baskets, total, prefixes, ...data } = JSON.parse(document.getElementById("data").textContent);
const names = Object.assign(Object.create(null), data.names);
const searchable = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
const texts = new Map(labels.map((item) => [item, searchable(`${item} ${names[item] ?? ""}`)]));
const rules = [data.positive, data.negative].flatMap((columns) => columns.support.map((_, row) => {
  const rule = Object.fromEntries(Object.entries(columns).map(([field, values]) => [field, values[row]]));
  for (const side of ["antecedent", "consequent"]) rule[side] = rule[side].map((number) => labels[number]);
  return { ...rule, names, negated: columns === data.negative, items: [...rule.antecedent, ...rule.consequent] };
}));
const sellers = labels
  .map((item, number) => ({ items: [item], names, support: sales[number] / baskets }))
  .filter(({ support }) => support > 0)
  .sort((a, b) => b.support - a.support);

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

  itemsets: ({ q, limit }) => ({ results: search(sellers, q).slice(0, limit) }),

  rules({ q = "", negated = false, redundant = true, sort = "lift", order = "desc", offset = 0, limit, ...bounds }) {
    const { min_lift = 0, max_length = Infinity, max_consequent_length = Infinity } = bounds;
    const found = search(rules, q).filter((rule) =>
      rule.negated === negated && (redundant || !rule.redundant) && rule.lift >= min_lift
      && rule.items.length <= max_length && rule.consequent.length <= max_consequent_length);
    found.sort((a, b) => (a[sort] - b[sort]) * (order === "desc" ? -1 : 1));
    return { total: found.length, results: found.slice(offset, offset + limit) };
  },

  recommend({ item: basket, limit }) {
    const applying = rules
      .filter((rule) => rule.offering && rule.antecedent.every((item) => basket.includes(item)))
      .sort((a, b) => b.assured_confidence - a.assured_confidence)
      .map((rule) => ({ item: rule.consequent[0], rule }));
    const offers = new Map();
    for (const offer of [...applying, ...sellers.map(({ items: [item], support }) => ({ item, score: support }))]) {
      if (!basket.includes(offer.item) && !offers.has(offer.item)) offers.set(offer.item, { ...offer, name: names[offer.item] });
    }
    return { results: [...offers.values()].slice(0, limit) };
  },
};
