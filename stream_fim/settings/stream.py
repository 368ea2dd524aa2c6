"""The settings of a `Miner`: its window, and what it publishes."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.alerts import AlertSettings
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.sequences import CUSTOMER, SequenceSettings
from stream_fim.settings.values import DAY_MS, HOUR_MS, Span

OUTPUTS = ("itemsets", "rules", "alerts", "windows")
MAX_BLOCKS = 1_000_000
_ROUND_SLIDES_MS = (DAY_MS, HOUR_MS, 900_000, 300_000, 60_000, 10_000, 1000)


class Shape(NamedTuple):
    """A window of `blocks` blocks of one `slide` each, of which the newest `recent` are recent."""

    slide: Span
    blocks: int
    recent: int

    @property
    def timed(self) -> bool:
        return self.slide.timed

    @property
    def window(self) -> Span:
        return Span(self.slide.size * self.blocks, self.timed)


@dataclass(frozen=True, kw_only=True)
class StreamSettings(SequenceSettings, AlertSettings, PatternSettings):
    window: int | str | None = None
    """A number of baskets, or a duration such as 7d. The default is 28d, or 20000 without times."""
    slide: int | str | None = None
    """The size of a block, in the window's unit. The default is 1h or 500,
    or something that divides the window given."""
    recent: int | str | None = None
    """The stretch that alerts compare with the rest of the window.
    The default is an eighth of the window, and at most 1d."""
    tolerance: float | str = 0.1
    """How far a published figure may drift, relatively, before it is updated."""
    emit: tuple[str, ...] = OUTPUTS
    """What to publish; sequences can be added. What is not published is not computed."""
    scope: str | None = None
    """A field, such as store, each of whose values gets a window of its own."""
    max_scopes: int = 20_000
    """The most values of the scope field."""

    def __post_init__(self) -> None:
        if not isinstance(self.scope, str | None):
            raise UsageError(f"scope must be the name of one field; got {self.scope!r}")
        super().__post_init__()
        values.whole("max_scopes", self.max_scopes, 1)
        if self.timed is not None:
            self.shape(self.timed)

    def default(self, name: str) -> int:
        if name == "max_patterns" and self.min_support is None and self.min_count is None:
            return 50_000
        return {"min_count": 10, "max_length": 3}.get(name) or super().default(name)

    @cached_property
    def outputs(self) -> frozenset[str]:
        return frozenset(values.choices("emit", self.emit, (*OUTPUTS, "sequences")))

    @cached_property
    def has_sequences(self) -> bool:
        if "sequences" in self.outputs and self.scope == CUSTOMER:
            raise UsageError("a sequence is counted across customers, so scope cannot be customer")
        return "sequences" in self.outputs

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """What readers must put in `Batch.fields`."""
        own = ((self.scope,) if self.scope else ()) + (CUSTOMER,) * self.has_sequences
        return tuple(dict.fromkeys(own + super().fields))

    @cached_property
    def given(self) -> dict[str, Any]:
        """The settings that are not at their defaults, as plain values that can be stored."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        plain |= {name: str(span) for name, span in self._spans.items()}
        plain["taxonomy"] = self.categories and self.categories.rows
        changed = {name: v for name, v in plain.items() if v != getattr(StreamSettings, name)}
        return dict(msgspec.to_builtins(changed, enc_hook=str, order="sorted"))

    @cached_property
    def signature(self) -> str:
        """Differs between two settings that could publish different things for one window."""
        return xxh3_64_hexdigest(msgspec.json.encode(self.given))

    @cached_property
    def drift(self) -> float:
        return float(values.exact("tolerance", self.tolerance))

    @cached_property
    def _spans(self) -> dict[str, Span]:
        given = {"window": self.window, "slide": self.slide, "recent": self.recent}
        given["sequence_refresh"] = self.sequence_refresh
        return {name: values.span(name, v) for name, v in given.items() if v is not None}

    @cached_property
    def timed(self) -> bool | None:
        """Whether the window is a duration. None leaves that to the baskets."""
        kinds = {span.timed for span in self._spans.values()}
        if len(kinds) > 1:
            given = " and ".join(f"{name} {span}" for name, span in self._spans.items())
            raise UsageError(f"{given} must be all durations or all numbers of baskets")
        return kinds.pop() if kinds else None

    def refresh_blocks(self, shape: Shape) -> int:
        """How many blocks go by between two refreshes of the sequences."""
        refresh = self._spans.get("sequence_refresh")
        return max(1, refresh.size // shape.slide.size) if refresh else shape.recent

    def shape(self, has_times: bool) -> Shape:
        """The window for a feed with or without times.

        >>> shape = StreamSettings(window="7d").shape(has_times=True)
        >>> str(shape.slide), shape.blocks, shape.recent
        ('1h', 168, 21)
        """
        timed = has_times if self.timed is None else self.timed
        window = self._spans.get("window", Span(28 * DAY_MS if timed else 20_000, timed))
        slide = self._spans.get("slide") or _slide_for(window)
        blocks, rest = divmod(window.size, slide.size)
        if rest:
            raise UsageError(f"slide {slide} must divide window {window} into whole blocks")
        if blocks > MAX_BLOCKS:
            raise UsageError(f"window {window} has over {MAX_BLOCKS:,} blocks of slide {slide}")
        recent = min(window.size // 8, DAY_MS) if timed else window.size // 8
        if "recent" in self._spans:
            recent = self._spans["recent"].size
            if recent > window.size // 2:
                raise UsageError(f"recent {self.recent} must be at most half of window {window}")
        return Shape(slide, blocks, max(1, recent // slide.size))


def _slide_for(window: Span) -> Span:
    """A round slide that cuts the window into a few dozen blocks or more."""
    if window.timed:
        sizes = _ROUND_SLIDES_MS if window.size > 90 * DAY_MS else _ROUND_SLIDES_MS[1:]
        fitting = (size for size in sizes if window.size % size == 0 and window.size >= 10 * size)
        return Span(next(fitting, 1000), timed=True)
    counts = range(40, min(window.size, MAX_BLOCKS) + 1)
    blocks = next((count for count in counts if window.size % count == 0), window.size)
    return Span(window.size // blocks, timed=False)
