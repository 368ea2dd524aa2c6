"""`stream_fim.mine` and `stream_fim.thresholds`."""

import logging
from dataclasses import fields
from typing import Any

import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.products import with_tables
from stream_fim.oneshot.advice import Advisor
from stream_fim.oneshot.findings import patterns_of
from stream_fim.oneshot.loading import Loader, batches_of
from stream_fim.oneshot.result import Result
from stream_fim.settings.keywords import MineKeywords, takes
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


def _load(data: Any, keywords: dict[str, Any]) -> tuple[Loader, MineSettings]:
    check_keywords(keywords, MineKeywords)
    reading = {f.name: keywords.pop(f.name) for f in fields(ReadSettings) if f.name in keywords}
    settings = with_tables(MineSettings(**keywords))
    loader, rejected = Loader(settings), list[Any]()
    loader.load(
        batches_of(data, ReadSettings(**reading), settings),
        lambda events: rejected.extend(events[: not rejected]),
    )
    for first in rejected:
        if not loader.account.counted:
            raise UsageError(f"no baskets: record {first.position} is rejected, as {first.detail}")
        _log.warning(
            "mine rejected %d of %d records. The first, at position %d: %s.",
            *(loader.account.rejected.total(), loader.account.read, first.position, first.detail),
        )
    return loader, settings
