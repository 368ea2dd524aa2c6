"""Corrections and voids leave the window that the cleaned feed would give."""

import random
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import Miner, mine
from stream_fim.baskets.batch import NO_TIME, Batch, Mark, objects
from stream_fim.input.messages.receipts import receipt_keys
from stream_fim.oneshot.loading import Loader
from stream_fim.settings.oneshot import MineSettings
from tests import oracle
from tests.streams import (
    MINUTE_MS,
    NOON_MS,
    Disk,
    FedStream,
    as_json,
    examples,
    run,
    run_with_crashes,
    shop,
)

ALL_OF_THEM = {"min_count": 1, "min_support": 0, "max_length": 2, "tolerance": 0}
MIDNIGHT_MS = NOON_MS - 720 * MINUTE_MS


class Record(NamedTuple):
    id: int
    items: list | None
    """None for a void."""
    time: int = NOON_MS
    revision: int = 0
    store: str | None = None
    customer: str | None = None


def batch_of(records, field="store"):
    ids, baskets, times, revisions, stores, customers = map(list, zip(*records, strict=True))
    times = np.array(times)
    return Batch.of(
        [basket or [] for basket in baskets],
        times=times,
        receipts=receipt_keys([None] * len(ids), list(map(str, ids)), times),
        revisions=np.array(revisions),
        marks=np.array([Mark.VOIDED if b is None else Mark.SALE for b in baskets], np.int8),
        fields={field: objects(stores), "customer": objects(customers)},
        amounts=np.array([float(len(b)) for b in baskets if b for _ in b]),
    )


def changing_feed(seed, size=80, reach=40):
    """Each record comes once or twice, up to `reach` places from where it belongs."""
    rng, records = random.Random(seed), []
    for number, items in enumerate(shop(seed, size, products=12, longest=4)):
        time, store = NOON_MS + number * 7000, f"s{number % 3}"
        sale = Record(number, items, time, 1, store, rng.choice([None, "a", "b", "c"]))
        records.append(sale)
        for revision in range(2, rng.choice([2, 2, 2, 3, 4])):
            items = rng.choice([None, [], *shop(rng.random(), 4, products=16, longest=4)])
            records.append(
                sale._replace(items=items, revision=revision, customer=rng.choice([None, "a"]))
            )
    records += rng.sample(records, size // 4)
    return sorted(records, key=lambda record: record.id + rng.uniform(0, reach))


def cleaned(records):
    latest = {record.id: record for record in sorted(records, key=lambda r: r.revision)}
    return sorted((record for record in latest.values() if record.items), key=lambda r: r.id)


def counts(frame):
    return {tuple(items): count for items, count in frame.select("items", "count").rows()}


def brute_force(records):
    return oracle.itemsets([record.items for record in records], 1, 2)


def spent(catalogue):
    names = {n: name for n, name in enumerate(catalogue.names) if name}
    totals = catalogue.spending.total(np.array(list(names))).tolist()
    return {name: total for name, total in zip(names.values(), totals, strict=True) if total}


def spent_by_brute_force(records):
    return Counter(item for record in records for item in record.items * len(record.items))


@settings(max_examples=examples(6))
@given(st.integers(0, 999), st.sampled_from([("1h", "1m"), (200, 5)]), st.sampled_from([5, 999]))
def test_any_order_and_twice_over_gives_the_cleaned_feed_in_every_scope(seed, shape, reach):
    records = changing_feed(seed, reach=reach)
    kept, (window, slide) = cleaned(records), shape
    given = {"window": window, "slide": slide, "scope": "store", **ALL_OF_THEM}
    miner = Miner(**given)
    events = miner.add(batch_of(records)) + miner.flush()
    for scope in ("all", "store=s0", "store=s1", "store=s2"):
        own, model = [r for r in kept if scope in ("all", f"store={r.store}")], oracle.Model()
        for event in as_json(event for event in events if event.scope == scope):
            model.apply(event)
        assert model.itemsets == counts(miner.itemsets(scope)) == brute_force(own)
    assert (miner.account.counted, miner.account.read) == (len(kept), len(records))
    again, scope_of = run_with_crashes(batch_of(records), seed, **given), attrgetter("scope")
    assert sorted(again, key=scope_of) == sorted(events, key=scope_of)


@settings(max_examples=examples(10))
@given(st.integers(0, 999))
def test_each_slide_is_exact_while_corrected_blocks_expire(seed):
    records = changing_feed(seed, size=150, reach=30)
    stream, checked = FedStream.of(window="8m", slide="1m", **ALL_OF_THEM), 0
    for taken, record in enumerate(records, start=1):
        none_held = stream.account.read == taken - 1
        is_slide = any(e.type == "window.closed" for e in stream.add(batch_of([record])))
        if is_slide and none_held:
            checked += 1
            end = stream.time_ms // MINUTE_MS * MINUTE_MS
            inside = [r for r in cleaned(records[:taken]) if end - 8 * MINUTE_MS <= r.time < end]
            assert counts(stream.itemsets()) == brute_force(inside)
            assert spent(stream.scopes["all"].catalogue) == spent_by_brute_force(inside)
    assert checked > 3


@settings(max_examples=examples(5))
@given(st.integers(0, 999))
def test_sequences_follow_corrections_through_restarts(seed):
    records = changing_feed(seed)
    given = {"window": "1h", "slide": "1m", "emit": ["sequences"], "max_sequence_length": 2}
    given |= {"min_count": 1, "tolerance": 0}
    stream, clean = FedStream.of(**given), FedStream.of(**given)
    events = stream.add(batch_of(records)) + stream.flush()
    clean.add(batch_of(cleaned(records)))
    clean.flush()
    assert len(clean.sequences()) > 10
    assert stream.sequences().rows() == clean.sequences().rows()
    assert run_with_crashes(batch_of(records), seed, **given) == events


@settings(max_examples=examples(10))
@given(st.integers(0, 999))
def test_mine_gives_the_cleaned_feed(seed):
    records = changing_feed(seed, reach=999)
    loader, kept = Loader(MineSettings()), cleaned(records)
    loader.load([batch_of(records[start : start + 30]) for start in range(0, len(records), 30)], id)
    names = loader.catalogue.names
    baskets = [sorted(names[row]) for block in loader.database for row in block.tolist()]
    assert sorted(baskets) == sorted(sorted(set(record.items)) for record in kept)
    assert (loader.account.counted, loader.account.read) == (len(kept), len(records))
    assert spent(loader.catalogue) == spent_by_brute_force(kept)


A, B, C = ["tea", "jam"], ["tea", "oil"], ["egg", "ham"]
CASES = {
    "the last version stands": ([(1, A), (1, B)], [B], {"replaced": 1}),
    "twice changes nothing": ([(1, A), (1, B), (1, B)], [B], {"replaced": 1, "duplicate": 1}),
    "a void takes it out": ([(1, A), (1, None), (1, None)], [], {"voided": 3}),
    "a void may come first": ([(1, None), (1, A), (1, B)], [], {"voided": 3}),
    "another time is another receipt": ([(1, A), (1, B, NOON_MS + 1)], [A, B], {}),
    "a return undoes nothing": ([(1, A), (1, [])], [A], {"empty": 1}),
    "nor does a header": ([(1, A, NOON_MS, 5), (1, [], NOON_MS, 5)], [A], {"empty": 1}),
    "a date alone replaces nothing": ([(1, A, MIDNIGHT_MS), (1, B, MIDNIGHT_MS)], [A, B], {}),
    "nor does no time": ([(1, A, NO_TIME), (1, B, NO_TIME)], [A, B], {}),
    "an untimed void takes only the last sale": (
        [(1, A, NO_TIME), (1, B, NO_TIME), (1, None, NO_TIME), (1, None, NO_TIME), (1, C, NO_TIME)],
        [A, C],
        {"voided": 3},
    ),
    "what may be lines lose no sale": ([(1, ["tea"]), (1, ["jam"])], [["tea"], ["jam"]], {}),
    "one item is corrected among others": (
        [(2, A), (1, ["tea"]), (1, ["jam"])],
        [A, ["jam"]],
        {"replaced": 1},
    ),
}


@pytest.mark.parametrize(("records", "left", "tallied"), CASES.values(), ids=CASES)
def test_cases(records, left, tallied):
    records = [Record(*record) for record in records] + [Record(9, ["bag", "box"])]
    expected, given = oracle.itemsets([*left, ["bag", "box"]]), {"window": 12, **ALL_OF_THEM}
    miner, disk = Miner(**given, slide=1), Disk()
    miner.add(batch_of(records))
    miner.flush()
    for result in (miner, mine(batch_of(records), min_count=1, min_support=0)):
        assert counts(result.itemsets()) == expected
        assert (result.account.counted, result.account.tallied) == (len(left) + 1, tallied)
    for record in records:
        stream = disk.miner(**given, slide=1)
        stream.add(batch_of([record]))
        disk.save(stream)
        assert (stream.account.read, stream.account.counted >= 0) == (1, True)
    assert counts(stream.itemsets()) == expected


def test_the_end_of_the_input_applies_a_void_to_a_full_count_window():
    miner = Miner(window=2, slide=1, **ALL_OF_THEM)
    miner.add(batch_of([Record(1, A), Record(2, B), Record(1, None)]))
    miner.flush()
    assert counts(miner.itemsets()) == oracle.itemsets([B])


def test_a_void_that_names_no_scope_reaches_its_receipts():
    records = [Record(1, A, store="web"), Record(2, B, store="web"), Record(1, None)]
    miner = Miner(window="1h", slide="1m", scope="channel", **ALL_OF_THEM)
    miner.add(batch_of(records, "channel"))
    miner.flush()
    assert counts(miner.itemsets("channel=web")) == oracle.itemsets([B])


def test_a_void_brings_no_attributes_into_the_window():
    sales = [Record(1, A), Record(2, B)]
    given = {"window": "1h", "slide": "1m", "attributes": ["hour"], **ALL_OF_THEM}
    assert run(batch_of([Record(1, None), *sales]), **given) == run(batch_of(sales[1:]), **given)


def test_a_correction_does_not_overtake_an_original_that_waits_for_its_scope():
    stream, later = FedStream.of(window="1h", slide="1m", **ALL_OF_THEM), NOON_MS + 5 * MINUTE_MS
    list(stream.hold(batch_of([Record(1, C), Record(2, A, later)]), "store=s1"))
    list(stream.advance(NOON_MS))
    list(stream.hold(batch_of([Record(2, B, later)]), "store=s1"))
    list(stream.advance(later + MINUTE_MS))
    entered = {e.items for e in stream.snapshot() if e.type == "itemset.entered"}
    assert entered == oracle.itemsets([C, B]).keys()
