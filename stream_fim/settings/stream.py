"""The settings of a `Miner`: its window, and what it publishes."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.alerts import AlertSettings
from stream_fim.settings.base import Length, Setting, Words, setting
from stream_fim.settings.catalogue import TABLES
from stream_fim.settings.patterns import UNFILTERED, PatternSettings
from stream_fim.settings.sequences import CUSTOMER, SequenceSettings
from stream_fim.settings.values import DAY_MS, HOUR_MS, Span

OUTPUTS = ("itemsets", "rules", "related", "alerts", "windows")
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


@dataclass(kw_only=True, eq=False)
class StreamSettings(SequenceSettings, AlertSettings, PatternSettings):
    window: Setting[Length | None, Span | None] = setting(None, values.span)
    """A number of baskets, or a duration such as 7d. The default is 28d, or 20000 without times."""
    slide: Setting[Length | None, Span | None] = setting(None, values.span)
    """The size of a block, in the window's unit. The default is 1h or 500,
    or something that divides the window given."""
    recent: Setting[Length | None, Span | None] = setting(None, values.span)
    """The only stretch that alerts compare with the rest of the window.
    The default is every length, from one slide to half the window."""
    tolerance: Setting[float | str, float] = setting(0.1, values.number)
    """How far a published figure may drift, relatively, before it is updated."""
    emit: Setting[Words, tuple[str, ...]] = setting(
        OUTPUTS, values.choices, allowed=(*OUTPUTS, "sequences")
    )
    """What to publish; sequences can be added. What is not published is not computed."""
    scope: str | None = None
    """A field, such as store, each of whose values gets a window of its own."""
    max_scopes: Setting[int, int] = setting(20_000, values.whole, at_least=1)
    """The most values of the scope field."""

    def __post_init__(self) -> None:
        if not isinstance(self.scope, str | None):
            raise UsageError(f"scope must be the name of one field; got {self.scope!r}")
        super().__post_init__()
        if self.has_sequences and self.scope == CUSTOMER:
            raise UsageError("a sequence is counted across customers, so scope cannot be customer")
        if self.timed is not None:
            self.shape(self.timed)

    def _defaults(self) -> dict[str, Any]:
        defaults = super()._defaults() | {"min_count": 10, "max_length": 3}
        if defaults["select"] == "all" and not self.has_threshold:
            defaults["max_patterns"] = 50_000
        return defaults

    @property
    def has_sequences(self) -> bool:
        return "sequences" in self.emit

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """What readers must put in `Batch.fields`."""
        own = ((self.scope,) if self.scope else ()) + (CUSTOMER,) * self.has_sequences
        return tuple(dict.fromkeys(own + super().fields))

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The settings that are not at their defaults, as plain values that can be stored."""
        plain = self.given | {name: str(span) for name, span in self._spans.items()}
        plain |= {n: str(getattr(self, n)) for n, v in plain.items() if isinstance(v, timedelta)}
        tables = {name: list(plain.pop(name)) for name in TABLES if name in plain}
        # `select` is stored unless it is all, which is what it was before there was a choice.
        plain["select"], usual = (None, UNFILTERED) if self.select == "all" else (self.select, {})
        usual = {name: usual.get(name, getattr(StreamSettings, name)) for name in plain}
        changed = {name: value for name, value in plain.items() if value != usual[name]}
        stored = msgspec.to_builtins(changed, enc_hook=str, order="sorted") | tables
        return dict(sorted(stored.items()))

    @cached_property
    def signature(self) -> str:
        """Differs between two settings that could publish different things for one window."""
        return xxh3_64_hexdigest(msgspec.json.encode(self.stored))

    @cached_property
    def _spans(self) -> dict[str, Span]:
        names = "window", "slide", "recent", "sequence_refresh"
        return {name: span for name in names if (span := getattr(self, name))}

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
        refresh = self.sequence_refresh
        return max(1, refresh.size // shape.slide.size) if refresh else shape.recent

    def shape(self, has_times: bool) -> Shape:
        """The window for a feed with or without times.

        >>> shape = StreamSettings(window="7d").shape(has_times=True)
        >>> str(shape.slide), shape.blocks, shape.recent
        ('1h', 168, 21)
        """
        timed = has_times if self.timed is None else self.timed
        window = self.window or Span(28 * DAY_MS if timed else 20_000, timed)
        slide = self.slide or _slide_for(window)
        blocks, rest = divmod(window.size, slide.size)
        if rest:
            raise UsageError(f"slide {slide} must divide window {window} into whole blocks")
        if blocks > MAX_BLOCKS:
            raise UsageError(f"window {window} has over {MAX_BLOCKS:,} blocks of slide {slide}")
        recent = min(window.size // 8, DAY_MS) if timed else window.size // 8
        if self.recent:
            recent = self.recent.size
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
