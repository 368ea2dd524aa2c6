"""Patterns in words, cut to the width of a terminal."""

import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rich.cells import cell_len, chop_cells

from stream_fim.escaping.terminal import printable

_INDENT = "  "


def terminal_width(stream: TextIO | None = None) -> int | None:
    """None for a file or a pipe, where each row keeps to one line."""
    return (
        (shutil.get_terminal_size((0, 0)).columns or None)
        if (stream or sys.stdout).isatty()
        else None
    )


class Wording:
    """Names items. Once two codes have been seen with one name, each is shown with its code."""

    def __init__(self) -> None:
        self._codes: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, str] = {}

    def learn(self, names: Iterable[dict[str, str]]) -> None:
        for code, name in (pair for some in names for pair in some.items()):
            self._names[code] = name
            self._codes[name.casefold()].add(code.casefold())

    def items(self, items: Sequence[str], joint: str = "+ ") -> list[str]:
        """A phrase for each item. All but the first start with `joint`."""
        return [joint * (place > 0) + self.name(item) for place, item in enumerate(items)]

    def rule(self, event: Any) -> list[str]:
        first, *others = self.items(event.consequent)
        arrow = "-> not" if getattr(event, "negated", False) else "->"
        return [*self.items(event.antecedent), f"{arrow} {first}", *others]

    def name(self, code: str) -> str:
        name = self._names.get(code)
        is_shared = name and len(self._codes.get(name.casefold(), ())) > 1
        return printable(f"{name} ({code})" if is_shared else name or code)


def wrapped(phrases: Sequence[str], width: int | None) -> list[str]:
    """One line if they fit. Otherwise each starts a line, and only one that is too long is cut.

    >>> wrapped(["Green tea", "-> Jam"], 16), wrapped(["Very green tea", "-> Jam"], 12)
    (['Green tea -> Jam'], ['Very green', '    tea', '  -> Jam'])
    """
    if width is None or cell_len(whole := " ".join(phrases)) <= width:
        return [" ".join(phrases)]
    lines: list[str] = []
    for phrase in phrases:
        words = [
            part for word in phrase.split() for part in chop_cells(word, width - 2 * len(_INDENT))
        ]
        for place, word in enumerate(words):
            if place and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(_INDENT * (2 if place else bool(lines)) + word)
    return lines or [whole[:width]]


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
