// Answers the views' queries from the data in a report. Every figure was computed beforehand.
// The choosing mirrors web/links.py, web/directory.py and the recommender; a test holds them equal.

export const live = false;
export const get = async (name, parameters) => ANSWERS[name](parameters);

const data = JSON.parse(document.getElementById("data").textContent);
const records = (columns) => Object.values(columns)[0].map((_, row) =>
  Object.fromEntries(Object.entries(columns).map(([field, values]) => [field, values[row]])));
const list = (values) => [values ?? []].flat();

// Items are named by their places among these, where the best sellers come first.
const items = records(data.items);
const at = (places) => places.map((place) => items[place]);
for (const one of items) Object.assign(one, { categories: at(one.categories), short: one.item.slice(one.item.indexOf(":") + 1) });
const byCode = new Map(items.map((item) => [item.item, item]));
const known = (codes) => [...new Set(list(codes))].map((code) => byCode.get(code)).filter(Boolean);
const [positive, negative] = [data.positive, data.negative].map((columns) =>
  records(columns).map((link) => ({ ...link, left: at(link.left), right: at(link.right) })));

const searchable = (text) => text.trim().toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
const termsOf = (q = "") => searchable(q).split(/[+→]/).map((term) => term.split(/[\s"“”()]+/).filter(Boolean)).filter((term) => term.length);
const has = (words) => ({ text }) => words.every((word) => text.includes(word));
const isIn = (category) => ({ item, categories }) => item === category || categories.some((above) => above.item === category);
const page = (found, { offset = 0, limit = Infinity }) => ({ total: found.length, results: found.slice(offset, offset + limit) });

function links({ q, item, side, category, hide, show, sort = "worth", order = "desc", ...paging }) {
  const all = show === "apart" ? negative : positive, hidden = known(hide);
  const tests = [
    ...termsOf(q).flatMap((term) => (items.some(has(term)) ? [has(term)] : term.map((word) => has([word])))),
    ...list(item).map((code) => (one) => one.item === code),
    ...list(category).map(isIn),
  ];
  const kept = all.map(({ left, right, implied }) => {
    const both = [...left, ...right], searched = { left, right }[side] ?? both;
    const isShown = show === "pairs" ? both.length === 2 : show === "all" || !implied;
    return isShown && tests.every((test) => searched.some(test)) && !both.some((one) => hidden.includes(one));
  });
  const sign = order === "desc" ? -1 : 1;
  const found = all.filter(({ twin }, row) => kept[row] && !kept[twin]);
  return page(found.sort((a, b) => (a[sort] === null) - (b[sort] === null) || (a[sort] - b[sort]) * sign), paging);
}

function products({ item, kind = "product", q = "", category, ...paging }) {
  if (list(item).length) return page(known(item), paging);
  const typed = searchable(q.replace(/^\s*["“]|["”]\s*$/g, ""));
  const isTyped = (one) => [one.item, one.name].some((text) => searchable(text) === typed);
  const found = items.filter(has(termsOf(q).flat())).filter((one) => one.kind === kind && (!category || (one.item !== category && isIn(category)(one))));
  return page(typed ? [...found.filter(isTyped), ...found.filter((one) => !isTyped(one))] : found, paging);
}

/** The sum of these items' lists, best first, each offer with the rule that gave it the most weight. */
function addUp(sources, reason) {
  const offers = new Map();
  for (const source of sources) {
    for (const [place, weight, confidence] of source.offers) {
      const { item, name } = items[place];
      const offer = offers.get(item) ?? offers.set(item, { item, name, reason: source.kind === "category" ? "category" : reason, total: 0, most: 0 }).get(item);
      offer.total += weight;
      if (weight > offer.most) Object.assign(offer, { most: weight, rule: { antecedent: [source.item], confidence } });
    }
  }
  return [...offers.values()].sort((a, b) => b.total - a.total || (a.item < b.item ? -1 : 1));
}

function recommend({ item, exclude, limit }) {
  const own = known(item), barred = new Set([...list(item), ...list(exclude)]), ranked = addUp(own, "rule");
  for (let level = 0; own.some(({ categories }) => level < categories.length); level++) {
    ranked.push(...addUp(new Set(own.map(({ categories }) => categories[level]).filter(Boolean)), "category"));
  }
  const sellers = at(data.sellers.slice(0, limit + barred.size));
  ranked.push(...sellers.map(({ item, name, count }) => ({ item, name, reason: "best_seller", score: count / data.status.baskets })));
  const results = ranked.filter(({ item }) => !barred.has(item) && barred.add(item));
  return { results: results.slice(0, limit), unknown: list(item).filter((code) => !byCode.has(code)) };
}

const ANSWERS = { status: () => data.status, links, products, recommend };

/** The same file as the server's. An apostrophe keeps a spreadsheet from running a name as a formula. */
export function download(name, parameters) {
  const cell = (value) => (typeof value === "string" ? `"${value.replace(/^(\s*[=+@-])/, "'$1").replaceAll('"', '""')}"` : value ?? "");
  const rows = links(parameters).results.map((link) => [
    ...["name", "item"].flatMap((field) => [link.left, link.right].map((side) => side.map((one) => one[field]).join(" + "))),
    parameters.show === "apart", ...data.figures.map((field) => link[field]),
  ]);
  const lines = [["left", "right", "left_codes", "right_codes", "negated", ...data.figures], ...rows].map((row) => `${row.map(cell).join(",")}\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
}
