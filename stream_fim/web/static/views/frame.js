// What surrounds every view: the tabs, the store, and what the figures rest on.

import { get, live } from "source";
import { choose, go, scope, viewOf } from "address";
import { $, h, show } from "dom";
import { itemPicker, productView } from "parts";
import { between, counted, duration, moment, percent, scopeName, setTimeZone, whole } from "words";

const TABS = { ...(live && { today: "Today" }), together: "Sells together", products: "Products", basket: "Basket", trust: "Trust" };
const TAB_OF = { incident: "today", product: "products" };
const STATES = { live: "Live", ended: "Finished", catching_up: "Catching up", disconnected: "Stale" };
let heard, hasStores = false;

export function drawFrame(view, status) {
  setTimeZone(status.timezone);
  [heard, hasStores] = [Date.now(), status.stores > 0];
  drawChoices(view);
  const stale = staleness(status);
  drawState(stale ? "Stale" : STATES[status.state], stale ? "" : status.state, stale, status.notice ?? (view === "together" && overBudget(status.window)));
  show($("#window"), basis(status).filter(Boolean).join(" · "));
}

export function drawLoss(view) {
  drawChoices(view);
  const age = heard ? ` It was last heard ${duration((Date.now() - heard) / 1000)} ago.` : "";
  drawState("Stale", "", `The server is not answering.${age}`);
  show($("#window"));
}

function drawState(word, kind, stale, notice) {
  show($("#state"), live && word);
  $("#state").className = kind;
  document.body.classList.toggle("stale", Boolean(stale));
  $("#notice").hidden = !(stale || notice);
  show($("#notice"), stale ? `${stale} What you see may be out of date.` : notice);
}

function drawChoices(view) {
  show($("nav"), Object.entries(TABS).map(([tab, label]) =>
    h("a", { href: viewOf(tab), "aria-current": tab === (TAB_OF[view] ?? view) ? "page" : null }, label)));
  show($("#choices"),
    (hasStores || scope() !== "all") && h("fim-picker", {
      id: "store", label: "Store", placeholder: `${scopeName(scope())} ▾`, find: findStores,
      pick: (match) => choose({ scope: match.scope !== "all" && match.scope }),
    }),
    itemPicker("Find a product", "product", (item) => go(productView(item))));
}

async function findStores(q) {
  const { results } = await get("scopes", { q, limit: 12 });
  return results.map(({ scope }) => ({ scope, name: scopeName(scope) }));
}

function staleness({ state, is_silent, silent_s }) {
  if (state === "disconnected") return "The server has lost its connection to Kafka, or its topics.";
  return is_silent && `No results have come for ${duration(silent_s)}. The worker or its feed may have stopped.`;
}

const overBudget = (latest) => latest?.over_budget
  && `There are more patterns than the budget allows, so only those in ${whole(latest.min_count)} baskets or more are shown.`;

function basis({ window: latest, baskets }) {
  const { start, end, filled = 1 } = latest ?? {};
  return [
    end && `${between(start, end)} to ${moment(end)}`,
    baskets != null && counted(baskets, "basket").replace(" ", "\u00a0"),
    filled < 0.9 && `the window is ${percent(filled)} filled`,
  ];
}
