"""What the endpoints share: finding a scope, paging, and sending a download."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from aiohttp import web

from stream_fim.web.feed import EventFeed
from stream_fim.web.queries import PAGE
from stream_fim.web.scope import ScopeModel


def check_ready(feed: EventFeed) -> None:
    if feed.state == "catching_up":
        text = "still reading the output topics; answers would be incomplete"
        raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "1"})


def scope_of(feed: EventFeed, name: str) -> ScopeModel:
    check_ready(feed)
    if name not in feed.model.scopes:
        store = f"store={name}"
        hint = f"did you mean {store!r}?" if store in feed.model.scopes else "see /api/scopes"
        raise web.HTTPNotFound(text=f"there is no scope {name!r}; {hint}")
    return feed.model.scopes[name]


def page_of(query: Any, total: int) -> slice:
    default = total if query.format == "csv" else PAGE
    start = min(query.offset, total)
    return slice(start, start + (default if query.limit is None else query.limit))


async def download(request: web.Request, chunks: Iterable[bytes]) -> web.StreamResponse:
    disposition = f'attachment; filename="{request.path.rpartition("/")[2]}.csv"'
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}
    response = web.StreamResponse(headers=headers)
    await response.prepare(request)
    with suppress(ConnectionError):
        for chunk in chunks:
            await response.write(chunk)
            await asyncio.sleep(0)  # Let other requests in.
    return response
