"""Which rules are worth showing, and with which measures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, Words, setting

ALWAYS_CARRIED = ("support", "confidence", "lift")
MEASURE_NAMES = (
    *ALWAYS_CARRIED,
    *("leverage", "conviction", "antecedent_support", "consequent_support", "representativity"),
    *("zhangs_metric", "jaccard", "certainty", "kulczynski", "cosine", "all_confidence"),
    *("imbalance", "odds_ratio", "phi", "chi_squared", "fisher_p"),
)
COUNT_NAMES = ("count", "antecedent_count", "consequent_count")
ESTIMATE_NAMES = ("excess", "value")
"""Unlike measures, these need the baskets' sizes and amounts, and not just a rule's counts."""
_FIGURE_NAMES = MEASURE_NAMES + ESTIMATE_NAMES + COUNT_NAMES
_CONDITION = re.compile(r"([\w' -]+?)\s*(>=|<=|>|<)\s*(-?)([^<>=-].*)")
_ARROW = re.compile("->|=>|→")
_MOST_ARROWS = 10


class Condition(NamedTuple):
    measure: str
    comparison: str
    bound: float


class NamedRule(NamedTuple):
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    negated: bool


def _measure(of: str, word: str, known: tuple[str, ...]) -> str:
    name = re.sub("[ -]", "_", str(word).strip().lower()).replace("'", "")
    if name not in known:
        guess = values.suggestion(name, known)
        raise UsageError(f"{of} takes {', '.join(known)}; got {word!r}{guess}")
    return name


def _condition(text: str) -> Condition:
    """
    >>> _condition("Phi > -5%")
    Condition(measure='phi', comparison='>', bound=-0.05)
    """
    if not (match := _CONDITION.fullmatch(text)):
        raise UsageError(
            "where takes a measure, then >=, >, <= or <, then a number, "
            f"in quotes as in 'kulczynski>=0.3'; got {text!r}"
        )
    word, comparison, minus, number = match.groups()
    measure = _measure("where", word, _FIGURE_NAMES)
    bound = float(values.exact(f"the bound of {measure} in where", number))
    return Condition(measure, comparison, -bound if minus else bound)


def _readings(text: str) -> list[NamedRule]:
    """Every rule that the text could mean, since names may hold commas, plus signs and "not".

    Without an arrow it is one product or category, which is a rule with no consequent.

    >>> [rule.antecedent for rule in _readings("salt, fine -> tea")]
    [('salt, fine',), ('salt', 'fine')]
    """
    if not _ARROW.search(text):
        return [NamedRule((text,), (), False)]
    rules = []
    for arrow in list(_ARROW.finditer(text))[:_MOST_ARROWS]:
        left, right = text[: arrow.start()], text[arrow.end() :].strip()
        consequents = [(side, False) for side in _sides(right)]
        if right.lower().startswith("not "):
            consequents.append(((right[4:],), True))
        rules += [NamedRule(side, *other) for side in _sides(left) for other in consequents]
    if not rules:
        raise UsageError(f"mute takes a rule, in quotes as in 'tea + jam -> bread'; got {text!r}")
    return rules


def _sides(text: str) -> list[tuple[str, ...]]:
    splits = [[text], *(text.split(separator) for separator in (" + ", "+", ","))]
    sides = (tuple(name.strip() for name in names) for names in splits)
    return list(dict.fromkeys(side for side in sides if all(side)))


def _measures(name: str, value: str | Iterable[str]) -> tuple[str, ...]:
    known = (*MEASURE_NAMES, *ESTIMATE_NAMES, "all", "none")
    return tuple(_measure(name, word, known) for word in values.words(value))


def _conditions(_name: str, value: str | Iterable[str]) -> tuple[Condition, ...]:
    return tuple(map(_condition, values.words(value)))


def _named_rules(name: str, value: str | Iterable[str]) -> tuple[NamedRule, ...]:
    return tuple(rule for text in values.names(name, value) for rule in _readings(text))


def names_a_rule(text: str) -> bool:
    return bool(_ARROW.search(text))


@dataclass(kw_only=True, eq=False)
class RuleSettings(Settings):
    min_confidence: Setting[float | str | None, Fraction] = setting(None, values.share)
    """The lowest confidence of a rule. The default is 0.2, and 0 under findings."""
    min_lift: Setting[float | str | None, Fraction] = setting(None, values.exact)
    """The lowest lift of a rule."""
    measures: Setting[Words, tuple[str, ...]] = setting(("leverage", "conviction"), _measures)
    """The measures that rules carry beside support, confidence and lift,
    such as kulczynski,fisher_p; or all, or none."""
    where: Setting[Words, tuple[Condition, ...]] = setting((), _conditions)
    """A condition on a measure, such as "kulczynski>=0.3". Can repeat."""
    sort_by: Setting[str | None, str] = setting(None, _measure, known=_FIGURE_NAMES)
    """The measure that ranks rules. The default is lift. Under findings it is value,
    which is excess where there are no amounts."""
    top: Setting[int | None, int | None] = setting(None, values.whole, at_least=1)
    """Keep only this many rules, the best by sort-by."""
    drop_redundant: bool | None = None
    """Drop a rule if part of its antecedent gives the consequent with as much confidence."""
    min_improvement: Setting[float | str | None, Fraction | None] = setting(None, values.share)
    """As drop-redundant, but a rule must beat every shorter one by this much confidence."""
    significance: Setting[float | str | None, float | None] = setting(
        None, values.number, at_most=1
    )
    """Keep rules that pass Fisher's test at this level, such as 0.05,
    corrected for all the rules that could have been found."""
    mute: Setting[Words, tuple[NamedRule, ...]] = setting((), _named_rules)
    """A known rule, such as "tea + jam -> bread", or a product or a category,
    to leave out of the rules and the alerts. Can repeat."""
    require_antecedent: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """An item that every antecedent must hold. Can repeat."""
    require_consequent: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """An item that every consequent must hold. Can repeat."""
    max_consequent: Setting[int | None, int] = setting(None, values.whole)
    """The most items in a consequent. The default is 0, which is no cap."""
    negative: bool | None = None
    """Also find rules such as tea -> not coffee."""
    substitutes: bool | None = None
    """Also find frequent items that are bought together far less than chance, as negative rules."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.significance == 0:
            raise UsageError("significance must be above 0, such as 0.05")
        # Rules also carry the measures that choose and rank them.
        asked = {*self.measures, *ALWAYS_CARRIED, self.sort_by, *(c.measure for c in self.where)}
        measures = tuple(name for name in MEASURE_NAMES if {name, "all"} & asked)
        self._use(measures=measures + ESTIMATE_NAMES * bool(asked & set(ESTIMATE_NAMES)))

    @property
    def has_estimates(self) -> bool:
        return ESTIMATE_NAMES[0] in self.measures

    def _defaults(self) -> dict[str, Any]:
        improvement = 0 if self.drop_redundant else None
        return super()._defaults() | {"min_lift": 0, "min_improvement": improvement}
