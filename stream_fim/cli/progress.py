"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table


@contextmanager
def progress_bar(share: Callable[[], float], label: Callable[[], str]) -> Iterator[None]:
    """Shown on a terminal only, where events scroll past above it. At a share of 0 it pulses."""

    def bar() -> RenderableType:
        row, done = Table.grid(padding=(0, 1)), share()
        filled = ProgressBar(total=1, completed=done, width=40, pulse=done == 0)
        row.add_row(filled, f"{done:.0%}" if done else "", label())
        return row

    if not sys.stderr.isatty():
        yield
        return
    console, shared = Console(stderr=True, soft_wrap=True), sys.stdout.isatty()
    with Live(console=console, get_renderable=bar, transient=True, redirect_stdout=shared):
        yield
