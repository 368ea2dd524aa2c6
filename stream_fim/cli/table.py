"""Events as a table for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from operator import attrgetter
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style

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
_WIDEST_PATTERN = 70


def counted(count: int, plural: str) -> str:
    """
    >>> counted(1, "rules"), counted(1200, "rules")
    ('1 rule', '1,200 rules')
    """
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


class EventTable:
    """Shows at most `rows` events of each topic for a slide, and counts the rest."""

    def __init__(self, rows: int | None) -> None:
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
        rows = [tuple(map(printable, _row(event))) for event in shown]
        width = min(_WIDEST_PATTERN, max((cell_len(pattern) for pattern, _ in rows), default=0))
        for event, (pattern, figures) in zip(shown, rows, strict=True):
            subject, change = event.type.split(".")
            mark, style = _MARKS[change]
            padding = " " * (width - cell_len(pattern))
            yield f"  {self._styled(f'{mark} {subject:8}', style)} {pattern}{padding}  {figures}"
        hidden = Counter(map(attrgetter("type"), slide)) - Counter(event.type for event in shown)
        hidden.pop(WindowClosed.type, None)
        if hidden:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in hidden.items())
            yield self._styled(f"  and {counts}", "dim")

    def _chosen(self, events: list[Any]) -> list[Any]:
        """Arrivals and departures before updates, and among them the most frequent."""
        if self._rows is None or len(events) <= self._rows:
            return events
        if events[0].topic == "related":
            return nlargest(self._rows, events, key=lambda event: getattr(event, "count", 0))
        if events[0].topic not in ("itemsets", "rules", "sequences"):
            return events[: self._rows]
        news = [event for event in events if not event.type.endswith("updated")]
        return nlargest(self._rows, news or events, key=attrgetter("count"))

    def _styled(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self._colours else text


def _heading(first: Event, closed: WindowClosed | None) -> str:
    place = [first.time, f"slide {first.seq:,}", first.scope if first.scope != "all" else None]
    heading = "  ".join(filter(None, place))
    if closed is None:
        return heading
    raised = f"; over budget, so min_count is {closed.min_count:,}" if closed.over_budget else ""
    counts = ", ".join(counted(getattr(closed, n), n) for n in ("baskets", "itemsets", "rules"))
    return f"{heading}: {counts}{raised}"


def _row(event: Any) -> tuple[str, str]:
    """What the event is about, and its figures."""
    if isinstance(event, BasketRejected):
        place = ":".join(str(part) for part in (event.source, event.position) if part is not None)
        return place, f"{event.reason}: {event.detail}"

    if isinstance(event, types.RelatedEvent):
        offers = ", ".join(offer.item for offer in getattr(event, "offers", ())[:3])
        return getattr(event, "name", None) or event.item, offers and f"offer {offers}"

    def named(items: Iterable[str]) -> str:
        return " + ".join((event.names or {}).get(item, item) for item in items)

    if isinstance(event, types.ItemsetEvent):
        return named(event.items), f"count {event.count:<7,} support {event.support:.2%}"
    if isinstance(event, types.SequenceEvent):
        figures = f"support {event.support:<7.2%} confidence {event.confidence:.1%}"
        steps = ", then ".join(named([item]) for item in event.sequence)
        return steps, f"count {event.count:<7,} {figures}"
    outcome = f" ({event.outcome.replace('_', ' ')})" if hasattr(event, "outcome") else ""
    if isinstance(event, types.ItemAlert):
        change = f"from {event.support_before:.2%} to {event.support_now:.2%}"
        return named([event.item]), f"support {event.direction} {change}{outcome}"
    arrow = "-> not" if getattr(event, "negated", False) else "->"
    rule = f"{named(event.antecedent)} {arrow} {named(event.consequent)}"
    if isinstance(event, types.LiftAlert):
        change = f"from {_figure(event.lift_before)} to {_figure(event.lift_now)}"
        return rule, f"lift {event.direction} {change}{outcome}"
    figures = f"confidence {_figure(event.confidence, '.1%'):<6}  lift {_figure(event.lift)}"
    return rule, f"count {event.count:<7,} {figures}"


def _figure(value: float | None, form: str = ".2f") -> str:
    return "none" if value is None else format(value, form)
