"""Tables and charts for Jupyter. Product names are users' text, so all of it is escaped."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from stream_fim.errors import StreamFimError
from stream_fim.events.types import Event
from stream_fim.results.patterns import Patterns
from stream_fim.results.records import records

if TYPE_CHECKING:
    import polars as pl

_ROWS = 10


@dataclass(frozen=True, repr=False)
class Charts:
    """The dashboard's views of the rules. Jupyter shows them, and they need no server."""

    html: str
    """A whole page, which can be written to a file."""

    def __repr__(self) -> str:
        return "<Charts: show them in a notebook, or write their `html` to a file>"

    def _repr_html_(self) -> str:
        # Without allow-same-origin, the page cannot reach the notebook or its kernel.
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="Charts of the rules" '
            f'style="width:100%;height:720px;border:0" srcdoc="{escape(self.html)}"></iframe>'
        )


def charts_of(patterns: Patterns, lists: list[Event], title: str) -> Charts:
    from stream_fim.web.report import report

    events = (event for some in records(patterns, ("items", "rules")) for event in some)
    return Charts(report([*events, *lists], title, patterns.settings.prefixes))


def overview(heading: str, queries: Mapping[str, Callable[[], "pl.DataFrame"]]) -> str:
    """HTML with the first rows of each query, or with the reason why it has no answer."""
    parts = [_tag("p", heading)]
    for name, query in queries.items():
        try:
            parts += _table(name, query())
        except StreamFimError as error:
            parts.append(_tag("p", f"{name}: {error}"))
    # The classes keep MathJax from typesetting what lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(name: str, frame: "pl.DataFrame") -> Iterator[str]:
    if frame.height:
        shown = frame.head(_ROWS)
        yield "<table>" + _tag("caption", f"{name}: {shown.height} of {frame.height:,}")
        yield f"<thead><tr>{''.join(_tag('th', column) for column in frame.columns)}</tr></thead>"
        for row in shown.iter_rows():
            yield f"<tr>{''.join(_tag('td', _text(cell)) for cell in row)}</tr>"
        yield "</table>"


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return " + ".join(map(_text, cell))
    return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"
