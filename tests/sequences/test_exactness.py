"""After every refresh, the applied events equal brute force on that window."""

import random
from dataclasses import replace
from fractions import Fraction
from math import ceil

from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import Miner
from stream_fim.baskets.batch import objects
from tests.sequences import brute
from tests.streams import (
    MINUTE_MS,
    batch,
    examples,
    ragged_times,
    run,
    run_with_crashes,
    shop,
    time_ms,
)

SIZE = 200
EMIT = {"emit": ["sequences", "windows"], "max_length": 1}


def choices(gaps):
    return st.fixed_dictionaries(
        {
            "min_sequence_support": st.sampled_from([0, 0.07, 0.3]),
            "min_count": st.integers(1, 3),
            "max_sequence_length": st.integers(2, 4),
            "max_patterns": st.sampled_from([10**6, 10**6, 100, 10]),
            "tolerance": st.sampled_from([0, 0, 0.2]),
            "min_gap": st.sampled_from([None, None, gaps[0]]),
            "max_gap": st.sampled_from([None, *gaps]),
        }
    )


shops = st.builds(
    shop,
    seed=st.integers(0, 999),
    size=st.just(SIZE),
    products=st.sampled_from([3, 20]),
    drift=st.sampled_from([0, 0.1, 1]),
    longest=st.sampled_from([1, 3]),
)
seeds = st.integers(0, 999)


def customers_of(seed):
    rng = random.Random(seed)
    return rng.choices([None, *(f"c{n}" for n in range(rng.choice([8, 20])))], k=SIZE)


def feed(baskets, customers, times=None, ids=None):
    return replace(batch(baskets, times, ids), fields={"customer": objects(customers)})


def refreshes(events):
    """At each: the `window.closed`, the consumer's sequences, and the slide's own events."""
    model, sent = {}, []
    for event in events:
        if event.topic == "sequences":
            assert (event.sequence in model) == (event.type != "sequence.entered")
            model[event.sequence] = event
            if event.type == "sequence.left":
                del model[event.sequence]
            sent.append(event)
        elif event.type == "window.closed":
            assert event.events.get("sequences", 0) == len(sent)
            if event.sequences.seq == event.seq:
                yield event, model, sent
                sent = []
            assert not sent


def check(closed, model, sent, baskets, given):
    found = brute.counts(baskets, given["max_sequence_length"], given["min_gap"], given["max_gap"])
    summary, customers, budget = closed.sequences, found[()], given["max_patterns"]
    expected = brute.frequent(found, summary.min_count)
    wanted = max(given["min_count"], ceil(Fraction(str(given["min_sequence_support"])) * customers))
    assert model.keys() == expected.keys()
    assert (summary.customers, summary.size) == (customers, len(expected))
    assert len(expected) <= budget and summary.min_count >= wanted
    assert summary.over_budget == (summary.min_count > wanted)
    if summary.over_budget:
        assert len(brute.frequent(found, summary.min_count - 1)) > budget * 0.8
    for event in sent if given["tolerance"] else [*sent, *model.values()]:
        steps = event.sequence
        assert (event.count, event.prefix_count) == (found[steps], found[steps[:-1]])
        assert event.customers == customers
    for steps, count in expected.items():
        event, within = model[steps], given["tolerance"] + 1e-12
        assert abs(event.support * customers / count - 1) <= within
        assert abs(event.confidence * found[steps[:-1]] / count - 1) <= within
    return expected


@settings(max_examples=examples(40))
@given(shops, seeds, choices([2, 3]), st.sampled_from([(60, 10, 10), (50, 5, 35), (40, 40, 40)]))
def test_count_windows_equal_brute_force(baskets, seed, given, shape):
    (window, slide, refresh), customers = shape, customers_of(seed)
    miner = Miner(window=window, slide=slide, sequence_refresh=refresh, **given, **EMIT)
    ends = []
    for closed, model, sent in refreshes(miner.add(feed(baskets, customers)) + miner.flush()):
        ends.append(min(closed.seq * slide, SIZE))
        rows = range(max(0, ends[-1] - window), ends[-1])
        last = check(closed, model, sent, [(customers[r], r, baskets[r]) for r in rows], given)
    assert set(ends) == {slide, *range(refresh, SIZE, refresh), SIZE}
    assert {tuple(steps): n for steps, n in miner.sequences()[:, :2].rows()} == last


@settings(max_examples=examples(50))
@given(shops, seeds, choices(["30s", "2m", 1, 2]), st.sampled_from([1, 4]))
def test_time_windows_equal_brute_force_with_late_baskets_and_gaps(baskets, seed, given, refresh):
    times = [time - time % 30_000 for time in ragged_times(seed, SIZE, 10)]  # for shared visits
    customers, shape = customers_of(seed), {"window": "10m", "slide": "1m"}
    records = feed(baskets, customers, times)
    events = run(records, sequence_refresh=f"{refresh}m", **shape, **given, **EMIT)
    future = {e.position for e in events if e.topic == "rejected" and e.reason == "future"}
    kept = [row for row in range(SIZE) if row not in future]
    opened = {row: max(times[r] for r in kept[: place + 1]) for place, row in enumerate(kept)}
    for closed, model, sent in refreshes(events):
        end = time_ms(closed.end)
        rows = [row for row in kept if opened[row] < end and times[row] >= end - 10 * MINUTE_MS]
        check(closed, model, sent, [(customers[r], times[r], baskets[r]) for r in rows], given)
    final = [row for row in kept if times[row] >= time_ms(events[-1].start)]
    check(closed, model, [], [(customers[r], times[r], baskets[r]) for r in final], given)


@settings(max_examples=examples(30))
@given(shops, seeds, choices([1, 2]), st.booleans())
def test_batching_and_restarts_change_no_event(baskets, seed, given, timed):
    ids, customers = [number % 170 for number in range(SIZE)], customers_of(seed)
    baskets = [[item.upper() if n % 3 else item for item in baskets[n]] for n in ids]
    records = feed(baskets, customers, ragged_times(seed, SIZE, 10) if timed else None, ids)
    # Over 64 slides, so that item numbers are reclaimed between two refreshes.
    given |= {"window": "10m", "slide": "20s"} if timed else {"window": 30, "slide": 2}
    given |= {"sequence_refresh": "7m" if timed else 22}
    events = run(records, **given, **EMIT)
    assert run_with_crashes(records, seed, **given, **EMIT) == events
    assert len({event.id for event in events}) == len(events)
    assert list(refreshes(events))
