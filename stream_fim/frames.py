"""Itemsets and rules as Polars data frames."""

import numpy as np
import polars as pl

from stream_fim.arrays import Ints, Ragged
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.cores import CORES, on_all_cores
from stream_fim.mining.table import ItemsetTable
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.measures import MEASURES, Counts, measured
from stream_fim.rules.negative import NegativeRules
from stream_fim.rules.order import AnyRules, best_first
from stream_fim.rules.selection import Shown
from stream_fim.settings.patterns import PatternSettings

_ROWS_FOR_THREADS = 20_000


def itemset_frame(table: ItemsetTable, rows: Ints, catalogue: Catalogue) -> pl.DataFrame:
    """Most frequent first."""
    ranked = np.multiply(table.counts.take(rows), -1 << 32, dtype=np.int64)
    ranked |= rows  # In place, since fresh memory costs more than the work.
    ranked.sort()
    counts = -(ranked >> 32)
    ranked &= 0xFFFFFFFF
    items = _lists(table.itemsets, catalogue, ranked)
    frame = pl.DataFrame(
        {"items": items, "count": counts, "support": counts / max(table.baskets, 1)}
    )
    return with_names(frame, catalogue, {"names": "items"})


def rule_frame(
    table: ItemsetTable, shown: Shown, catalogue: Catalogue, settings: PatternSettings
) -> pl.DataFrame:
    """Best first, and any negative rules after the others. An unbounded measure is infinite."""

    def frame_of(rules: AnyRules) -> pl.DataFrame:
        counts = rules.counts(table)
        sides = {"antecedent": rules.antecedents, "consequent": rules.consequents}
        frame = pl.DataFrame(
            {side: _lists(table.itemsets, catalogue, rows) for side, rows in sides.items()}
            | {n: np.full(len(counts.count), v, np.int64) for n, v in counts._asdict().items()}
            | measured(settings.carried, counts)
        )
        if settings.negative or settings.substitutes:
            frame.insert_column(2, pl.Series("negated", np.full(frame.height, rules.negated)))
        return with_names(frame, catalogue, {f"{side}_names": side for side in sides})

    frame = frame_of(best_first(table, shown.positive, settings.ranking))
    if len(shown.negative.antecedents):
        frame = frame.vstack(frame_of(best_first(table, shown.negative, settings.ranking)))
    return frame


def substitute_frame(
    table: ItemsetTable, pairs: NegativeRules, catalogue: Catalogue
) -> pl.DataFrame:
    """The least likely to be chance first."""
    pairs = best_first(table, pairs, "fisher_p")
    left, right = table.counts[pairs.antecedents], table.counts[pairs.consequents]
    items = table.itemsets.take(pairs.antecedents).joined(table.itemsets.take(pairs.consequents))
    columns = {
        "items": _lists(items, catalogue),
        "count": pairs.together.astype(np.int64),
        "expected": left.astype(np.float64) * right / max(table.baskets, 1),
        "lift": MEASURES["lift"](Counts(pairs.together, left, right, table.baskets)),
        "p_value": MEASURES["fisher_p"](pairs.counts(table)),
    }
    return with_names(pl.DataFrame(columns), catalogue, {"names": "items"})


def _lists(itemsets: Ragged, catalogue: Catalogue, rows: Ints | None = None) -> pl.Series:
    """Sorted lists of names, of those rows or of all. A row makes no Python object."""
    rows = np.arange(itemsets.size) if rows is None else rows
    if not len(rows):
        return pl.Series([], dtype=pl.List(pl.String))
    alphabet = Alphabet(itemsets, catalogue)
    names = pl.Series(alphabet.names, dtype=pl.String)

    def column(some: Ints, _: object = None) -> pl.Series:
        offsets, places = alphabet.spelled(some)
        return _cut(names[pl.Series(places.view(np.uint32))], np.diff(offsets))

    if len(rows) < _ROWS_FOR_THREADS:
        return column(rows)
    return pl.concat(on_all_cores(column, np.array_split(rows, CORES)), rechunk=False)


def _cut(cells: pl.Series, lengths: Ints) -> pl.Series:
    """Polars has no constructor from values and lengths, and grouping takes ten times as long as
    this: lists of nulls, which take no memory, have their one array of values swapped."""

    def swapped(nulls: pl.Series) -> pl.Series:
        assert len(nulls) == len(cells)
        return cells

    lists = pl.repeat(None, len(lengths)).repeat_by(pl.lit(pl.Series(lengths.astype(np.uint32))))
    filled = lists.list.eval(pl.element().map_batches(swapped, pl.String, is_elementwise=True))
    return pl.LazyFrame().select(filled).collect(engine="in-memory").to_series()


def with_names(frame: pl.DataFrame, catalogue: Catalogue, columns: dict[str, str]) -> pl.DataFrame:
    if not catalogue.descriptions:
        return frame
    named = pl.element().replace(catalogue.descriptions)
    return frame.with_columns(
        pl.col(codes).list.eval(named).alias(n) for n, codes in columns.items()
    )
