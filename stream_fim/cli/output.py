"""Events on standard output, and words on standard error."""

import sys
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from textwrap import TextWrapper
from typing import Literal

from msgspec import UNSET, structs

from stream_fim.cli.table import EventTable
from stream_fim.cli.wording import terminal_width
from stream_fim.escaping.terminal import printable_data, printable_lines
from stream_fim.events import types
from stream_fim.events.types import BasketRejected, Event


def tell(text: str) -> None:
    """Write lines to standard error. On a terminal, long ones are broken between words."""
    text = printable_lines(text)
    if width := terminal_width(sys.stderr):
        wrapper = TextWrapper(width, "", "  ", break_long_words=False, break_on_hyphens=False)
        text = "\n".join(map(wrapper.fill, text.split("\n")))
    # In one write, so that another program in a pipeline cannot cut in before the line ends.
    print(f"{text}\n", end="", file=sys.stderr, flush=True)


def write_all(data: bytes) -> None:
    """Write all the bytes to standard output, which may take only some if it is unbuffered."""
    rest = memoryview(printable_data(data) if sys.stdout.isatty() else data)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]


def write_lines(lines: Iterable[str]) -> None:
    """Write to standard output, with escapes for what its encoding lacks."""
    text, encoding = "".join(f"{line}\n" for line in lines), sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


class Printer:
    """Prints events as JSON Lines, or as an `EventTable` of that many `rows`."""

    def __init__(
        self, format: Literal["table", "jsonl"] | None = None, rows: int | None = 5
    ) -> None:
        self.format = format or ("table" if sys.stdout.isatty() else "jsonl")
        self.table = EventTable(rows)

    def print(self, events: Iterable[Event]) -> None:
        """Write and flush. The original of a rejected record is never written."""
        events = events if isinstance(events, list) else list(events)
        if self.format == "jsonl":
            if BasketRejected in set(map(type, events)):
                events = [_without_original(event) for event in events]
            write_all(types.encoder.encode_lines(events))
        else:
            slides = groupby(events, attrgetter("scope", "seq"))
            write_lines(line for _, slide in slides for line in self.table.lines(list(slide)))
        sys.stdout.flush()


def _without_original(event: Event) -> Event:
    return structs.replace(event, original=UNSET) if isinstance(event, BasketRejected) else event
