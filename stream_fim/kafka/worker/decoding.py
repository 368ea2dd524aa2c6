"""Kafka records to a batch of receipts or of lines, and the schema that says which they are."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import starmap
from typing import Any

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection, objects
from stream_fim.baskets.receipts import doubted
from stream_fim.input.messages import scanner
from stream_fim.input.messages.decoder import MessageDecoder, parse_all
from stream_fim.input.schema.messages import Schema
from stream_fim.kafka.clients.records import RecordColumns
from stream_fim.kafka.clients.registry import HEADER_BYTES, Registry
from stream_fim.lines.messages import line_batch
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings

MAX_RECORD_BYTES = 1 << 20
_AT_ONCE = 5000
"""So many messages stay in the processor's cache while their columns are read."""
_TOO_LARGE = Rejection("too_large", f"it is over {MAX_RECORD_BYTES >> 20} MiB")
Missing = Mapping[int, Rejection] | None
"""The ids of schemas that the registry has just said that it does not have."""


class Reading(msgspec.Struct, frozen=True):
    """How a feed is read. The workers of one name share it, through the positions topic."""

    schema: Schema = Schema()
    is_doubtful: bool = False
    """Whether each of the first receipts had one item, so that they may yet be lines."""


class RecordDecoder:
    def __init__(
        self,
        mining: StreamSettings,
        settings: ReadSettings,
        reading: Reading | None = None,
        registry: Registry | None = None,
    ) -> None:
        self.reading = reading = reading or Reading()
        self._is_doubtful, self._registry = reading.is_doubtful, registry or Registry()
        self._zone = mining.timezone if "timezone" in mining.given else None
        self._fields = fields = mining.fields
        self._messages = MessageDecoder(
            settings, self._zone, fields, mining.case_sensitive, reading.schema
        )
        self._can_scan = scanner.can_scan(settings, fields, reading.schema)

    def decode(self, records: RecordColumns, missing: Missing = None) -> Batch:
        """A row for each record. Raises `UnknownSchemas` if the registry must be asked first."""
        oversized, batch = np.flatnonzero(records.sizes > MAX_RECORD_BYTES), None
        no_times, is_framed = np.full(len(records.offsets), NO_TIME), _is_framed(records)
        if self._can_scan and not (oversized.size or is_framed):
            batch = scanner.scan_joined(records.text, no_times, self._zone, self._fields)
        if batch is None:
            if is_framed or self.reading.schema.is_lines:
                starts = range(0, len(no_times) or 1, _AT_ONCE)
                parts = (self.parse(records, slice(n, n + _AT_ONCE), missing) for n in starts)
                batch = Batch.concat(list(starmap(self.batch_of, parts)))
            else:
                batch = self._messages.decode(_values(records, slice(None)))
            if batch.rejections is not None:
                batch.rejections[oversized] = objects([_TOO_LARGE])
        if self._is_doubtful:
            batch, self._is_doubtful = doubted(batch)
        return replace(batch, times=no_times) if batch.times is None else batch

    def parse(
        self, records: RecordColumns, rows: slice, missing: Missing
    ) -> tuple[list[Any], dict[int, Rejection]]:
        values = _values(records, rows)
        return (
            self._registry.parse_all(values, missing) if _is_framed(records) else parse_all(values)
        )

    def batch_of(self, messages: list[Any], rejections: dict[int, Rejection]) -> Batch:
        if self.reading.schema.is_lines:
            return line_batch(self._messages.lines(messages, rejections))
        return self._messages.receipts(messages, rejections)


def _is_framed(records: RecordColumns) -> bool:
    """Whether any is in a schema registry's format. No JSON starts with a zero byte."""
    return bool(((records.text[records.bounds[:-1]] == 0) & (records.sizes >= HEADER_BYTES)).any())


def _values(records: RecordColumns, rows: slice) -> list[bytes]:
    """One that is too large gets a stand-in, which is rejected."""
    values = records.values(rows)
    for row in np.flatnonzero(records.sizes[rows] > MAX_RECORD_BYTES).tolist():
        values[row] = b"{"
    return values
