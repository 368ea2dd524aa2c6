"""Brute force, and a consumer that applies events. Neither uses any of the product's code."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def itemsets(baskets, min_count=1, max_length=0):
    """{sorted items: count}"""
    baskets = [set(basket) for basket in baskets]
    singles = Counter(item for basket in baskets for item in basket)
    counts = Counter()
    for basket in baskets:
        items = sorted(item for item in basket if singles[item] >= min_count)
        for length in range(1, (max_length or len(items)) + 1):
            counts.update(combinations(items, length))
    return {items: count for items, count in counts.items() if count >= min_count}


def rules(frequent, baskets, min_confidence="0.2", min_lift=0):
    """{(antecedent, consequent): (count, antecedent count, consequent count, baskets)}"""
    confidence, lift = Fraction(str(min_confidence)), Fraction(str(min_lift or 0))
    found = {}
    for items, count in frequent.items():
        for length in range(1, len(items)):
            for left in combinations(items, length):
                right = tuple(item for item in items if item not in left)
                a, c = frequent[left], frequent[right]
                if count >= confidence * a and count * baskets >= lift * a * c:
                    found[left, right] = (count, a, c, baskets)
    return found


class Model:
    """One scope as a consumer holds it. Events are dictionaries, as parsed from JSON."""

    def __init__(self):
        self.itemset_events = {}
        self.rule_events = {}
        self.window = None

    def apply(self, event):
        subject, change = event["type"].split(".")
        if subject == "window":
            self.window = event
        if subject == "itemset":
            held, key = self.itemset_events, tuple(event["items"])
        elif subject == "rule":
            held, key = self.rule_events, (tuple(event["antecedent"]), tuple(event["consequent"]))
        else:
            return
        assert (key in held) == (change != "entered"), event
        held[key] = event
        if change == "left":
            del held[key]

    @property
    def itemsets(self):
        return {key: event["count"] for key, event in self.itemset_events.items()}

    @property
    def rules(self):
        counts = ("count", "antecedent_count", "consequent_count", "baskets")
        return {key: tuple(e[name] for name in counts) for key, e in self.rule_events.items()}
