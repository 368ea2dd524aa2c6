"""Seeded feeds, and the recount that a worker's output must equal."""

import random
from datetime import datetime

from tests.kafka.rig import iso

NOON = 1_299_585_600  # 2011-03-08, which is history
GOODS = ["tea", "jam", "oil", "egg", "rye", "ham", "fig", "gin", "nut", "cod", "pea", "yam"]
EXACT = ("--min-count", 5, "--tolerance", 0)


def baskets(count, seed=0):
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(GOODS) + 1)]
    return [rng.choices(GOODS, weights, k=rng.randint(1, 4)) for _ in range(count)]


def receipts(count, first=0, stores=5, seed=0):
    """One a second. They have no ids, so one that is read twice is counted twice."""
    rng = random.Random(seed + first)
    return [
        {"time": iso(NOON + first + n), "store": f"s{rng.randrange(stores)}", "items": items}
        for n, items in enumerate(baskets(count, seed + first))
    ]


def at(minute, *items):
    return {"time": iso(NOON + 60 * minute), "items": items}


def in_window(messages, window):
    """The baskets that a `window.closed` event covers, of messages made by `receipts`."""
    start, end = (
        max(0, int(datetime.fromisoformat(window[edge]).timestamp()) - NOON)
        for edge in ("start", "end")
    )
    return [
        message["items"]
        for message in messages[start:end]
        if window["scope"] in ("all", f"store={message['store']}")
    ]
