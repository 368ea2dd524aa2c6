"""Sales for trials: a live feed, or with `--days` a till's export."""

import csv
import signal
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any
from uuid import uuid4

import cyclopts
from cyclopts import Parameter, validators

from stream_fim.events.types import encoder, iso_time
from stream_fim.simulation.assortment import product_table
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import story

_DAY_S = 120
"""How long a day of the planted story lasts."""


def messages(chain: Chain) -> Iterator[dict[str, Any]]:
    for batch in chain.hours():
        for store, codes in zip(batch.fields["store"], batch.items.tolist(), strict=True):
            if codes:
                yield {"store": store, "items": [batch.names[code] for code in codes]}


def receipt_lines(chain: Chain, days: int) -> Iterator[tuple[object, ...]]:
    yield "Receipt", "Time", "Store", "Product", "Line total"
    for hour, batch in enumerate(islice(chain.hours(), 24 * days)):
        assert batch.times is not None and batch.amounts is not None
        paid = iter(batch.amounts.tolist())
        baskets = zip(
            batch.times.tolist(), batch.fields["store"], batch.items.tolist(), strict=True
        )
        for number, (time_ms, store, codes) in enumerate(baskets):
            receipt = f"{hour}-{number}", iso_time(time_ms), store
            yield from ((*receipt, batch.names[code], f"{next(paid):.2f}") for code in codes)


def feed(
    *,
    rate: Annotated[float, Parameter(validator=validators.Number(gt=0))] = 100,
    baskets: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    days: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    products: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Print simulated baskets as JSON Lines, stamped with the time of printing.

    A promotion starts after about 10 minutes, a stock-out after 13 and a new product after 16.

    Parameters
    ----------
    rate
        Baskets a second.
    baskets
        Stop after this many.
    seed
        The same seed gives the same items.
    days
        In place of the live feed, print this many days from 5 January 2026 at once, as receipt
        lines in CSV. The promotion starts after 14 days.
    products
        In place of the live feed, print the product table in CSV.
    """
    if products:
        csv.writer(sys.stdout, lineterminator="\n").writerows(product_table())
        return
    if days is not None:
        chain = Chain(seed=seed, baskets_a_day=4000, supermarket=True, changes=story(day=14))
        csv.writer(sys.stdout, lineterminator="\n").writerows(receipt_lines(chain, days))
        return
    chain = Chain(seed=seed, baskets_a_day=rate * _DAY_S, rhythm=0, changes=story(day=5))
    run, began = uuid4().hex[:8], time.monotonic()
    for number, message in enumerate(islice(messages(chain), baskets)):
        if (early := began + number / rate - time.monotonic()) > 0:
            sys.stdout.buffer.flush()
            time.sleep(early)
        stamp = {"id": f"{run}-{number}", "time": iso_time(time.time_ns() // 1_000_000)}
        sys.stdout.buffer.write(encoder.encode(stamp | message) + b"\n")


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):  # End quietly when the reader does.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    cyclopts.run(feed)
