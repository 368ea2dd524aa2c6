"""From a table's own columns to columns by role, and from those to the records of a batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stream_fim.baskets.batch import NO_TIME, Mark, Rejection, objects
from stream_fim.errors import UsageError
from stream_fim.input.files.cells import as_text, coded, labels, numbers, trimmed
from stream_fim.input.files.dates import Dates
from stream_fim.input.files.plans import Plan
from stream_fim.input.files.request import ReadRequest
from stream_fim.input.messages.receipts import identify
from stream_fim.input.schema.sales import verdict_of
from stream_fim.input.schema.sample import listed
from stream_fim.input.schema.timestamps import UNREADABLE
from stream_fim.native.arrays import Floats, Ints, Objects
from stream_fim.settings.roles import BASKET_VALUE, EVERY_FIELD, IfPresent, named, plain

# Columns that the readers add. No header can hold these names.
SOURCE, POSITION = "\0source", "\0position"
BROKEN = "\0broken"
"""Why the row could not be cut into its cells."""
RAW = "\0raw"
"""The text of such a row."""
EXTRA = "\0extra"
"""The items beyond the header's last column."""
DELETED = "\0deleted"
"""In a table of changes, whether the row is a delete."""

_TOTAL = r"(?i)^\s*(grand |sub)?totals?:?\s*$"
_FIELD = "field:"
_BAD_TIME = Rejection("bad_time", "its date or time cannot be read")


class Table(NamedTuple):
    plan: Plan
    cells: pl.DataFrame


def data_rows(table: Table) -> Table:
    """Without empty rows, totals, and the headers of exports that were joined end to end."""
    plan, cells = table
    first, last = plan.header[0], [n for n in plan.header[: cells.width] if n in cells][-1]
    is_blank = pl.col(first).is_null()
    aside = pl.all_horizontal(pl.exclude(first, SOURCE, POSITION).is_null(), pl.lit(True))
    if any(not cells[name].has_nulls() for name in plan.header[1:9] if name in cells):
        aside = pl.repeat(False, pl.len())  # No row is empty.
    elif cells.schema[first] == pl.String and cells.select(aside.any()).item():
        is_blank |= pl.col(first).str.strip_chars() == ""
    aside &= is_blank
    if cells.schema[first] == cells.schema[last] == pl.String and first != "column 1":
        aside |= (pl.col(first) == first) & (pl.col(last) == last)
    if plan.layout == "onehot" and cells.schema[first] == pl.String:
        aside |= pl.col(first).str.contains(_TOTAL)
    if plan.continues and cells.schema[item := plan.columns("item")[0]] == pl.String:
        aside |= pl.col(plan.columns("basket")[0]).is_null() & pl.col(item).str.contains(_TOTAL)
    is_aside = cells.select(aside.fill_null(False)).to_series()
    return Table(plan, cells.filter(~is_aside) if is_aside.any() else cells)


def verdicts_of(table: Table) -> Ints | None:
    """What each row's markers say of it, as a `sales.Verdict`. None if all are sales."""
    found = None
    for name, role in table.plan.markers:
        codes, texts = coded(table.cells[name])
        if (said := np.array([verdict_of(text, name, role) for text in texts], np.int8)).any():
            found = said[codes] if found is None else np.maximum(found, said[codes])
    return found


def figures_of(table: Table, role: str, blank: float = np.nan) -> Floats | None:
    plan, cells = table
    names = plan.columns(role)
    return numbers(cells[names[0]], bool(plan.decimal_comma), blank) if names else None


class RecordReader:
    """Reads the receipt's own fields from each row: its id, store, time and attributes."""

    def __init__(self, request: ReadRequest, dates: Dates, source_names: Objects) -> None:
        self.request, self._dates, self._source_names = request, dates, source_names

    def columns_read(self, table: Table) -> list[str]:
        """Rows that agree in these columns differ in `by_role` only by their place."""
        plan, cells = table
        names = [
            name for role in ("basket", "till", "store", "time") for name in plan.columns(role)
        ]
        names += (n for n in _field_columns(plan, self.request.fields).values() if n in cells)
        return list(dict.fromkeys([*names, *({BROKEN} & set(cells.columns))]))

    def by_role(self, table: Table) -> pl.DataFrame:
        """Always `source`, `position` and `rejection` (``reason:detail``). If the table has them,
        also `id`, `store`, `time` and the fields that are wanted.
        """
        plan, cells = table
        sound = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
        rejections = "malformed:" + cells.get_column(BROKEN, default=sound)
        columns = {"source": cells[SOURCE], "position": cells[POSITION], "rejection": rejections}
        if plan.columns("basket"):
            columns["id"] = _joined(cells, plan.columns("till") + plan.columns("basket"))
        if plan.columns("store"):
            columns["store"] = _joined(cells, plan.columns("store"))
        if plan.columns("time"):
            times = pl.Series(self._dates.read([cells[name] for name in plan.columns("time")]))
            columns["rejection"] = marked(rejections, times == UNREADABLE, _BAD_TIME)
            columns["time"] = times.set(times <= UNREADABLE, None)
        for name, column in _field_columns(plan, self.request.fields).items():
            columns[_FIELD + name] = as_text(cells.get_column(column, default=sound))
        if EVERY_FIELD in self.request.fields and "id" in columns:
            columns[_FIELD + "id"] = columns["id"]
        return pl.DataFrame(columns)

    def batch_columns(self, records: pl.DataFrame, marks: Ints) -> dict[str, Any]:
        """The columns of a `Batch`, from a frame like that of `by_role` with a row a record."""
        columns: dict[str, Any] = {
            "sources": self._source_names[records["source"].to_numpy()],
            "positions": records["position"].to_numpy(writable=True),
            "fields": {
                name.removeprefix(_FIELD): _labelled(records[name])
                for name in records.columns
                if name.startswith(_FIELD)
            },
        }
        if "time" in records:
            columns["times"] = records["time"].fill_null(NO_TIME).to_numpy(writable=True)
        stores, ids = (records[n].to_list() if n in records else [] for n in ("store", "id"))
        is_passed_on = EVERY_FIELD in self.request.fields
        too_long = identify(columns, stores or [None] * len(ids), ids, is_passed_on)
        if (texts := records["rejection"].drop_nulls().unique().to_list()) or too_long:
            rejections = {text: Rejection(*text.split(":", 1)) for text in texts}
            columns["rejections"] = objects(
                list(map(rejections.get, records["rejection"].to_list()))
            )
            for row, rejection in too_long.items():
                columns["rejections"][row] = columns["rejections"][row] or rejection
        if marks.any():
            columns["marks"] = marks
            if "rejections" in columns:  # A page view needs no receipt number.
                is_other = marks == Mark.NOT_A_SALE
                is_other &= (
                    ~records["rejection"].str.starts_with("malformed").fill_null(False).to_numpy()
                )
                columns["rejections"][is_other] = None
                marks[columns["rejections"].astype(bool)] = Mark.SALE
        if "original" in records:
            columns["originals"] = objects(records["original"].to_list())
        return columns


def originals_of(cells: pl.DataFrame) -> pl.Series:
    """Each row as a JSON object, which can be read again without its header."""
    own = [name for name in cells.columns if name not in (SOURCE, POSITION, BROKEN, RAW, DELETED)]
    texts = cells[own].to_struct().struct.json_encode()
    return cells[RAW].fill_null(texts) if RAW in cells else texts


def marked(rejections: pl.Series, where: pl.Series, rejection: Rejection) -> pl.Series:
    """With that rejection on those rows, unless they have one already."""
    return (
        rejections.set(where & rejections.is_null(), ":".join(rejection))
        if where.any()
        else rejections
    )


def _labelled(column: pl.Series) -> Objects:
    codes, values = labels(column)
    return values[codes]


def _joined(cells: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """One label from those columns, or null if they are blank."""
    parts = [pl.lit(trimmed(as_text(cells[name])).replace("", None)) for name in names]
    if len(parts) == 1:
        return pl.select(parts).to_series()
    label = pl.concat_str([part.fill_null("") for part in parts], separator="/")
    return pl.select(pl.when(pl.coalesce(parts).is_not_null()).then(label)).to_series()


def _field_columns(plan: Plan, fields: Sequence[str]) -> dict[str, str]:
    """The column of each field. One with a role answers to that and to its own name."""
    roles: dict[str, str] = {
        role: plan.roles[role][0] for role in ("store", "customer", "till") if plan.columns(role)
    }
    if EVERY_FIELD in fields:
        spare = {*plan.spare, *roles.values()}
        return {n: n for n in plan.header if n in spare and plain(n) not in ("id", *roles)} | roles
    columns = {name: roles.get(plain(name)) or named(name, plan.header) for name in fields}
    for name, column in columns.items():
        if column is None and name != BASKET_VALUE and not isinstance(name, IfPresent):
            raise UsageError(f"no column is {name}. The columns are: {listed(plan.header)}")
    return {name: column for name, column in columns.items() if column and name != BASKET_VALUE}
