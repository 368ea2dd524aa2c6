"""From a table's own columns to columns by role, and from those to the records of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from stream_fim.arrays import Ints, Objects
from stream_fim.baskets.batch import NO_TIME, Fault, objects
from stream_fim.baskets.receipts import receipt_keys
from stream_fim.baskets.roles import BASKET_VALUE, EVERY_FIELD, named, plain
from stream_fim.errors import UsageError
from stream_fim.files.cells import as_text, labels, numbers, trimmed
from stream_fim.files.dates import UNREADABLE, Dates
from stream_fim.files.plans import Plan, listed

# Columns that the readers add. No header can hold these names.
SOURCE, POSITION = "\0source", "\0position"
BROKEN = "\0broken"
"""Why the row could not be cut into its cells."""
RAW = "\0raw"
"""The text of such a row."""
EXTRA = "\0extra"
"""The items beyond the header's last column."""

_FIELD = "field:"
_BAD_TIME = Fault("bad_time", "its date or time cannot be read")


class Table(NamedTuple):
    plan: Plan
    cells: pl.DataFrame


@dataclass(frozen=True)
class Rows:
    """A table's rows, with columns named for their roles.

    Always `source`, `position` and `fault` (as ``reason:detail``); where the table has them,
    `id`, `store`, `time`, `original` and the fields that were asked for.
    """

    frame: pl.DataFrame

    def __len__(self) -> int:
        return self.frame.height

    def take(self, rows: Ints) -> Self:
        return type(self)(self.frame[rows])

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.frame[start:stop])

    def pack(self) -> bytes:
        self.frame.write_ipc(buffer := BytesIO(), compression="lz4")
        return buffer.getvalue()

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return cls(pl.read_ipc(data))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(pl.concat([part.frame for part in parts], how="diagonal"))


def data_rows(table: Table) -> Table:
    """Without empty rows, totals, and the headers of exports that were joined end to end."""
    plan, cells = table
    first, last = plan.header[0], plan.header[-1]
    is_blank = pl.col(first).is_null()
    aside = pl.all_horizontal(pl.exclude(first, SOURCE, POSITION).is_null(), pl.lit(True))
    if cells.schema[first] == pl.String and cells.select(aside.any()).item():
        is_blank |= pl.col(first).str.strip_chars() == ""
    aside &= is_blank
    if cells.schema[first] == cells.schema[last] == pl.String and first != "column 1":
        aside |= (pl.col(first) == first) & (pl.col(last) == last)
    if plan.layout == "onehot" and cells.schema[first] == pl.String:
        aside |= pl.col(first).str.contains(r"(?i)^\s*(grand )?totals?:?\s*$")
    is_aside = cells.select(aside.fill_null(False)).to_series()
    return Table(plan, cells.filter(~is_aside) if is_aside.any() else cells)


def by_role(table: Table, dates: Dates, fields: Sequence[str], originals: bool) -> pl.DataFrame:
    """The frame of `Rows`, without the items."""
    plan, cells = table
    broken = cells.get_column(
        BROKEN, default=pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    )
    columns = {"source": cells[SOURCE], "position": cells[POSITION], "fault": "malformed:" + broken}
    if plan.columns("basket"):
        columns["id"] = _joined(cells, plan.columns("till") + plan.columns("basket"))
    if plan.columns("store"):
        columns["store"] = _joined(cells, plan.columns("store"))
    if plan.columns("time"):
        times = pl.Series(dates.read([cells[name] for name in plan.columns("time")]))
        columns["fault"] = marked(columns["fault"], times == UNREADABLE, _BAD_TIME)
        columns["time"] = times.set(times <= UNREADABLE, None)
    for name, column in _field_columns(plan, fields).items():
        columns[_FIELD + name] = as_text(cells[column])
    if EVERY_FIELD in fields and "id" in columns:
        columns[_FIELD + "id"] = columns["id"]
    if originals:
        text = cells.select(
            pl.struct(pl.exclude("^\0(source|position|broken|raw)$")).struct.json_encode()
        )
        columns["original"] = (
            cells[RAW].fill_null(text.to_series()) if RAW in cells else text.to_series()
        )
    return pl.DataFrame(columns)


def quantities(table: Table, role: str) -> pl.Series:
    return pl.Series(
        role, numbers(table.cells[table.plan.columns(role)[0]], bool(table.plan.decimal_comma))
    )


def marked(faults: pl.Series, where: pl.Series, fault: Fault) -> pl.Series:
    """With that fault on those rows, unless they have one already."""
    return faults.set(where & faults.is_null(), ":".join(fault)) if where.any() else faults


def record_columns(records: pl.DataFrame, source_names: Objects) -> dict[str, Any]:
    """The columns of a `Batch`, from a frame like that of `Rows` with a row for each record."""
    columns: dict[str, Any] = {
        "sources": source_names[records["source"].to_numpy()],
        "positions": records["position"].to_numpy(writable=True),
        "fields": {
            name.removeprefix(_FIELD): _labelled(records[name])
            for name in records.columns
            if name.startswith(_FIELD)
        },
    }
    nothing = [None] * len(records)
    if "time" in records:
        columns["times"] = records["time"].fill_null(NO_TIME).to_numpy(writable=True)
    if "id" in records:
        columns["receipts"] = receipt_keys(
            records["store"].to_list() if "store" in records else nothing,
            records["id"].to_list(),
            records["time"].to_list() if "time" in records else nothing,
        )
    if records["fault"].null_count() < len(records):
        faults = {
            text: Fault(*text.split(":", 1)) for text in records["fault"].drop_nulls().unique()
        }
        columns["faults"] = objects(list(map(faults.get, records["fault"].to_list())))
    if "original" in records:
        columns["originals"] = objects(records["original"].to_list())
    return columns


def _labelled(column: pl.Series) -> Objects:
    codes, values = labels(column)
    return values[codes]


def _joined(cells: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """One label from those columns, or null if they are blank."""
    parts = [pl.lit(_tidy(cells[name])) for name in names]
    if len(parts) == 1:
        return pl.select(parts).to_series()
    label = pl.concat_str([part.fill_null("") for part in parts], separator="/")
    return pl.select(pl.when(pl.coalesce(parts).is_not_null()).then(label)).to_series()


def _tidy(column: pl.Series) -> pl.Series:
    """Lines of one receipt lie together, so each run of equal cells is trimmed once."""
    runs = column.rle().struct.unnest()
    texts = trimmed(as_text(runs["value"])).replace("", None)
    return texts.gather(np.repeat(np.arange(len(runs), dtype=np.uint32), runs["len"].to_numpy()))


def _field_columns(plan: Plan, fields: Sequence[str]) -> dict[str, str]:
    """The column of each field. One with a role answers to that and to its own name."""
    roles: dict[str, str] = {
        role: plan.roles[role][0] for role in ("store", "customer", "till") if role in plan.roles
    }
    if EVERY_FIELD in fields:
        spare = set(
            plan.columns("ignored") if plan.layout == "onehot" else set(plan.header) - plan.taken
        )
        spare |= set(roles.values())
        return {n: n for n in plan.header if n in spare and plain(n) not in ("id", *roles)} | roles
    columns = {name: roles.get(plain(name)) or named(name, plan.header) for name in fields}
    for name, column in columns.items():
        if column is None and name != BASKET_VALUE:
            raise UsageError(f"no column is {name}. The columns are: {listed(plan.header)}")
    return {name: column for name, column in columns.items() if column and name != BASKET_VALUE}
