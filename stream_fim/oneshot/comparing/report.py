"""A comparison as one page. Product names are users' text, so all of it is escaped."""

from collections.abc import Iterator, Mapping
from html import escape
from math import log2

import polars as pl

from stream_fim.oneshot.comparing.wording import HEADER, Row, cells, sections

_FIRST_ROWS, _MOST_ROWS = 15, 1000
_DOUBLINGS = 6
"""How far the drawing of an interval reaches on each side of 1."""
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 1200px; margin: auto; padding: 12px 24px; }
p { margin: 4px 0; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 8px; border-bottom: 1px solid #8884; text-align: right; white-space: nowrap; }
tr > :first-child { width: 40%; text-align: left; white-space: normal; overflow-wrap: anywhere; }
summary { padding: 8px; cursor: pointer; }
.more { color: light-dark(#0f766e, #4fd1c0); }
.less { color: light-dark(#b93815, #ff9872); }
</style>"""
_KEY = (
    "A ratio of 2 is twice as often in this as in that. For a pair it is the ratio of its lifts. "
    "Excess is how many more baskets this has than it would at the rate of that. "
    "The strongest evidence comes first."
)


def report(title: str, notes: list[str], frame: pl.DataFrame, tested: Mapping[str, int]) -> str:
    parts = [_HEAD, f"<title>{escape(title)}</title><h1>{escape(title)}</h1>"]
    parts += (f"<p>{escape(note)}</p>" for note in (*notes, _KEY))
    for heading, rows in sections(frame, tested):
        parts += [f"<h2>{escape(heading)}</h2>", *_table(rows[:_FIRST_ROWS])]
        if rest := list(_table(further := rows[_FIRST_ROWS:_MOST_ROWS])):
            parts += [f"<details><summary>The next {len(further):,}</summary>", *rest, "</details>"]
    return "\n".join(parts)


def _table(rows: pl.DataFrame) -> Iterator[str]:
    if rows.height:
        names = "".join(f"<th>{name}</th>" for name in ("name", *HEADER, "less | more"))
        yield f"<table><tr>{names}</tr>"
        for row in rows.iter_rows(named=True):
            texts = "".join(f"<td>{escape(cell)}</td>" for cell in cells(row))
            yield f"<tr>{texts}<td>{_drawing(row)}</td></tr>"
        yield "</table>"


def _drawing(row: Row) -> str:
    """The ratio and its interval on a scale of doublings, with a line at 1."""
    if row["ratio"] is None:
        return ""
    ratios = (row[name] for name in ("ratio_low", "ratio", "ratio_high"))
    low, at, high = (round(10 * log2(min(max(r, 2**-_DOUBLINGS), 2**_DOUBLINGS))) for r in ratios)
    return (
        f'<svg class="{"more" if row["ratio"] > 1 else "less"}" width="130" height="14" '
        'viewBox="-65 -7 130 14" aria-hidden="true"><path d="M0 -7V7" stroke="gray"/>'
        f'<path d="M{low} 0H{high}" stroke="currentColor" stroke-width="2"/>'
        f'<circle cx="{at}" r="3.5" fill="currentColor"/></svg>'
    )
