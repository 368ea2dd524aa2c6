"""How a table is to be read, and what to say when that cannot be told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stream_fim.errors import UsageError
from stream_fim.input.schema.sales import Markers
from stream_fim.input.schema.sample import Roles, described, listed, taken_by
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import NO_COLUMN, named, recognise

MAX_COLUMNS = 100_000
CELLS_A_PART = 16_000_000
"""How many cells are parsed at once, counting those that a short row leaves out."""
Sample = Sequence[Sequence[str]]
"""A table's first rows, as trimmed text."""

_AS_SPACES = str.maketrans("10", " \N{NO-BREAK SPACE}")
_LAYOUT_WORDS = {
    "lines": "receipt lines",
    "baskets": "a basket a row",
    "onehot": "a one-hot table",
    "products": "the names of products",
}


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
    list_form: Literal["plain", "counted", "objects"] = "plain"
    """How a cell writes each item: tea, 2 x tea, or {"sku": "tea"}."""
    padding: str | None = None
    """The word that fills up short rows of items."""
    markers: Markers = ()
    reads_signs: bool = True
    """Whether a negative amount is a refund."""
    goes_by_name: bool = False
    """Whether a line with no code has its description for an item."""
    continues: bool = False
    """Whether a line with no receipt number belongs to the receipt above."""
    first_line_only: tuple[str, ...] = ()
    """The markers that stand on a receipt's first line for all of it."""
    like_quantities: tuple[str, ...] = ()
    """The unused columns in which a negative number is asked about."""
    nested_lines: str | None = None
    """In JSON, the list whose entries are the rows, each with the fields of its message."""
    is_changes: bool = False
    """Whether the rows are Debezium's inserts, updates and deletes."""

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
        taken = self.taken - {
            n for role in ("amount", "total", "tracker") for n in self.columns(role)
        }
        return tuple(name for name in self.header if name not in taken)

    def __str__(self) -> str:
        roles = f" with {text}" if (text := described(self.roles)) else ""
        markers = " or ".join(name for name, _ in self.markers)
        return (
            _LAYOUT_WORDS[self.layout]
            + roles
            + f", refunds and voids by {markers}" * bool(markers)
            + f", padded with {self.padding}" * bool(self.padding)
        )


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


def not_understood(header: Sequence[str], reading: ReadSettings) -> UsageError:
    columns = f"The columns are: {listed(header)}"
    for role, names in reading.columns.items():
        for name in names:
            if name != NO_COLUMN and not column_of(name, header):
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
