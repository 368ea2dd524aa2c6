"""How a summary says which patterns were shown."""

from collections.abc import Iterator

from stream_fim.cli.table import counted
from stream_fim.events.types import FindingBars
from stream_fim.rules.findings.evidence import MOST_PRODUCTS
from stream_fim.settings.patterns import PatternSettings

NOTHING_FOUND = "Nothing sells together beyond chance."


def thresholds(settings: PatternSettings) -> str:
    longest = f"max_length {settings.max_length or 'none'}"
    if settings.select == "findings":
        return f"select findings, {longest}"
    return (
        f"select all, min_support {float(settings.min_support):g}, min_count {settings.min_count}, "
        f"min_confidence {float(settings.min_confidence):g}, {longest}"
    )


def bar_lines(bars: FindingBars, is_stream: bool) -> Iterator[str]:
    enter, leave = (
        f"{counted(bar.pair_count, 'baskets')}, {bar.ratio:g} times chance and p {bar.p_value:.0e}"
        for bar in (bars.enter, bars.leave)
    )
    yield (
        f"A pair enters at {enter}; it stays at {leave}." if is_stream else f"A pair needs {enter}."
    )
    if bars.giants:
        giants = counted(bars.giants, "baskets")
        yield f"Counted, but not taken as evidence: {giants} of over {MOST_PRODUCTS} products."
