"""Which rules are worth showing, and with which measures."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from stream_fim.errors import UsageError
from stream_fim.settings import values

ALWAYS_CARRIED = ("support", "confidence", "lift")
MEASURE_NAMES = (
    *ALWAYS_CARRIED,
    *("leverage", "conviction", "antecedent_support", "consequent_support", "representativity"),
    *("zhangs_metric", "jaccard", "certainty", "kulczynski", "cosine", "all_confidence"),
    *("imbalance", "odds_ratio", "phi", "chi_squared", "fisher_p"),
)
COUNT_NAMES = ("count", "antecedent_count", "consequent_count")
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


@dataclass(frozen=True, kw_only=True)
class RuleSettings:
    min_confidence: float | str = 0.2
    """The lowest confidence of a rule."""
    min_lift: float | str | None = None
    """The lowest lift of a rule."""
    measures: tuple[str, ...] = ("leverage", "conviction")
    """The measures that rules carry beside support, confidence and lift,
    such as kulczynski,fisher_p; or all, or none."""
    where: tuple[str, ...] = ()
    """A condition on a measure, such as "kulczynski>=0.3". Can repeat."""
    sort_by: str = "lift"
    """The measure that ranks rules."""
    top: int | None = None
    """Keep only this many rules, the best by sort-by."""
    drop_redundant: bool = False
    """Drop a rule if part of its antecedent gives the consequent with as much confidence."""
    min_improvement: float | str | None = None
    """As drop-redundant, but a rule must beat every shorter one by this much confidence."""
    significance: float | str | None = None
    """Keep rules that pass Fisher's test at this level, such as 0.05,
    corrected for all the rules that could have been found."""
    mute: tuple[str, ...] = ()
    """A known rule to leave out, such as "tea + jam -> bread". Can repeat."""
    require_antecedent: tuple[str, ...] = ()
    """An item that every antecedent must hold. Can repeat."""
    require_consequent: tuple[str, ...] = ()
    """An item that every consequent must hold. Can repeat."""
    max_consequent: int = 0
    """The most items in a consequent; 0 is no cap."""
    negative: bool = False
    """Also find rules such as tea -> not coffee."""
    substitutes: bool = False
    """Also find frequent items that are bought together far less than chance, as negative rules."""

    @cached_property
    def confidence(self) -> Fraction:
        return values.exact("min_confidence", self.min_confidence, at_most=1)

    @cached_property
    def lift(self) -> Fraction:
        return values.exact("min_lift", self.min_lift or 0)

    @cached_property
    def carried(self) -> tuple[str, ...]:
        """The measures that rules carry, including those that choose them."""
        asked = {
            _measure("measures", word, (*MEASURE_NAMES, "all", "none"))
            for word in values.words(self.measures)
        }
        asked.update(ALWAYS_CARRIED, [self.ranking], (c.measure for c in self.conditions))
        return tuple(name for name in MEASURE_NAMES if name in asked or "all" in asked)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(map(_condition, values.words(self.where)))

    @cached_property
    def ranking(self) -> str:
        return _measure("sort_by", self.sort_by, MEASURE_NAMES + COUNT_NAMES)

    @cached_property
    def most_rules(self) -> int | None:
        return None if self.top is None else values.whole("top", self.top, 1)

    @cached_property
    def improvement(self) -> Fraction | None:
        """None keeps redundant rules."""
        if self.min_improvement is None:
            return Fraction(0) if self.drop_redundant else None
        return values.exact("min_improvement", self.min_improvement, at_most=1)

    @cached_property
    def error_rate(self) -> float | None:
        if self.significance is None:
            return None
        if not (rate := float(values.exact("significance", self.significance, at_most=1))):
            raise UsageError("significance must be above 0, such as 0.05")
        return rate

    @cached_property
    def muted(self) -> tuple[NamedRule, ...]:
        return tuple(rule for text in item_names(self.mute) for rule in _readings(text))

    @cached_property
    def consequent_cap(self) -> int:
        """0 is no cap."""
        return values.whole("max_consequent", self.max_consequent or 0, 0)


def item_names(given: str | tuple[str, ...]) -> tuple[str, ...]:
    """Unlike other lists, never split at commas: a name may hold one."""
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _measure(setting: str, word: str, known: tuple[str, ...]) -> str:
    name = re.sub("[ -]", "_", str(word).strip().lower()).replace("'", "")
    if name not in known:
        guess = values.suggestion(name, known)
        raise UsageError(f"{setting} takes {', '.join(known)}; got {word!r}{guess}")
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
    measure = _measure("where", word, MEASURE_NAMES + COUNT_NAMES)
    bound = float(values.exact(f"the bound of {measure} in where", number))
    return Condition(measure, comparison, -bound if minus else bound)


def _readings(text: str) -> list[NamedRule]:
    """Every rule that the text could mean, since names may hold commas, plus signs and "not".

    >>> [rule.antecedent for rule in _readings("salt, fine -> tea")]
    [('salt, fine',), ('salt', 'fine')]
    """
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
