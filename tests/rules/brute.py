"""Views, filters and measures by their definitions, in exact fractions."""

import re
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb, inf
from operator import ge, gt, le, lt

from tests import oracle

COMPARISONS = {">=": ge, ">": gt, "<=": le, "<": lt}


@cache
def fisher_p(both, a, c, n):
    tail = sum(comb(a, k) * comb(n - a, c - k) for k in range(both, min(a, c) + 1))
    return Fraction(tail, comb(n, c))


def measure(name, counts):
    both, a, c, n = map(Fraction, counts)
    return {
        "count": lambda: both,
        "confidence": lambda: both / a,
        "lift": lambda: (both / a) / (c / n),
        "leverage": lambda: both / n - (a / n) * (c / n),
        "conviction": lambda: inf if both == a else (1 - c / n) / (1 - both / a),
        "kulczynski": lambda: (both / a + both / c) / 2,
        "jaccard": lambda: both / (a + c - both),
        "imbalance": lambda: abs(a - c) / (a + c - both),
    }[name]()


def itemsets(frequent, given):
    def absorbed(items):
        counts = [count for other, count in frequent.items() if set(items) < set(other)]
        kind = given.get("kind")
        return frequent[items] in counts if kind == "closed" else kind == "maximal" and counts

    return {
        items: count
        for items, count in frequent.items()
        if _fits(items, given) and not absorbed(items)
    }


def rules(baskets, frequent, threshold, given):
    """{(antecedent, consequent, negated): the four counts}"""
    found = oracle.rules(frequent, len(baskets), given["min_confidence"], given.get("min_lift"))
    shown = {}
    for negated, some in (False, found), (True, _negative(baskets, frequent, threshold, given)):
        kept = [
            sides
            for sides, counts in some.items()
            if _allowed(*sides, given) and _passes(sides, negated, counts, frequent, given)
        ]
        kept.sort(key=lambda sides: (-measure(given.get("sort_by", "lift"), some[sides]), sides))
        shown |= {(*sides, negated): some[sides] for sides in kept[: given.get("top")]}
    return shown


def _negative(baskets, frequent, threshold, given):
    n, found = len(baskets), {}
    items = sorted(items for items in frequent if len(items) == 1 and given["max_length"] != 1)
    pairs = [
        (x, y) for x, y in combinations(items, 2) if frequent[x] * frequent[y] >= threshold * n
    ]
    for pair in pairs:
        together = sum({*pair[0], *pair[1]} <= set(basket) for basket in baskets)
        expected = Fraction(frequent[pair[0]] * frequent[pair[1]], n)
        substitute = given.get("substitutes") and together <= expected / 2
        for left, right in pair, pair[::-1]:
            counts = frequent[left] - together, frequent[left], n - frequent[right], n
            if (
                substitute
                and _allowed(left, right, given)
                and fisher_p(*counts) * len(pairs) <= 0.05
            ):
                found[left, right], substitute = counts, False
            elif (
                given.get("negative")
                and together < expected
                and counts[0] >= threshold
                and measure("confidence", counts) >= Fraction(str(given["min_confidence"]))
                and measure("lift", counts) >= Fraction(str(given.get("min_lift", 0)))
            ):
                found[left, right] = counts
    return found


def _fits(items, given):
    return len(items) >= given.get("min_length", 1) and set(given.get("require", ())) <= set(items)


def _allowed(left, right, given):
    return (
        _fits(left + right, given)
        and set(given.get("require_antecedent", ())) <= set(left)
        and set(given.get("require_consequent", ())) <= set(right)
        and len(right) <= given.get("max_consequent", inf)
    )


def _passes(sides, negated, counts, frequent, given):
    left, right = sides
    if f"{' + '.join(left)} -> {'not ' * negated}{' + '.join(right)}" in given.get("mute", ()):
        return False
    for condition in given.get("where", ()):
        name, comparison, bound = re.split("([<>]=?)", condition)
        if not COMPARISONS[comparison](measure(name, counts), Fraction(bound)):
            return False
    if "min_improvement" in given:
        for part in (p for length in range(1, len(left)) for p in combinations(left, length)):
            shorter = Fraction(frequent[tuple(sorted(part + right))], frequent[part])
            gain = measure("confidence", counts) - shorter
            if gain <= 0 or gain < Fraction(str(given["min_improvement"])):
                return False
    if "significance" in given:
        length, items = len(left + right), sum(len(items) == 1 for items in frequent)
        tests = comb(items, length) * (2**length - 2) // 2
        return fisher_p(*counts) * tests <= given["significance"] / 2 ** (length - 1)
    return True
