"""Choosing how a feed is read, from the first records of all of a worker's partitions."""

from typing import Any, NamedTuple

from stream_fim.errors import UsageError
from stream_fim.input.schema.messages import settle
from stream_fim.input.schema.sample import SAMPLE_ROWS
from stream_fim.kafka.clients.records import Fetched, RecordColumns
from stream_fim.kafka.clients.registry import Registry
from stream_fim.kafka.worker.decoding import Missing, Reading, RecordDecoder
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings

_PATIENCE_S = 2
"""How long the first records wait for more, if they leave room for doubt."""


class Proposal(NamedTuple):
    reading: Reading
    is_final: bool
    """If not, it serves only for the records in hand, and the next ones may change it."""


class Settler:
    def __init__(self, mining: StreamSettings, settings: ReadSettings, registry: Registry) -> None:
        self._mining, self._settings = mining, settings
        self._parser = RecordDecoder(mining, settings, registry=registry)
        self._sample: dict[tuple[int, int], Any] = {}
        """By offset and partition, so that sorting them deals the partitions together."""
        self._began_s = 0.0

    def add(self, partition: int, fetched: Fetched, now_s: float, missing: Missing) -> None:
        records = RecordColumns.of(fetched)
        messages, _ = self._parser.parse(records, slice(SAMPLE_ROWS), missing)
        self._began_s = self._began_s if self._sample else now_s
        for offset, message in zip(records.offsets.tolist(), messages, strict=False):
            if message is not None:
                self._sample[offset, partition] = message

    def propose(self, now_s: float, may_ask: bool) -> Proposal | None:
        """None while it is worth waiting for more. Raises `UsageError` with a question."""
        messages = [self._sample[place] for place in sorted(self._sample)[:SAMPLE_ROWS]]
        is_early = now_s < self._began_s + _PATIENCE_S
        is_full = len(messages) == SAMPLE_ROWS
        try:
            reading = Reading(settle(messages, self._settings))
        except UsageError:
            if is_early and not is_full:
                return None
            if may_ask:
                raise
            reading = Reading()
        batch = RecordDecoder(self._mining, self._settings, reading).batch_of(messages, {})
        if not (most := batch.items.lengths.max(initial=0)):
            self._sample.clear()
            return Proposal(reading, is_final=False)
        if most == 1 and batch.receipts is not None and not reading.schema.is_lines:
            # Another partition may hold the other lines of these receipts.
            return None if is_early else Proposal(Reading(reading.schema, True), is_full)
        if is_early and not (is_full or reading.schema.is_documented):
            return None
        return Proposal(reading, is_final=True)
