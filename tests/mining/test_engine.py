"""The engine alone, on item numbers, with thresholds that jump about."""

import random

import pytest

from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from tests import oracle
from tests.streams import examples


def counts_by_items(engine, rows, counts):
    itemsets = [tuple(sorted(items)) for items in engine.table.itemsets.take(rows).tolist()]
    assert len(set(itemsets)) == len(itemsets)
    return dict(zip(itemsets, counts[rows].tolist(), strict=True))


def random_block(rng, weights, size):
    items = range(len(weights))
    return [list(set(rng.choices(items, weights, k=rng.randint(0, 7)))) for _ in range(size)]


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("seed", range(examples(48)))
def test_counts_equal_brute_force(seed):
    rng = random.Random(seed)
    max_length, length = rng.choice([0, 0, 1, 2, 3]), rng.choice([1, 3, 10, 20])
    weights = [1 / (rank + 1) ** rng.choice([0.5, 1]) for rank in range(rng.choice([5, 12, 400]))]
    engine, blocks = Engine(max_length), {}
    for block in range(30):
        if rng.random() < 0.1:
            rng.shuffle(weights)
        blocks[block] = random_block(rng, weights, rng.choice([1, 10, 40, 90]))
        expiring = [block - length] if blocks.pop(block - length, None) is not None else []
        entering = {block: blocks[block]}
        if rng.random() < 0.3 and block - 1 in blocks:
            entering[block - 1] = random_block(rng, weights, 3)  # late
            blocks[block - 1] += entering[block - 1]
        if seed % 2 and rng.random() < 0.2:
            engine, entering, expiring = Engine(max_length), blocks, []
        entering = {number: Ragged.of(baskets) for number, baskets in entering.items()}
        engine.slide(entering, expiring)
        wanted, limit = rng.randint(1, 6), rng.choice([10**6, 2000, 50])
        threshold = engine.settle(wanted, limit)

        everything = oracle.itemsets([b for part in blocks.values() for b in part], 1, max_length)
        frequent = {items: count for items, count in everything.items() if count >= threshold}
        table, rows = engine.table, engine.table.frequent(threshold)
        assert counts_by_items(engine, rows, table.counts) == frequent
        assert len(frequent) <= limit
        assert threshold == wanted or sum(n >= threshold - 1 for n in everything.values()) > limit
        assert table.baskets == sum(map(len, blocks.values()))
        counts = {(item,): n for item, n in enumerate(engine.log.counts.tolist()) if n}
        assert counts == {items: count for items, count in everything.items() if len(items) == 1}
        assert {number: part.tolist() for number, part in engine.log} == blocks
        many = rng.sample(sorted(everything), min(len(everything), rng.choice([3, 3000])))
        assert engine.counts_of(Ragged.of(many)).tolist() == [everything[items] for items in many]

        asked = [(0,), (1, 399), (2, 3, 4), (1, 399)][: 1 if max_length in (1, 2) else 4]
        rows = engine.rows_of(Ragged.of(asked))
        assert engine.table.counts[rows].tolist() == [everything.get(items, 0) for items in asked]


def test_an_ordinary_slide_does_not_mine_again_and_memory_stays_flat():
    rng, engine, sizes = random.Random(0), Engine(), []
    weights = [1 / (rank + 1) for rank in range(500)]
    for block in range(1800):
        engine.slide(
            {block: Ragged.of(random_block(rng, weights, 40))}, [block - 50][: block >= 50]
        )
        engine.settle(10, 10**6)
        sizes.append(engine.size_bytes)
        if block == 99:
            settled = engine.regrowths
    assert engine.regrowths - settled <= 3
    assert max(sizes) < 1.3 * max(sizes[:600])
