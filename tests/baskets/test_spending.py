import random
from collections import defaultdict

import numpy as np
import pytest

from stream_fim.baskets import amounts
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Ragged
from stream_fim.settings.patterns import PatternSettings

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
