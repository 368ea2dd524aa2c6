"""A shop whose shelves a test rearranges from some basket on."""

import numpy as np

from stream_fim import Miner
from stream_fim.baskets.batch import Batch
from stream_fim.native.arrays import Ragged, offsets_of

SETTINGS = {"window": 16_000, "slide": 500, "recent": 2000, "min_count": 20, "emit": ["alerts"]}
START = 18_000


class Shop(dict):
    """For each product, which baskets hold it. Tea goes with jam, and jam with scones."""

    def __init__(self, seed=0, size=36_000):
        self.random, self.size = np.random.default_rng(seed), size
        self.update({f"p{rank}": self.some(0.6 / (rank + 2)) for rank in range(20)})
        self["tea"] = self.some(0.2)
        self["jam"] = self.some(np.where(self["tea"], 0.4, 0.08))
        self["scone"] = self.some(np.where(self["jam"], 0.5, 0.05))
        self["oil"] = self.some(0.15)
        self["egg"] = self.some(0.15)

    def some(self, chance):
        return self.random.random(self.size) < chance

    def during(self, baskets=None, start=START):
        places = np.arange(self.size)
        return (places >= start) & (places < start + (baskets or self.size))

    def shuffle(self, item, among):
        """The item sells as much as ever in those baskets, but with nothing in particular."""
        self[item][among] = self.random.permutation(self[item][among])

    def batch(self, **columns):
        held = np.column_stack(list(self.values()))
        codes = held.nonzero()[1].astype(np.int32)
        # An empty basket would not be counted, so each has an odd item that is never frequent.
        odd = Ragged(
            np.arange(self.size + 1), len(self) + np.arange(self.size, dtype=np.int32) % 5000
        )
        offsets, codes = Ragged(offsets_of(held.sum(axis=1)), codes).joined(odd)
        return Batch(offsets, [*self, *map(str, range(5000))], codes, **columns)

    def alerts(self, **settings):
        return Miner(**SETTINGS | settings).add(self.batch())


def told(events):
    """Each event but the updates, as its type, its items, and its outcome or else its direction."""
    return [
        (
            event.type,
            getattr(event, "item", None) or " ".join(sorted(event.antecedent + event.consequent)),
            getattr(event, "outcome", event.direction),
        )
        for event in events
        if not event.type.endswith("updated")
    ]


def shifts(events):
    return [said for said in told(events) if said[0].endswith("shifted")]
