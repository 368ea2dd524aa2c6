"""The events for records that do not count."""

from collections.abc import Mapping

from msgspec import UNSET

from stream_fim.baskets.batch import Batch, Rejection
from stream_fim.events.types import BasketRejected, Event


def rejected_events(
    batch: Batch,
    rejections: Mapping[int, Rejection],
    scope: str,
    seq: int = 0,
    time: str | None = None,
    first_position: int = 0,
) -> list[Event]:
    """One event for each rejected row. Without positions, rows count from `first_position`."""
    events: list[Event] = []
    for row, rejection in rejections.items():
        source = None if batch.sources is None else batch.sources[row]
        position = first_position + row if batch.positions is None else int(batch.positions[row])
        original = None if batch.originals is None else batch.originals[row]
        if isinstance(original, bytes):
            original = original.decode(errors="backslashreplace")
        event_id = f"{scope}:rejected:{source or ''}:{position}"
        text = UNSET if original is None else original
        events.append(
            BasketRejected(event_id, scope, seq, time, *rejection, source, position, text)
        )
    return events
