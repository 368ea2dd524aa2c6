"""Rules as the dashboard shows them: by name, with A -> B and B -> A as one link."""

from collections.abc import Iterable, Iterator
from math import isfinite

import numpy as np
import polars as pl
from msgspec import UNSET, Struct, UnsetType

from stream_fim.native.arrays import Flags, Ints
from stream_fim.web import search
from stream_fim.web.directory import Directory, Named
from stream_fim.web.queries import LinkQuery
from stream_fim.web.scope import ScopeModel
from stream_fim.web.table import SIDES, PatternColumns
from stream_fim.web.vocabulary import search_terms

_SIDES = {"either": SIDES, "left": SIDES[:1], "right": SIDES[1:]}
_STANDARD_ERRORS = 2


class Link(Struct, gc=False):
    left: list[Named]
    right: list[Named]
    together: int
    """The rule's support, times the baskets of the window as it is now."""
    exact: bool
    support: float
    confidence: float
    reverse_confidence: float
    lift: float
    worth: float | None
    """The `value` where amounts are known, and otherwise the baskets beyond chance."""
    value: float | None
    grown_from: float | UnsetType = UNSET
    """A pair's lift up to a window ago, if it has since risen by more than chance explains."""


def matching(
    columns: PatternColumns, labels: list[str], directory: Directory, query: LinkQuery
) -> Flags:
    """The rules to show. `sources/saved.js` does the same for a report."""

    def holding(items: Iterable[bool], sides: Iterable[str] = _SIDES[query.side]) -> Flags:
        is_wanted = pl.element().is_in([number for number, flag in enumerate(items) if flag])
        return search.on_any_side(columns, pl.col(sides).list.eval(is_wanted).list.any())

    kept = np.ones(len(columns), np.bool_)
    if query.show == "pairs":
        kept &= columns.column("length") == 2
    elif query.show != "all":
        kept &= ~is_implied(columns)
    texts = list(map(directory.text, labels)) if query.q else []
    for term in search_terms(query.q):
        whole = [all(word in text for word in term) for text in texts]
        is_one = len(term) == 1 or any(whole) or directory.having(term)
        # Words that no one product has, such as "tea jam", can each be another product's.
        for items in [whole] if is_one else ([w in text for text in texts] for w in term):
            kept &= holding(items)
    for item in set(query.item):
        spelled = directory.spelled([item]) or [item]
        kept &= holding(label in spelled for label in labels)
    if category := query.category:
        kept &= holding(category in (label, *directory.categories(label)) for label in labels)
    if hidden := {*query.hide, *directory.spelled(query.hide)}:
        kept &= ~holding((label in hidden for label in labels), SIDES)
    return kept & ~((columns.twins >= 0) & kept[columns.twins])


def is_implied(columns: PatternColumns) -> Flags:
    """The rules that say little more than a shorter one."""
    return columns.redundant | (columns.consequents.lengths > 1)


def links(
    columns: PatternColumns, rows: Ints, scope: ScopeModel, directory: Directory
) -> Iterator[Link]:
    measures = (columns.column(name)[rows].tolist() for name in ("support", "confidence", "lift"))
    worths = columns.column("worth")[rows].tolist()
    for rule, worth, *figures in zip(columns.events[rows], worths, *measures, strict=True):
        support, confidence, lift = figures
        yield Link(
            list(map(directory.named, rule.antecedent)),
            list(map(directory.named, rule.consequent)),
            max(1, round(support * scope.baskets)),
            scope.is_exact,
            support,
            confidence,
            rule.count / rule.consequent_count,
            lift,
            worth if isfinite(worth) else None,
            rule.value if isinstance(rule.value, float) else None,
        )


def note_growth(link: Link, scope: ScopeModel) -> None:
    """A pair is first published when its lift happens to be high, so this errs towards no."""
    start = scope.window and scope.window.start
    if not start or len(link.left) + len(link.right) > 2:
        return
    seqs, lifts = scope.history.lift((link.left[0].item,), (link.right[0].item,))
    passed = sum((scope.history.times.get(seq) or start) <= start for seq in seqs.tolist())
    earlier = next(filter(isfinite, lifts[max(passed - 1, 0) :].tolist()), link.lift)
    expected = link.together * earlier / link.lift
    if link.together - expected > _STANDARD_ERRORS * (link.together + expected) ** 0.5:
        link.grown_from = earlier
