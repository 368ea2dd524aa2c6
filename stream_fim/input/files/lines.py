"""Joining receipt lines into baskets, wherever in the feed each line lies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, Rejection, objects
from stream_fim.baskets.limits import BAD_QUANTITY, shortened
from stream_fim.input.files.cells import as_text, numbers
from stream_fim.input.files.runs import LINE, Runs
from stream_fim.input.files.spool import Keyed, Spool
from stream_fim.input.files.tables import RecordReader, Table, marked, originals_of
from stream_fim.input.messages.netting import netted
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged
from stream_fim.settings.roles import BASKET_VALUE, EVERY_FIELD
from stream_fim.settings.values import HOUR_MS

REUSE_GAP_MS = 3 * HOUR_MS
"""A receipt number that comes back after a longer pause than this is another receipt."""

_BLANK = 0
"""The code of a blank item."""
_NO_RECEIPT = Rejection("no_receipt", "it has no receipt number")


class Joiner:
    """Gathers lines by store and receipt number, on disk if they are many."""

    def __init__(self, records: RecordReader) -> None:
        self._records = records
        self._spool: Spool[Runs] = Spool()
        self._categories = pl.Categories.random()
        # Categories live only as long as a column that uses them.
        self._items = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._names = pl.DataFrame(schema={"code": pl.Int32, "text": pl.String, "sales": pl.Int64})

    @property
    def uncoded(self) -> int:
        """The lines that have a description but no item."""
        return int(self._names.filter(code=_BLANK)["sales"].sum())

    def add(self, table: Table) -> None:
        runs = self._runs(table)
        key = pl.col("id").hash()
        key = pl.when(pl.col("id").is_null()).then(pl.col("order").hash()).otherwise(key)
        if "store" in runs.heads:
            key ^= pl.col("store").hash(seed=1)
        keys = np.zeros((len(runs), 2), np.int64)
        keys[:, 0] = runs.heads.select(key).to_series().to_numpy().view(np.int64)
        self._spool.add(Keyed(keys, runs, runs.weight))

    def receipts(self) -> Iterator[tuple[Batch, Ints]]:
        """In no order, each with its rank among those of the same time."""
        names = self._categories.to_series().str.strip_chars().to_list()
        descriptions: list[str | None] | None = None
        if len(self._names):  # Each name then stands twice: bare, and with its usual description.
            usual_last = self._names.sort("sales", "text", descending=[False, True])
            usual = {names[code]: text for code, text, _ in usual_last.iter_rows()}
            descriptions = [*[None] * len(names), *map(shortened, map(usual.get, names))]
            names *= 2
        for _, runs, _ in self._spool.ranges():
            yield self._joined(runs, _grouped(runs.heads), names, descriptions)

    def _runs(self, table: Table) -> Runs:
        plan, cells = table
        request = self._records.request
        starts = _run_starts(
            cells[self._records.columns_read(table)], cells[plan.columns("basket")[0]]
        )
        heads = self._records.by_role(Table(plan, cells[starts]))
        items = as_text(cells[plan.columns("item")[0]]).fill_null("").cast(self._items.dtype)
        lines: Any = np.empty(len(cells), LINE)
        quantities = _amounts(table, "quantity", 1)
        lines["item"] = items.to_physical().to_numpy()
        lines["quantity"] = plan.refunds.weights(cells, quantities, bool(plan.decimal_comma))
        unreadable = np.isnan(lines["quantity"])
        lines["quantity"][unreadable] = 0
        is_bad = np.logical_or.reduceat(unreadable & (lines["item"] != _BLANK), starts)
        rejections = marked(heads["rejection"], heads["id"].is_null(), _NO_RECEIPT)
        columns = {
            "rejection": marked(rejections, pl.Series(is_bad), BAD_QUANTITY),
            "order": pl.Series(np.arange(len(starts)) + self._spool.count),
        }
        if plan.columns("price") and {BASKET_VALUE, EVERY_FIELD} & set(request.fields):
            values: Any = plan.refunds.signed(cells, quantities * _amounts(table, "price"))
            columns["value"] = pl.Series(_sums(values, starts))
        if request.originals:
            columns["original"] = _joined_texts(originals_of(cells), starts)
        if plan.columns("description"):
            self._describe(as_text(cells[plan.columns("description")[0]]), lines)
        return Runs(heads.with_columns(**columns), Ragged(np.append(starts, len(cells)), lines))

    def _describe(self, texts: pl.Series, lines: Any) -> None:
        """Count the names that each code is sold under. The rare ones are notes like "damaged".

        A line that has one is marked by the complement of its code.
        """
        named = pl.DataFrame({"code": np.ascontiguousarray(lines["item"]), "text": texts}).lazy()
        sold = named.filter(pl.Series(lines["quantity"] > 0)).group_by("code", "text").len("sales")
        trimmed = sold.with_columns(
            pl.col("text").str.strip_chars(), pl.col("sales").cast(pl.Int64)
        )
        counts = pl.concat([self._names.lazy(), trimmed.filter(pl.col("text") != "")])
        self._names = counts.group_by("code", "text").sum().collect()
        is_described = texts.str.contains(r"\S").fill_null(False).to_numpy()
        lines["item"] = np.where(is_described, ~lines["item"], lines["item"])

    def _joined(
        self, runs: Runs, groups: Ragged, names: list[str], descriptions: list[str | None] | None
    ) -> tuple[Batch, Ints]:
        runs, starts = runs.take(groups.values), groups.offsets[:-1]
        heads = runs.heads
        receipts = pl.DataFrame([_first_given(column, starts) for column in heads])
        if "original" in heads:
            receipts = receipts.with_columns(original=_joined_texts(heads["original"], starts))
        columns = self._records.batch_columns(receipts)
        if "value" in heads:
            values = pl.Series(_sums(heads["value"].to_numpy(), starts).round(6)).fill_nan(None)
            columns["fields"][BASKET_VALUE] = objects(values.to_list())
        lines: Any = runs.lines.values
        offsets = runs.lines.offsets[groups.offsets]
        # Half a receipt would be a wrong basket, so one bad line leaves it no items.
        is_sound = np.repeat(receipts["rejection"].is_null().to_numpy(), np.diff(offsets))
        codes = lines["item"].copy()
        if len(described := np.flatnonzero(codes < 0)):
            codes[described] = ~codes[described] + (len(names) // 2 if descriptions else 0)
        batch = Batch(offsets, names, codes, descriptions=descriptions, **columns)
        ranks = np.minimum.reduceat(heads["order"].to_numpy(), starts)
        if "time" in heads:  # Tills count upwards, whichever way the file is sorted.
            serials = receipts["id"].str.extract(r"^(?:.*/)?\D*([0-9]{1,18})$").cast(pl.Int64)
            ranks = serials.fill_null(pl.Series(ranks)).to_numpy()
        return netted(
            batch, lines["quantity"] * is_sound, self._records.request.case_sensitive
        ), ranks


def _run_starts(shared: pl.DataFrame, ids: pl.Series) -> Ints:
    changes = shared.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
    return np.flatnonzero((changes.to_series() | ids.is_null()).scatter(0, True).to_numpy())


def _amounts(table: Table, role: str, blank: float = np.nan) -> Floats | float:
    plan, cells = table
    names = plan.columns(role)
    return numbers(cells[names[0]], bool(plan.decimal_comma), blank) if names else blank


def _grouped(heads: pl.DataFrame) -> Ragged:
    """The runs of each receipt. Their numbers decide, since two can share a hash."""
    first = pl.col("order").min().over([name for name in ("store", "id") if name in heads])
    own = pl.when(pl.col("id").is_null()).then("order").otherwise(first)
    keys = heads.select(own).to_series().to_numpy()
    arrival = heads["order"].to_numpy()
    times: Ints = np.zeros_like(keys)
    if "time" in heads:
        filled = pl.col("time")
        if heads["time"].has_nulls():  # A line with no time of its own goes with its neighbour.
            filled = filled.forward_fill().backward_fill().over(pl.Series(keys), order_by="order")
        times = heads.select(filled.fill_null(0)).to_series().to_numpy()
    order = np.lexsort((arrival, times, keys))
    is_first = _differs(keys[order]) | (np.diff(times[order], prepend=0) > REUSE_GAP_MS)
    groups = Ragged(np.append(np.flatnonzero(is_first), len(keys)), order)
    return groups.take(np.argsort(order[is_first]))  # as they lie in memory, which is quicker


def _differs(values: Ints) -> Flags:
    return np.append(True, values[1:] != values[:-1])


def _first_given(column: pl.Series, starts: Ints) -> pl.Series:
    """The first cell of each stretch that is not blank."""
    if 0 < column.null_count() < len(column):
        places = np.where(column.is_null().to_numpy(), len(column), np.arange(len(column)))
        firsts = np.minimum.reduceat(places, starts)
        starts = np.where(firsts < len(column), firsts, starts)
    return column[starts]


def _sums(values: Floats, starts: Ints) -> Floats:
    """NaN only for a stretch with no number at all."""
    has_number = np.logical_or.reduceat(~np.isnan(values), starts)
    return np.where(has_number, np.add.reduceat(np.nan_to_num(values), starts), np.nan)


def _joined_texts(texts: pl.Series, starts: Ints) -> pl.Series:
    stretches = pl.Series(np.repeat(starts, np.diff(starts, append=len(texts))))
    grouped = pl.DataFrame({"text": texts, "stretch": stretches}).group_by(
        "stretch", maintain_order=True
    )
    return grouped.agg(pl.col("text").str.join("\n"))["text"]
