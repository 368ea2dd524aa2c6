"""`stream-fim demo`: the simulated chain, the real miner and the dashboard, in one process."""

import time
from itertools import count, islice
from typing import Annotated

from cyclopts import Parameter, validators

from stream_fim.cli.options import Format
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import DAY_MS
from stream_fim.web.settings import WebSettings

_PAST_DAYS = 14
_SETTINGS = StreamSettings(window="14d", slide="3h", scope="store")


def demo(
    *,
    web: Annotated[WebSettings | None, Parameter(name="*", group="Dashboard")] = None,
    speed: Annotated[float, Parameter(validator=validators.Number(gt=0))] = 3,
    days: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    format: Format = None,
) -> None:
    """Mine a simulated chain of shops, with a promotion, a stock-out and a new product to find.

    Parameters
    ----------
    speed
        Simulated hours a second.
    days
        Stop after this many simulated days. The default is to run until Ctrl-C.
    seed
        Another seed gives other shoppers.
    """
    from stream_fim.cli.output import Printer, tell
    from stream_fim.events.types import ItemShifted, LiftShifted
    from stream_fim.miner import Miner
    from stream_fim.simulation.assortment import product_table
    from stream_fim.simulation.chain import Chain
    from stream_fim.simulation.changes import story
    from stream_fim.web.alerts import in_words
    from stream_fim.web.server import Server, stop_on_sigterm

    # From a Monday, so that a seed tells the same story on any day.
    weeks = (time.time_ns() // 1_000_000 - Chain.start_ms) // (7 * DAY_MS)
    start_ms = Chain.start_ms + (7 * weeks - _PAST_DAYS) * DAY_MS
    changes = story(day=_PAST_DAYS)
    chain = Chain(
        seed=seed, baskets_a_day=4000, supermarket=True, changes=changes, start_ms=start_ms
    )
    miner = Miner(**_SETTINGS.given, products=product_table())
    printer = Printer(format, rows=2)
    stop_on_sigterm()
    with Server(web or WebSettings(), "catching_up") as server:
        tell(f"Mining {_PAST_DAYS} days of sales in {len(chain.stores)} stores for {server.url}")
        for day in range(_PAST_DAYS):
            server.apply(events := miner.add(chain.days(day, day + 1)))
            if printer.format == "jsonl":
                printer.print(events)
        server.set_state("live")
        tell(f"Dashboard: {server.url} (Ctrl-C stops it)")

        for hour in islice(count(24 * _PAST_DAYS), None if days is None else 24 * days):
            due = time.monotonic() + 1 / speed
            for change in changes:
                if change.is_on(hour / 24) and not change.is_on((hour - 1) / 24):
                    tell(f"In the shops: {change}.")
            server.apply(events := miner.add(chain.hour(hour)))
            if printer.format == "table":  # All of them would scroll by too fast to read.
                events = [e for e in events if e.scope == "all" and e.topic != "itemsets"]
            printer.print(events)
            for event in events:
                if isinstance(event, LiftShifted | ItemShifted) and event.scope == "all":
                    tell(f"Alert: {in_words(event)[0]}. See {server.url}")
            time.sleep(max(0, due - time.monotonic()))
