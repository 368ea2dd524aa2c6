"""From bytes as they were saved to blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from chardet import detect

from stream_fim.baskets.limits import MAX_MESSAGE_BYTES
from stream_fim.errors import UsageError

READ_BYTES = MAX_MESSAGE_BYTES
"""No more than the limit on a line, so only a line that spans reads can pass that limit."""
MAX_ROW_LINES = 20
"""The lines that one row may take, through line breaks in quoted cells."""
# Product names are too little text to tell further single-byte code pages apart.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ENCODINGS += ["gb18030", "cp932", "cp949", "big5"]
_NOT_TEXT = "it is not text; name a Parquet file .parquet, and a workbook .xlsx"


class Block(NamedTuple):
    first_line: int
    lines: int
    data: bytes | None
    """Ends with a line feed. None stands for one line that is over the limit."""


def utf8(
    reads: Iterator[bytes], encoding: str | None, note: Callable[[str], None]
) -> Iterator[bytes]:
    """The same text in UTF-8, with no byte order mark."""
    for data in reads:
        if encoding or not data.isascii() or b"\0" in data[:2]:
            yield from _decoded(data, reads, encoding, note)
        else:  # ASCII says nothing of the encoding, and to detect it would treble the time to read.
            yield data


def _decoded(
    first: bytes, rest: Iterator[bytes], encoding: str | None, note: Callable[[str], None]
) -> Iterator[bytes]:
    encoding = (
        encoding or detect(first, max_bytes=READ_BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise UsageError(_NOT_TEXT)
    if not encoding.lower().startswith("utf"):
        note(f"text read as {encoding}; if names look wrong, give --encoding")
    for piece in codecs.iterdecode(chain([first], rest), encoding, "replace"):
        yield piece.removeprefix("\ufeff").encode()


def blocks(chunks: Iterable[bytes], quoted: bool) -> Iterator[Block]:
    """Cut at line ends and, if cells can be `quoted`, not between the lines of one cell."""
    number, rest, skipping = 1, b"", False
    for chunk in chunks:
        end = chunk.find(b"\n")
        if skipping or len(rest) + (len(chunk) if end < 0 else end) > MAX_MESSAGE_BYTES:
            rest, skipping = b"", end < 0
            if skipping:
                continue
            yield Block(number, 1, None)
            number, chunk = number + 1, chunk[end + 1 :]
        if not (cut := chunk.rfind(b"\n") + 1):
            rest += chunk
            continue
        data, rest = rest + memoryview(chunk)[:cut], chunk[cut:]
        if quoted and len(chunk) > READ_BYTES // 8:
            cut = _outside_quotes(data, len(data))
            data, rest = data[:cut], data[cut:] + rest
        yield (block := _block(number, data))
        number += block.lines
    if skipping:
        yield Block(number, 1, None)
    elif rest:
        yield _block(number, rest.removesuffix(b"\n") + b"\n")


def shortened(block: Block, most: int) -> Iterator[Block]:
    """The same lines in blocks of at most that many, not cut between the lines of one cell."""
    number, lines, data = block
    if data is None or lines <= most:
        yield block
        return
    ends, done, start = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1, 0, 0
    while done < lines:
        part = data[start : ends[min(done + most, lines) - 1]]
        if done + most < lines:
            part = part[: _outside_quotes(part, len(part))]
        yield (block := _block(number + done, part))
        done, start = done + block.lines, start + len(part)


def _block(number: int, data: bytes) -> Block:
    return Block(number, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))), data)


def _outside_quotes(data: bytes, cut: int) -> int:
    quotes, stop = data.count(b'"', 0, cut) if b'"' in data else 0, cut
    for _ in range(MAX_ROW_LINES):
        if quotes % 2 == 0:
            return stop or cut
        start = data.rfind(b"\n", 0, stop - 1) + 1
        quotes, stop = quotes - data.count(b'"', start, stop), start
    return cut


def with_head(chunks: Iterator[bytes], lines: int) -> tuple[bytes, Iterator[bytes]]:
    """The start of the text, at least that many lines if there are, and then all the text."""
    taken: list[bytes] = []
    head = b""
    while len(head) < READ_BYTES and head[: 1 << 16].lstrip().count(b"\n", 0, 1 << 13) < lines:
        if (chunk := next(chunks, None)) is None:
            break
        taken.append(chunk)
        head += chunk
    if head.count(b"\0", 0, 1000) > 20 or len(re.findall(rb"[\0-\x08\x0e-\x1a]", head[:16])) > 3:
        raise UsageError(_NOT_TEXT)
    everything = chain(taken, chunks)
    # "CSV (Macintosh)" ends lines with a return.
    if head.find(b"\n", 0, -1) < 0 and b"\r" in head[:-2]:
        return head.replace(b"\r", b"\n"), (chunk.replace(b"\r", b"\n") for chunk in everything)
    return head, everything
