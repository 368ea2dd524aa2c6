"""What `replay` says on standard error: how far it is, and at the end what it found."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from stream_fim.baskets.account import Account
from stream_fim.baskets.scopes import ALL
from stream_fim.cli.output import counted, tell
from stream_fim.cli.replaying import Replay
from stream_fim.errors import UsageError
from stream_fim.events.types import BasketRejected, Event
from stream_fim.miner import Miner

_MOST_NOTES = 5
_LOWER = "a lower --min-count and --min-support"


@contextmanager
def progress_bar(share: Callable[[], float], records: Callable[[], int]) -> Iterator[None]:
    """Shown on a terminal only, where events scroll past above it."""

    def bar() -> RenderableType:
        row = Table.grid(padding=(0, 1))
        done = share()
        row.add_row(
            ProgressBar(total=1, completed=done, width=40, pulse=done == 0),
            f"{done:.0%}" if done else "",
            f"{records():,} records" if records() else "reading",
        )
        return row

    if not sys.stderr.isatty():
        yield
        return
    shared = sys.stdout.isatty()
    with Live(
        console=Console(stderr=True), get_renderable=bar, transient=True, redirect_stdout=shared
    ):
        yield


class Summary:
    def __init__(self) -> None:
        self._started = perf_counter()
        self._events = 0
        self._first_rejected: dict[str, BasketRejected] = {}

    def add(self, events: list[Event]) -> None:
        self._events += len(events)
        if BasketRejected in set(map(type, events)):
            for event in events:
                if isinstance(event, BasketRejected):
                    self._first_rejected.setdefault(event.reason, event)

    def tell(self, run: Replay) -> None:
        """Raises `UsageError` if the input held no basket."""
        tell("\n".join(self._input(run)))
        account = run.miner.account
        has_baskets = account.counted or account.tallied["duplicate"] or run.bookmarks.skipped
        if not has_baskets and (account.read or not run.miner.scopes):
            raise UsageError(f"no baskets: {_why_no_baskets(account)}")
        if ALL in run.miner.scopes:
            tell("\n".join(self._result(run.miner)))

    def _input(self, run: Replay) -> Iterator[str]:
        yield from (f"Input: {note}" for note in run.feed.notes[:_MOST_NOTES])
        for name in run.bookmarks.replaced:
            yield f"{name} has changed since it was last replayed, so all of it counts as new."
        if run.bookmarks.skipped:
            yield f"Passed over {counted(run.bookmarks.skipped, 'records')} that the state already holds."
        account = run.miner.account
        lines = f" (from {counted(run.feed.lines, 'lines')})" if run.feed.lines else ""
        outcomes = {
            "counted": account.counted,
            **+account.tallied,
            "rejected": account.rejected.total(),
        }
        yield f"Read {counted(account.read, 'records')}{lines}: {_counts(outcomes.items())}."
        for reason, count in account.rejected.most_common():
            first = self._first_rejected[reason]
            yield f"  {count:,} {reason}, first at {first.source}:{first.position}: {first.detail}"

    def _result(self, miner: Miner) -> Iterator[str]:
        settings, scope, shape = miner.settings, miner.scopes[ALL], miner.shape
        assert shape is not None
        yield (
            f"Settings: window {shape.window}, slide {shape.slide}, "
            f"min_support {float(settings.support):g}, min_count {settings.count_floor}, "
            f"min_confidence {float(settings.confidence):g}, "
            f"max_length {settings.length_cap or 'none'}."
        )
        baskets, model = scope.engine.table.baskets, scope.model
        rules = len(model.rules.itemsets) if "rules" in settings.outputs else None
        found = [("baskets", baskets), ("itemsets", len(model.itemsets)), ("rules", rules)]
        budget = " (over max_patterns)" if scope.state.raised else ""
        yield f"Last window: {_counts(found)}, at count {model.threshold:,}{budget}."
        if not len(model.itemsets):
            yield f"No item is in {model.threshold:,} of its baskets. Try {_LOWER}, or a longer --window."
        elif rules == 0 and settings.length_cap != 1:
            yield f"No rule passes. Try a lower --min-confidence, or {_LOWER}."
        if settings.scope and len(miner.scopes) == 1:
            yield f"No record has a {settings.scope}, so the only scope is {ALL}."
        scopes = f" in {len(miner.scopes):,} scopes" if len(miner.scopes) > 1 else ""
        yield f"Sent {counted(self._events, 'events')}{scopes} in {perf_counter() - self._started:.1f} s."


def _counts(counts: Iterable[tuple[str, int | None]]) -> str:
    return ", ".join(counted(count, name) for name, count in counts if count is not None)


def _why_no_baskets(account: Account) -> str:
    if not account.read:
        return "the input has no records"
    reasons: Counter[str] = account.tallied + account.rejected
    return {
        "empty": "no record has an item with a quantity above zero; "
        "check --item-column and --quantity-column",
        "no_time": "they have no times; give --time-column, or a number of baskets as --window",
        "bad_time": "their times cannot be read; check --time-column and --date-order",
        "future": "their times are in the future; check --time-column and --timezone",
        "late": "they are older than the window in --state; use another folder",
    }.get(reasons.most_common(1)[0][0], "the reasons are above; --rejects FILE keeps the records")
