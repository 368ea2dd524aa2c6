"""A customer is known only by a hash of their id."""

from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.batch import Batch
from stream_fim.native.arrays import Objects, Words
from stream_fim.settings.sequences import CUSTOMER
from stream_fim.settings.stream import StreamSettings

NOBODY = 0
_NO_ID = frozenset(["", "na", "n/a", "nan", "none", "null", "\\n"])


class _Keys(dict[str | int | None, int]):
    def __missing__(self, customer: str | int | None) -> int:
        if isinstance(customer, str):
            # A column of numbers with blanks in it is often saved as 17850.0.
            text = customer.strip().removesuffix(".0")
            key = NOBODY if text.lower() in _NO_ID else xxh3_64_intdigest(text.encode())
        else:
            key = customer or NOBODY
        self[customer] = key
        return key


def customer_keys(customers: Objects) -> Words:
    """The hash of each customer id. Ids are text, so a number among them is a hash already.

    >>> keys = customer_keys(np.array(["17850", "17850.0", "NULL", None], object))
    >>> len(set(keys[:2])), keys[2:].tolist()
    (1, [0, 0])
    """
    return np.fromiter(map(_Keys().__getitem__, customers.tolist()), np.uint64, len(customers))


def pseudonymous(batch: Batch, settings: StreamSettings) -> Batch:
    """The batch with hashes for customer ids, as it must be before it is stored or sent on."""
    if not settings.has_sequences or CUSTOMER not in batch.fields:
        return batch
    keys = customer_keys(batch.fields[CUSTOMER]).astype(object)
    return replace(batch, fields=batch.fields | {CUSTOMER: keys})
