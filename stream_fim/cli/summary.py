"""What `replay` says at its end."""

from collections.abc import Iterator

from stream_fim.baskets.scopes import ALL
from stream_fim.cli.accounting import Rejects, account_lines, catalogue_lines, no_baskets
from stream_fim.cli.in_force import NOTHING_FOUND, bar_lines, thresholds
from stream_fim.cli.output import tell
from stream_fim.cli.table import counted
from stream_fim.streaming.replay import Replay
from stream_fim.streaming.stream import Stream

_LOWER = "a lower --min-count and --min-support"


def tell_summary(run: Replay, rejects: Rejects, seconds: float) -> None:
    """Print the account and the last window. Raises `UsageError` if no basket counted."""
    stream, bookmarks, account = run.stream, run.bookmarks, run.stream.account
    for name in bookmarks.replaced:
        tell(f"{name} has changed since it was last replayed, so all of it counts as new.")
    if bookmarks.skipped:
        tell(f"Passed over {counted(bookmarks.skipped, 'records')} that the state already holds.")
    tell("\n".join(account_lines(run.feed, account, rejects)))
    has_baskets = account.counted or account.tallied["duplicate"] or bookmarks.skipped
    if not has_baskets and (account.read or not stream.scopes):
        raise no_baskets(account, run.feed)
    if ALL in stream.scopes:
        tell("\n".join(_result(stream)))
    scopes = f" in {len(stream.scopes):,} scopes" if len(stream.scopes) > 1 else ""
    tell(f"Sent {counted(run.events, 'events')}{scopes} in {seconds:.1f} s.")


def _result(stream: Stream) -> Iterator[str]:
    settings, shape, last = stream.settings, stream.shape, stream.scopes[ALL].summary()
    assert shape is not None
    yield from catalogue_lines(stream.scopes[ALL].catalogue)
    yield f"Settings: window {shape.window}, slide {shape.slide}, {thresholds(settings)}."
    has_rules = "rules" in settings.emit and settings.max_length != 1
    names = ["baskets", "itemsets", "rules"][: 2 + has_rules]
    found = ", ".join(counted(getattr(last, name), name) for name in names)
    raised = " (over max_patterns)" if last.over_budget else ""
    yield f"Last window: {found}, at count {last.min_count:,}{raised}."
    if last.bars:
        yield from bar_lines(last.bars, is_stream=True)
        if has_rules and not last.rules:
            yield f"{NOTHING_FOUND} Try a longer --window, or --select all."
    elif not len(stream.scopes[ALL].patterns.model.itemsets):
        yield f"No item is in {last.min_count:,} baskets. Try {_LOWER}, or a longer --window."
    elif has_rules and not last.rules:
        yield f"No rule passes. Try a lower --min-confidence, or {_LOWER}."
    if followed := last.sequences:
        found = f"{followed.size:,} among {counted(followed.customers, 'customers')}"
        raised = " (over max_patterns)" if followed.over_budget else ""
        yield f"Sequences: {found}, at count {followed.min_count:,}{raised}."
        if last.baskets and not followed.customers:
            yield "Sequences need baskets with a customer, and with a time if a gap is a duration."
