"""How a table is to be read, and what to say when that cannot be told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stream_fim.errors import UsageError
from stream_fim.input.files.refunds import Refunds
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import named, recognise

MAX_COLUMNS = 100_000
CELLS_A_PART = 16_000_000
"""How many cells are parsed at once, counting those that a short row leaves out."""
SAMPLE_ROWS = 200
Sample = Sequence[Sequence[str]]
"""A table's first rows, as trimmed text."""
Columns = dict[str, Sequence[str]]
"""The same, by column."""
Roles = dict[str, tuple[str, ...]]
"""The columns that play each role."""

_AS_SPACES = str.maketrans("10", " \N{NO-BREAK SPACE}")
_LAYOUT_WORDS = {"lines": "receipt lines", "baskets": "a basket a row", "onehot": "a one-hot table"}


@dataclass(frozen=True)
class Plan:
    """A plan with no header is for rows that hold nothing but items."""

    layout: str
    header: tuple[str, ...]
    roles: Roles
    """In a one-hot table, the items are the columns of no role."""
    list_separator: str | None = None
    """What separates the items within a cell."""
    decimal_comma: bool | None = None
    """None if no number settles it."""
    refunds: Refunds = Refunds()  # noqa: RUF009

    def columns(self, role: str) -> tuple[str, ...]:
        return self.roles.get(role, ())

    @property
    def taken(self) -> set[str]:
        return taken_by(self.roles)

    @property
    def spare(self) -> tuple[str, ...]:
        """The columns that have no role and hold no items."""
        if self.layout == "onehot":
            return self.columns("ignored")
        taken = self.taken
        return tuple(name for name in self.header if name not in taken)

    def __str__(self) -> str:
        roles = ", ".join(
            f"{role} = {' + '.join(names) if len(names) < 5 else f'{names[0]} to {names[-1]}'}"
            for role, names in self.roles.items()
        )
        refunds = f", refunds by {' or '.join(self.refunds.columns)}" * bool(self.refunds.columns)
        return _LAYOUT_WORDS[self.layout] + (f" with {roles}" if roles else "") + refunds


def taken_by(roles: Roles) -> set[str]:
    return {name for names in roles.values() for name in names}


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UsageError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "export it as receipt lines, with a row for each item bought"
        )


def header_of(row: Sequence[str]) -> tuple[str, ...]:
    """Distinct names, also for blank and repeated cells.

    A repeat ends in its number, written in two kinds of space, which trimming takes off again.

    >>> header_of(["tea", "", "tea"])
    ('tea', 'column 2', 'tea ')
    """
    names: list[str] = []
    seen: Counter[str] = Counter()
    for number, cell in enumerate(row, 1):
        name = cell.replace("\0", "").strip() or f"column {number}"
        # Polars would take * and ^...$ for patterns.
        repeat = seen[name] + (name == "*" or name[0] + name[-1] == "^$")
        seen[name] += 1
        names.append(name + f"{repeat:b}".translate(_AS_SPACES) if repeat else name)
    return tuple(names)


def column_of(given: str, header: Sequence[str]) -> str | None:
    """The column that the user gave by name or by number."""
    if given.isdecimal() and 0 < int(given) <= len(header):
        return header[int(given) - 1]
    return named(given, header)


def listed(header: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in header[:30]) + (", ..." if len(header) > 30 else "")


def not_understood(header: Sequence[str], reading: ReadSettings) -> UsageError:
    columns = f"The columns are: {listed(header)}"
    for role, names in reading.columns.items():
        for name in names:
            if not column_of(name, header):
                return UsageError(f"--{role}-column {name} is not there. {columns}")
    if reading.layout == "onehot":
        return UsageError(f"no column holds marks such as 1 and 0. {columns}")
    known = {*recognise(tuple(header)), *reading.columns}
    missing = [role for role in ("basket", "item") if role not in known] or ["basket", "item"]
    return UsageError(
        f"cannot tell which column is the {' and which the '.join(missing)}. {columns}. "
        f"Give {' and '.join(f'--{role}-column' for role in missing)} a name or a number "
        "(--basket-column can repeat), or give --layout baskets if each row is a basket "
        "(and --skip-rows for a heading), or --layout onehot if each column is an item"
    )
