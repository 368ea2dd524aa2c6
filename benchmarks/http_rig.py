"""What the HTTP benchmarks share: a model of many rules, its server, and a client."""

import multiprocessing
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import BinaryIO
from urllib.parse import urlsplit

from aiohttp import web

from benchmarks.workloads import Baskets
from stream_fim import Miner
from stream_fim.events.types import Event
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings

CONNECTIONS = 16


def with_rules(baskets: Baskets, rules: int) -> tuple[Miner, list[Event]]:
    """At the highest count that gives so many. rusket recommends from all with a lift of 1."""
    settings = {"min_confidence": 0, "min_lift": 1, "emit": ["itemsets", "rules"]}
    min_count = len(baskets) // 100
    while True:
        miner = Miner(window=len(baskets), slide=len(baskets), min_count=min_count, **settings)
        events = miner.add(baskets)
        if len(miner.rules()) >= rules or min_count == 1:
            return miner, events
        min_count = min_count * 15 // 16


@contextmanager
def serving(**handlers: Callable[[], bytes]) -> Iterator[tuple[Server, Callable[..., list[float]]]]:
    """A server, with these baselines beside its paths, and a stopwatch for lists of requests."""
    server = Server(WebSettings(http="127.0.0.1:0"))
    for name, body in handlers.items():

        async def handle(_: web.Request, body: Callable[[], bytes] = body) -> web.Response:
            return web.Response(body=body())

        server.app.router.add_get(f"/api/{name}", handle)
    with server, multiprocessing.get_context("spawn").Pool(1) as client:

        def best_of_turns(*lists: list[str]) -> list[float]:
            rounds = [[client.apply(_load, (server.url, each)) for each in lists] for _ in range(5)]
            return list(map(min, zip(*rounds, strict=True)))

        yield server, best_of_turns


def _load(url: str, paths: list[str]) -> float:
    """Seconds a request. Raw sockets in another process, so that the server is what is timed."""
    address = urlsplit(url)
    requests = [f"GET /api/{p} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode() for p in paths]
    abreast = min(CONNECTIONS, len(paths))
    with ExitStack() as stack:
        connect = socket.create_connection
        links = [
            stack.enter_context(connect((address.hostname, address.port))) for _ in range(abreast)
        ]
        readers = [stack.enter_context(link.makefile("rb")) for link in links]
        start = perf_counter()
        for turn in range(len(requests) + abreast):
            if turn >= abreast:
                _read_response(readers[turn % abreast])
            if turn < len(requests):
                links[turn % abreast].sendall(requests[turn])
        return (perf_counter() - start) / len(requests)


def _read_response(reader: BinaryIO) -> None:
    assert b" 200 " in reader.readline()
    length = None
    while (line := reader.readline()) != b"\r\n":
        if line.startswith(b"Content-Length"):
            length = int(line[15:])
    if length is not None:
        reader.read(length)
        return
    while len(reader.read(int(reader.readline(), 16) + 2)) > 2:  # in chunks, and the last is empty
        pass
