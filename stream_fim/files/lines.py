"""Joining receipt lines into baskets, wherever in the feed each line lies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stream_fim.arrays import Flags, Ints, Objects, Ragged
from stream_fim.baskets.batch import NO_TIME, Batch, Fault, objects
from stream_fim.baskets.netting import netted
from stream_fim.baskets.roles import BASKET_VALUE, EVERY_FIELD
from stream_fim.files.cells import as_text, coded
from stream_fim.files.spool import Keyed, Spool
from stream_fim.files.tables import Rows, Table, marked, quantities, record_columns
from stream_fim.settings.values import HOUR_MS

REUSE_GAP_MS = 3 * HOUR_MS
"""A receipt number that comes back after a longer pause than this is another receipt."""
LINES_IN_MEMORY = 1_000_000

_NO_RECEIPT = Fault("no_receipt", "it has no receipt number")
_BAD_QUANTITY = Fault("bad_quantity", "a quantity is blank or not a number")
_OF_A_LINE = ("order", "item", "description", "quantity", "price")


def lines_of(table: Table, rows: pl.DataFrame, fields: Sequence[str]) -> Rows:
    """Add to what `by_role` makes of the table the columns that differ from line to line."""
    plan, cells = table
    item = as_text(cells[plan.columns("item")[0]])
    columns = {"item": item, "fault": marked(rows["fault"], rows["id"].is_null(), _NO_RECEIPT)}
    if plan.columns("description"):
        columns["description"] = as_text(cells[plan.columns("description")[0]])
    if plan.columns("quantity"):
        columns["quantity"] = quantity = quantities(table, "quantity")
        columns["fault"] = marked(
            columns["fault"], quantity.is_nan() & item.is_not_null(), _BAD_QUANTITY
        )
    if plan.columns("price") and (BASKET_VALUE in fields or EVERY_FIELD in fields):
        columns["price"] = quantities(table, "price")
    return Rows(rows.with_columns(**columns))


class Joiner:
    """Gathers lines by store and receipt number, on disk if they are many."""

    def __init__(self) -> None:
        self._spool: Spool[Rows] = Spool()

    def add(self, part: Rows) -> None:
        order = pl.int_range(self._spool.count, self._spool.count + len(part), dtype=pl.Int64)
        lines = part.frame.with_columns(order=order)
        key = (
            pl.when(pl.col("id").is_null())
            .then(pl.col("order").hash())
            .otherwise(pl.col("id").hash())
        )
        if "store" in lines:
            key ^= pl.col("store").hash(seed=1)
        keys = np.zeros((len(part), 2), np.int64)
        keys[:, 0] = lines.select(key).to_series().to_numpy().view(np.int64)
        weight = len(part) * (3 if "original" in lines else 1) / LINES_IN_MEMORY
        self._spool.add(Keyed(keys, Rows(lines), weight))

    def receipts(self, source_names: Objects, case_sensitive: bool) -> Iterator[tuple[Batch, Ints]]:
        """In no order, each with its rank among those of the same time."""
        for keys, rows, _ in self._spool.ranges():
            lines, hashes = rows.frame, keys[:, 0]
            if not lines["order"].is_sorted():
                order = lines["order"].arg_sort()
                lines, hashes = lines[order], hashes[order.to_numpy()]
            yield _receipts(lines, _grouped(lines, hashes), source_names, case_sensitive)


def _grouped(lines: pl.DataFrame, keys: Ints) -> Ragged:
    """The lines of each receipt. Runs of lines with one key and time are sorted, not lines."""
    times = lines["time"].fill_null(NO_TIME).to_numpy() if "time" in lines else np.zeros_like(keys)
    starts = np.flatnonzero(_differs(keys) | _differs(times))
    runs = Ragged(np.append(starts, len(keys)), np.arange(len(keys)))
    keys, times = keys[starts], times[starts]
    if (times == NO_TIME).any():  # A line with no time of its own goes with its neighbour.
        own = pl.col("time").replace(NO_TIME, None)
        filled = own.forward_fill().backward_fill().over("key").fill_null(0)
        times = pl.DataFrame({"key": keys, "time": times}).select(filled).to_series().to_numpy()
    order = np.lexsort((times, keys))
    is_first = _differs(keys[order]) | (np.diff(times[order], prepend=0) > REUSE_GAP_MS)
    runs = runs.take(order)
    return Ragged(np.append(runs.offsets[:-1][is_first], len(lines)), runs.values)


def _differs(values: Ints) -> Flags:
    return np.append(True, values[1:] != values[:-1])


def _receipts(
    lines: pl.DataFrame, groups: Ragged, source_names: Objects, case_sensitive: bool
) -> tuple[Batch, Ints]:
    starts = groups.offsets[:-1]
    shared = lines.drop(_OF_A_LINE, strict=False)
    records = pl.DataFrame([_first_given(column, groups) for column in shared])
    if "original" in lines:
        receipt = pl.Series(np.repeat(np.arange(groups.size), groups.lengths))
        texts = lines["original"][groups.values].to_frame().group_by(receipt, maintain_order=True)
        records = records.with_columns(texts.agg(pl.col("original").str.join("\n"))["original"])
    columns = record_columns(records, source_names)
    codes, names = coded(lines["item"])
    amounts = (
        lines["quantity"].fill_null(1).to_numpy() if "quantity" in lines else np.ones(len(lines))
    )
    amounts = amounts[groups.values]
    if "price" in lines:
        values = amounts * lines["price"].to_numpy()[groups.values]
        sums = objects(np.add.reduceat(np.nan_to_num(values), starts).round(6).tolist())
        sums[~np.logical_or.reduceat(~np.isnan(values), starts)] = None
        columns["fields"][BASKET_VALUE] = sums
    if "faults" in columns:  # Half a receipt would be a wrong basket, so one bad line rejects it.
        amounts = np.where(
            np.repeat(records["fault"].is_null().to_numpy(), groups.lengths), amounts, 0
        )
    batch = Batch(
        groups.offsets, names.str.strip_chars().to_list(), codes[groups.values], **columns
    )
    if "description" in lines:
        sold = groups.values[amounts > 0]
        batch = replace(
            batch, descriptions=_descriptions(lines["description"], sold, codes, batch.names)
        )
    ranks = np.minimum.reduceat(lines["order"].to_numpy()[groups.values], starts)
    if "time" in records:  # Tills count upwards, whichever way the file is sorted.
        numbers = records["id"].str.extract(r"^(?:.*/)?\D*([0-9]{1,18})$").cast(pl.Int64)
        ranks = numbers.fill_null(pl.Series(ranks)).to_numpy()
    return netted(batch, np.nan_to_num(amounts), case_sensitive), ranks


def _first_given(column: pl.Series, groups: Ragged) -> pl.Series:
    """Each receipt's first cell that is not blank."""
    starts = groups.offsets[:-1]
    if 0 < column.null_count() < len(column):
        places = np.arange(len(column))
        places[column.is_null().to_numpy()[groups.values]] = len(column)
        firsts = np.minimum.reduceat(places, starts)
        starts = np.where(firsts < len(column), firsts, starts)
    return column[groups.values[starts]]


def _descriptions(texts: pl.Series, sold: Ints, codes: Ints, names: list[str]) -> dict[str, str]:
    """The name on each code's first sale. Other lines carry notes such as "damaged"."""
    sold = sold[texts.is_not_null().to_numpy()[sold]]
    firsts = np.full(len(names), len(texts))
    np.minimum.at(firsts, codes[sold], sold)
    described = np.flatnonzero(firsts < len(texts))
    pairs = zip(described.tolist(), texts[firsts[described]].str.strip_chars(), strict=True)
    return {names[code]: text for code, text in pairs if text}
