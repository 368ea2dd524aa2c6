"""A rule is four counts, and every measure is derived from them here."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stream_fim.arrays import Floats


class Counts(NamedTuple):
    """The counts of many rules: arrays of one length, though `baskets` may be a single number."""

    count: Any  # type: ignore[assignment]
    antecedent_count: Any
    consequent_count: Any
    baskets: Any

    def take(self, rows: Any) -> "Counts":
        return Counts(*(column[rows] if np.ndim(column) else column for column in self))


_Formula = Callable[[Floats, Floats, Floats, Floats], Floats]
_FORMULAS: dict[str, _Formula] = {
    "support": lambda both, a, c, n: both / n,
    "confidence": lambda both, a, c, n: both / a,
    "lift": lambda both, a, c, n: both * n / (a * c),
    "leverage": lambda both, a, c, n: (both * n - a * c) / (n * n),
    "conviction": lambda both, a, c, n: a * (n - c) / (n * (a - both)),
}


def _of_counts(formula: _Formula) -> Callable[[Counts], Floats]:
    def measure(counts: Counts) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return formula(*(np.asarray(column, np.float64) for column in counts))

    return measure


MEASURES = {name: _of_counts(formula) for name, formula in _FORMULAS.items()}
"""By name. An unbounded value is infinite, and an undefined one is NaN.

>>> MEASURES["confidence"](Counts(np.array([3]), np.array([4]), np.array([5]), 10))
array([0.75])
"""
