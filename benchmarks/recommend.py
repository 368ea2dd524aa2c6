"""Recommending from 100,000 rules: in the library against rusket, and over HTTP."""

import multiprocessing
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from time import perf_counter
from urllib.parse import urlencode, urlsplit

import pandas as pd
import rusket
from aiohttp import web

from benchmarks.harness import Comparison, seconds
from benchmarks.workloads import dat, generated
from stream_fim import Miner
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings

RULES = 100_000
CARTS = 2000
CONNECTIONS = 16


def run() -> Iterator[Comparison]:
    name, baskets = ("retail", dat("retail")) if dat("retail") else ("generated", generated(90_000))
    baskets, carts = baskets[:-CARTS], baskets[-CARTS:]
    for min_count in range(30, 1, -1):
        # rusket recommends from every rule with a lift of 1 or more.
        settings = {"min_count": min_count, "min_confidence": 0, "min_lift": 1, "max_length": 3}
        miner = Miner(
            window=len(baskets), slide=len(baskets), emit=["itemsets", "rules"], **settings
        )
        events = miner.add(baskets)
        if len(miner.rules()) >= RULES:
            break
    case = f"{name}, {len(miner.rules()):,} rules"

    pairs = [(number, item) for number, basket in enumerate(baskets) for item in basket]
    lines = pd.DataFrame(pairs, columns=["basket", "item"])
    support = (min_count - 0.5) / len(baskets)
    peer = rusket.FPGrowth.from_transactions(lines, min_support=support, max_len=3)
    peer.recommend_for_cart(carts[0])  # It mines and keeps its rules at the first call.
    theirs = seconds(lambda: [peer.recommend_for_cart(cart, 10) for cart in carts[:20]]) / 20
    ours = seconds(lambda: [miner.recommend(cart, 10) for cart in carts]) / CARTS
    yield Comparison(f"`Miner.recommend`, {case}", ours, "rusket", theirs)

    server = Server(WebSettings(http="127.0.0.1:0"))
    server.app.router.add_get("/api/empty", _empty)
    with server, multiprocessing.get_context("spawn").Pool(1) as client:
        server.apply(events)
        queries = [urlencode({"item": cart}, doseq=True) for cart in carts]
        rounds = [
            [client.apply(_load, (server.url, path, queries)) for path in ("recommend", "empty")]
            for _ in range(7)
        ]
    ours, empty = map(min, zip(*rounds, strict=True))
    yield Comparison(f"`/api/recommend`, {case}", ours, "an empty handler", empty)


async def _empty(_: web.Request) -> web.Response:
    return web.Response()


def _load(url: str, path: str, queries: list[str]) -> float:
    """Seconds a request. Raw sockets in another process, so that the server is what is timed."""
    address = urlsplit(url)
    requests = [
        f"GET /api/{path}?{query} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode()
        for query in queries
    ]
    with ExitStack() as stack:
        connect = socket.create_connection
        links = [
            stack.enter_context(connect((address.hostname, address.port)))
            for _ in range(CONNECTIONS)
        ]
        readers = [stack.enter_context(link.makefile("rb")) for link in links]
        start = perf_counter()
        for turn in range(len(requests) + CONNECTIONS):
            if turn >= CONNECTIONS:
                _read_response(readers[turn % CONNECTIONS])
            if turn < len(requests):
                links[turn % CONNECTIONS].sendall(requests[turn])
        return (perf_counter() - start) / len(requests)


def _read_response(reader) -> None:
    assert b" 200 " in reader.readline()
    length = 0
    while (line := reader.readline()) != b"\r\n":
        if line.startswith(b"Content-Length"):
            length = int(line[15:])
    reader.read(length)
