"""Where `mine` and `compare` write their results, and in which format."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import cast

import polars as pl

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.cli.first_screen import chosen, doubtful_products
from stream_fim.cli.output import Printer, tell, write_all, write_lines
from stream_fim.cli.ranking import ranking_lines
from stream_fim.cli.table import counted
from stream_fim.errors import UsageError
from stream_fim.escaping.spreadsheet import as_csv
from stream_fim.events.types import RuleEvent
from stream_fim.input.files.reader import Feed
from stream_fim.oneshot.advice import percent
from stream_fim.oneshot.comparing.result import Comparison
from stream_fim.oneshot.result import Result

_FORMATS = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet", ".txt": "table"}
_FORMATS |= dict.fromkeys([".jsonl", ".ndjson"], "jsonl")
_RULES_A_ROW = 50
"""How many of the best rules a terminal's rows are chosen from."""


def check_targets(targets: Mapping[str, Path | None], feed: Feed) -> None:
    """Refuse now what would fail, or destroy something, after a long run."""
    taken = {source.path.resolve(): "the input" for source in feed.sources if source.path}
    for flag, path in targets.items():
        if path is None:
            continue
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"{flag} {path} must name a file, in a folder that exists")
        if (user := taken.setdefault(path.resolve(), flag)) != flag:
            raise UsageError(f"{flag} {path} is also {user}; give it a place of its own")


class Destination:
    """Standard output or a file, in one of the formats."""

    def __init__(self, format: str | None, path: Path | None, rows: int) -> None:
        on_terminal = path is None and sys.stdout.isatty()
        if format is None and path is not None and path.suffix.lower() not in _FORMATS:
            raise UsageError(f"--output must end in {', '.join(_FORMATS)}, or come with --format")
        if format == "parquet" and on_terminal:
            raise UsageError("Parquet is not for a terminal; add --output FILE.parquet")
        usual = _FORMATS.get(path.suffix.lower()) if path else "table" if on_terminal else "jsonl"
        self._format, self._path = format or usual, path
        self._rows = rows if rows and on_terminal and self._format == "table" else None

    def write(self, result: Result, sizes: Mapping[str, int], catalogue: Catalogue) -> None:
        with self._opened():
            if self._format in ("csv", "parquet"):
                frames = {"itemsets": result.itemsets, "rules": result.rules}
                kinds = {name: pl.lit(f"{name[:-1]}.entered").alias("type") for name in sizes}
                parts = [frames[name]().select(kind, pl.all()) for name, kind in kinds.items()]
                self._write_frame(pl.concat(parts, how="diagonal"))
                return
            printer = Printer("table" if self._format == "table" else "jsonl", rows=None)
            printer.table.wording.learn([catalogue.mined_descriptions()])
            if self._format == "table" and result.bars and sizes.get("rules"):
                self._write_findings(result, sizes, printer, catalogue)
                return
            for events in result.events(sizes, self._rows):
                printer.print(events)
        if self._rows and max(sizes.values()) > self._rows:
            tell(f"These are the first {self._rows:,} of each kind; --rows 0 shows all.")

    def write_comparison(self, comparison: Comparison) -> None:
        with self._opened():
            if self._format == "table":
                encoding = sys.stdout.encoding or "utf-8"
                write_all(f"{comparison.table(self._rows)}\n".encode(encoding, "backslashreplace"))
            else:
                self._write_frame(comparison.differences())
        if self._rows and comparison.differences()["kind"].unique_counts().gt(self._rows).any():
            tell(f"These are the first {self._rows:,} of each kind; --rows 0 shows all.")

    def _write_findings(
        self, result: Result, sizes: Mapping[str, int], printer: Printer, catalogue: Catalogue
    ) -> None:
        """The rules come first. On a terminal the itemsets would push them off the screen."""
        is_choice = bool(self._rows) and "sort_by" not in result.settings.given
        first = self._rows and self._rows * (_RULES_A_ROW if is_choice else 1)
        rules = cast(list[RuleEvent], list(chain.from_iterable(result.events(["rules"], first))))
        if is_choice and self._rows:
            rules = chosen(rules, self._rows, set(doubtful_products(catalogue)))
        write_lines(ranking_lines(rules, printer.table.wording))
        if not self._rows:
            for events in result.events(sizes.keys() - {"rules"}):
                printer.print(events)
        elif len(rules) < sum(sizes.values()):
            how = "a choice of" if is_choice else "the first"
            found = counted(sizes["rules"], "rules")
            tell(f"These are {how} {len(rules):,} among {found}; --rows 0 shows all.")

    def write_thresholds(self, thresholds: pl.DataFrame, max_patterns: int) -> None:
        with self._opened():
            if self._format != "table":
                self._write_frame(thresholds)
                return
            print(f"{'min_support':>11} {'min_count':>11} {'itemsets':>16} {'rules':>16}")
            for support, count, *found, exact in thresholds.rows():
                about = "" if exact else "about "
                cells = (f"over {max_patterns:,}" if n is None else f"{about}{n:,}" for n in found)
                print(f"{percent(support):>11} {count:>11,}", *(f"{cell:>16}" for cell in cells))

    def _write_frame(self, frame: pl.DataFrame) -> None:
        if self._format not in ("parquet", "jsonl"):
            write_all(as_csv(frame, marked=self._path is not None))
            return
        data = BytesIO()
        (frame.write_parquet if self._format == "parquet" else frame.write_ndjson)(data)
        write_all(data.getvalue())

    @contextmanager
    def _opened(self) -> Iterator[None]:
        if self._path is None:
            yield
        else:
            with self._path.open("w", encoding="utf-8") as file, redirect_stdout(file):
                yield
