"""The log that alerts and offers read, against plain lists."""

import random

import numpy as np
import pytest

from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from tests import oracle
from tests.streams import examples

ITEMS = [*range(40), 2**15 - 1, 2**15, 2**16, 99_999]


def listed(pieces):
    return [
        pair for p in pieces for pair in zip(p.blocks.tolist(), p.baskets.tolist(), strict=True)
    ]


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("seed", range(examples(8)))
def test_reads_follow_late_baskets_corrections_and_baskets_that_are_not_counted(seed):
    rng, engine, blocks = random.Random(seed), Engine(2), {}
    log, items = engine.log, ITEMS[: rng.choice([40, None])]
    for newest in range(-5, 55):
        expiring = [b for b in blocks if b <= newest - 12 or rng.random() < 0.1 * (seed % 3)]
        entering = {b: blocks.pop(b)[1:] for b in expiring}
        entering = {b: baskets for b, baskets in entering.items() if b > newest - 12}
        for block in {newest, newest - rng.randrange(5)}:
            new = [rng.sample(items, rng.randint(1, 7)) for _ in range(rng.choice([1, 9, 70]))]
            entering[block] = entering.get(block, []) + new
        for block, baskets in entering.items():
            blocks[block] = blocks.get(block, []) + baskets
        counted = {b: [k if len(k) < 7 else [] for k in part] for b, part in entering.items()}
        entering, counted = ({b: Ragged.of(p) for b, p in d.items()} for d in (entering, counted))
        engine.slide(entering, expiring, counted)
        ordinary = [basket for part in blocks.values() for basket in part if len(basket) < 7]
        if rng.random() < 0.7:
            rows = engine.table.frequent(engine.settle(5, 10**6))
            itemsets = map(tuple, map(sorted, engine.table.itemsets.take(rows).tolist()))
            found = dict(zip(itemsets, engine.table.counts[rows].tolist(), strict=True))
            assert found == oracle.itemsets(ordinary, 5, 2)

        first, stride = newest - rng.randrange(14), rng.choice([1, 1, 3, 50])
        stop = first + rng.randrange(15)
        within = [
            (block, place, basket)
            for block in range(first, stop)
            for place, basket in enumerate(blocks.get(block, ()))
        ]
        sample = [(block, basket) for block, p, basket in within if (block + p) % stride == 0]
        assert listed(log.read(first, stop, stride)) == sample
        wanted = rng.sample(items, rng.randint(1, 2))
        holders = [(block, basket) for block, _, basket in within if {*wanted} <= {*basket}]
        assert sorted(listed([log.holding(np.array(wanted), first, stop)])) == sorted(holders)
        assert log.lines == sum(len(basket) for part in blocks.values() for basket in part)
        assert log.counted(newest).tolist() == [k if len(k) < 7 else [] for k in blocks[newest]]


def test_an_item_is_found_across_long_gaps_and_while_memory_is_given_back():
    engine, size = Engine(), 50_000
    for block in range(40):
        items = np.arange(2 * size, dtype=np.int32) % 30
        items[:2] = (30, 31) if block % 3 == 0 else (0, 1)
        engine.slide({block: Ragged(np.arange(size + 1) * 2, items)}, [block - 7][: block >= 7])
        engine.settle(size, 1000)
        rare = [number for number in range(max(0, block - 6), block + 1) if number % 3 == 0]
        assert engine.log.holding(np.array([31]), 0, 99).blocks.tolist() == rare
        assert engine.counts_of(Ragged.of([[30, 31]])).tolist() == [len(rare)]
