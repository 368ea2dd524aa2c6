"""Opening each source, telling what it holds, and reading that a bounded part at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, objects
from stream_fim.input.files import delimited, documents, text
from stream_fim.input.files.dialects import Dialect, sniff, unwrapped
from stream_fim.input.files.elements import records_of
from stream_fim.input.files.frames import Sheet, sheets_of
from stream_fim.input.files.messages import Messages
from stream_fim.input.files.onehot import true_items
from stream_fim.input.files.opening import has_cells, opened_text
from stream_fim.input.files.plans import Plan
from stream_fim.input.files.request import ReadRequest
from stream_fim.input.files.rows import without_padding
from stream_fim.input.files.sources import Source
from stream_fim.input.files.tables import POSITION, SOURCE, Table
from stream_fim.input.files.widths import Widths
from stream_fim.input.messages.decoder import TOO_LARGE
from stream_fim.input.messages.objects import read_objects
from stream_fim.input.schema.messages import Schema, settle
from stream_fim.input.schema.sample import SAMPLE_ROWS
from stream_fim.native.arrays import Ints
from stream_fim.native.threads import map_ahead

_GATHERED_BYTES = 16 << 20
_RECORDS_A_PART = 20_000
_SAMPLE_LINES = 20


class _Text(NamedTuple):
    """Delimited lines that are not yet parsed."""

    dialect: Dialect
    source: int
    block: text.Block
    width: int
    """How many of the header's columns its rows reach."""


class Parts:
    """One pass over the sources: batches where records are whole baskets, and otherwise tables."""

    def __init__(
        self, sources: list[Source], request: ReadRequest, note: Callable[[str], None]
    ) -> None:
        self.share_read = 0.0
        self.source_names = objects([source.name for source in sources])
        self._sources, self._request, self._note = sources, request, note
        self._sizes = np.cumsum([0, *(source.size or 1 for source in sources)])
        self._headers: dict[bytes, Dialect] = {}
        self._messages = Messages(request)

    def __iter__(self) -> Iterator[Batch | Table]:
        """Many small files with one header are parsed as one."""
        gathered: list[_Text] = []
        size = 0
        for piece in chain.from_iterable(map(self._open, range(len(self._sources)))):
            form = (piece.dialect, piece.width) if isinstance(piece, _Text) else None
            if gathered and (
                form != (gathered[0].dialect, gathered[0].width) or size > _GATHERED_BYTES
            ):
                yield self._parse(gathered)
                gathered, size = [], 0
            if isinstance(piece, _Text):
                gathered.append(piece)
                cells = piece.block.lines * piece.width
                size += max(len(piece.block.data or b""), cells)
            else:
                yield piece
        if gathered:
            yield self._parse(gathered)
        self._messages.check_paths()

    def _open(self, number: int) -> Iterator[Batch | Table | _Text]:
        source = self._sources[number]
        with source.named_in_errors():
            if has_cells(source):
                yield from self._cells(number)
                return
            with opened_text(source, self._request.reading.encoding, self._note) as (chunks, share):
                head, chunks = text.with_head(chunks, 1)
                is_json = documents.is_json(head, source.suffix)
                if not is_json or documents.may_be_document(head) or not source.is_pipe:
                    head, chunks = text.with_head(chunks, _SAMPLE_LINES)
                if head.strip():
                    for piece in (self._json if is_json else self._delimited)(number, head, chunks):
                        self._advance(number, share())
                        yield piece

    def _cells(self, number: int) -> Iterator[Batch | Table]:
        reading, _, fields, _, originals = self._request
        is_plain = not (reading.columns or reading.layout or fields or originals)
        if is_plain and (marks := true_items(self._sources[number].frame)) is not None:
            self._advance(number, 1)
            yield self._with_positions(marks, number, np.arange(1, len(marks) + 1), None)
            return
        for sheet in sheets_of(self._sources[number], reading):
            yield from self._sheet(number, sheet)

    def _sheet(self, number: int, sheet: Sheet) -> Iterator[Batch | Table]:
        reading, zone, fields, case_sensitive, originals = self._request
        schema = None
        self._note(f"{f'sheet {sheet.name}: ' * bool(sheet.name)}{sheet.plan or 'a receipt a row'}")
        row = sheet.first_row
        for cells, share in sheet.slices():
            self._advance(number, share)
            positions = np.arange(row, row := row + len(cells))
            if sheet.plan is None:
                receipts = cells.to_dicts()
                schema = schema or msgspec.structs.replace(
                    settle(receipts, reading), is_lines=False
                )
                batch = read_objects(receipts, reading, zone, fields, case_sensitive, schema)
                texts = cells.write_ndjson().split("\n")[:-1] if originals else []
                yield self._with_positions(batch, number, positions, texts)
            else:
                yield _table(sheet.plan, cells, number, positions)

    def _json(self, number: int, head: bytes, chunks: Iterator[bytes]) -> Iterator[Batch | Table]:
        source = self._sources[number]
        if documents.is_document(head, source.suffix):
            yield from self._document(number, chunks)
            return
        plan = self._json_plan(head.split(b"\n", SAMPLE_ROWS))

        def scan(block: text.Block) -> tuple[text.Block, Batch | None]:
            return block, None if plan else self._messages.scanned(block.data, block.lines)

        each = map_ahead if source.size > text.READ_BYTES else map
        for (first, lines, data), scanned in each(scan, text.blocks(chunks, quoted=False)):
            if data is None:
                yield self._too_large(number, first)
            elif scanned is None:
                yield from self._records(plan, number, first, data.split(b"\n")[:-1])
            else:
                originals = data.split(b"\n")[:-1] if self._request.originals else None
                positions = np.arange(first, first + lines)
                yield self._with_positions(
                    self._messages.shared([scanned]), number, positions, originals
                )

    def _document(self, number: int, chunks: Iterator[bytes]) -> Iterator[Batch | Table]:
        plan, first = None, 1
        for records in _in_parts(records_of(chunks)):
            if first == 1:
                plan = self._json_plan(records)
            yield from self._records(plan, number, first, records)
            first += len(records)

    def _json_plan(self, records: list[bytes]) -> Plan | None:
        found = documents.settled(records, self._request.reading)
        self._note(f"JSON, {found}" if isinstance(found, Schema) else str(found))
        if isinstance(found, Plan):
            return found
        self._messages.use(found)
        return None

    def _records(
        self, plan: Plan | None, number: int, first: int, records: list[bytes]
    ) -> Iterator[Batch | Table]:
        positions = np.arange(first, first + len(records))
        if not all(map(bytes.strip, records)):
            positions = positions[[bool(record.strip()) for record in records]]
            records = list(filter(bytes.strip, records))
        if plan is None:
            yield self._with_positions(self._messages.decoded(records), number, positions, records)
            return
        for cells, places in documents.read_rows(records, plan):
            yield _table(plan, cells, number, positions[places])

    def _delimited(
        self, number: int, head: bytes, chunks: Iterator[bytes]
    ) -> Iterator[Batch | _Text]:
        source = self._sources[number]
        first_line = head[: head.find(b"\n")].removesuffix(b"\r")
        dialect = self._headers.get(first_line)
        if dialect is None:
            dialect = sniff(head, source.suffix, self._request.reading)
            # Daily exports share a header, and one day's few rows say less than the first day's.
            if dialect.skipped == 1 and dialect.plan.header and head.count(b"\n") > _SAMPLE_LINES:
                self._headers[first_line] = dialect
            self._note(str(dialect))
        widths = Widths(dialect.separator, len(dialect.plan.header))
        for block in text.blocks(chunks, quoted=True):
            first, lines, data = block
            if data is None:
                yield self._too_large(number, first)
                continue
            if (above := min(lines, dialect.skipped + 1 - first)) > 0:
                first, lines, data = first + above, lines - above, data.split(b"\n", above)[-1]
            data = unwrapped(data) if dialect.is_wrapped else data
            if lines and dialect.plan.header:
                for short, width in widths.pieces(text.Block(first, lines, data)):
                    yield _Text(dialect, number, short, width)
            elif lines:
                batch, rows = delimited.read_baskets(
                    data, lines, dialect.separator, self._request.originals
                )
                batch = without_padding(batch, dialect.plan.padding)
                yield self._with_positions(batch, number, first + rows, batch.originals)

    def _parse(self, pieces: list[_Text]) -> Table:
        separator, plan, *_ = pieces[0].dialect
        firsts, counts, datas = zip(*(piece.block for piece in pieces), strict=True)
        cells, rows = delimited.read_table(datas, sum(counts), separator, plan, pieces[0].width)
        owners = np.repeat(np.arange(len(pieces)), counts)[rows]
        shifts = np.array(firsts) - np.cumsum([0, *counts[:-1]])
        return _table(
            plan, cells, np.array([p.source for p in pieces])[owners], rows + shifts[owners]
        )

    def _with_positions(self, batch: Batch, source: int, positions: Ints, originals: Any) -> Batch:
        return replace(
            batch,
            positions=positions,
            sources=np.repeat(self.source_names[source : source + 1], len(batch)),
            originals=objects(originals) if self._request.originals else None,
        )

    def _too_large(self, source: int, line: int) -> Batch:
        batch = Batch.of([[]], rejections=objects([TOO_LARGE]))
        return self._with_positions(batch, source, np.array([line]), [None])

    def _advance(self, source: int, share: float) -> None:
        start, stop = self._sizes[source : source + 2]
        self.share_read = float(start + min(share, 1) * (stop - start)) / float(self._sizes[-1])


def _in_parts(records: Iterable[bytes]) -> Iterator[list[bytes]]:
    part, size = [], 0
    for record in records:
        part.append(record)
        size += len(record)
        if len(part) == _RECORDS_A_PART or size > _GATHERED_BYTES:
            yield part
            part, size = [], 0
    if part:
        yield part


def _table(plan: Plan, cells: pl.DataFrame, sources: Ints | int, positions: Ints) -> Table:
    places = {SOURCE: np.full(len(cells), sources, np.int32), POSITION: positions}
    return Table(plan, cells.hstack(pl.DataFrame(places)))
