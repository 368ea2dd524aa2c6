"""What is mined beside the products: their categories, and attributes of the basket."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import isfinite
from typing import Literal, NamedTuple

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Words, setting
from stream_fim.settings.catalogue import CatalogueSettings
from stream_fim.settings.roles import BASKET_VALUE, named, plain, recognise

HOUR, WEEKDAY, BASKET_SIZE = "hour", "weekday", "basket_size"
MAX_BINS = 50
_BUILT_IN = (HOUR, WEEKDAY, BASKET_SIZE, BASKET_VALUE)


class Binning(NamedTuple):
    """Given `edges`, or a `method` of learning that many `bins`."""

    edges: tuple[float, ...] = ()
    method: str = ""
    bins: int = 0


def _words(_name: str, value: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(values.words(value))


@dataclass(kw_only=True, eq=False)
class DimensionSettings(CatalogueSettings):
    levels: Literal["across", "within"] | None = None
    """Whether one pattern may join different levels of the taxonomy. The default is across."""
    level_support: Setting[Words, list[Fraction]] = setting(())
    """A higher support for a level of the taxonomy, such as department=2%. Can repeat."""
    ancestor_margin: Setting[float | str | None, float] = setting(None, values.number, at_most=1)
    """Drop a rule whose support and confidence are this close, relatively, to what the same rule
    about its categories predicts. The default is 0.1, and 0 keeps all rules."""
    attributes: Setting[Words, tuple[str, ...]] = setting((), _words)
    """Fields to mine beside the items, and any of hour, weekday, basket_size and basket_value."""
    bins: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The ranges of a numeric attribute: age=30,40,50, or learned from the data as age=width:5
    or age=frequency:5. Can repeat."""
    dimensions: Literal["hybrid", "inter"] | None = None
    """With inter, a pattern holds at most one product or category beside its attributes.
    The default is hybrid."""
    grid: Setting[Words, tuple[str, ...]] = setting((), _words)
    """Two attributes with bins, whose neighbouring ranges are merged into general rules."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._use(grid=self._grid())
        if not self.unread_tables:
            self._use(level_support=self._level_support())

    def _level_support(self) -> list[Fraction]:
        """For each level of the taxonomy, narrowest first. Empty if none is given."""
        levels = self.taxonomy.levels if self.taxonomy else []
        given = {}
        for text in values.words(self.given.get("level_support", ())):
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
        pairs = [(name, None) for name in self.attributes]
        for given, how in [*pairs, *(text.partition("=")[::2] for text in self.bins)]:
            name = named(given, [*_BUILT_IN, *found]) or given.strip()
            if "customer" in recognise((name,)):
                raise UsageError(f"{name} identifies customers, so it cannot be an attribute")
            if how is None and name in (BASKET_SIZE, BASKET_VALUE):
                how = "frequency:4"
            found[name] = None if how is None else _binning(name, how)
        return found

    def _grid(self) -> tuple[str, ...]:
        """The two attributes as `binnings` spells them, or none."""
        binned = {plain(name): name for name, how in self.binnings.items() if how}
        given = self.grid
        axes = tuple({binned[plain(name)]: 0 for name in given if plain(name) in binned})
        if given and not len(axes) == len(given) == 2:
            raise UsageError(f"grid takes two attributes that have bins; got {', '.join(given)}")
        return axes

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        """What categories and attributes start with. A product that does too is put in quotes."""
        levels = self.taxonomy.levels if self.taxonomy else []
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
