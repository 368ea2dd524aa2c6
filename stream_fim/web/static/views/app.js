// Draws the view that the address names, and again whenever the source has news.
// A view is a function from the feed's status to its nodes.

import "picker";
import { get, live } from "source";
import { allChosen, chosen, scope } from "address";
import { basket } from "basket";
import { $, h, show } from "dom";
import { drawFrame, drawLoss } from "frame";
import { incident } from "incident";
import { markTabStops } from "keys";
import { card, hint } from "parts";
import { product } from "product";
import { products } from "products";
import { today } from "today";
import { together } from "together";
import { reasonToWait, trust } from "trust";

const VIEWS = { ...(live && { today, incident }), together, products, product, basket, trust };
const POLL_MS = 1000;
const main = $("main");
const message = (title, text) => [card("waiting", h("h1", {}, title), hint(text))];
let turn = 0, drawn = {};

async function refresh() {
  const mine = ++turn, { hash } = location;
  const view = Object.hasOwn(VIEWS, chosen("view")) ? chosen("view") : Object.keys(VIEWS)[0];
  const subject = `${view} ${view === "product" ? allChosen("item") : chosen("id")}`;
  let status, content;
  try {
    status = await get("status", { scope: scope() });
    if (mine !== turn) return;
    drawFrame(view, status);
    if (hash === drawn.hash && `${status.events} ${status.state}` === drawn.version) return;
    const waiting = reasonToWait(status, view);
    content = waiting ? message(...waiting) : await VIEWS[view](status);
  } catch (error) {
    if (mine !== turn) return;
    if (error.isRefusal) content = message("This cannot be shown", error.message);
    else if (!error.isLoss) throw error;
    else {
      drawLoss(view);
      drawn.version = status = null;
      if (hash === drawn.hash) return; // Old figures may stay, but never under a new name.
      content = message("Nothing to show", "This view will fill in when the server answers.");
    }
  }
  if (mine === turn) draw(content, { hash, subject, version: status && `${status.events} ${status.state}` });
}

function draw(content, now) {
  const hasMoved = drawn.subject && drawn.subject !== now.subject;
  if (hasMoved) main.replaceChildren();
  show(main, content);
  markTabStops();
  main.ariaBusy = false;
  if (hasMoved) scrollTo(0, 0);
  if (hasMoved || (drawn.subject && drawn.hash !== now.hash && document.activeElement === document.body)) main.focus({ preventScroll: true });
  drawn = now;
}

async function follow() {
  const began = performance.now();
  try {
    if (!document.hidden || !drawn.subject) await refresh();
  } finally {
    // A large model is asked less often, so that open pages leave the server mostly free.
    setTimeout(follow, drawn.version ? Math.min(Math.max(POLL_MS, 3 * (performance.now() - began)), 3 * POLL_MS) : POLL_MS / 2);
  }
}

addEventListener("popstate", () => {
  main.ariaBusy = location.hash !== drawn.hash;
  refresh();
});
document.body.classList.toggle("saved", !live);
if (live) follow();
else refresh();
