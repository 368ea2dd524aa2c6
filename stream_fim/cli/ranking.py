"""The findings of `mine` as a table with headings, best first."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from stream_fim.cli.wording import Wording, padded, terminal_width, wrapped
from stream_fim.events.types import RuleEvent

_HEADING = "Baskets with -> also have"
_NARROWEST = 24
# Each column's heading, field and format.
_COLUMNS = (
    ("Baskets", "count", ","),
    ("Confidence", "confidence", ".0%"),
    ("Lift", "lift", ",.1f"),
    ("Extra", "excess", ",.0f"),
    ("Value", "value", ",.0f"),
)
_MEANINGS = {
    "Confidence": "Confidence: how often the baskets with the first also have the second.",
    "Lift": "Lift: that, as a multiple of how often any basket has it.",
    "Extra": "Extra: the baskets beyond chance, allowing for basket size.",
    "Value": "Value: an estimate of what those extra baskets spent on the second.",
}


def ranking_lines(rules: Sequence[RuleEvent], wording: Wording) -> Iterator[str]:
    """A column that no rule has a figure for is left out."""
    columns = {
        heading: [heading, *cells]
        for heading, field, form in _COLUMNS
        if any(cells := [_cell(getattr(rule, field), form) for rule in rules])
    }
    widths = [max(map(len, cells)) + 2 for cells in columns.values()]
    room = (width := terminal_width()) and max(_NARROWEST, width - sum(widths))
    patterns = [[_HEADING], *(wrapped(wording.rule(rule), room) for rule in rules)]
    widest = min(max(cell_len(line) for lines in patterns for line in lines), room or 100)
    yield ""
    for (first, *others), *cells in zip(patterns, *columns.values(), strict=True):
        yield padded(first, widest) + "".join(map(str.rjust, cells, widths))
        yield from others
    yield ""
    yield from (meaning for heading, meaning in _MEANINGS.items() if heading in columns)
    yield ""


def _cell(figure: object, form: str) -> str:
    return format(figure, form) if isinstance(figure, int | float) else ""
