"""A file's JSON messages, as batches that share one list of names."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.limits import MAX_MESSAGE_BYTES, check_attributes
from stream_fim.baskets.spellings import Spellings
from stream_fim.errors import UsageError
from stream_fim.input.files.request import ReadRequest
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.scanner import can_scan, scan_joined
from stream_fim.input.schema.messages import Schema
from stream_fim.native.arrays import Ints

_RECORDS_AT_ONCE = 500
_MOST_NAMES = 500_000


class Messages:
    def __init__(self, request: ReadRequest) -> None:
        self._request, self._zone, self._fields = request, request.zone, request.fields
        self._codes = _Codes()
        self._field_names: set[str] = set()
        self._found: set[str] | None = None
        self.use(Schema())

    def use(self, schema: Schema) -> None:
        """Each file has a schema of its own."""
        reading, zone, fields, case_sensitive, _ = self._request
        self._decoder = MessageDecoder(reading, zone, fields, case_sensitive, schema)
        self._can_scan = can_scan(reading, fields, schema)

    def check_paths(self) -> None:
        """At the end: a mistyped path must not pass for a field that is left out."""
        for role, paths in self._request.reading.columns.items():
            # A message with no items is rejected, which says enough of that path.
            if self._found is not None and role not in {*self._found, "item"}:
                raise UsageError(f"--{role}-column {' with '.join(paths)} is in no message")

    def scanned(self, text: bytes | None, count: int) -> Batch | None:
        """A batch of `count` messages, or None if the scanner cannot read them. Thread-safe."""
        if not self._can_scan or text is None or count <= _RECORDS_AT_ONCE:
            return None
        no_times = np.full(count, NO_TIME)
        batch = scan_joined(np.frombuffer(text, np.uint8), no_times, self._zone, self._fields)
        return replace(batch, times=None) if batch and batch.times is no_times else batch

    def decoded(self, records: list[bytes]) -> Batch:
        fit = max(map(len, records), default=0) <= MAX_MESSAGE_BYTES
        if fit and (scanned := self.scanned(b"\0".join([*records, b""]), len(records))):
            return self.shared([scanned])
        # A few at a time, so that their strings are coded while still in the processor's cache.
        starts = range(0, len(records) or 1, _RECORDS_AT_ONCE)
        batch = self.shared(self._decoder.decode(records[n : n + _RECORDS_AT_ONCE]) for n in starts)
        if batch.offsets[-1]:
            self._found = self._decoder.paths.found.union(self._found or ())
        return batch

    def shared(self, batches: Iterable[Batch]) -> Batch:
        """As one batch, whose items are places in the shared names."""
        if len(self._codes.names) > _MOST_NAMES:
            self._codes = _Codes()
        batch, codes = Batch.concat(list(map(self._coded, batches))), self._codes
        descriptions = codes.descriptions if codes.described else None
        return replace(batch, names=codes.names, descriptions=descriptions)

    def _coded(self, batch: Batch) -> Batch:
        self._field_names.update(batch.fields)
        check_attributes(self._field_names)
        codes = self._codes.of(batch)
        return replace(
            batch,
            names=self._codes.names,
            codes=codes if batch.codes is None else codes.take(batch.codes),
            descriptions=None,
        )


class _Codes:
    """A name has a code for each description that it comes with."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.descriptions: list[str | None] = []
        self.described: dict[tuple[str, str | None], int] = {}
        self._spellings = Spellings()

    def of(self, batch: Batch) -> Ints:
        if not batch.descriptions:
            return self._spellings.numbers(batch.names, self._enter)
        lines = list(zip(batch.names, batch.descriptions, strict=True))
        for line in filterfalse(self.described.__contains__, lines):
            self.described[line] = len(self.names)
            self.names.append(line[0])
            self.descriptions.append(line[1])
        return np.fromiter(map(self.described.__getitem__, lines), np.int32, len(lines))

    def _enter(self, new: list[str]) -> list[int]:
        self.names += new
        self.descriptions += [None] * len(new)
        return list(range(len(self.names) - len(new), len(self.names)))
