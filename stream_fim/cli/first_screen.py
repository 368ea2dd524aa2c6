"""Which of `mine`'s findings get the few rows of a terminal. Every other output has them all."""

import re
from collections.abc import Collection, Sequence

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import RuleEvent

FEW_BASKETS = 30
"""A rule of fewer can be one shopper's habit, which a dear product then lifts to the top."""
_NO_PRODUCT = re.compile(
    r"none|null|nan|n/a|carriage|(.* )?(postage|shipping|delivery|freight)( (charge|fee|cost)s?)?",
    re.IGNORECASE,
)


def doubtful_products(catalogue: Catalogue) -> list[str]:
    """The mined items that, by their names, are placeholders or charges."""
    sold = filter(None, catalogue.names[catalogue.products])
    return sorted(
        item
        for item in sold
        if _NO_PRODUCT.fullmatch(catalogue.descriptions.get(item, item))
        and catalogue.fold(item) not in catalogue.dimensions.met_exclusions
    )


def chosen(rules: Sequence[RuleEvent], rows: int, doubtful: Collection[str]) -> list[RuleEvent]:
    """The first rules, in their order, with one of a rule and its converse.

    Rules about doubtful products, and then those of few baskets, give way if there are others.
    """
    firsts: dict[object, RuleEvent] = {}
    for rule in rules:
        firsts.setdefault(frozenset([rule.antecedent, rule.consequent]), rule)
    once = list(firsts.values())

    def weakness(place: int) -> tuple[bool, bool]:
        rule = once[place]
        is_doubtful = any(item in doubtful for item in rule.antecedent + rule.consequent)
        return is_doubtful, rule.count < FEW_BASKETS

    return [once[place] for place in sorted(sorted(range(len(once)), key=weakness)[:rows])]
