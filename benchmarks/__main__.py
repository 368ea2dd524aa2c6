"""Run the suites named on the command line, or all, and write their tables into the docs."""

import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import Comparison

PAGE = Path(__file__).parents[1] / "docs/reference/benchmarks.md"


def shown(cost: float, unit: str) -> str:
    if unit == "s" and cost < 1:
        cost, unit = (cost * 1e3, "ms") if cost >= 1e-3 else (cost * 1e6, "µs")
    return f"{cost:,.0f} {unit}" if cost >= 100 else f"{cost:.3g} {unit}"


def table(rows: Iterable[Comparison]) -> Iterator[str]:
    yield "| Case | stream-fim | Against | | Ratio |"
    yield "|---|--:|---|--:|--:|"
    for row in rows:
        costs = shown(row.ours, row.unit), row.other_name, shown(row.other, row.unit)
        ratio = f"{row.ratio:,.{2 if row.ratio < 10 else 1}f}"
        yield f"| {row.case} | {' | '.join(costs)} | {ratio} |"


def with_section(page: str, name: str, body: str) -> str:
    """The page with that suite's section replaced, or added at the end."""
    head, *parts = re.split(r"^## (.*)\n", page, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True)) | {name: body}
    texts = (f"## {title}\n\n{text.strip()}" for title, text in sections.items())
    return "\n\n".join([head.strip(), *texts]) + "\n"


def main() -> None:
    modules = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    for name in sys.argv[1:] or sorted(modules, key=lambda name: name != "defaults"):
        suite = import_module(f"benchmarks.{name}")
        if not hasattr(suite, "run"):
            continue
        print(f"\n## {name}\n")
        lines = []
        for line in table(suite.run()):
            print(line, flush=True)
            lines.append(line)
        if len(lines) > 2:  # A suite that lacks its data has no rows, and keeps its old ones.
            body = "\n".join([suite.__doc__.strip(), "", *lines])
            PAGE.write_text(with_section(PAGE.read_text(), name, body))


if __name__ == "__main__":
    main()
