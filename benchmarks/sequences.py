"""Sequences against rusket's PrefixSpan, on what that can do: one item a visit, and no gap limit.

Each case checks that both find the same sequences with the same counts. rusket also lists single
items, and ours also works out confidences and what changed. A slide takes a block in and mines
the whole window again. The first window also reads the frame and checks it for redeliveries.
"""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np
import polars as pl

import stream_fim
from benchmarks.harness import Comparison, public_file, seconds
from benchmarks.workloads import Baskets, dat, generated
from stream_fim import Miner

_SLIDES = 100


class Case(NamedTuple):
    name: str
    histories: Baskets
    """Each customer's items, one a visit."""
    min_count: int
    length: int


def _online_retail() -> Baskets:
    """Each invoice line as a visit."""
    folder = public_file("online-retail")
    if folder is None:
        return []
    batch = stream_fim.read(folder, fields=["customer"])
    histories: dict[str, list[str]] = {}
    for customer, codes in zip(batch.fields["customer"], batch.items.tolist(), strict=True):
        if customer:
            histories.setdefault(customer, []).extend(batch.names[c].upper() for c in codes)
    return list(histories.values())


def _cases() -> Iterator[Case]:
    yield Case("Generated, 2,000 customers", generated(2_000, 500, seed=1), 10, 3)
    yield Case("Generated, 50,000 customers", generated(50_000), 25, 4)
    yield Case("retail, 20,000 baskets as customers", dat("retail")[:20_000], 10, 4)
    yield Case("online-retail", _online_retail(), 60, 3)


def _visits(histories: Baskets) -> pl.DataFrame:
    """The customers take turns at random."""
    owners = np.repeat(np.arange(len(histories)), list(map(len, histories)))
    times = np.random.default_rng(0).permutation(len(owners))
    return pl.DataFrame(
        {
            "customer": pl.Series(owners).cast(pl.String),
            "receipt": times[np.lexsort((times, owners))],
            "item": [item for history in histories for item in history],
        }
    ).sort("receipt")


def _compare(case: Case) -> Iterator[Comparison]:
    from rusket import PrefixSpan

    visits = _visits(case.histories)
    slide = len(visits) // (_SLIDES + 5)
    window, records = slide * _SLIDES, stream_fim.read(visits, fields=["customer"])
    given = {"min_count": case.min_count, "max_sequence_length": case.length}
    given |= {"emit": ["sequences"], "max_length": 1, "window": window}

    def prepared(frame: pl.DataFrame) -> PrefixSpan:
        columns = {"user_col": "customer", "time_col": "receipt", "item_col": "item"}
        limits = {"min_support": case.min_count, "max_len": case.length}
        return PrefixSpan.from_transactions(frame, **columns, **limits)

    miner = Miner(slide=slide, sequence_refresh=slide, **given)
    miner.add(records.slice(0, window))
    times = []
    for start in range(window, window + 5 * slide, slide):
        block, began = records.slice(start, start + slide), perf_counter()
        miner.add(block)
        times.append(perf_counter() - began)
    peer = prepared(visits.slice(5 * slide, window))
    found = {tuple(steps): count for count, steps in peer.mine().itertuples(index=False)}
    ours = {tuple(steps): count for steps, count in miner.sequences()[:, :2].rows()}
    assert ours == {steps: count for steps, count in found.items() if len(steps) > 1}

    name = f"{case.name}, {len(ours):,} sequences"
    yield Comparison(
        f"{name}: a slide", min(times), "rusket, input prepared", seconds(peer.mine, 2)
    )

    def from_frame() -> None:
        Miner(slide=window, **given).add(visits.head(window))

    theirs = seconds(lambda: prepared(visits.head(window)).mine(), 2)
    yield Comparison(
        f"{name}: first window, from a frame", seconds(from_frame, 2), "rusket", theirs
    )


def run() -> Iterator[Comparison]:
    for case in _cases():
        if case.histories:
            yield from _compare(case)
