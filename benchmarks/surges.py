"""A feed in which products keep surging and vanishing, so that many alerts are always open."""

from collections import Counter
from itertools import chain

import numpy as np

from benchmarks.workloads import Baskets

_SURGE = 4
"""A product that surges sells about this many times as often."""


def surging(baskets: Baskets, window: int, share: float = 0.1, seed: int = 0) -> Baskets:
    """The baskets, with that share of all products changed in each `window` of them.

    Half of those surge and half vanish. Each does so from a moment of its own, for a quarter to a
    half of a window. A basket that is left empty is dropped.
    """
    rng, sales = np.random.default_rng(seed), Counter(chain.from_iterable(baskets))
    products, changed = list(sales), [dict.fromkeys(basket) for basket in baskets]
    gone: dict[str, list[range]] = {}
    for first in range(0, len(baskets), window):
        chosen = rng.choice(len(products), round(share * len(products)), replace=False)
        for turn, product in enumerate(map(products.__getitem__, chosen)):
            start = first + rng.integers(window)
            span = range(len(baskets))[start : start + rng.integers(window // 4, window // 2 + 1)]
            if turn % 2:
                gone.setdefault(product, []).append(span)
                continue
            extra = rng.binomial(len(span), min((_SURGE - 1) * sales[product] / len(baskets), 1))
            for place in rng.choice(len(span), extra, replace=False):
                changed[span[place]][product] = None
    kept = (
        [item for item in basket if not any(row in span for span in gone.get(item, ()))]
        for row, basket in enumerate(changed)
    )
    return list(filter(None, kept))
