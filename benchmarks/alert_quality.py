"""How often alerts are false, and how soon they are right: ``python -m benchmarks.alert_quality``.

Name studies to run only those. `--first-seed` gives other shuffles and other shoppers.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import alert_feeds
from benchmarks.alert_feeds import ms, raised
from benchmarks.alert_incidents import incidents
from benchmarks.workloads import dat, generated
from stream_fim import Miner
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event, Settled
from stream_fim.native.arrays import Ragged
from stream_fim.settings.values import DAY_MS, HOUR_MS
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import Promotion

RETAIL = {"window": 40_000, "recent": 5_000, "slide": 1_000, "min_count": 40, "emit": ["alerts"]}
PLANTED_AT = 45_000
PLANTED = ("planted a", "planted b")
PROMOTED = ("Double cream", "Strawberries")


class Finding(NamedTuple):
    """What was said about the items of one planted change."""

    delay: float | None
    """Until the first alert after the change, if that is the right one."""
    onset_error: float | None
    alerts: int
    """Over the whole run, so a false one counts too."""
    settled: bool


@cache
def _retail() -> tuple[list[str], Ragged]:
    """Generated baskets stand in for the public data."""
    batch = Batch.of(dat("retail") or generated(88_000))
    names, codes = np.unique(batch.names, return_inverse=True)
    return [*names.tolist(), *PLANTED], Ragged(batch.offsets, codes.astype(np.int32))


def retail(seed: int, shuffled: bool = True, lift: float | None = None) -> Batch:
    """Given a `lift`, two more items are in 10% of baskets each, and go from lift 2 to that."""
    random, (names, baskets) = np.random.default_rng(seed), _retail()
    if shuffled:
        baskets = baskets.take(random.permutation(baskets.size))
    if lift is not None:
        both = 0.01 * np.where(np.arange(baskets.size) < PLANTED_AT, 2, lift)
        draw = random.random(baskets.size)
        held = np.column_stack([draw < 0.1, (draw >= 0.1 - both) & (draw < 0.2 - both)])
        codes = np.tile(np.int32([len(names) - 2, len(names) - 1]), baskets.size)
        added = Ragged(2 * np.arange(baskets.size + 1), codes).where(held.ravel())
        baskets = baskets.joined(added)
    return Batch(baskets.offsets, names, baskets.values)


def shuffled_alerts(seed: int) -> tuple[int, int]:
    """The alerts, and the slides on which there could have been any."""
    batch = retail(seed)
    slides = (len(batch) - 2 * RETAIL["recent"]) // RETAIL["slide"] + 1
    return len(raised(Miner(**RETAIL).add(batch))), slides


def planted_lift(seed: int, lift: float, shuffled: bool = True) -> Finding:
    """In baskets."""

    def timing(event: Event) -> tuple[float, float]:
        delay = event.seq * RETAIL["slide"] - PLANTED_AT
        return delay, delay - event.began_baskets_ago

    events = Miner(**RETAIL).add(retail(seed, shuffled, lift))
    return _finding(events, PLANTED, "up" if lift > 2 else "down", timing)


def simulated(chain: Chain, days: int, **settings: object) -> list[Event]:
    miner = Miner(emit=["alerts"], **settings)
    return [event for day in range(days) for event in miner.add(chain.days(day, day + 1))]


def rhythm_alerts(seed: int, window_days: int = 28, weeks: int = 8) -> tuple[int, int]:
    """The alerts while the window fills, and those in that many further weeks."""
    chain = Chain(seed=seed, rhythm=2)
    events = raised(simulated(chain, window_days + 7 * weeks, window=f"{window_days}d"))
    full_ms = chain.start_ms + window_days * DAY_MS
    filling = sum(ms(event.time) <= full_ms for event in events)
    return filling, len(events) - filling


def planted_promotion(seed: int, window_days: int = 28) -> Finding:
    """In hours. It lasts three days, and the seed sets the weekday and the hour of its start."""
    start_hour = 24 * (window_days + seed % 7) + 5 * seed % 24
    promotion = Promotion(item=PROMOTED[0], partner=PROMOTED[1], day=start_hour / 24, days=3)
    chain = Chain(seed=seed, rhythm=2, changes=(promotion,))

    def timing(event: Event) -> tuple[float, float]:
        hours = ((ms(time) - chain.start_ms) / HOUR_MS for time in (event.time, event.began))
        return tuple(hour - start_hour for hour in hours)

    events = simulated(chain, start_hour // 24 + 8, window=f"{window_days}d")
    return _finding(events, PROMOTED, "up", timing)


def _finding(
    events: list[Event],
    pair: tuple[str, str],
    direction: str,
    timing: Callable[[Event], tuple[float, float]],
) -> Finding:
    alerts = [event for event in raised(events) if set(event.items) & set(pair)]
    first = next((event for event in alerts if timing(event)[0] > 0), None)
    if first is None or (set(first.items), first.direction) != (set(pair), direction):
        return Finding(None, None, len(alerts), False)
    settled = any(isinstance(event, Settled) and event.shift_id == first.id for event in events)
    return Finding(*timing(first), len(alerts), settled)


def _summary(findings: list[Finding], within: int, unit: str) -> str:
    found = [finding for finding in findings if finding.delay is not None]
    if not found:
        return f"none of {len(findings)} found"
    delays, errors = [f.delay for f in found], [abs(f.onset_error) for f in found]
    return (
        f"{sum(delay <= within for delay in delays)} of {len(findings)} within {within:,} {unit}, "
        f"{len(found)} in all; median delay {median(delays):,.0f}, longest {max(delays):,.0f}; "
        f"median error of the onset {median(errors):,.0f}; "
        f"{sum(f.alerts == 1 for f in findings)} with exactly one alert, "
        f"{sum(f.settled for f in findings)} settled"
    )


def shuffles(first: int) -> Iterator[str]:
    alerts, slides = np.sum([shuffled_alerts(seed) for seed in range(first, first + 50)], axis=0)
    yield f"Shuffled, 50 seeds: {alerts} alerts in {slides:,} slides"


def lifts(first: int) -> Iterator[str]:
    for shuffled in (True, False):
        for lift in (4, 1):
            findings = [planted_lift(seed, lift, shuffled) for seed in range(first, first + 20)]
            order = "shuffled" if shuffled else "in order"
            yield f"Lift 2 to {lift}, {order}: {_summary(findings, 5000, 'baskets')}"


def collapses(first: int) -> Iterator[str]:
    """The hardest of those again, with enough seeds to tell its rate."""
    batches = (
        retail(seed, lift=1).slice(0, PLANTED_AT + 5000) for seed in range(first, first + 200)
    )
    runs = (Miner(**RETAIL).add(batch) for batch in batches)
    found = sum(set(PLANTED) in [set(event.items) for event in events] for events in runs)
    yield f"Lift 2 to 1, shuffled: {found} of 200 within 5,000 baskets"


def steady(first: int) -> Iterator[str]:
    """Small counts and no rhythm, where the least shift and the matching hide the least chance."""
    chains = [Chain(seed=seed, rhythm=0, baskets_a_day=2000) for seed in range(first, first + 10)]
    alerts = sum(len(raised(simulated(chain, 84))) for chain in chains)
    yield f"A small steady shop, 10 seeds: {alerts} alerts in {10 * 84} days"


def rhythms(first: int) -> Iterator[str]:
    for days in (28, 14, 7):
        counts = [rhythm_alerts(seed, days) for seed in range(first, first + 5)]
        filling, later = zip(*counts, strict=True)
        yield f"Rhythm, window {days}d, by seed: {later} alerts in 8 weeks, {filling} while filling"


def promotions(first: int) -> Iterator[str]:
    for days in (28, 7):
        findings = [planted_promotion(seed, days) for seed in range(first, first + 14)]
        yield f"Promotion, window {days}d: {_summary(findings, 24, 'hours')}"


def main() -> None:
    in_order = (
        *alert_feeds.STUDIES,
        incidents,
        shuffles,
        steady,
        rhythms,
        lifts,
        collapses,
        promotions,
    )
    studies = {study.__name__: study for study in in_order}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=", ".join(studies))
    parser.add_argument("--first-seed", type=int, default=1000)
    given = parser.parse_args()
    if unknown := set(given.studies) - set(studies):
        parser.error(f"there is no study {min(unknown)}; there are {', '.join(studies)}")
    print("Baskets without times:", "retail.dat" if dat("retail") else "generated")
    for name in given.studies or studies:
        for line in studies[name](given.first_seed):
            print(line, flush=True)


if __name__ == "__main__":
    main()
