"""The ranges of a numeric attribute."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from math import inf

import numpy as np

from stream_fim.baskets.limits import MAX_NUMBER
from stream_fim.native.arrays import Floats
from stream_fim.settings.dimensions import Binning


class Ranges:
    """Bins are numbered from 0. Each includes its lower edge, and the outer two are open.

    >>> ages = Ranges("age", [30, 40])
    >>> ages.label(ages.bin_of(30)), ages.label(0), ages.label(1, 2)
    ('age=[30,40)', 'age=(-inf,30)', 'age=[30,inf)')
    """

    def __init__(self, name: str, edges: Sequence[float]) -> None:
        self.name, self.edges = name, list(edges)
        self.size = len(edges) + 1

    def bin_of(self, number: float) -> int:
        return bisect_right(self.edges, number)

    def label(self, first: int, last: int | None = None) -> str:
        """Of one bin, or of those from `first` to `last` merged."""
        edges = [-inf, *self.edges, inf]
        low, high = edges[first], edges[(first if last is None else last) + 1]
        return f"{self.name}={'[' if first else '('}{low:.15g},{high:.15g})"


def number_in(text: str) -> float | None:
    """None for text such as ``unknown``, for a number past the limit, and for ``1,250``, which
    could be either of two numbers.

    >>> number_in("34.0"), number_in("12,50"), number_in("1,250,000"), number_in("1,250")
    (34.0, 12.5, 1250000.0, None)
    """
    if re.fullmatch(r"-?\d{1,3}((,\d{3}){2,}(\.\d+)?|,\d{3}\.\d+)", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", text):
        text = text.replace(",", ".")
    try:
        return number if abs(number := float(text)) <= MAX_NUMBER else None
    except ValueError:
        return None


def learned_edges(binning: Binning, sample: Floats) -> list[float]:
    """Rounded as far as keeps them apart, to three digits at most. Ties can make fewer bins.

    >>> learned_edges(Binning(method="frequency", bins=4), np.arange(100.0))
    [25.0, 50.0, 75.0]
    """
    shares = np.arange(1, binning.bins) / binning.bins
    if binning.method == "width":
        edges = sample.min() + shares * np.ptp(sample)
    else:
        edges = np.unique(np.quantile(sample, shares, method="higher"))
    edges = edges[edges > sample.min()]
    digits = 3 + max(0, int(np.log10(np.abs(sample).max() / np.ptp(sample)))) if len(edges) else 0
    rounded = {float(f"{edge:.{digits}g}") for edge in edges}
    return sorted(rounded if len(rounded) == len(edges) else edges.tolist())
