"""Events as a table for people."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nlargest
from operator import attrgetter
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style

from stream_fim.cli.wording import Wording, padded, terminal_width, wrapped
from stream_fim.escaping.terminal import printable
from stream_fim.events import types
from stream_fim.events.types import BasketRejected, Event, WindowClosed

_MARKS = {
    "entered": ("+", "green"),
    "left": ("-", "red"),
    "updated": ("~", "dim"),
    "shifted": ("!", "bold yellow"),
    "settled": ("=", "yellow"),
    "rejected": ("x", "red"),
}
_WIDEST_PATTERN, _NARROWEST_PATTERN = 70, 45
_MARGIN = len("  + sequence ")


def counted(count: int, plural: str) -> str:
    """
    >>> counted(1, "rules"), counted(1200, "rules")
    ('1 rule', '1,200 rules')
    """
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


class EventTable:
    """Shows at most `rows` events of each topic for a slide, and counts the rest."""

    def __init__(self, rows: int | None) -> None:
        self.wording = Wording()
        self._rows = rows
        console = Console()
        self._colours = console.color_system is not None and not console.no_color

    def lines(self, slide: list[Event]) -> Iterator[str]:
        by_topic: dict[str, list[Any]] = defaultdict(list)
        for event in slide:
            by_topic[event.topic].append(event)
        closed = by_topic.pop("windows", [None])[-1]
        if closed or (self._rows is not None and by_topic.keys() - {"rejected"}):
            yield self._styled(printable(_heading(slide[0], closed)), "bold")
        shown = [event for events in by_topic.values() for event in self._chosen(events)]
        self.wording.learn(map(_names_in, by_topic.get("related", []) + shown))
        rows = [_row(event, self.wording) for event in shown]
        for event, (first, *others) in zip(shown, _laid_out(rows), strict=True):
            subject, change = event.type.split(".")
            mark, style = _MARKS[change]
            yield f"  {self._styled(f'{mark} {subject:8}', style)} {first}"
            yield from (" " * _MARGIN + line for line in others)
        hidden = Counter(map(attrgetter("type"), slide)) - Counter(event.type for event in shown)
        hidden.pop(WindowClosed.type, None)
        if hidden:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in hidden.items())
            yield self._styled(f"  and {counts}", "dim")

    def _chosen(self, events: list[Any]) -> list[Any]:
        """Arrivals and departures before updates, and among them those that matter most."""
        if self._rows is None or len(events) <= self._rows:
            return events
        if events[0].topic == "related":
            return nlargest(self._rows, events, key=lambda event: getattr(event, "count", 0))
        if events[0].topic not in ("itemsets", "rules", "sequences"):
            return events[: self._rows]
        news = [event for event in events if not event.type.endswith("updated")]
        return nlargest(self._rows, news or events, key=_weight)

    def _styled(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self._colours else text


def _names_in(event: Any) -> dict[str, str]:
    if name := getattr(event, "name", None):
        return {event.item: name}
    return getattr(event, "names", None) or {}


def _weight(event: Any) -> tuple[float, ...]:
    return getattr(event, "value", 0) or 0, getattr(event, "excess", 0) or 0, event.count


def _laid_out(rows: list[tuple[list[str], str]]) -> Iterator[list[str]]:
    """Each row's lines. Figures go beside their pattern, or below it in a narrow terminal."""
    space = (columns := terminal_width()) and max(_NARROWEST_PATTERN, columns - _MARGIN)
    room = space and space - 2 - max((len(figures) for _, figures in rows), default=0)
    widest = max((cell_len(" ".join(phrases)) for phrases, figures in rows if figures), default=0)
    for phrases, figures in rows:
        if not figures:
            yield wrapped(phrases, space)
        elif room is not None and room < min(widest, _NARROWEST_PATTERN):
            yield [*wrapped(phrases, space), f"  {figures}"]
        else:
            first, *others = wrapped(phrases, room)
            yield [f"{padded(first, min(widest, room or _WIDEST_PATTERN))}  {figures}", *others]


def _heading(first: Event, closed: WindowClosed | None) -> str:
    place = [first.time, f"slide {first.seq:,}", first.scope if first.scope != "all" else None]
    heading = "  ".join(filter(None, place))
    if closed is None:
        return heading
    raised = f"; over budget, so min_count is {closed.min_count:,}" if closed.over_budget else ""
    counts = ", ".join(counted(getattr(closed, n), n) for n in ("baskets", "itemsets", "rules"))
    return f"{heading}: {counts}{raised}"


def _row(event: Any, wording: Wording) -> tuple[list[str], str]:
    """What the event is about, in phrases, and its figures."""
    if isinstance(event, BasketRejected):
        place = ":".join(str(part) for part in (event.source, event.position) if part is not None)
        return [printable(place)], printable(f"{event.reason}: {event.detail}")
    if isinstance(event, types.RelatedEvent):
        offers = ", ".join(wording.name(offer.item) for offer in getattr(event, "offers", ())[:3])
        return [wording.name(event.item), *[f"(offer {offers})"] * bool(offers)], ""
    if isinstance(event, types.ItemsetEvent):
        figures = f"count {event.count:<7,} support {event.support:.2%}"
        return wording.items(event.items), figures
    if isinstance(event, types.SequenceEvent):
        figures = f"support {event.support:<7.2%} confidence {event.confidence:.1%}"
        *earlier, last = wording.items(event.sequence, "then ")
        return [*(f"{step}," for step in earlier), last], f"count {event.count:<7,} {figures}"
    outcome = f" ({event.outcome.replace('_', ' ')})" if hasattr(event, "outcome") else ""
    if isinstance(event, types.ItemAlert):
        change = f"from {event.support_before:.2%} to {event.support_now:.2%}"
        return wording.items([event.item]), f"support {event.direction} {change}{outcome}"
    rule = wording.rule(event)
    if isinstance(event, types.LiftAlert):
        change = f"from {_figure(event.lift_before)} to {_figure(event.lift_now)}"
        return rule, f"lift {event.direction} {change}{outcome}"
    figures = f"confidence {_figure(event.confidence, '.1%'):<6}  lift {_figure(event.lift)}"
    if isinstance(value := getattr(event, "value", None), float):
        figures = f"{figures:<30} value {value:,.0f}"
    return rule, f"count {event.count:<7,} {figures}"


def _figure(value: float | None, form: str = ".2f") -> str:
    return "none" if value is None else format(value, form)
