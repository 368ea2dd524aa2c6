"""The HTTP API. A handler's docstring and the type of its query are its OpenAPI description."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from aiohttp import web
from aiohttp.typedefs import Handler

from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.web import export, queries, questions, search
from stream_fim.web.answers import check_ready, download, page_of, scope_of
from stream_fim.web.feed import EventFeed
from stream_fim.web.guard import answer
from stream_fim.web.parsing import parse
from stream_fim.web.queries import EVERY_SCOPE
from stream_fim.web.scope import ScopeModel
from stream_fim.web.stream import Selection
from stream_fim.web.table import PatternColumns
from stream_fim.web.vocabulary import searchable

Endpoint = Callable[[EventFeed, web.Request, Any], Awaitable[web.StreamResponse]]


async def recommend(feed: EventFeed, _: web.Request, query: queries.RecommendQuery) -> web.Response:
    """What to offer with a basket, best first, and which of the items given are not known."""
    scope_of(feed, query.scope)
    try:
        offers = feed.model.recommender.recommend(
            query.item, query.limit, query.scope, query.exclude, query.category, query.history
        )
    except UsageError as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    return answer({"results": offers, "unknown": offers.unknown})


async def itemsets(feed: EventFeed, request: web.Request, query: Any) -> web.StreamResponse:
    """The frequent itemsets, each as it was last published."""
    scope = scope_of(feed, query.scope)
    return await _patterns(request, query, scope, scope.itemsets.columns(), export.ITEMSET_FIELDS)


async def rules(feed: EventFeed, request: web.Request, query: Any) -> web.StreamResponse:
    """The rules, each as it was last published."""
    scope = scope_of(feed, query.scope)
    columns = scope.rule_table(query.negated).columns()
    return await _patterns(request, query, scope, columns, export.RULE_FIELDS)


async def sequences(feed: EventFeed, request: web.Request, query: Any) -> web.StreamResponse:
    """What customers come back for: the frequent sequences, each as it was last published."""
    scope = scope_of(feed, query.scope)
    return await _patterns(request, query, scope, scope.sequences.columns(), export.SEQUENCE_FIELDS)


async def _patterns(
    request: web.Request,
    query: Any,
    scope: ScopeModel,
    columns: PatternColumns,
    fields: Sequence[str],
) -> web.StreamResponse:
    kept, totals = search.matching(columns, scope.vocabulary, query), {}
    if not getattr(query, "redundant", True):
        totals["redundant"] = int(np.count_nonzero(kept & columns.redundant))
        kept &= ~columns.redundant
    totals["total"] = int(np.count_nonzero(kept))
    page = page_of(query, totals["total"])
    rows = search.ordered(columns, scope.vocabulary, kept, query, page.stop)[page]
    measures = search.measures(columns, rows, query)
    if query.format == "csv":
        marks = {"negated": np.ones(len(rows), np.bool_)} if getattr(query, "negated", 0) else {}
        chunks = export.of_patterns(columns, rows, fields, marks | measures, scope.vocabulary)
        return await download(request, chunks)
    return answer({**totals, "results": list(search.records(columns.events[rows], measures))})


async def alerts(
    feed: EventFeed, request: web.Request, query: queries.AlertQuery
) -> web.StreamResponse:
    """Open alerts and then settled ones, newest first, each with its wording."""
    check_ready(feed)
    model = feed.model
    if query.scope == EVERY_SCOPE:
        scopes = [*(scope.alerts for scope in model.scopes.values()), *model.departed.values()]
    else:
        scopes = [model.departed.get(query.scope) or scope_of(feed, query.scope).alerts]
    found = search.alerts(scopes, query)
    page = found[page_of(query, len(found))]
    if query.format == "csv":
        return await download(request, export.of_alerts(page))
    return answer({"total": len(found), "results": [alert.record() for alert in page]})


async def history(feed: EventFeed, _: web.Request, query: queries.HistoryQuery) -> web.Response:
    """An itemset's support, or a rule's lift, over time. Null is not frequent, or not known."""
    scope = scope_of(feed, query.scope)
    past, left, right = scope.history, scope.spelled(query.item), scope.spelled(query.consequent)
    seqs, values = past.lift(left, right) if right else past.support(left)
    points = zip(seqs.tolist(), values.tolist(), strict=True)
    return answer(
        {"results": [{"seq": s, "time": past.times.get(s), "value": v} for s, v in points]}
    )


async def scopes(feed: EventFeed, _: web.Request, query: queries.ScopesQuery) -> web.Response:
    """Every scope, with the size of its window and its number of open alerts."""
    words = searchable(query.q).split()
    held = [
        (name, scope)
        for name, scope in feed.model.scopes.items()
        if all(word in searchable("all stores" if name == ALL else name) for word in words)
    ]
    held.sort(key=lambda pair: (pair[0] != ALL, _natural(pair[0])))
    results = [
        {"scope": name, "baskets": s.baskets, "alerts": len(s.alerts.open)}
        for name, s in held[query.offset :][: query.limit]
    ]
    return answer({"total": len(held), "results": results})


def _natural(name: str) -> str:
    """Sorts store 2 before store 184."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


async def status(feed: EventFeed, _: web.Request, query: queries.Scoped) -> web.Response:
    """The health of the feed, and a scope's last `window.closed`. Answers while catching up."""
    scope = feed.model.scopes.get(query.scope)
    return answer(
        {
            "state": feed.state,
            "events": feed.log.end,
            "silent_s": feed.silent_s,
            "is_silent": feed.is_silent,
            "timezone": feed.model.timezone.key,
            "stores": len(feed.model.scopes) - 1,
            "has_categories": feed.model.has_categories,
            "exact": scope and scope.is_exact,
            "rejected": feed.model.rejected,
            "baskets": scope and scope.baskets,
            "window": scope and scope.window,
        }
    )


async def events(
    feed: EventFeed, request: web.Request, query: queries.EventsQuery
) -> web.StreamResponse:
    """Server-sent events, from now or after `Last-Event-ID`. `reset` says that some were missed."""
    check_ready(feed)
    selection = Selection(
        None if query.scope == EVERY_SCOPE else query.scope, frozenset(query.topic)
    )
    position = feed.log.position(request.headers.get("Last-Event-ID"))
    # The last header keeps nginx from holding events back.
    headers = {"Content-Type": "text/event-stream", "Cache-Control": "no-store"}
    response = web.StreamResponse(headers=headers | {"X-Accel-Buffering": "no"})
    await response.prepare(request)
    with suppress(ConnectionError):
        await response.write(b"retry: 1000\n\n")
        while True:
            frames, position = feed.log.read(position, selection)
            await response.write(frames)
            await feed.log.wait(position)
    return response


ENDPOINTS: dict[str, tuple[Endpoint, Any]] = {
    "/api/recommend": (recommend, queries.RecommendQuery),
    "/api/itemsets": (itemsets, queries.ItemsetQuery),
    "/api/rules": (rules, queries.RuleQuery),
    "/api/sequences": (sequences, queries.SequenceQuery),
    "/api/alerts": (alerts, queries.AlertQuery),
    "/api/incidents": (questions.incidents, queries.IncidentsQuery),
    "/api/incident": (questions.incident, queries.IncidentQuery),
    "/api/links": (questions.links, queries.LinkQuery),
    "/api/products": (questions.products, queries.ProductQuery),
    "/api/history": (history, queries.HistoryQuery),
    "/api/scopes": (scopes, queries.ScopesQuery),
    "/api/status": (status, queries.Scoped),
    "/api/events": (events, queries.EventsQuery),
}


def handler(feed: EventFeed, endpoint: Endpoint, kind: Any) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        return await endpoint(feed, request, parse(kind, request.rel_url.raw_query_string))

    return handle
