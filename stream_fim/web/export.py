"""Results as CSV that a spreadsheet opens with every name still text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import isfinite
from typing import Any

from stream_fim.web.search import Record

_ROWS_A_CHUNK = 1000
_ITEM_FIELDS = ("items", "antecedent", "consequent", "item", "sequence")

ITEMSET_FIELDS = ("items", "count", "baskets", "support")
RULE_FIELDS = (
    *("antecedent", "consequent", "count", "antecedent_count", "consequent_count", "baskets"),
    *("support", "confidence", "lift"),
)
SEQUENCE_FIELDS = ("sequence", "count", "prefix_count", "customers", "support", "confidence")
ALERT_FIELDS = (
    *("time", "scope", "status", "headline", "detail", "direction", "antecedent", "consequent"),
    *("item", "lift_before", "lift_now", "support_before", "support_now", "p_value", "began"),
)


def csv_chunks(records: Iterable[Record], fields: Sequence[str], named: bool) -> Iterator[bytes]:
    """If `named`, each column of item codes is followed by one of their names."""
    columns = [
        (field, suffix)
        for field in dict.fromkeys(fields)
        for suffix in (("", "_names") if named and field in _ITEM_FIELDS else ("",))
    ]
    rows = ([_cell(record, *column) for column in columns] for record in records)
    chunk: list[list[Any]] = [[field + suffix for field, suffix in columns]]
    encoding = "utf-8-sig"  # Without the mark, Excel reads the file in the local code page.
    while chunk:
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits at semicolons cannot start a cell inside a name.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(chunk)
        yield text.getvalue().encode(encoding)
        chunk, encoding = list(islice(rows, _ROWS_A_CHUNK)), "utf-8"


def _cell(record: Record, field: str, suffix: str) -> Any:
    value = record.get(field)
    if value is not None and field in _ITEM_FIELDS:
        names = record.get("names", {}) if suffix else {}
        items = [value] if isinstance(value, str) else value
        value = (", then " if field == "sequence" else " + ").join(
            names.get(item, item) for item in items
        )
    if isinstance(value, float) and not isfinite(value):
        return None
    return as_text(value) if isinstance(value, str) else value


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula.

    >>> as_text("=1+1"), as_text("tea")
    ("'=1+1", 'tea')
    """
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
