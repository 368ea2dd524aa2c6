"""Fisher's exact test, one-sided: how likely chance is to put two sides together this often."""

from math import lgamma, log, log1p
from typing import Any

import numpy as np

from stream_fim.native.arrays import Floats
from stream_fim.native.jit import kernel, step

_NEGLIGIBLE = 1e-17


def log_p_values(both: Any, left: Any, right: Any, baskets: Any) -> Floats:
    """Natural logarithms, which still tell strong rules apart when p itself would be 0.

    SciPy's hypergeometric tail is far too slow to run on every rule of every slide.

    >>> np.exp(log_p_values([4, 3], [4, 4], [4, 4], 8)) * 70
    array([ 1., 17.])
    """
    columns = np.broadcast_arrays(both, left, right, baskets)
    return _log_tails(np.array(columns, np.float64).reshape(4, -1)).reshape(columns[0].shape)


@step
def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


@step
def _log_falling_tail(k: float, a: float, c: float, n: float) -> float:
    """The log of the hypergeometric tail from `k` up. `k` is above the mean, so the terms fall."""
    if a + c > n:  # One form of the table, so that a rule and its mirror image round alike.
        k, a, c = n - a - c + k, n - a, n - c
    a, c = min(a, c), max(a, c)
    first = _log_choose(a, k) + _log_choose(n - a, c - k) - _log_choose(n, c)
    total = term = 1.0
    while term > _NEGLIGIBLE * total:
        term *= (a - k) * (c - k) / ((k + 1) * (n - a - c + k + 1))
        total, k = total + term, k + 1
    return first + log(total)


@kernel
def _log_tails(counts: Floats) -> Floats:
    logs = np.zeros(counts.shape[1])
    for rule in range(len(logs)):
        k, a, c, n = counts[0, rule], counts[1, rule], counts[2, rule], counts[3, rule]
        if k <= max(0.0, a + c - n):
            continue
        if k * n > a * c:
            logs[rule] = _log_falling_tail(k, a, c, n)
        else:  # Fewer than k with the consequent is more than a - k without it.
            logs[rule] = log1p(-np.exp(_log_falling_tail(a - k + 1, a, n - c, n)))
    return logs
