"""How baskets are found in files and messages, where the usual names do not settle it."""

import codecs
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Moment, Setting, Settings, Words, setting


def _delimiter(_name: str, value: str) -> str | None:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(value, value)
    if character and (len(character.encode()) > 1 or character in '"\r\n'):
        raise UsageError(f"delimiter takes one character, tab or space; got {value!r}")
    return character or None


def _encoding(_name: str, value: str) -> str:
    try:
        codecs.lookup(value or "utf-8")
    except LookupError:
        raise UsageError(
            f"encoding must be a name such as utf-8 or cp1252; got {value!r}"
        ) from None
    return value


def _moment(name: str, value: str | date) -> datetime:
    try:
        return datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        raise UsageError(
            f"{name} must be a date or a time, as 2026-03-01 or 2026-03-01T08:00; got {value!r}"
        ) from None


@dataclass(kw_only=True, eq=False)
class ReadSettings(Settings):
    layout: Literal["baskets", "lines", "onehot"] | None = None
    """A row is a basket, a line of a receipt, or a basket with a column for each item."""
    basket_column: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The receipt number. Can repeat, to join columns.
    A column is a name or a number from 1, or in messages a path such as order.id.
    For an optional column, none says that there is no such column."""
    item_column: str | None = None
    """The product code or name. In messages, a path such as order.lines.sku."""
    time_column: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The time of the sale. Can repeat, for a date and a time of day."""
    quantity_column: str | None = None
    """The quantity, which is negative for a return."""
    price_column: str | None = None
    """The price of one unit."""
    amount_column: str | None = None
    """A line's total. Without one it is the quantity times the price."""
    description_column: str | None = None
    """The product name to show for a code."""
    store_column: str | None = None
    """The store."""
    customer_column: str | None = None
    """The customer."""
    refunds: bool = True
    """Leave out what a type, a status or a negative amount marks as no sale: refunds, voids,
    drafts and page views."""
    since: Setting[Moment | None, datetime | None] = setting(None, _moment)
    """Read only the baskets from this date or time on, such as 2026-03-01. Not for a worker."""
    until: Setting[Moment | None, datetime | None] = setting(None, _moment)
    """Read only the baskets before this date or time. That day itself is left out."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 01/02/03, where a table's other dates do not settle it."""
    delimiter: Setting[str | None, str | None] = setting(None, _delimiter)
    """What separates cells: one character, tab or space."""
    encoding: Setting[str | None, str | None] = setting(None, _encoding)
    """The encoding of text files, such as cp1250."""
    skip_rows: Setting[int, int] = setting(0, values.whole, at_most=100)
    """The rows of a text file or a sheet to pass over, such as a heading above bare baskets."""
    sheet: str | None = None
    """The sheet of a workbook. The default is all that hold sales, if they are alike."""

    @cached_property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that were given, by role.

        >>> ReadSettings(basket_column="Till no", item_column="PLU").columns
        {'basket': ('Till no',), 'item': ('PLU',)}
        """
        return {
            name.removesuffix("_column"): values.names(name, given)
            for name, given in self.given.items()
            if name.endswith("_column") and given not in ((), [])
        }
