"""Itemsets and rules as pandas data frames, with mlxtend's columns."""

from typing import Any

import numpy as np
import pandas as pd

from stream_fim.events.labels import Labels
from stream_fim.native.arrays import Ints
from stream_fim.results.patterns import Patterns
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.measures import MEASURES
from stream_fim.rules.order import best_first, most_frequent_first

_MEASURES = (
    *("antecedent_support", "consequent_support", "support", "confidence", "lift"),
    *("representativity", "leverage", "conviction", "zhangs_metric", "jaccard", "certainty"),
    "kulczynski",
)


def itemset_frame(patterns: Patterns) -> pd.DataFrame:
    (table, rows), catalogue = patterns.itemsets(), patterns.catalogue
    rows = most_frequent_first(table, rows, Alphabet(table.itemsets, catalogue))
    support = table.counts[rows] / max(table.baskets, 1)
    return pd.DataFrame({"support": support, "itemsets": _sets(Labels(table, catalogue), rows)})


def rule_frame(patterns: Patterns) -> pd.DataFrame:
    rules, table, catalogue = patterns.rules().positive, patterns.table, patterns.catalogue
    rules = best_first(table, rules, patterns.settings.sort_by, catalogue)
    labels, counts = Labels(table, catalogue), rules.counts(table)
    sides = {"antecedents": rules.antecedents, "consequents": rules.consequents}
    return pd.DataFrame(
        {side: _sets(labels, rows) for side, rows in sides.items()}
        | {name.replace("_support", " support"): MEASURES[name](counts) for name in _MEASURES}
    )


def _sets(labels: Labels, rows: Ints) -> Any:
    distinct, back = np.unique(rows, return_inverse=True)
    return np.fromiter(map(frozenset, labels.of(distinct)), object, len(distinct))[back]
