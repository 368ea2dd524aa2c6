"""What `compare` returns."""

import polars as pl

from stream_fim.oneshot.comparing import wording
from stream_fim.oneshot.comparing.differences import KINDS, Differences
from stream_fim.oneshot.comparing.report import report
from stream_fim.oneshot.comparing.sides import SideLoader
from stream_fim.results.notebook import overview


class Comparison:
    """What differs between two sets of baskets, as Polars frames, the strongest evidence first.

    The columns are described in the guide to comparing.
    """

    def __init__(self, loaded: SideLoader) -> None:
        sides = loaded.sides()
        differences = Differences(sides, loaded.loader.catalogue, loaded.settings)
        self._frame = differences.frame()
        self._notes = list(wording.notes(sides, loaded.settings))
        self.this_baskets = int(sides.is_this.sum())
        """How many baskets are on this side."""
        self.that_baskets = len(sides.is_this) - self.this_baskets
        """How many baskets they are compared with."""
        self.tested = differences.tested
        """How many were tested of each kind: category, product and pair."""
        self.account = loaded.loader.account
        """What became of every record."""
        self._title = wording.title(loaded.settings)

    def __repr__(self) -> str:
        sizes = f"{self.this_baskets:,} and {self.that_baskets:,} baskets"
        return f"<{self._frame.height:,} differences between {sizes}>"

    def _repr_html_(self) -> str:
        kinds = {KINDS[kind]: lambda kind=kind: self._of(kind) for kind in KINDS}
        return overview(" ".join(self._notes), kinds)

    def differences(self) -> pl.DataFrame:
        """The categories, then the products, then the pairs. The column `kind` tells them apart."""
        return self._frame.clone()

    def categories(self) -> pl.DataFrame:
        """The categories that are in more or fewer baskets, given `products` or `taxonomy`."""
        return self._of("category")

    def products(self) -> pl.DataFrame:
        """The products that are in more or fewer baskets."""
        return self._of("product")

    def pairs(self) -> pl.DataFrame:
        """The pairs that sell together more or less than their products' own sales explain."""
        return self._of("pair")

    def table(self, rows: int | None = 10) -> str:
        """That many rows of each kind, as text."""
        return wording.table(self._notes, self._frame, self.tested, rows)

    def report(self) -> str:
        """A whole HTML page, which needs no server and runs no script."""
        return report(self._title, self._notes, self._frame, self.tested)

    def _of(self, kind: str) -> pl.DataFrame:
        return self._frame.filter(kind=kind)
