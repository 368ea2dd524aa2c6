"""The HTTP API, beside handlers on the same server that ask a Polars frame of the same rules.

`/api/events` lets events gather for 50 ms, which is most of the time of a few.
"""

from collections.abc import Iterator
from http.client import HTTPConnection
from time import perf_counter
from urllib.parse import urlsplit

import polars as pl

from benchmarks.harness import Comparison, seconds
from benchmarks.http_rig import serving, with_rules
from benchmarks.workloads import Baskets, generated
from stream_fim.events.types import Event, encoder
from stream_fim.web.server import Server

_ITEM = "sku12"


def compare(baskets: Baskets, size: int) -> Iterator[Comparison]:
    miner, events = with_rules(baskets, size)
    rules, sides = miner.rules(), pl.col("antecedent", "consequent")

    def page(kept: pl.Expr) -> bytes:
        best = rules.filter(kept).top_k(100, by="lift").sort("lift", descending=True)
        return best.write_json().encode()

    def table() -> bytes:
        ordered = rules.sort("lift", descending=True)
        return ordered.with_columns(sides.list.join(" + ")).write_csv().encode()

    holds = pl.any_horizontal(sides.list.contains(_ITEM))
    mentions = pl.any_horizontal(sides.list.join(" ").str.to_lowercase().str.contains(_ITEM))
    cases = {
        "confident": ("min_confidence=0.2", lambda: page(pl.col("confidence") >= 0.2)),
        "holding": (f"item={_ITEM}", lambda: page(holds)),
        "found": (f"q={_ITEM}", lambda: page(mentions)),
        "exported": ("format=csv", table),
    }
    with serving(**{name: body for name, (_, body) in cases.items()}) as (server, timed):
        yield _streamed(server, events)
        for name, (query, _) in cases.items():
            times = 1 if name == "exported" else 20
            ours, theirs = timed([f"rules?{query}"] * times, [name] * times)
            yield Comparison(f"`/api/rules?{query}`, {len(rules):,} rules", ours, "Polars", theirs)


def _streamed(server: Server, events: list[Event]) -> Comparison:
    """Applied to the model, and then read by a client."""
    client = HTTPConnection(urlsplit(server.url).netloc)
    client.request("GET", "/api/events")
    stream, last = client.getresponse(), f'"{events[-1].id}"'.encode()
    start, tail = perf_counter(), b""
    server.apply(events)
    while last not in tail:
        tail = tail[-len(last) :] + stream.read1(1 << 20)
    ours = (perf_counter() - start) / len(events)
    client.close()
    encoding = seconds(lambda: encoder.encode_lines(events)) / len(events)
    return Comparison(f"`/api/events`, each of {len(events):,}", ours, "encoding it", encoding)


def run() -> Iterator[Comparison]:
    baskets = generated(90_000, seed=7)
    for rules in (1000, 100_000):
        yield from compare(baskets, rules)
