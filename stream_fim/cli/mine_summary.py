"""What `mine` says of its result: the sizes, the report and the summary."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stream_fim.cli.in_force import NOTHING_FOUND, bar_lines, thresholds
from stream_fim.cli.output import tell
from stream_fim.cli.table import counted
from stream_fim.errors import UsageError
from stream_fim.oneshot.findings import FEWEST_TO_TEST
from stream_fim.oneshot.result import Result


def sizes(result: Result, asked: Sequence[str], needs_rules: bool) -> dict[str, int]:
    """Mine all that is to be written, so that a refusal comes before any of it."""
    emitted = [name for name in ("itemsets", "rules") if name in asked or not asked]
    needs_rules |= "rules" in asked
    if needs_rules or "rules" in emitted:
        try:
            result.count_rules()  # First, so that a refusal suggests what fits both.
        except UsageError as error:
            if needs_rules or result.settings.kind == "all":
                hint = ". --emit itemsets leaves the rules out" * bool(result.efforts and not asked)
                raise UsageError(f"{error}{hint}") from None
            # Whoever asks for closed or maximal itemsets has already said that all are too many.
            emitted.remove("rules")
            result.count_itemsets()
            tell(f"Rules are left out: {error}.")
    counts = {"itemsets": result.count_itemsets, "rules": result.count_rules}
    return {name: counts[name]() for name in emitted}


def write_report(result: Result, path: Path, title: str) -> None:
    from stream_fim.web.report import report

    events = (event for some in result.events(("items", "rules", "related")) for event in some)
    path.write_text(report(events, title, result.settings.prefixes), encoding="utf-8")


def summary(
    result: Result, sizes: Mapping[str, int], seconds: float, too_few: bool
) -> Iterator[str]:
    settings = result.settings
    if too_few:
        yield f"Fewer than {FEWEST_TO_TEST} baskets are too few to test, so all patterns are shown."
    yield f"Settings: {thresholds(settings)}, kind {settings.kind}."
    is_asked = result.bars is None or "algorithm" in settings.given
    for name, passes, candidates, taken in result.efforts if is_asked else ():
        yield (
            f"Algorithm {name}: {passes:g} pass{'es' * (passes != 1)}, "
            f"{counted(candidates, 'candidates')}, {taken:.2f} s."
        )
    found = " and ".join(counted(size, name) for name, size in sizes.items())
    yield (
        f"Found {found} in {counted(result.baskets, 'baskets')}, at count {result.min_count:,}, "
        f"in {seconds:.1f} s."
    )
    if result.bars:
        yield from bar_lines(result.bars, is_stream=False)
        if sizes.get("rules") == 0:
            yield f"{NOTHING_FOUND} For what is merely frequent, add --select all."
    elif not all(sizes.values()):
        yield "To see what other supports would give, add --thresholds."
