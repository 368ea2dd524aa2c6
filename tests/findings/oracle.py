"""`select=findings` by brute force, from its description. It uses none of the product's code."""

import random
from collections import Counter
from functools import cache
from itertools import combinations
from math import ceil, exp, inf, lgamma, log, perm

GIANT = 100


def paired_shop(seed, size, products=60, drift=0.0, giants=0.0):
    """Skewed baskets, in which some products bring a partner, and one pair brings a third."""
    rng, baskets = random.Random(seed), []
    weights = [1 / (rank + 3) for rank in range(products)]
    for number in range(size):
        ranks = set(rng.choices(range(products), weights, k=rng.choice([1, 1, 2, 3, 4, 9])))
        ranks |= {rank + 7 for rank in ranks if rank % 4 == 0 and rng.random() < 0.1 + rank / 60}
        basket = [f"p{rank + int(number * drift)}" for rank in sorted(ranks)]
        extras = [name for name in ("gin", "tonic") if rng.random() < 0.4]
        extras += ["lime"] * (rng.random() < (0.9 if len(extras) == 2 else 0.05))
        if rng.random() < giants:
            basket = [f"p{rank}" for rank in rng.sample(range(130), rng.choice([100, 101, 120]))]
        baskets.append(basket + extras)
    return baskets


@cache
def p_value(count, mean):
    """The bound on the Poisson tail that the manual gives."""
    if count <= mean:
        return inf
    return exp(count * log(mean) - mean - lgamma(count + 1)) * (count + 1) / (count + 1 - mean)


class Window:
    def __init__(self, baskets):
        self.baskets = [set(basket) for basket in baskets]
        self.ordinary = [basket for basket in self.baskets if len(basket) <= GIANT]
        self._holders = {}
        for number, basket in enumerate(self.baskets):
            for item in basket:
                self._holders[item] = self._holders.get(item, 0) | 1 << number
        self._is_ordinary = sum(1 << n for n, b in enumerate(self.baskets) if len(b) <= GIANT)
        self._sums = [sum(perm(len(basket), k) for basket in self.ordinary) for k in range(4)]

    def count(self, items, ordinary=False):
        holders = self._is_ordinary if ordinary else (1 << len(self.baskets)) - 1
        for item in items:
            holders &= self._holders.get(item, 0)
        return holders.bit_count()

    def chance(self, antecedent, item):
        """What the shorter rules predict at most, allowing for size."""
        own, others = self.count(antecedent, True), self._sums[len(antecedent) + 1]
        others /= self._sums[len(antecedent)]
        most = own * self.count([item], True) * others / self._sums[1]
        for part in antecedent if len(antecedent) == 2 else ():
            growth = max(1, others / (self._sums[2] / self._sums[1]))
            most = max(most, own * self._confidence([part], item, True) * growth)
        return most

    def clears(self, rule, bar, is_entering):
        antecedent, (item,) = rule
        count, prefix = self.count([*antecedent, item], True), "longer_" * (len(antecedent) > 1)
        if count < bar["longer_count" if prefix else "pair_count"]:
            return False
        gain, confidence, sales = (1.1, 0.5, 1) if is_entering else (1.05, 0.4, 1.25)
        chance, own = self.chance(antecedent, item), self.count(antecedent, True)
        parts = [part for k in range(len(antecedent)) for part in combinations(antecedent, k)]
        shorter = max(self._confidence(part, item) for part in parts)
        return (
            count >= bar["ratio"] * chance
            and p_value(count, chance) <= bar[f"{prefix}p_value"]
            and self._confidence(antecedent, item) >= gain * shorter
            and (prefix or own <= sales * self.count([item], True) or count >= confidence * own)
        )

    def p_bar(self, floor):
        """Benjamini and Hochberg's at 5%, among the powers of two."""
        items = sum(self.count([item], True) >= floor for item in self._holders)
        tests = max(1, items * (items - 1) // 2)
        pairs = [(n, self.chance(p[:1], p[1])) for p, n in self._counts(2).items() if n >= floor]
        found = [p_value(count, chance) for count, chance in pairs if count >= 1.5 * chance]
        bars = [2.0**-rung for rung in range(1, 64)]
        return next(p for p in bars if p * tests <= 0.05 * max(1, sum(f <= p for f in found)))

    def shown(self, bars, before=(frozenset(), frozenset())):
        """The rules and the frequent products, given those that were shown before."""
        enter, leave, (rules, products) = bars["enter"], bars["leave"], before
        itemsets = [p for p, count in self._counts(2).items() if count >= enter["pair_count"]]
        for pair in [pair for pair in itemsets if self.count(pair) >= enter["longer_count"]]:
            itemsets += [(*pair, item) for item in self._holders if item > pair[1]]
        splits = [(tuple(i for i in s if i != item), (item,)) for s in itemsets for item in s]
        return (
            {rule for rule in splits if self.clears(rule, enter, True)}
            | {rule for rule in rules if self.clears(rule, leave, False)},
            {
                item
                for item in self._holders
                if self.count([item]) >= (leave if item in products else enter)["product_count"]
            },
        )

    def counts(self, rule):
        left, right = rule
        return self.count(left + right), self.count(left), self.count(right), len(self.baskets)

    def frequent(self):
        return max(10, ceil(len(self.baskets) / 200))

    def _confidence(self, antecedent, item, ordinary=False):
        return self.count([*antecedent, item], ordinary) / self.count(antecedent, ordinary)

    def _counts(self, length):
        return Counter(s for basket in self.ordinary for s in combinations(sorted(basket), length))
