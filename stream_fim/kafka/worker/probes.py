"""A worker's HTTP server: metrics and probes, and none of the data."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from stream_fim.web.listening import listen


@asynccontextmanager
async def serving(
    address: tuple[str, int], registry: CollectorRegistry, why_unready: Callable[[], str | None]
) -> AsyncIterator[str]:
    """Yields the address that is bound, which differs from the one given for port 0."""

    async def metrics(request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        why = why_unready()
        return web.Response(text=f"{why or 'ok'}\n", status=503 if why else 200)

    listener, bound = listen(*address)
    app = web.Application()
    app.add_routes(web.get(f"/{page.__name__}", page) for page in (metrics, healthz, readyz))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield bound
    finally:
        await runner.cleanup()
