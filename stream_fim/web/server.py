"""The server, on a thread of its own, so that any loop that makes events can feed it."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable, Coroutine, Sequence
from threading import Thread
from time import sleep
from typing import Any, Self

from aiohttp import web
from aiohttp.http import HttpProcessingError
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.aiohttp import make_aiohttp_handler

from stream_fim.events.keys import Key
from stream_fim.events.types import Event
from stream_fim.recommend.scores import ranked
from stream_fim.web import api
from stream_fim.web.feed import EventFeed, State
from stream_fim.web.guard import answer, guard
from stream_fim.web.listening import listen
from stream_fim.web.model import ServedModel
from stream_fim.web.openapi import description
from stream_fim.web.page import STATIC, page
from stream_fim.web.settings import WebSettings

_LONGEST_URL = 65_536  # A basket of a thousand items fits.
_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'self'", "Cache-Control": "no-cache"}

_log = logging.getLogger(__name__)
# The sender of a malformed request is told why. Its traceback would quote baskets and tokens.
_log.addFilter(
    lambda line: not (line.exc_info and isinstance(line.exc_info[1], HttpProcessingError))
)


def application(feed: EventFeed, token: str | None) -> web.Application:
    app = web.Application(middlewares=[guard(token, feed.responses)])
    html = page(
        "stream-fim", "live", lambda path: f"./{path.relative_to(STATIC.parent).as_posix()}"
    )
    registry = CollectorRegistry()
    registry.register(feed)
    ProcessCollector(registry=registry)

    async def dashboard(_: web.Request) -> web.Response:
        return web.Response(text=html, content_type="text/html", headers=_PAGE_HEADERS)

    async def health(request: web.Request) -> web.Response:
        unready = request.path == "/readyz" and feed.state == "catching_up"
        return answer({"state": feed.state}, 503 if unready else 200)

    async def openapi(_: web.Request) -> web.Response:
        return answer(description())

    for path, endpoint in api.ENDPOINTS.items():
        app.router.add_get(path, api.handler(feed, *endpoint), allow_head=False)
    app.router.add_get("/", dashboard)
    app.router.add_get("/healthz", health)
    app.router.add_get("/readyz", health)
    app.router.add_get("/metrics", make_aiohttp_handler(registry))
    app.router.add_get("/api/openapi.json", openapi)
    app.router.add_static("/static", STATIC)
    return app


class Server:
    """Serves for the length of a `with` block. Only its own thread changes the model, once live."""

    def __init__(
        self, settings: WebSettings, state: State = "live", model: ServedModel | None = None
    ) -> None:
        self._settings = settings
        self._feed = EventFeed(state, model)
        self.app = application(self._feed, settings.token)
        self.url = ""

    def __enter__(self) -> Self:
        listener, address = listen(*self._settings.address)
        self.url = f"http://{address}/"
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()
        self._run(self._start(listener))
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def apply(self, events: Sequence[Event | Key]) -> None:
        """Returns once they are applied. No request sees only a part of them."""
        if events:
            self._run(_called(self._feed.apply, events))

    def reset(self) -> None:
        """Forget every event, and catch up again."""
        self._run(_called(self._feed.reset))

    def set_state(self, state: State) -> None:
        self._feed.state = state

    def wait(self) -> None:
        """The feed has ended: go on serving until Ctrl-C or SIGTERM."""
        stop_on_sigterm()
        self.set_state("ended")
        while True:
            sleep(1)  # An interrupted `join` would leave the thread taken for ended.

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self, listener: socket.socket) -> None:
        list(ranked([], [], 0))  # Loads the kernel before a client waits.
        self._runner = web.AppRunner(
            self.app, logger=_log, access_log=None, shutdown_timeout=0.1, max_line_size=_LONGEST_URL
        )
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def _stop(self) -> None:
        await self._runner.cleanup()
        streams = asyncio.all_tasks() - {asyncio.current_task()}
        for task in streams:
            task.cancel()
        await asyncio.gather(*streams, return_exceptions=True)


async def _called(function: Callable[..., None], *arguments: Any) -> None:
    function(*arguments)


def stop_on_sigterm() -> None:
    """Leave by way of every `with` block, and with status 0."""

    def leave(*_: object) -> None:
        raise SystemExit(0)

    signal.signal(signal.SIGTERM, leave)
