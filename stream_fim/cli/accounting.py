"""What a command that reads files says about its records, and where it keeps rejected ones."""

import os
import shlex
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Self

from stream_fim.baskets.account import Account
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.cli.first_screen import doubtful_products
from stream_fim.cli.table import counted
from stream_fim.errors import UsageError
from stream_fim.events import types
from stream_fim.events.types import BasketRejected, Event
from stream_fim.input.files.reader import Feed

_MOST_NOTES = 5
_ADVICE = {
    "empty": "no record has an item with a quantity above zero; "
    "check --item-column and --quantity-column, or give --no-refunds",
    "not_a_sale": "their types or statuses say that they are no sales; see --no-refunds",
    "no_time": "they have no times; give --time-column, or a number of baskets as --window",
    "bad_time": "their times cannot be read; check --time-column and --date-order",
    "future": "their times are in the future; check --time-column and --timezone",
    "late": "they are older than the window in --state; use another folder",
}


class Rejects:
    """Notes the first rejected record of each reason and, given a path, adds them all to it.

    Only its owner can read that file: originals can hold customer data.
    """

    def __init__(self, feed: Feed, path: Path | None) -> None:
        self.first: dict[str, BasketRejected] = {}
        self._file: IO[bytes] | None = None
        if path is None:
            return
        if path.is_file() and any(
            source.path and path.samefile(source.path) for source in feed.sources
        ):
            raise UsageError(
                f"--rejects {path} is also among the input; give it a place of its own"
            )
        try:
            self._file = os.fdopen(
                os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab"
            )
        except OSError as error:
            raise UsageError(f"cannot write --rejects {path}: {error.strerror}") from None

    def add(self, events: list[Event]) -> None:
        """Note the `basket.rejected` events among these."""
        if BasketRejected not in set(map(type, events)):
            return
        rejected = [event for event in events if isinstance(event, BasketRejected)]
        for event in rejected:
            self.first.setdefault(event.reason, event)
        if self._file is not None:
            self._file.write(types.encoder.encode_lines(rejected))
            self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()


def account_lines(feed: Feed, account: Account, rejects: Rejects) -> Iterator[str]:
    """The role that each column was given, and what became of every record."""
    yield from (f"Input: {note}" for note in feed.notes[:_MOST_NOTES])
    if len(feed.notes) > _MOST_NOTES:
        yield f"Input: and {len(feed.notes) - _MOST_NOTES:,} more forms"
    lines = f" (from {counted(feed.lines, 'lines')})" if feed.lines else ""
    outcomes = {
        "counted": account.counted,
        **({"outside the period": feed.period.left_out} if feed.period.left_out else {}),
        **+account.tallied,
        "rejected": account.rejected.total(),
    }
    figures = ", ".join(f"{count:,} {name}" for name, count in outcomes.items())
    yield f"Read {counted(sum(outcomes.values()), 'records')}{lines}: {figures}."
    if feed.period.undated:
        yield f"  {feed.period.undated:,} of those outside the period have no time."
    for reason, count in account.rejected.most_common():
        first = rejects.first[reason]
        yield f"  {count:,} {reason}, first at {first.source}:{first.position}: {first.detail}"


def catalogue_lines(catalogue: Catalogue) -> Iterator[str]:
    """How the product table was read, what it lacks, and what may be wrong with the exclusions."""
    if table := catalogue.settings.products:
        yield f"Products: {counted(len(table.rows), 'codes')}; {table}."
        sold = filter(None, catalogue.names[catalogue.products])
        if lacking := sorted(filter(catalogue.listings.lacks, sold)):
            examples = ", ".join(lacking[:3]) + ", ..." * (len(lacking) > 3)
            yield f"  The table lacks {counted(len(lacking), 'codes')}, still mined: {examples}"
    for item in doubtful_products(catalogue)[:_MOST_NOTES]:
        name = catalogue.descriptions.get(item, item)
        yield f"{name} is mined as a product. If it is not one, add --exclude {shlex.quote(item)}"
    yield from _idle_exclusions(catalogue)


def _idle_exclusions(catalogue: Catalogue) -> Iterator[str]:
    """A line for each name in --exclude that no basket held, with the likeliest one meant."""
    for name in catalogue.settings.exclude:
        if (folded := catalogue.fold(name)) in catalogue.dimensions.met_exclusions:
            continue
        items = {catalogue.fold(item): item for item in filter(None, catalogue.names)}
        for code, description in catalogue.descriptions.items():
            items.setdefault(catalogue.fold(description), f"{code}, the code of {description}")
        guesses = (f"; did you mean {items[key]}?" for key in get_close_matches(folded, items, 1))
        yield f"--exclude {name} matched no item{next(guesses, '.')}"


def no_baskets(account: Account, feed: Feed | None = None) -> UsageError:
    """Why nothing counted, and what to try."""
    if feed and feed.period.left_out and not account.read:
        return UsageError("no baskets: none is in the period; check --since and --until")
    if not account.read:
        return UsageError("no baskets: the input has no records")
    ((reason, _),) = (account.tallied + account.rejected).most_common(1)
    advice = _ADVICE.get(reason, "the reasons are above; --rejects FILE keeps the records")
    return UsageError(f"no baskets: {advice}")
