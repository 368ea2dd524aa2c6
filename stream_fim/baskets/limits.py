"""The limits on what a record holds, which are the same for files, Python objects and Kafka.

What the miner does not use, such as an attribute that no setting names, is never kept. It is
bounded only by the size of the record.
"""

from collections.abc import Collection, Iterable
from typing import Annotated, Any

import msgspec

from stream_fim.baskets.batch import Rejection
from stream_fim.errors import UsageError

MAX_MESSAGE_BYTES = 4 << 20
MAX_DEPTH = 64
MAX_ITEMS = 5_000_000
"""Different items in a window."""
MAX_BASKET_ITEMS = 10_000
MAX_ITEM_LENGTH = 1000
MAX_FIELD_LENGTH = 1000
"""Of an id, a store, a customer or an attribute's value."""
MAX_ATTRIBUTES = 1000
"""Different names in the messages that `produce` passes on, since it has a column for each."""
MAX_DESCRIPTION_LENGTH = 1000
"""A longer description is cut, since it is no reason to lose a sale."""
MAX_OPEN_LINES = 500_000
"""Lines that wait in a shard for the rest of their receipts, and so also open receipts. Past this
the receipts are counted as they stand, and their other lines correct them."""
REUSE_GAP_MS = 3 * 3_600_000
"""A receipt number that comes back after a longer pause than this is another receipt."""
MAX_NUMBER = 1e30
"""Of a quantity, a price or a value to bin, in either sign. Their sums and products stay finite."""

Amount = Annotated[float, msgspec.Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]

BAD_QUANTITY = Rejection("bad_quantity", f"a quantity is not a number, or is beyond {MAX_NUMBER:g}")
FIELD_TOO_LONG = Rejection(
    "field_too_long",
    f"its id, store, customer or an attribute has over {MAX_FIELD_LENGTH:,} characters",
)


def shortened(description: str | None) -> str | None:
    """A description as it is shown, or None if it is blank."""
    return (description or "").strip()[:MAX_DESCRIPTION_LENGTH].rstrip() or None


def check_attributes(names: Collection[str]) -> None:
    if len(names) > MAX_ATTRIBUTES:
        raise UsageError(
            f"the messages have over {MAX_ATTRIBUTES:,} different field and attribute names; "
            "leave out those that will not be mined"
        )


def rows_too_long(columns: Iterable[list[Any]]) -> set[int]:
    """The rows with a text over `MAX_FIELD_LENGTH` in any of these columns of texts and Nones."""
    return {
        row
        for texts in columns
        if max(map(len, filter(None, texts)), default=0) > MAX_FIELD_LENGTH
        for row, text in enumerate(texts)
        if text and len(text) > MAX_FIELD_LENGTH
    }
