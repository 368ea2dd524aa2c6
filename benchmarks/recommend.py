"""The time of an offer: in the library against rusket, over HTTP, and beside clients of events."""

import multiprocessing
import selectors
import socket
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import cycle
from multiprocessing.synchronize import Event as Signal
from time import perf_counter, sleep
from urllib.parse import urlencode, urlsplit

import numpy as np

from benchmarks.harness import Comparison, seconds
from benchmarks.http_rig import serving
from benchmarks.workloads import Baskets, dat, generated
from stream_fim import Miner
from stream_fim.events.types import Event
from stream_fim.web.server import Server

WINDOW, SLIDE, CARTS = 50_000, 500, 2000
FOLLOWERS, SLIDES, SLIDE_S = 200, 25, 0.2


def rusket_seconds(baskets: Baskets, carts: Baskets) -> float:
    import pandas as pd
    import rusket

    pairs = [(number, item) for number, basket in enumerate(baskets) for item in basket]
    lines = pd.DataFrame(pairs, columns=["basket", "item"])
    peer = rusket.FPGrowth.from_transactions(lines, min_support=0.001, max_len=3)
    peer.recommend_for_cart(carts[0])  # It mines and keeps its rules at the first call.
    return seconds(lambda: [peer.recommend_for_cart(cart, 10) for cart in carts[:20]]) / 20


def _follow(url: str, clients: int, ready: Signal, done: Signal) -> None:
    address, links, room = urlsplit(url), selectors.DefaultSelector(), bytearray(1 << 20)
    for _ in range(clients):
        link = socket.create_connection((address.hostname, address.port))
        link.sendall(f"GET /api/events HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode())
        assert b" 200 " in link.recv(4096)
        links.register(link, selectors.EVENT_READ)
    ready.set()
    while not done.is_set():
        for key, _ in links.select(0.1):
            key.fileobj.recv_into(room)


def _ask(url: str, paths: list[str], duration_s: float) -> float:
    """The 99th percentile of requests that are sent a millisecond apart."""
    link, times, end = HTTPConnection(urlsplit(url).netloc), [], perf_counter() + duration_s
    for path in cycle(paths):
        if (start := perf_counter()) > end:
            break
        link.request("GET", f"/api/{path}")
        assert link.getresponse().read().startswith(b'{"results"')
        times.append(perf_counter() - start)
        sleep(0.001)
    return float(np.percentile(times, 99))


def slowest(server: Server, slides: list[list[Event]], paths: list[str], followers: int) -> float:
    """Of requests for offers, while slides arrive and so many clients follow every event."""
    context = multiprocessing.get_context("spawn")
    ready, done = context.Event(), context.Event()
    readers = context.Process(target=_follow, args=(server.url, followers, ready, done))
    readers.start()
    with context.Pool(1) as client:
        client.apply(_ask, (server.url, paths, 0.1))
        ready.wait()
        asking = client.apply_async(_ask, (server.url, paths, len(slides) * SLIDE_S))
        for events in slides:
            server.apply(events)
            sleep(SLIDE_S)
        percentile = asking.get()
    done.set()
    readers.join()
    return percentile


def run() -> Iterator[Comparison]:
    name, baskets = ("retail", dat("retail")) if dat("retail") else ("generated", generated(90_000))
    carts = [basket[:10] for basket in baskets[WINDOW:] if len(basket) >= 10][:CARTS]
    miner = Miner(window=WINDOW, slide=SLIDE)
    filling = miner.add(baskets[:WINDOW])
    ours = seconds(lambda: [miner.recommend(cart) for cart in carts]) / len(carts)
    theirs = rusket_seconds(baskets[:WINDOW], carts)
    yield Comparison(f"`Miner.recommend`, {name}, ten items", ours, "rusket", theirs)

    queries = [urlencode({"item": cart}, doseq=True) for cart in carts]
    asked, empty = ([f"{path}?{query}" for query in queries] for path in ("recommend", "empty"))
    starts = range(WINDOW, WINDOW + SLIDES * SLIDE, SLIDE)
    slides = [miner.add(baskets[start : start + SLIDE]) for start in starts]
    with serving(empty=bytes) as (server, timed):
        server.apply(filling)
        ours, theirs = timed(asked, empty)
        yield Comparison(f"`/api/recommend`, {name}, ten items", ours, "an empty handler", theirs)
        theirs, ours = (slowest(server, slides, asked, count) for count in (0, FOLLOWERS))
    case = f"Its 99th percentile as slides arrive, with {FOLLOWERS} clients of `/api/events`"
    yield Comparison(case, ours, "with none", theirs)
