import random
from collections import defaultdict

import numpy as np
import pytest

from stream_fim.baskets import amounts
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Ragged
from stream_fim.oneshot.loading import Loader
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import HOUR_MS
from stream_fim.streaming.stream import Stream

TABLE = [["sku", "aisle"], *([f"p{n}", f"a{n % 3}"] for n in range(8))]
WAYS = [{}, {"taxonomy": TABLE, "exclude": "p1"}, {"products": TABLE, "level": "aisle"}]


def receipts(seed, count):
    """Lines of a product and its thousandths, some repeated, unknown, negative or huge."""
    chance = random.Random(seed)
    paid = [None, -50, 10, 100, 1999, 10**13 + 1]
    return [
        [(f"p{chance.randrange(10)}", chance.choice(paid)) for _ in range(chance.randint(1, 5))]
        for _ in range(count)
    ]


def means_of(baskets, given):
    spent = defaultdict(lambda: defaultdict(int))
    for number, lines in enumerate(baskets):
        for product, paid in lines:
            aisle = [f"aisle:a{int(product[1]) % 3}"] * (product < "p8" and bool(given))
            items = (aisle or [product]) if "level" in given else [product, *aisle]
            for item in items if paid is not None and product != given.get("exclude") else ():
                spent[item][number] += paid
    return {item: sum(own.values()) / 1000 / len(own) for item, own in spent.items()}


def means_in(catalogue):
    means = catalogue.spending.mean(np.arange(catalogue.size)).tolist()
    return {catalogue.names[item]: mean for item, mean in enumerate(means) if mean == mean}


def paid_for(baskets):
    return np.array([np.nan if p is None else p / 1000 for lines in baskets for _, p in lines])


@pytest.mark.parametrize("given", WAYS)
def test_sums_are_exact_as_blocks_come_and_go(given):
    catalogue, blocks = Catalogue(PatternSettings(**given)), [receipts(n, 5) for n in range(30)]
    for block, own in enumerate(blocks):
        lines = catalogue.encode(Batch.of([[product for product, _ in basket] for basket in own]))
        baskets = Ragged.of([list(set(row)) for row in lines.tolist()])
        paid = amounts.amounts_of(paid_for(own), lines, np.arange(5), baskets)
        catalogue.spending.add(block, baskets, amounts.unpacked(amounts.packed(paid), baskets))
        catalogue.spending.expire([block - 2])
        window = [basket for some in blocks[max(0, block - 1) : block + 1] for basket in some]
        assert means_in(catalogue) == means_of(window, given)
    assert catalogue.spending.is_known
    catalogue.spending.expire([28])
    catalogue.spending.add(29, baskets, paid, sign=-1)
    assert not catalogue.spending.is_known and not means_in(catalogue)


def batch_of(baskets, **columns):
    """Baskets that say nothing of money come in a batch without the column."""
    paid = paid_for(baskets)
    items = [[product for product, _ in basket] for basket in baskets]
    return Batch.of(items, amounts=None if np.isnan(paid).all() else paid, **columns)


@pytest.mark.parametrize("given", WAYS)
def test_a_window_has_exact_means_however_it_is_batched_and_restarted(given):
    settings = StreamSettings(window="3h", slide="1h", emit="windows", **given)
    chance, baskets, entries, start = random.Random(1), receipts(0, 120), {}, 0
    # Ten baskets to an hour, of which some come an hour late.
    hours = [max(0, n // 10 - (n % 10 == 5)) for n in range(len(baskets))]
    stream = Stream.restore(settings, [])
    while start < len(baskets):
        stop = min(len(baskets), start + chance.randint(1, 8))
        times = np.array(hours[start:stop]) * HOUR_MS + 10_000 * HOUR_MS
        list(stream.steps(batch_of(baskets[start:stop], times=times)))
        start, entries = stop, entries | stream.checkpoint()
        if chance.random() < 0.5:
            stream = Stream.restore(settings, [(k, v) for k, v in entries.items() if v])
            list(stream.resume())
        if "all" in stream.scopes and (closed := stream.scopes["all"].window.closed):
            last = closed - 10_000
            inside = [
                b for b, h in zip(baskets[: 10 * last + 10], hours, strict=False) if h > last - 3
            ]
            assert means_in(stream.scopes["all"].catalogue) == means_of(inside, given)
    assert last == 10


@pytest.mark.parametrize("given", WAYS)
def test_mine_has_exact_means_without_its_redeliveries(given):
    baskets, loader = receipts(0, 30), Loader(MineSettings(**given))
    keys = np.arange(1, 31, dtype=np.uint64) << np.uint64(40)
    batch = batch_of(baskets, receipts=keys)
    loader.load([batch.slice(0, 20), batch.slice(10, 30)], print)
    assert loader.account.tallied["duplicate"] == 10
    assert means_in(loader.catalogue) == means_of(baskets, given)
