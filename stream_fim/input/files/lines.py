"""Joining receipt lines into baskets, wherever in the feed each line lies."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, Mark, objects
from stream_fim.baskets.limits import BAD_QUANTITY, REUSE_GAP_MS, shortened
from stream_fim.input.files.cells import as_text
from stream_fim.input.files.filling import Filler
from stream_fim.input.files.line_columns import products_of, weights_and_amounts
from stream_fim.input.files.runs import LINE, Runs
from stream_fim.input.files.spool import Keyed, Spool
from stream_fim.input.files.tables import (
    RecordReader,
    Table,
    marked,
    originals_of,
    verdicts_of,
)
from stream_fim.input.messages.lines import NO_RECEIPT
from stream_fim.input.messages.netting import netted
from stream_fim.input.schema import sales
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged
from stream_fim.settings.roles import BASKET_VALUE, EVERY_FIELD

_BLANK = 0
"""The code of a blank item."""
_FOLDED_STORE = pl.col("store").str.to_lowercase()


class Joiner:
    """Gathers lines by store and receipt number, on disk if they are many."""

    def __init__(self, records: RecordReader) -> None:
        self._records = records
        self._spool: Spool[Runs] = Spool()
        self._filler = Filler()
        self._listed: dict[str, str] = {}
        self._has_amounts = self._reads_signs = False
        self._store = pl.col("store") if records.request.case_sensitive else _FOLDED_STORE
        self._categories = pl.Categories.random()
        # Categories live only as long as a column that uses them.
        self._items = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._names = pl.DataFrame(schema={"code": pl.Int32, "text": pl.String, "sales": pl.Int64})

    def name(self, table: Table) -> None:
        """Take the descriptions of a table of products, for the codes whose lines have none."""
        codes, texts = (
            as_text(table.cells[table.plan.columns(r)[0]]) for r in ("item", "description")
        )
        self._listed.update(zip(codes.str.strip_chars(), texts, strict=True))

    def add(self, table: Table) -> None:
        runs = self._runs(self._filler.filled(table))
        key = pl.col("id").hash()
        key = pl.when(pl.col("id").is_null()).then(pl.col("order").hash()).otherwise(key)
        if "store" in runs.heads:
            key ^= self._store.hash(seed=1)
        keys = np.zeros((len(runs), 2), np.int64)
        keys[:, 0] = runs.heads.select(key).to_series().to_numpy().view(np.int64)
        self._spool.add(Keyed(keys, runs, runs.weight))

    def receipts(self) -> Iterator[tuple[Batch, Ints]]:
        """In no order, each with its rank among those of the same time."""
        codes = self._categories.to_series().str.strip_chars()
        is_floats = codes.str.contains(r"^(\d+\.0)?$").all()  # as pandas saves codes with a gap
        names = (codes.str.strip_suffix(".0") if is_floats else codes).to_list()
        descriptions: list[str | None] | None = None
        if len(self._names) or self._listed:
            # Each name then stands twice: as on lines with no description, and with its usual one.
            usual_last = self._names.sort("sales", "text", descending=[False, True])
            usual = {names[code]: text for code, text, _ in usual_last.iter_rows()}
            texts = chain(map(self._listed.get, names), map(usual.get, names))
            descriptions = [text and shortened(text) for text in texts]
            names *= 2
        for _, runs, _ in self._spool.ranges():
            yield self._joined(runs, _grouped(runs.heads, self._store), names, descriptions)

    def _runs(self, table: Table) -> Runs:
        plan, cells = table
        request = self._records.request
        starts = _run_starts(
            cells[self._records.columns_read(table)], cells[plan.columns("basket")[0]]
        )
        heads = self._records.by_role(Table(plan, cells[starts]))
        items, texts = products_of(table)
        lines: Any = np.empty(len(cells), LINE)
        lines["item"] = items.cast(self._items.dtype).to_physical().to_numpy()
        verdicts = verdicts_of(table)
        lines["quantity"], amounts, values = weights_and_amounts(table, verdicts)
        lines["amount"] = np.nan if amounts is None else amounts
        self._has_amounts |= amounts is not None
        self._reads_signs = plan.reads_signs
        unreadable = np.isnan(lines["quantity"])
        lines["quantity"][unreadable] = 0
        is_bad = np.logical_or.reduceat(unreadable & (lines["item"] != _BLANK), starts)
        rejections = marked(heads["rejection"], heads["id"].is_null(), NO_RECEIPT)
        columns = {
            "rejection": marked(rejections, pl.Series(is_bad), BAD_QUANTITY),
            "order": pl.Series(np.arange(len(starts)) + self._spool.count),
        }
        if values is not None and {BASKET_VALUE, EVERY_FIELD} & set(request.fields):
            columns["value"] = pl.Series(_sums(values, starts))
        if verdicts is not None:
            columns["lowest"] = pl.Series(np.minimum.reduceat(verdicts, starts))
            columns["highest"] = pl.Series(np.maximum.reduceat(verdicts, starts))
        if request.originals:
            columns["original"] = _joined_texts(originals_of(cells), starts)
        if texts is not None:
            self._describe(texts, lines)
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
        marks: Ints = np.zeros(len(starts), np.int8)
        if "lowest" in heads:
            lowest, highest = (
                heads[name].fill_null(0).to_numpy() for name in ("lowest", "highest")
            )
            marks = sales.marks_of(
                np.minimum.reduceat(lowest, starts), np.maximum.reduceat(highest, starts)
            )
        columns = self._records.batch_columns(receipts, marks)
        if "value" in heads:
            values = pl.Series(_sums(heads["value"].to_numpy(), starts).round(6)).fill_nan(None)
            columns["fields"][BASKET_VALUE] = objects(values.to_list())
        lines: Any = runs.lines.values
        offsets = runs.lines.offsets[groups.offsets]
        # Half a receipt would be a wrong basket, so one bad line leaves it no items.
        is_sound = np.repeat(
            receipts["rejection"].is_null().to_numpy() & (marks == Mark.SALE), np.diff(offsets)
        )
        codes = lines["item"].copy()
        if len(described := np.flatnonzero(codes < 0)):
            codes[described] = ~codes[described] + (len(names) // 2 if descriptions else 0)
        amounts = lines["amount"].copy() if self._has_amounts else None
        batch = Batch(offsets, names, codes, descriptions=descriptions, amounts=amounts, **columns)
        ranks = np.minimum.reduceat(heads["order"].to_numpy(), starts)
        if "time" in heads:  # Tills count upwards, whichever way the file is sorted.
            serials = receipts["id"].str.extract(r"^(?:.*/)?\D*([0-9]{1,18})$").cast(pl.Int64)
            ranks = serials.fill_null(pl.Series(ranks)).to_numpy()
        case_sensitive = self._records.request.case_sensitive
        return netted(batch, lines["quantity"] * is_sound, case_sensitive, self._reads_signs), ranks


def _run_starts(shared: pl.DataFrame, ids: pl.Series) -> Ints:
    changes = shared.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
    return np.flatnonzero((changes.to_series() | ids.is_null()).scatter(0, True).to_numpy())


def _grouped(heads: pl.DataFrame, store: pl.Expr) -> Ragged:
    """The runs of each receipt. Their numbers decide, since two can share a hash."""
    first = pl.col("order").min().over([store, "id"] if "store" in heads else "id")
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
