"""Checking a stored window: its baskets are mined again by Eclat, which shares no counting code
with the engine, and that result is compared with the engine's and with what was published."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.log import PatternLog
from stream_fim.mining.table import ItemsetTable, split_keys
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.oneshot.algorithms.job import OverBudget
from stream_fim.oneshot.database import Database
from stream_fim.oneshot.findings import DatabaseFindings
from stream_fim.oneshot.patterns import DatabasePatterns
from stream_fim.rules.measures import MEASURES, Counts
from stream_fim.rules.order import AnyRules
from stream_fim.rules.selection import NONE_SHOWN
from stream_fim.settings.oneshot import AlgorithmName, MineSettings
from stream_fim.settings.patterns import PatternSettings
from stream_fim.streaming.scope import Scope
from stream_fim.streaming.stream import Stream
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.window import Window

_ROUNDING = 1e-12
_ITEMS_IN_MEMORY = 30_000_000
"""A larger window goes to a temporary file, and Eclat mines it in parts."""


class _CountedPatterns(NamedTuple):
    """Itemsets or rules with their counts. An itemset is a rule with an empty antecedent."""

    antecedents: Ragged
    consequents: Ragged
    counts: Counts


def differences(stream: Stream, scope: Scope, stored: Stored) -> Iterator[str]:
    """What is wrong, if anything, with a scope that was just restored from those entries."""
    recount, settings = _recount(stream, scope, stored), stream.settings
    catalogue, baskets, engine = recount.catalogue, recount.database.baskets, scope.engine.table
    if engine.baskets != baskets:
        yield f"the engine counts {engine.baskets:,} baskets, and {baskets:,} are stored"
    try:
        table, shown = recount.table, recount.itemsets()
        rules = recount.rules() if "rules" in settings.emit else NONE_SHOWN
    except OverBudget:
        yield f"the recount at count {recount.threshold:,} is over max_patterns"
        return
    counted = _itemsets(engine, scope.patterns.model.itemsets)
    yield from _compare(
        "the engine's itemsets", counted, _itemsets(*recount.frequent), 0, catalogue
    )
    if scope.state.settings != settings.signature:
        return  # Its owner stopped between taking new settings and publishing under them.
    expected = {
        "itemsets": _itemsets(shown[0], shown[1] if "itemsets" in settings.emit else shown[1][:0]),
        "rules": _rules(table, rules.positive),
        "negatives": _rules(table, rules.negative),
    }
    for name, patterns in expected.items():
        antecedents, consequents, figures = PatternLog(name, Journal(kept=False)).restore(stored)
        published = _CountedPatterns(
            antecedents, consequents, Counts(*(figures[n] for n in Counts._fields))
        )
        yield from _compare(
            f"the published {name}", published, patterns, settings.tolerance, catalogue
        )


def _recount(stream: Stream, scope: Scope, stored: Stored) -> DatabasePatterns | DatabaseFindings:
    """Mine the baskets as they are stored, not as the engine's log has them."""
    settings, shape = stream.settings, stream.shape
    assert shape is not None
    catalogue, calendar = Catalogue(settings), Calendar(shape.slide.size, settings.timezone)
    window = Window(shape, calendar, catalogue, Account(), stored.journal or Journal(kept=False))
    window.restore(stored)
    database = Database(_ITEMS_IN_MEMORY)
    for blocks in window.stored_blocks(stored):
        database.add(catalogue.mined(Ragged.concat(list(blocks.values()))))
    algorithm: AlgorithmName = "eclat" if database.fits else "partition"
    if settings.select == "findings":
        # Judged again from what had entered, all above one bar is shown and none below the other.
        findings = DatabaseFindings(database, catalogue, settings, algorithm)
        findings.floor = max(findings.floor, scope.state.raised)
        findings.shortlist.resume(*PatternLog("findings", Journal(kept=False)).restore(stored)[:2])
        return findings
    shared: dict[str, Any] = {f.name: settings.given.get(f.name) for f in fields(PatternSettings)}
    shared |= {"max_length": settings.max_length, "max_patterns": settings.max_patterns}
    threshold = max(settings.threshold(database.baskets), scope.state.raised)
    shared |= {"min_support": 0, "min_count": threshold}
    return DatabasePatterns(database, catalogue, MineSettings(**shared, algorithm=algorithm))


def _itemsets(table: ItemsetTable, rows: Ints) -> _CountedPatterns:
    nothing = table.itemsets.take(np.zeros_like(rows))
    counts = Counts(table.counts[rows], 0, 0, table.baskets)
    return _CountedPatterns(nothing, table.itemsets.take(rows), counts)


def _rules(table: ItemsetTable, rules: AnyRules) -> _CountedPatterns:
    sides = table.itemsets.take(rules.antecedents), table.itemsets.take(rules.consequents)
    return _CountedPatterns(*sides, rules.counts(table))


def _compare(
    subject: str,
    actual: _CountedPatterns,
    true: _CountedPatterns,
    tolerance: float,
    catalogue: Catalogue,
) -> Iterator[str]:
    keys = [split_keys(p.antecedents, p.consequents) for p in (actual, true)]
    _, in_actual, in_true = np.intersect1d(keys[0], keys[1], return_indices=True)
    apart = np.zeros(len(in_true), np.bool_)
    for name in ("support", "confidence", "lift") if len(true.antecedents.values) else ("support",):
        old, new = (
            MEASURES[name](actual.counts.take(in_actual)),
            MEASURES[name](true.counts.take(in_true)),
        )
        apart |= ~(np.abs(old - new) <= (tolerance + _ROUNDING) * np.minimum(old, new))
    mismatches = {
        "lack {} that the recount finds": (true, np.delete(np.arange(len(keys[1])), in_true)),
        "have {} that the recount does not find": (
            actual,
            np.delete(np.arange(len(keys[0])), in_actual),
        ),
        "have {} with other figures than the recount": (true, in_true[apart]),
    }
    for mismatch, (patterns, places) in mismatches.items():
        if len(places):
            sides = (side.take(places[:1]).values for side in patterns[:2])
            names = (" + ".join(sorted(map(str, catalogue.names[side]))) for side in sides)
            example = " -> ".join(filter(None, names))
            yield f"{subject} {mismatch.format(f'{len(places):,}')}, such as {example}"
