"""Attributes of baskets as items, such as ``channel=web`` and ``age=34``."""

from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.catalogue import BLANK, Catalogue
from stream_fim.baskets.texts import ItemTexts
from stream_fim.baskets.times import EPOCH, MILLISECOND
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.settings.dimensions import BASKET_SIZE, HOUR, WEEKDAY

_QUARTER_HOUR = timedelta(minutes=15)  # No time zone is a finer step from UTC.
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def attribute_items(batch: Batch, rows: Ints, sizes: Ints, catalogue: Catalogue) -> ItemTexts:
    """For each of those rows, whose baskets have those sizes, a line for each attribute.

    Numbers are kept as they are, so that other bins can be applied to a stored window.
    """
    settings, columns = catalogue.settings, []
    texts: list[str] = []
    for name in settings.binnings:
        values = _values(name, batch, rows, sizes, settings.timezone)
        places = {value: place for place, value in enumerate(dict.fromkeys(values), len(texts))}
        texts += [(text := _text(value)) and f"{name}={text}" for value in places]
        columns.append(np.fromiter(map(places.__getitem__, values), np.int32, len(rows)))
    numbers = np.array([catalogue.derived(text) if text else BLANK for text in texts], np.int32)
    codes = np.column_stack(columns).ravel()
    return ItemTexts(Ragged(np.arange(len(rows) + 1) * len(columns), numbers[codes]), texts, codes)


def _values(name: str, batch: Batch, rows: Ints, sizes: Ints, timezone: ZoneInfo) -> Any:
    if name == BASKET_SIZE:
        return sizes.tolist()
    if name in (HOUR, WEEKDAY) and batch.times is not None:
        step_ms = _QUARTER_HOUR // MILLISECOND
        quarters, which = np.unique(batch.times[rows] // step_ms, return_inverse=True)
        labels = [
            None if quarter == NO_TIME // step_ms else _clock_face(name, quarter, timezone)
            for quarter in quarters.tolist()
        ]
        return np.array(labels, object)[which].tolist()
    return batch.fields[name][rows].tolist() if name in batch.fields else [None] * len(rows)


def _clock_face(name: str, quarter: int, timezone: ZoneInfo) -> str:
    local = (EPOCH + quarter * _QUARTER_HOUR).astimezone(timezone)
    return f"{local.hour:02}" if name == HOUR else _WEEKDAYS[local.weekday()]


def _text(value: Any) -> str:
    """A float is a sum of prices, and its last digits are noise."""
    if isinstance(value, float):
        return str(round(value, 4) + 0.0)  # The sum has no negative zero.
    return "" if value is None else str(value).strip()
