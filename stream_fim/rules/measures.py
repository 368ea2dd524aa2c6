"""A rule is four counts, and every measure is derived from them here."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Floats
from stream_fim.rules.fisher import log_p_values


class Counts(NamedTuple):
    """The counts of many rules: arrays of one length, though `baskets` may be a single number."""

    count: Any
    antecedent_count: Any
    consequent_count: Any
    baskets: Any

    def take(self, rows: Any) -> "Counts":
        return Counts(*(column[rows] if np.ndim(column) else column for column in self))


def _excess(both: Floats, a: Floats, c: Floats, n: Floats) -> Floats:
    """`n` times the joint count's excess over chance."""
    return both * n - a * c


def _spread(a: Floats, c: Floats, n: Floats) -> Floats:
    return a * (n - a) * (c * (n - c))


def _or_zero(numerator: Floats, denominator: Floats) -> Floats:
    """As in mlxtend, for a side that is in every basket."""
    return np.where(denominator == 0, 0, numerator / denominator)


_Formula = Callable[[Floats, Floats, Floats, Floats], Floats]
# Each divides once, at the end. So a value that equals a decimal rounds to the same float as it.
_FORMULAS: dict[str, _Formula] = {
    "support": lambda both, a, c, n: both / n,
    "confidence": lambda both, a, c, n: both / a,
    "lift": lambda both, a, c, n: both * n / (a * c),
    "leverage": lambda both, a, c, n: _excess(both, a, c, n) / (n * n),
    "conviction": lambda both, a, c, n: np.where(both == a, np.inf, a * (n - c) / (n * (a - both))),
    "antecedent_support": lambda both, a, c, n: a / n,
    "consequent_support": lambda both, a, c, n: c / n,
    # The share of baskets in which it is known whether they hold the items, which is all of them.
    "representativity": lambda both, a, c, n: np.ones_like(both),
    "zhangs_metric": lambda both, a, c, n: _or_zero(
        _excess(both, a, c, n), np.maximum(both * (n - a), a * (c - both))
    ),
    "jaccard": lambda both, a, c, n: both / (a + c - both),
    "certainty": lambda both, a, c, n: _or_zero(_excess(both, a, c, n), a * (n - c)),
    "kulczynski": lambda both, a, c, n: both * (a + c) / (2 * a * c),
    "cosine": lambda both, a, c, n: both / np.sqrt(a * c),
    "all_confidence": lambda both, a, c, n: both / np.maximum(a, c),
    "imbalance": lambda both, a, c, n: np.abs(a - c) / (a + c - both),
    "odds_ratio": lambda both, a, c, n: both * (n - a - c + both) / ((a - both) * (c - both)),
    "phi": lambda both, a, c, n: _excess(both, a, c, n) / np.sqrt(_spread(a, c, n)),
    "chi_squared": lambda both, a, c, n: n * _excess(both, a, c, n) ** 2 / _spread(a, c, n),
    "fisher_p": lambda both, a, c, n: np.exp(log_p_values(both, a, c, n)),
}


def measured(names: Iterable[str], counts: Counts) -> dict[str, Floats]:
    columns = [np.asarray(column, np.float64) for column in counts]
    with np.errstate(divide="ignore", invalid="ignore"):
        return {name: _FORMULAS[name](*columns) for name in names}


def figure(name: str, counts: Counts) -> Floats:
    """A measure, or one of the counts themselves."""
    if name in Counts._fields:
        return np.asarray(getattr(counts, name), np.float64)
    return measured([name], counts)[name]


MEASURES = {name: partial(figure, name) for name in _FORMULAS}
"""By name. An unbounded value is infinite, and an undefined one is NaN.

>>> MEASURES["confidence"](Counts(np.array([3]), np.array([4]), np.array([5]), 10))
array([0.75])
"""


def assured_confidence(counts: Counts) -> Floats:
    """The lower end of the confidence's 95% Wilson interval: 3 of 3 ranks below 80 of 100.

    >>> counts = Counts(*np.array([[3, 80], [3, 100], [9, 99], [999, 999]]))
    >>> assured_confidence(counts).round(2).tolist()
    [0.44, 0.71]
    """
    hits, trials, z = counts.count.astype(float), counts.antecedent_count, 1.96
    margin = z * np.sqrt(hits * (trials - hits) / trials + z**2 / 4)
    return np.asarray((hits + z**2 / 2 - margin) / (trials + z**2))
