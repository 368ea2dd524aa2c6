"""Alerts on the public feeds, with default settings, and the changes that they are scored on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np
from scipy.sparse import csr_matrix
from scipy.stats import binom, fisher_exact

from benchmarks.harness import public_file
from stream_fim import Miner, read
from stream_fim.alerts.incidents import Incidents
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event, ItemShifted, LiftShifted, Shifted
from stream_fim.native.arrays import offsets_of
from stream_fim.settings.values import DAY_MS

JOURNEY = "complete-journey/transactions.parquet"
FEEDS = {"Complete Journey": JOURNEY, "Online Retail": "online-retail"}
FEEDS |= {"The Bread Basket": "BreadBasket_DMS.csv"}
WEEK_MS = 7 * DAY_MS


@cache
def feed(name: str) -> Batch:

    return read(public_file(name), fields=["store", "household_id"] if name == JOURNEY else [])


def alerts_of(batch: Batch, **settings: object) -> list[Event]:
    miner = Miner(emit=["alerts"], **settings)
    return [event for event in miner.add(batch) + miner.flush() if event.topic == "alerts"]


def raised(events: list[Event]) -> list[Shifted]:
    return [event for event in events if isinstance(event, Shifted)]


def incidents_of(events: list[Event]) -> int:
    incidents = Incidents(most_settled=len(events))
    for event in events:
        incidents.apply(event)
    return len(incidents.ranked())


def ms(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000)


def holdings(batch: Batch) -> csr_matrix:
    """A row for each basket, and a column for each of the batch's names."""
    offsets, codes = batch.items
    held = csr_matrix(
        (np.ones(len(codes)), codes, offsets), (len(batch), len(batch.names)), copy=True
    )
    held.sum_duplicates()
    return (held > 0).astype(np.int64)


def weekly(batch: Batch) -> tuple[int, np.ndarray, np.ndarray]:
    """When the first week starts, and each whole week's baskets and counts."""
    start_ms = int(batch.times[0]) // DAY_MS * DAY_MS
    weeks = (batch.times - start_ms) // WEEK_MS
    by_week = csr_matrix((np.ones(len(batch), np.int64), (weeks, np.arange(len(batch)))))[:-1]
    return start_ms, by_week @ (np.diff(batch.offsets) > 0), (by_week @ holdings(batch)).toarray()


def surges(batch: Batch) -> list[tuple[str, int]]:
    """Each product and start of a week in which its sales doubled beyond doubt.

    It is in 15 baskets or more, and in twice its share of the four weeks before, at a binomial p
    under 1e-9, with no such week among those four.
    """
    start_ms, baskets, counts = weekly(batch)
    surged, found = np.zeros(counts.shape, bool), []
    for week in range(4, len(baskets)):
        now, before = counts[week], counts[week - 4 : week].sum(axis=0)
        size, earlier = baskets[week], baskets[week - 4 : week].sum()
        is_sure = binom.sf(now - 1, now + before, size / (size + earlier)) < 1e-9
        surged[week] = (now >= 15) & (now * earlier >= 2 * before * size) & is_sure
        new = surged[week] & ~surged[week - 4 : week].any(axis=0)
        found += [(batch.names[code], start_ms + week * WEEK_MS) for code in new.nonzero()[0]]
    return found


def missed_surges(batch: Batch, events: list[Event]) -> list[tuple[str, int]]:
    """Those with no alert upwards from a week before the week starts to a day after it ends."""
    rises = [e for e in events if isinstance(e, ItemShifted) and e.direction == "up"]
    return [
        (item, start_ms)
        for item, start_ms in surges(batch)
        if not any(
            e.item == item and -WEEK_MS <= ms(e.time) - start_ms <= WEEK_MS + DAY_MS for e in rises
        )
    ]


def is_pairing_found(batch: Batch, seed: int) -> bool:
    """Plant a new pairing of two of the 25 steadiest sellers, which changes neither's sales.

    For 14 days, nine times in ten, one moves from its basket to one of that day with the other.
    """
    random, (start_ms, baskets, counts) = np.random.default_rng(seed), weekly(batch)
    steadiest = np.argsort(-(counts / np.maximum(baskets, 1)[:, None])[baskets > 0].min(axis=0))
    moving, staying = random.choice(steadiest[:25], 2, replace=False)
    first_ms = start_ms + int(random.integers(28, 7 * len(baskets) - 14)) * DAY_MS
    batch = batch.slice(*batch.times.searchsorted([first_ms - 4 * WEEK_MS, first_ms + 2 * WEEK_MS]))
    offsets, codes = batch.items
    rows, days = np.arange(len(batch)).repeat(np.diff(offsets)), (batch.times - first_ms) // DAY_MS
    has_moving, has_staying = holdings(batch)[:, [moving, staying]].toarray().T > 0
    for day in range(14):
        takers = random.permutation(np.flatnonzero((days == day) & has_staying & ~has_moving))
        givers = random.permutation(np.flatnonzero((days == day) & has_moving & ~has_staying))
        for giver, taker in zip(givers[random.random(len(givers)) < 0.9], takers, strict=False):
            lines = slice(offsets[giver], offsets[giver + 1])
            rows[lines][codes[lines] == moving] = taker
    offsets = offsets_of(np.bincount(rows, minlength=len(batch)))
    events = alerts_of(replace(batch, offsets=offsets, codes=codes[rows.argsort(kind="stable")]))
    pair = {batch.names[moving], batch.names[staying]}
    return any(
        isinstance(e, LiftShifted) and set(e.items) == pair and ms(e.time) > first_ms
        for e in events
    )


def replications(batch: Batch, seed: int) -> list[bool]:
    """For each alert on half of the customers: does the other half move that way at p < 0.05?"""
    _, customers = np.unique(batch.fields["household_id"].astype(str), return_inverse=True)
    is_ours = (np.random.default_rng(seed).random(customers.max() + 1) < 0.5)[customers]
    other = batch.take(np.flatnonzero(~is_ours))
    held, columns = holdings(other).tocsc(), {name: n for n, name in enumerate(batch.names)}

    def replicates(alert: Shifted) -> bool:
        end_ms = ms(alert.time)
        first, start, stop = other.times.searchsorted(
            [end_ms - 4 * WEEK_MS, ms(alert.began), end_ms]
        )
        sides = held[:, [columns[item] for item in alert.items]].toarray() > 0
        # A pair is judged by the share of its first product's baskets that hold the second.
        among = sides[:, 0] if len(alert.items) > 1 else np.ones(len(other), bool)
        periods = (
            sides[part, -1][among[part]] for part in (slice(start, stop), slice(first, start))
        )
        odds, p_value = fisher_exact([[hits.sum(), (~hits).sum()] for hits in periods])
        return p_value < 0.05 and (odds > 1) == (alert.direction == "up")

    return list(map(replicates, raised(alerts_of(batch.take(np.flatnonzero(is_ours))))))


def shuffled(batch: Batch, seed: int) -> Batch:
    """The same baskets, each with its store, dealt out over the same times."""
    order = np.random.default_rng(seed).permutation(len(batch))
    return replace(batch.take(order), times=batch.times)


def _present() -> Iterator[tuple[str, Batch]]:
    return ((title, feed(name)) for title, name in FEEDS.items() if public_file(name))


def real(_first: int) -> Iterator[str]:
    for title, batch in _present():
        events, days = alerts_of(batch), np.ptp(batch.times) // DAY_MS
        kinds, total = Counter(event.type for event in raised(events)), len(surges(batch))
        yield (
            f"{title}, {days} days: {dict(kinds)} in {incidents_of(events)} incidents; "
            f"{total - len(missed_surges(batch, events))} of {total} surges found"
        )


def pairings(first: int) -> Iterator[str]:
    if public_file(JOURNEY):
        found = sum(is_pairing_found(feed(JOURNEY), seed) for seed in range(first, first + 20))
        yield f"Complete Journey: {found} of 20 new pairings found"


def halves(first: int) -> Iterator[str]:
    if public_file(JOURNEY):
        held = [
            one for seed in range(first, first + 3) for one in replications(feed(JOURNEY), seed)
        ]
        yield f"Complete Journey, 3 halves: {sum(held)} of {len(held)} alerts replicate"


def unordered(first: int) -> Iterator[str]:
    for title, batch in _present():
        counts = [len(raised(alerts_of(shuffled(batch, seed)))) for seed in range(first, first + 5)]
        yield f"{title}, shuffled over its times, by seed: {counts} alerts"


def stores(first: int) -> Iterator[str]:
    if public_file(JOURNEY):
        events = alerts_of(shuffled(feed(JOURNEY), first), scope="store")
        yield f"Complete Journey by store, shuffled: {incidents_of(events)} incidents"


STUDIES = real, pairings, halves, unordered, stores
