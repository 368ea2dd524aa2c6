// Keeps every view up to date with the source and with the user's choices.

import { get, live, watch } from "source";
import { drawAlertCounts, refreshAlerts } from "alerts";
import { refreshBasket } from "basket";
import { refreshGraph } from "graph";
import { drawHealth, drawScopes, notice } from "health";
import { refreshPlot } from "plot";
import { refreshRules } from "rules";
import { refreshSequences } from "sequences";
import { onChoice, state } from "state";

const POLL_MS = 3000;
const SHORTEST_PAUSE_MS = 700;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const refreshSearch = () => Promise.all([refreshRules(), refreshPlot(), refreshGraph(), live && refreshSequences()]);
let drawn, wake;

async function refresh() {
  const { scope } = state;
  const status = await get("status", { scope }).catch(() => ({ state: "unreachable" }));
  if (scope !== state.scope) return;
  const ready = drawHealth(status);
  if (["unreachable", "catching_up"].includes(status.state)) return (drawn = null);
  watch(scope, () => wake?.());
  const version = `${status.events} ${scope}`;
  if (version === drawn) return;
  state.status = status;
  const views = ready ? [refreshSearch(), refreshBasket(), live && refreshAlerts()] : [];
  const [{ results: scopes }] = await Promise.all([get("scopes"), ...views]);
  drawScopes(scopes);
  drawAlertCounts(scopes);
  drawn = version;
}

// An event wakes the loop at once. The poll is for what sends none, such as a lost connection.
async function follow() {
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    const began = performance.now();
    if (document.hidden) watch(null);
    else await refresh().catch((error) => notice(error.message));
    // A large model is asked less often, so that open pages leave the server mostly free.
    await pause(Math.max(SHORTEST_PAUSE_MS, 2 * (performance.now() - began)));
    await Promise.race([woken, pause(drawn ? POLL_MS : 0)]);
  }
}

onChoice((changes) => ("scope" in changes ? refresh() : refreshSearch()));
addEventListener("unhandledrejection", ({ reason }) => notice(reason.message));
document.addEventListener("visibilitychange", () => wake?.());
document.body.classList.toggle("saved", !live);
if (live) follow();
else refresh();
