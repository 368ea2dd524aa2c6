"""Itemsets and rules as Polars data frames."""

import numpy as np
import polars as pl

from stream_fim.arrays import Ints, Ragged
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.ranking import sorted_rows
from stream_fim.mining.table import ItemsetTable
from stream_fim.rules.measures import MEASURES
from stream_fim.rules.splits import Rules


def itemset_frame(table: ItemsetTable, rows: Ints, catalogue: Catalogue) -> pl.DataFrame:
    """Most frequent first."""
    rows = rows[np.argsort(-table.counts[rows], kind="stable")]
    counts = table.counts[rows].astype(np.int64)
    items = _lists(table.itemsets.take(rows), catalogue)
    frame = pl.DataFrame(
        {"items": items, "count": counts, "support": counts / max(table.baskets, 1)}
    )
    return _with_names(frame, catalogue, {"names": "items"})


def rule_frame(table: ItemsetTable, rules: Rules, catalogue: Catalogue) -> pl.DataFrame:
    """Highest lift first. An unbounded measure is infinite."""
    rules = rules.take(np.argsort(-MEASURES["lift"](rules.counts(table)), kind="stable"))
    counts = rules.counts(table)
    sides = {"antecedent": rules.antecedents, "consequent": rules.consequents}
    frame = pl.DataFrame(
        {side: _lists(table.itemsets.take(rows), catalogue) for side, rows in sides.items()}
        | {name: np.full(len(counts.count), v, np.int64) for name, v in counts._asdict().items()}
        | {name: measure(counts) for name, measure in MEASURES.items()}
    )
    return _with_names(frame, catalogue, {f"{side}_names": side for side in sides})


def _lists(itemsets: Ragged, catalogue: Catalogue) -> pl.Series:
    """Sorted lists of names, built a length at a time so that no Python object is made for a row."""
    if itemsets.size == 0:
        return pl.Series([], dtype=pl.List(pl.String))
    used = np.flatnonzero(np.bincount(itemsets.values))
    names = pl.Series(catalogue.names[used].tolist(), dtype=pl.String)
    order = names.arg_sort().to_numpy()
    places = np.zeros(used[-1] + 1, np.int32)
    places[used[order]] = np.arange(len(used))
    names, itemsets = (
        names.gather(order),
        sorted_rows(Ragged(itemsets.offsets, places[itemsets.values])),
    )
    lengths = itemsets.lengths
    groups = {
        n: np.flatnonzero(lengths == n) for n in np.flatnonzero(np.bincount(lengths)).tolist()
    }
    parts = [
        names.gather(itemsets.take(rows).values).reshape((len(rows), length)).arr.to_list()
        for length, rows in groups.items()
    ]
    back = np.empty(itemsets.size, np.int64)
    back[np.concatenate(list(groups.values()))] = np.arange(itemsets.size)
    return pl.concat(parts).gather(back)


def _with_names(frame: pl.DataFrame, catalogue: Catalogue, columns: dict[str, str]) -> pl.DataFrame:
    if not catalogue.descriptions:
        return frame
    named = pl.element().replace(catalogue.descriptions)
    return frame.with_columns(
        pl.col(codes).list.eval(named).alias(n) for n, codes in columns.items()
    )
