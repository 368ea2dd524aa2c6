"""Itemsets, rules and sequences as Polars data frames."""

import numpy as np
import polars as pl

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Ints
from stream_fim.native.forks import check_polars
from stream_fim.native.threads import CORES, on_all_cores
from stream_fim.results.patterns import Patterns
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.measures import MEASURES, Counts
from stream_fim.rules.order import SomeRules, best_first, figures_of, most_frequent_first
from stream_fim.sequences.growth import NO_STEP
from stream_fim.sequences.tracker import MinedSequences

_ROWS_FOR_THREADS = 20_000


def itemset_frame(patterns: Patterns) -> pl.DataFrame:
    """Most frequent first."""
    check_polars()
    (table, rows), catalogue = patterns.itemsets(), patterns.catalogue
    alphabet = Alphabet(table.itemsets, catalogue)
    rows = most_frequent_first(table, rows, alphabet)
    items, counts = _lists(alphabet, rows), table.counts.take(rows).astype(np.int64)
    frame = pl.DataFrame(
        {"items": items, "count": counts, "support": counts / max(table.baskets, 1)}
    )
    return _with_names(frame, catalogue, {"names": "items"})


def rule_frame(patterns: Patterns) -> pl.DataFrame:
    """Best first, and any negative rules after the others. An unbounded measure is infinite."""
    check_polars()
    shown, table = patterns.rules(), patterns.table
    catalogue, settings = patterns.catalogue, patterns.settings
    alphabet = Alphabet(table.itemsets, catalogue)

    def frame_of(rules: SomeRules) -> pl.DataFrame:
        rules = best_first(table, rules, settings.sort_by, catalogue)
        counts = rules.counts(table)
        sides = {"antecedent": rules.antecedents, "consequent": rules.consequents}
        frame = pl.DataFrame(
            {side: _lists(alphabet, rows) for side, rows in sides.items()}
            | {n: np.full(len(counts.count), v, np.int64) for n, v in counts._asdict().items()}
            | figures_of(settings.measures, rules, table, counts)
        )
        if settings.negative or settings.substitutes:
            frame.insert_column(2, pl.Series("negated", np.full(frame.height, rules.negated)))
        return _with_names(frame, catalogue, {f"{side}_names": side for side in sides})

    frame = frame_of(shown.positive)
    if len(shown.negative.antecedents):
        frame = frame.vstack(frame_of(shown.negative))
    return frame


def substitute_frame(patterns: Patterns) -> pl.DataFrame:
    """The least likely to be chance first."""
    check_polars()
    pairs, table, catalogue = patterns.substitutes(), patterns.table, patterns.catalogue
    pairs = best_first(table, pairs, "fisher_p", catalogue)
    left, right = table.counts[pairs.antecedents], table.counts[pairs.consequents]
    items = table.itemsets.take(pairs.antecedents).joined(table.itemsets.take(pairs.consequents))
    columns = {
        "items": _lists(Alphabet(items, catalogue), np.arange(items.size)),
        "count": pairs.together.astype(np.int64),
        "expected": left.astype(np.float64) * right / max(table.baskets, 1),
        "lift": MEASURES["lift"](Counts(pairs.together, left, right, table.baskets)),
        "p_value": MEASURES["fisher_p"](pairs.counts(table)),
    }
    return _with_names(pl.DataFrame(columns), catalogue, {"names": "items"})


def sequence_frame(mined: MinedSequences, catalogue: Catalogue) -> pl.DataFrame:
    """Most frequent first, and then by name."""
    check_polars()
    steps, counts, prefix_counts = mined.found
    names = pl.Series([*catalogue.names.tolist(), None], dtype=pl.String)
    ranks = names.rank("ordinal").fill_null(0).to_numpy()
    order = np.lexsort((*ranks[steps].T[::-1], -counts))
    counts, prefix_counts = counts[order].astype(np.int64), prefix_counts[order].astype(np.int64)
    padded = names.gather(np.where(steps == NO_STEP, len(names) - 1, steps)[order].ravel())
    columns = {
        "sequence": padded.reshape(steps.shape).arr.to_list().list.drop_nulls(),
        "count": counts,
        "prefix_count": prefix_counts,
        "customers": np.full(len(counts), mined.histories.customers, np.int64),
        "support": counts / max(mined.histories.customers, 1),
        "confidence": counts / prefix_counts,
    }
    return _with_names(pl.DataFrame(columns), catalogue, {"names": "sequence"})


def _lists(alphabet: Alphabet, rows: Ints) -> pl.Series:
    """Sorted lists of names. A row makes no Python object."""
    if not len(rows):
        return pl.Series([], dtype=pl.List(pl.String))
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


def _with_names(frame: pl.DataFrame, catalogue: Catalogue, columns: dict[str, str]) -> pl.DataFrame:
    if not catalogue.has_names:
        return frame
    named = pl.element().replace(catalogue.shown_names())
    return frame.with_columns(
        pl.col(codes).list.eval(named).alias(n) for n, codes in columns.items()
    )
