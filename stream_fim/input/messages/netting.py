"""Returns and cancellations: an item counts if its quantities in a receipt sum above zero."""

import numpy as np

from stream_fim.baskets.batch import Batch
from stream_fim.native.arrays import Floats
from stream_fim.settings.values import fold

# Weights such as 0.1 + 0.2 - 0.3 leave a trace in floating point.
_NOTHING = 1e-9


def netted(
    batch: Batch, quantities: Floats, case_sensitive: bool, reads_signs: bool = True
) -> Batch:
    """The batch with only what was bought, given a quantity for each of its items.

    Where a positive quantity stands beside a negative amount, the amounts must sum above zero too.

    >>> batch = netted(Batch.of([["tea", "jam", "Tea"]]), np.array([1.0, 1, -1]), False)
    >>> [batch.names[code] for code in batch.codes]
    ['jam']
    """
    amounts = batch.amounts if reads_signs else None
    is_positive = quantities > 0
    is_credit = np.zeros_like(is_positive) if amounts is None else is_positive & (amounts < 0)
    kept = is_positive & ~is_credit
    if kept.all():
        return batch
    items = batch.items
    rows = np.repeat(np.arange(len(batch)), items.lengths)
    bought, returned = (np.bincount(rows[lines], minlength=len(batch)) for lines in (kept, ~kept))
    mixed = np.flatnonzero(((bought > 0) & (returned > 0))[rows])
    codes, code_of_line = np.unique(items.values[mixed], return_inverse=True)
    numbers: dict[str, int] = {}
    folded = (fold(batch.names[code], case_sensitive) for code in codes.tolist())
    products = np.array([numbers.setdefault(name, len(numbers)) for name in folded], np.int64)
    _, groups = np.unique(rows[mixed] * len(numbers) + products[code_of_line], return_inverse=True)
    is_bought = np.bincount(groups, quantities[mixed]) > _NOTHING
    if amounts is not None:
        is_paid = np.bincount(groups, np.nan_to_num(amounts[mixed])) > _NOTHING
        is_bought &= is_paid | (np.bincount(groups, is_credit[mixed]) == 0)
    kept[mixed] = is_bought[groups]
    return batch.where(kept)
