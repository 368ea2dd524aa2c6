"""`stream_fim.mine`, `stream_fim.thresholds` and `stream_fim.compare`."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import polars as pl

from stream_fim.baskets.account import Account
from stream_fim.errors import UsageError
from stream_fim.events.types import Event
from stream_fim.input.products import with_tables
from stream_fim.oneshot.advice import Advisor
from stream_fim.oneshot.comparing.result import Comparison
from stream_fim.oneshot.comparing.sides import SideLoader
from stream_fim.oneshot.findings import patterns_of
from stream_fim.oneshot.loading import Loader, batches_of
from stream_fim.oneshot.result import Result
from stream_fim.settings.comparing import CompareSettings
from stream_fim.settings.keywords import CompareKeywords, MineKeywords, takes
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.values import check_keywords

_log = logging.getLogger(__name__)


@takes(MineKeywords)
def mine(data: Any, /, **keywords: Any) -> Result:
    """The frequent itemsets and rules of all the baskets.

    `data` is a path, a folder, a pandas or Polars frame, a list of those, or the baskets
    themselves. The result has them as frames, and can recommend products.

    >>> result = mine([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2, min_confidence=0.9)
    >>> result.rules().select("antecedent", "consequent", "confidence").rows()
    [(['jam'], ['tea'], 1.0)]
    """
    loader, settings = _load(data, keywords)
    result = Result(patterns_of(loader.database, loader.catalogue, settings), loader.account)
    result.count_itemsets()
    return result


@takes(MineKeywords)
def thresholds(data: Any, /, **keywords: Any) -> pl.DataFrame:
    """How many itemsets and rules `mine` would give at each support, as a Polars frame.

    A number is null where it is over `max_patterns`. `data` and the keywords are those of `mine`.

    >>> thresholds([["tea", "jam"], ["tea"]]).select("min_count", "itemsets", "rules").rows()
    [(2, 1, 0), (1, 3, 2)]
    """
    loader, settings = _load(data, keywords)
    return Advisor(loader.database, loader.catalogue, settings).frame()


@takes(CompareKeywords)
def compare(data: Any, /, **keywords: Any) -> Comparison:
    """The categories, products and pairs that differ between `this` and `that`, ranked.

    `data` is as for `mine`.

    >>> north = [{"store": "north", "items": ["tea"]}] * 30
    >>> south = [{"store": "south", "items": [item]} for item in ("tea", "jam") * 15]
    >>> found = compare(north + south, this="store=south").products()
    >>> found.select("items", "this_count", "that_count").rows()
    [(['jam'], 15, 0), (['tea'], 15, 30)]
    """
    check_keywords(keywords, CompareKeywords)
    reading = _take_reading(keywords)
    sides = SideLoader(with_tables(CompareSettings(**keywords)))
    with _noting_rejections("compare", sides.loader.account) as on_rejected:
        sides.load(batches_of(data, reading, sides.loading), on_rejected)
    return Comparison(sides)


def _load(data: Any, keywords: dict[str, Any]) -> tuple[Loader, MineSettings]:
    check_keywords(keywords, MineKeywords)
    reading = _take_reading(keywords)
    settings = with_tables(MineSettings(**keywords))
    loader = Loader(settings)
    with _noting_rejections("mine", loader.account) as on_rejected:
        loader.load(batches_of(data, reading, settings), on_rejected)
    return loader, settings


def _take_reading(keywords: dict[str, Any]) -> ReadSettings:
    names = [field.name for field in fields(ReadSettings) if field.name in keywords]
    return ReadSettings(**{name: keywords.pop(name) for name in names})


@contextmanager
def _noting_rejections(job: str, account: Account) -> Iterator[Callable[[list[Event]], None]]:
    rejected = list[Any]()
    yield lambda events: rejected.extend(events[: not rejected])
    for first in rejected:
        if not account.counted:
            raise UsageError(f"no baskets: record {first.position} is rejected, as {first.detail}")
        _log.warning(
            "%s rejected %d of %d records. The first, at position %d: %s.",
            *(job, account.rejected.total(), account.read, first.position, first.detail),
        )
