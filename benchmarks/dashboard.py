"""Each view of the dashboard in Chromium, from choosing it until it is drawn.

The scope has had news just before, so the server has nothing cached. The median of five."""

import random
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Comparison, public_file
from stream_fim import Miner
from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Event, decoder
from stream_fim.web.model import ServedModel
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings

_BUDGET_S = 0.3
_TIMED = """async (hash) => {
  const { go } = await import("address"), main = document.querySelector("main");
  const start = performance.now();
  await new Promise((resolve) => {
    go(hash);
    const watch = new MutationObserver(() => {
      if (main.ariaBusy === "false") resolve(watch.disconnect());
    });
    watch.observe(main, { attributes: true });
  });
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (main.querySelector("#waiting")) throw new Error(main.textContent);
  return (performance.now() - start) / 1000;
}"""


def journey() -> Iterator[Event]:
    folder = public_file("complete-journey")
    assert folder
    files = str(folder / "transactions.parquet"), "--products", str(folder / "products.parquet")
    flags = "--scope=store", "--max-scopes=400", "--slide=1d", "--format=jsonl"
    command = sys.executable, "-m", "stream_fim", "replay", *files, *flags
    with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
        yield from map(decoder.decode, replay.stdout or ())


def chain(stores: int = 1000, days: int = 6, daily: int = 50) -> Iterator[Event]:
    """Shoppers buy two of 40 pairs. The best seller is sold out on the last two days."""
    rng, weights = random.Random(0), [1 / rank for rank in range(1, 41)]
    miner = Miner(window=f"{days}d", slide="1d", scope="store", max_scopes=stores)
    for day in range(days):
        baskets = []
        for store in range(stores):
            for _ in range(daily):
                pairs = rng.choices(range(40), weights, k=2)
                items = [f"{half} {pair}" for pair in pairs for half in ("tea", "jam")]
                sold = [item for item in items if day < days - 2 or item != "tea 0"]
                time = 1_767_268_800 + day * 86_400
                baskets.append({"items": sold, "store": str(store), "time": time})
        yield from miner.add(baskets)
    yield from miner.flush()


def compare(page: Page, name: str, events: Iterable[Event]) -> Iterator[Comparison]:
    model, events = ServedModel(), iter(events)
    with Server(WebSettings(http="127.0.0.1:0"), "ended", model) as server:
        while some := list(islice(events, 20_000)):
            server.apply(some)
        incidents, stores = model.ranked_incidents(), model.scopes.keys() - {ALL}
        widest = max(incidents, key=lambda incident: len(incident.alerts))
        store = max(stores, key=lambda scope: model.scopes[scope].baskets)
        item = model.directory(ALL).search("product", "", None)[1]
        word = model.directory(ALL).named(item).name.split()[0]
        news: list[Event] = [
            widest.lead,
            *filter(None, (model.scopes[s].window for s in (ALL, store))),
        ]
        views: dict[str, dict[str, str]] = {
            f"{len(incidents):,} incidents": {"view": "today", "state": "any"},
            "a search of them": {"view": "today", "state": "any", "q": word},
            "a store's": {"view": "today", "state": "any", "scope": store},
            f"one of {len(widest.alerts):,} alerts": {"view": "incident", "id": widest.id},
            "rules": {"view": "together"},
            "a search of rules": {"view": "together", "q": word},
            "a store's rules": {"view": "together", "scope": store},
            "a search of products": {"view": "products", "q": word},
            "a product": {"view": "product", "item": item},
            "a basket": {"view": "basket", "basket": item},
            "trust": {"view": "trust"},
        }
        page.goto(f"{server.url}#view=basket")
        page.wait_for_selector("#basket")
        times: dict[str, list[float]] = {case: [] for case in views}
        for case in 5 * list(views):
            server.apply(news)
            times[case].append(page.evaluate(_TIMED, f"#{urlencode(views[case])}"))
        page.goto("about:blank")
    for case, taken in times.items():
        yield Comparison(
            f"{name}, {len(stores):,} stores: {case}", median(taken), "budget", _BUDGET_S
        )


def run() -> Iterator[Comparison]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        if public_file("complete-journey"):
            yield from compare(page, "Complete Journey", journey())
        yield from compare(page, "Simulated", chain())
