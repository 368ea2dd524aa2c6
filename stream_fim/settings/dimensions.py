"""What is mined beside the products: their categories, and attributes of the basket."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.roles import BASKET_VALUE, named, plain, recognise
from stream_fim.settings.taxonomy import Taxonomy

HOUR, WEEKDAY, BASKET_SIZE = "hour", "weekday", "basket_size"
MAX_BINS = 50
_BUILT_IN = (HOUR, WEEKDAY, BASKET_SIZE, BASKET_VALUE)


class Binning(NamedTuple):
    """Given `edges`, or a `method` of learning that many `bins`."""

    edges: tuple[float, ...] = ()
    method: str = ""
    bins: int = 0


@dataclass(frozen=True, kw_only=True)
class DimensionSettings:
    taxonomy: Path | None = None
    """A table with a header: the product, then its categories from narrow to wide."""
    levels: Literal["across", "within"] = "across"
    """Whether one pattern may join different levels of the taxonomy."""
    level_support: tuple[str, ...] = ()
    """A higher support for a level of the taxonomy, such as department=2%. Can repeat."""
    ancestor_margin: float | str = 0.1
    """Drop a rule whose support and confidence are this close, relatively, to what the same rule
    about its categories predicts. 0 keeps all rules."""
    attributes: tuple[str, ...] = ()
    """Fields to mine beside the items, and any of hour, weekday, basket_size and basket_value."""
    bins: tuple[str, ...] = ()
    """The ranges of a numeric attribute: age=30,40,50, or learned from the data as age=width:5
    or age=frequency:5. Can repeat."""
    dimensions: Literal["hybrid", "inter"] = "hybrid"
    """With inter, a pattern holds at most one product or category beside its attributes."""
    grid: tuple[str, ...] = ()
    """Two attributes with bins, whose neighbouring ranges are merged into general rules."""
    case_sensitive: bool = False
    """Treat items that differ only in letter case as different."""

    @cached_property
    def categories(self) -> Taxonomy | None:
        """In the library, `taxonomy` can also be a data frame or a list of rows."""
        table: object = self.taxonomy
        if table is None:
            return None
        if isinstance(table, str | PathLike) or hasattr(table, "columns"):
            from stream_fim.files.plain import read_rows

            table = read_rows(table)
        return Taxonomy(table, self.case_sensitive)  # type: ignore[arg-type]

    @cached_property
    def within_levels(self) -> bool:
        return values.choices("levels", self.levels, ["across", "within"]) == ("within",)

    @cached_property
    def one_product(self) -> bool:
        return values.choices("dimensions", self.dimensions, ["hybrid", "inter"]) == ("inter",)

    @cached_property
    def margin(self) -> float:
        return float(values.exact("ancestor_margin", self.ancestor_margin, at_most=1))

    @cached_property
    def level_supports(self) -> list[Fraction]:
        """For each level of the taxonomy, narrowest first. Empty if none is given."""
        levels = self.categories.levels if self.categories else []
        given = {}
        for text in values.words(self.level_support):
            name, _, support = text.rpartition("=")
            if (level := named(name, levels)) is None:
                known = ", ".join(levels) or "there is no taxonomy"
                raise UsageError(f"level_support takes LEVEL=SUPPORT ({known}); got {text!r}")
            given[level] = values.exact("level_support", support, at_most=1)
        supports = [Fraction(0)]
        for level in levels if given else ():
            supports.append(given.get(level, supports[-1]))
            if supports[-1] < supports[-2]:
                raise UsageError(f"level_support of {level} is below that of a narrower level")
        return supports[1:]

    @cached_property
    def binnings(self) -> dict[str, Binning | None]:
        """Every attribute, with its bins if it is numeric."""
        found: dict[str, Binning | None] = {}
        texts = [self.bins] if isinstance(self.bins, str) else self.bins
        pairs = [(name, None) for name in values.words(self.attributes)]
        for given, how in [*pairs, *(text.partition("=")[::2] for text in texts)]:
            name = named(given, [*_BUILT_IN, *found]) or given.strip()
            if "customer" in recognise((name,)):
                raise UsageError(f"{name} identifies customers, so it cannot be an attribute")
            if how is None and name in (BASKET_SIZE, BASKET_VALUE):
                how = "frequency:4"
            found[name] = None if how is None else _binning(name, how)
        return found

    @cached_property
    def axes(self) -> tuple[str, ...]:
        """The attributes of the grid, or none."""
        binned = {plain(name): name for name, how in self.binnings.items() if how}
        given = values.words(self.grid)
        axes = tuple({binned[plain(name)]: 0 for name in given if plain(name) in binned})
        if given and not len(axes) == len(given) == 2:
            raise UsageError(f"grid takes two attributes that have bins; got {', '.join(given)}")
        return axes

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        """What categories and attributes start with. A product that does too is put in quotes."""
        levels = self.categories.levels if self.categories else []
        return (*(f"{level}:" for level in levels), *(f"{name}=" for name in self.binnings))

    @property
    def fields(self) -> tuple[str, ...]:
        """What readers must put in `Batch.fields`."""
        return tuple(name for name in self.binnings if name not in (HOUR, WEEKDAY, BASKET_SIZE))


def _binning(name: str, text: str) -> Binning:
    if learned := re.fullmatch(r"\s*(width|frequency)\s*:\s*(\d{1,9})\s*", text.lower()):
        if 2 <= int(learned[2]) <= MAX_BINS:
            return Binning(method=learned[1], bins=int(learned[2]))
    else:
        try:
            edges = [float(edge) for edge in text.split(",")]
        except ValueError:
            edges = []
        if 0 < len(edges) < MAX_BINS and all(map(isfinite, edges)) and edges == sorted(set(edges)):
            return Binning(tuple(edges))
    raise UsageError(
        f"bins takes ascending edges as {name}=10,20,30, or {name}=width:5 or {name}=frequency:5, "
        f"for 2 to {MAX_BINS} ranges; got {text!r}"
    )
