"""Run the suites named on the command line, or all of them, and print Markdown tables."""

import pkgutil
import sys
from importlib import import_module

import benchmarks


def shown(cost: float, unit: str) -> str:
    if unit == "s" and cost < 1:
        cost, unit = (cost * 1e3, "ms") if cost >= 1e-3 else (cost * 1e6, "µs")
    return f"{cost:,.0f} {unit}" if cost >= 100 else f"{cost:.3g} {unit}"


def main() -> None:
    modules = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    for name in sys.argv[1:] or sorted(modules, key=lambda name: name != "slides"):
        suite = import_module(f"benchmarks.{name}")
        if not hasattr(suite, "run"):
            continue
        print(f"\n## {name}\n\n| Case | stream-fim | Against | | Ratio |\n|---|--:|---|--:|--:|")
        for row in suite.run():
            costs = shown(row.ours, row.unit), row.other_name, shown(row.other, row.unit)
            ratio = f"{row.ratio:,.{2 if row.ratio < 10 else 1}f}"
            print(f"| {row.case} | {' | '.join(costs)} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
