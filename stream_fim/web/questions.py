"""The endpoints behind the dashboard's views. They answer in names, as the page shows them."""

from aiohttp import web

from stream_fim.baskets.scopes import ALL
from stream_fim.web import export, queries, search
from stream_fim.web import incidents as listing
from stream_fim.web import links as linking
from stream_fim.web.answers import check_ready, download, page_of, scope_of
from stream_fim.web.course import in_full
from stream_fim.web.feed import EventFeed
from stream_fim.web.guard import answer


async def incidents(
    feed: EventFeed, request: web.Request, query: queries.IncidentsQuery
) -> web.StreamResponse:
    """Alerts gathered by their cause: the open incidents first, and each kind by impact."""
    check_ready(feed)
    model, directory = feed.model, feed.model.directory(ALL)
    found = listing.matching(model.ranked_incidents(), query, directory, model.timezone)
    opened = sum(incident.is_open for incident in found)
    totals = {"open": opened, "settled": len(found) - opened}
    found = {"open": found[:opened], "settled": found[opened:], None: found}[query.status]
    page = [listing.summary(incident, directory) for incident in found[page_of(query, len(found))]]
    if query.format == "csv":
        return await download(request, export.of_incidents(page, model.timezone))
    return answer({**totals, "total": len(found), "results": page})


async def incident(feed: EventFeed, _: web.Request, query: queries.IncidentQuery) -> web.Response:
    """One incident, with its subjects, its scopes, and the course of one of its alerts."""
    check_ready(feed)
    if (found := feed.model.incidents.get(query.id)) is None:
        raise web.HTTPNotFound(text=f"there is no incident {query.id!r}; it may be too old")
    return answer(in_full(found, query, feed.model))


async def links(
    feed: EventFeed, request: web.Request, query: queries.LinkQuery
) -> web.StreamResponse:
    """The rules by name, with A -> B and B -> A as one result."""
    scope, directory = scope_of(feed, query.scope), feed.model.directory(query.scope)
    columns = scope.rule_table(query.show == "apart").columns()
    kept = linking.matching(columns, scope.vocabulary.labels, directory, query)
    page = page_of(query, total := int(kept.sum()))
    rows = search.ordered(columns, scope.vocabulary, kept, query, page.stop)[page]
    found = list(linking.links(columns, rows, scope, directory))
    if query.format == "csv":
        return await download(request, export.of_links(found, query.show == "apart"))
    for link in found if query.growth else ():
        linking.note_growth(link, scope)
    return answer({"total": total, "results": found})


async def products(feed: EventFeed, _: web.Request, query: queries.ProductQuery) -> web.Response:
    """The products or categories that a pattern or a list of offers names, best sellers first."""
    scope_of(feed, query.scope)
    directory = feed.model.directory(query.scope)
    if query.item:
        found = directory.spelled(query.item)
    else:
        found = directory.search(query.kind, query.q, query.category)
    page = found[query.offset :][: query.limit]
    return answer({"total": len(found), "results": list(map(directory.product, page))})
