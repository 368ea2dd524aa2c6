"""A comparison in words and figures for people, which the terminal and the report share."""

from collections.abc import Iterator, Mapping
from math import isinf
from typing import Any

import polars as pl
from rich.cells import cell_len

from stream_fim.escaping.terminal import printable
from stream_fim.oneshot.comparing.differences import KINDS
from stream_fim.oneshot.comparing.sides import Sides
from stream_fim.rules.findings.evidence import MOST_PRODUCTS
from stream_fim.settings.comparing import CompareSettings

HEADER = ("this", "that", "ratio", "95% interval", "excess", "corrected p")
_WIDEST_NAME = 60
Row = dict[str, Any]


def title(settings: CompareSettings) -> str:
    return f"{', '.join(settings.this)} against {', '.join(settings.that) or 'the rest'}"


def notes(sides: Sides, settings: CompareSettings) -> Iterator[str]:
    for name, specs, flags in (
        ("This", settings.this, sides.is_this),
        ("That", settings.that, ~sides.is_this),
    ):
        sizes = sides.baskets.lengths[flags]
        baskets = f"{len(sizes):,} basket{'s' * (len(sizes) != 1)}"
        yield f"{name}: {', '.join(specs) or 'the rest'}, {baskets} of {sizes.mean():.1f} items."
    if sides.overlap:
        yield f"Baskets that fit both ({sides.overlap:,}) are counted in this alone."
    if giants := int((sides.baskets.lengths > MOST_PRODUCTS).sum()):
        yield f"Baskets of over {MOST_PRODUCTS} items ({giants:,}) count, but not in pairs' ratios."
    repeats = ", and p-values for repeat customers too" * bool((sides.groups >= 0).any())
    yield f"Counts are baskets. Ratios allow for basket size{repeats}."


def sections(frame: pl.DataFrame, tested: Mapping[str, int]) -> Iterator[tuple[str, pl.DataFrame]]:
    """The heading and rows of each kind of which any was tested."""
    for kind, plural in KINDS.items():
        if tested[kind]:
            rows = frame.filter(kind=kind)
            yield f"{plural.capitalize()}: {rows.height:,} of {tested[kind]:,} differ", rows
    if not any(tested.values()):
        yield "Nothing is in enough baskets to be tested; lower min_count", frame


def cells(row: Row) -> tuple[str, ...]:
    """The name, and then the figures under `HEADER`."""
    p_value, is_known = row["corrected_p_value"], row["ratio"] is not None
    return (
        " + ".join(row["names"]),
        f"{row['this_count']:,}",
        f"{row['that_count']:,}",
        _ratio(row["ratio"]) if is_known else "",
        f"{_ratio(row['ratio_low'])} to {_ratio(row['ratio_high'])}" if is_known else "",
        f"{round(row['excess']):+,}" if is_known else "",
        "<1e-99" if p_value < 1e-99 else f"{p_value:.1g}",
    )


def table(notes: list[str], frame: pl.DataFrame, tested: Mapping[str, int], top: int | None) -> str:
    lines = list(map(printable, notes))
    for heading, part in sections(frame, tested):
        shown = part.head(top or part.height).iter_rows(named=True)
        rows = [tuple(map(printable, cells(row))) for row in shown]
        rows.insert(0, (heading, *HEADER) if rows else (heading,))
        first, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
        lines.append("")
        for name, *figures in rows:
            padding = " " * (min(first, _WIDEST_NAME) - cell_len(name))
            lines.append("  ".join([name + padding, *map(str.rjust, figures, widths)]))
    return "\n".join(lines)


def _ratio(ratio: float) -> str:
    """
    >>> [_ratio(r) for r in (0.0, 0.456, 12.34, 1234.5, float("inf"))]
    ['0.00', '0.46', '12.3', '1,234', 'inf']
    """
    return "inf" if isinf(ratio) else f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}"
