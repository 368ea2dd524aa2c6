"""The one reader behind `replay`, `produce`, `mine` and the library."""

import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.input.files.changes import Changes
from stream_fim.input.files.dates import Dates
from stream_fim.input.files.lines import Joiner
from stream_fim.input.files.parts import Parts
from stream_fim.input.files.plans import not_understood
from stream_fim.input.files.request import ReadRequest
from stream_fim.input.files.rows import baskets_of
from stream_fim.input.files.sources import Source, sources_of
from stream_fim.input.files.spool import Keyed, Spool, in_order
from stream_fim.input.files.tables import SOURCE, RecordReader, Table, data_rows
from stream_fim.input.period import Period
from stream_fim.native.arrays import Ints
from stream_fim.native.forks import check_polars
from stream_fim.settings import values
from stream_fim.settings.keywords import ReadKeywords, takes
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import EVERY_FIELD, IfPresent
from stream_fim.settings.stream import StreamSettings

RECORDS_A_BATCH = 100_000


class Feed:
    """The baskets of some files as batches. Each pass reads them again, in bounded memory."""

    def __init__(self, sources: list[Source], request: ReadRequest, ordered: bool) -> None:
        self.sources = sources
        self.repeatable = not any(source.is_pipe for source in sources)
        self.notes: list[str] = []
        """What was taken for what."""
        self.lines = 0
        """The receipt lines that this pass has joined into records."""
        self.period = Period(request.reading, request.zone)
        """It counts the records that this pass has left out."""
        self._request, self._ordered = request, ordered
        self._by_time = all(source.path or source.frame is not None for source in sources)
        self._parts = Parts(sources, request, self._note)
        self._held: Spool[Batch] = Spool()
        self._given = 0

    @property
    def progress(self) -> float:
        """From 0 to 1, as of the end of the latest batch. It stays 0 for a pipe."""
        if not self._held.count:
            return self._parts.share_read
        return self._given / self._held.count

    def __iter__(self) -> Iterator[Batch]:
        self._parts = Parts(self.sources, self._request, self._note)
        self.lines = self._given = 0
        self._held, self.period = Spool(), Period(self._request.reading, self._request.zone)
        unseen = [n for n in self._request.fields if n != EVERY_FIELD and type(n) is not IfPresent]
        for batch, ranks in self.period.cut(self._records()):
            unseen = [name for name in unseen if set(batch.fields.get(name, ())) <= {None}]
            is_timed = self._by_time and batch.times is not None
            if self._ordered and (is_timed or ranks is not None or self._held.count):
                self._held.add(self._keyed(batch, ranks))
            else:
                yield from _cut(batch)
        for name in unseen:
            self._note(f"no record has a {name}")
        for part in self._held.ranges():
            for batch, _ in in_order(part, RECORDS_A_BATCH):
                self._given += len(batch)
                yield batch

    def _records(self) -> Iterator[tuple[Batch, Ints | None]]:
        """Whole baskets as they come, and then, with ranks, the receipts joined from lines."""
        dates = Dates(self._request.zone, self._request.reading.date_order, self._date_columns)
        records = RecordReader(self._request, dates, self._parts.source_names)
        joiner, changes, products = Joiner(records), Changes(), None
        for part in self._parts:
            if isinstance(part, Batch):
                yield part, None
            elif (table := data_rows(part)).cells.is_empty():
                continue
            elif table.plan.layout == "products":
                joiner.name(products := table)
            elif table.plan.layout == "lines":
                self.lines += len(table.cells)
                (changes if table.plan.is_changes else joiner).add(table)
            else:
                yield baskets_of(table, records), None
        if products and not self.lines:  # They would be passed over in silence.
            with self.sources[products.cells[SOURCE][0]].named_in_errors():
                raise not_understood(products.plan.header, self._request.reading)
        for table in changes.remaining():
            joiner.add(table)
        if dates.order:
            self._note(f"dates read as {dates.order}")
        if self.lines:
            yield from joiner.receipts()

    def _keyed(self, batch: Batch, ranks: Ints | None) -> Keyed[Batch]:
        """A record with no time stays behind the one before it."""
        keys = np.full((len(batch), 2), NO_TIME)
        if self._by_time and batch.times is not None:
            latest_timed = np.maximum.accumulate(np.arange(len(batch)) * (batch.times != NO_TIME))
            keys[:, 0] = batch.times[latest_timed]
        keys[:, 1] = np.arange(len(batch)) + self._held.count if ranks is None else ranks
        size = (4 if batch.amounts is None else 12) * int(batch.offsets[-1]) + len(batch) * (
            64 + 64 * len(batch.fields)
        )
        if batch.originals is not None:
            size += sum(map(sys.getsizeof, batch.originals))
        return Keyed(keys, batch, size)

    def _date_columns(self) -> Iterator[pl.Series]:
        files = [source for source in self.sources if not source.is_pipe]
        for part in Parts(files, self._request, self._note):
            if isinstance(part, Table) and part.plan.columns("time"):
                yield part.cells[part.plan.columns("time")[0]]

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _cut(batch: Batch) -> Iterator[Batch]:
    return (batch.slice(n, n + RECORDS_A_BATCH) for n in range(0, len(batch), RECORDS_A_BATCH))


def read_files(
    inputs: Any,
    reading: ReadSettings | None = None,
    *,
    zone: tzinfo = UTC,
    fields: Sequence[str] = (),
    case_sensitive: bool = False,
    originals: bool = False,
    ordered: bool = True,
) -> Feed:
    """The baskets of a path, a folder, ``-`` for standard input, a frame, or a list of those.

    They come in time order, except from standard input or if not `ordered`. `fields` names the
    `Batch.fields` to fill, and with `originals` each record keeps its text.
    """
    check_polars()
    request = ReadRequest(reading or ReadSettings(), zone, fields, case_sensitive, originals)
    return Feed(sources_of(inputs), request, ordered)


@takes(ReadKeywords)
def read(inputs: Any, **keywords: Any) -> Batch:
    """All the baskets of files or frames in time order, for `Miner.add`.

    >>> lines = pl.DataFrame({"Bon": [7, 7, 8], "SKU": ["tea", "jam", "tea"]})
    >>> len(read(lines, basket_column="Bon"))
    2
    """
    values.check_keywords(keywords, ReadKeywords)
    given = ReadKeywords(**keywords)
    feed = read_files(
        inputs, given, zone=given.timezone, fields=given.fields, case_sensitive=given.case_sensitive
    )
    return Batch.concat(list(feed) or [Batch.of([])])


def read_frame(frame: Any, settings: StreamSettings) -> Batch:
    """A frame given straight to `Miner.add`."""
    return read(
        frame,
        timezone=str(settings.timezone),
        fields=settings.fields,
        case_sensitive=settings.case_sensitive,
    )
