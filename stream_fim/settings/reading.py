"""How baskets are found in files and messages, where the usual names do not settle it."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from stream_fim.errors import UsageError
from stream_fim.settings import values

_MOST_SKIPPED = 100


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    layout: Literal["baskets", "lines", "onehot"] | None = None
    """A row is a basket, a line of a receipt, or a basket with a column for each item."""
    basket_column: tuple[str, ...] = ()
    """The receipt number. Can repeat, to join columns.
    A column is a name or a number from 1, or in messages a path such as order.id."""
    item_column: str | None = None
    """The product code or name. In messages, a path such as order.lines.sku."""
    time_column: tuple[str, ...] = ()
    """The time of the sale. Can repeat, for a date and a time of day."""
    quantity_column: str | None = None
    """The quantity, which is negative for a return."""
    price_column: str | None = None
    """The price of one unit."""
    description_column: str | None = None
    """The product name to show for a code."""
    store_column: str | None = None
    """The store."""
    customer_column: str | None = None
    """The customer."""
    refunds: bool = True
    """Take a table's row for a refund if its type or status says so or, with no column of
    quantities, if its amount is negative."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 01/02/03, where a table's other dates do not settle it."""
    delimiter: str | None = None
    """What separates cells: one character, tab or space."""
    encoding: str | None = None
    """The encoding of text files, such as cp1250."""
    skip_rows: int = 0
    """The rows of a text file or a sheet to pass over, such as a heading above bare baskets."""
    sheet: str | None = None
    """The sheet of a workbook. The default is the one that holds sales."""

    def __post_init__(self) -> None:
        values.choices("layout", self.layout or (), ["baskets", "lines", "onehot"])
        values.choices("date_order", self.date_order or (), ["dmy", "mdy", "ymd"])
        object.__setattr__(self, "skip_rows", values.whole("skip_rows", self.skip_rows, 0))
        if self.skip_rows > _MOST_SKIPPED:
            raise UsageError(f"skip_rows must be {_MOST_SKIPPED} or fewer; got {self.skip_rows}")
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise UsageError(f"delimiter takes one character, tab or space; got {self.delimiter!r}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(
                f"encoding must be a name such as utf-8 or cp1252; got {self.encoding!r}"
            ) from None

    @cached_property
    def separator(self) -> str | None:
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)

    @cached_property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that were given, by role.

        >>> ReadSettings(basket_column="Till no", item_column="PLU").columns
        {'basket': ('Till no',), 'item': ('PLU',)}
        """
        return {
            name.removesuffix("_column"): (
                tuple(map(str, given)) if isinstance(given, tuple | list) else (str(given),)
            )
            for name, given in vars(self).items()
            if name.endswith("_column") and given not in (None, (), [])
        }
