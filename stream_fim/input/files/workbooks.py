"""Opening a workbook. Its reader loads a sheet whole, so the size is checked first."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from stream_fim.errors import UsageError

MAX_UNPACKED_BYTES = 2 << 30
MAX_SHEET_CELLS = 50_000_000
"""From the first cell to the last row and column in use: the reader allots the blank ones too."""

_CHUNK_BYTES, _TAG_BYTES = 1 << 20, 200
# Cells that are not empty. 26 columns of Excel's 1,048,576 rows are within the limit.
_FAR_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d+"[^<>/]*>')
_ROW = re.compile(rb'c r="[A-Z]+(\d{1,10})"[^<>/]*>')


def open_workbook(data: bytes) -> Any:
    import fastexcel

    if data.startswith(b"PK"):  # All but .xls are zip archives.
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
                raise UsageError(f"it unpacks to over {limit}; export it as CSV or Parquet")
            for part in archive.infolist():
                _check_cells(archive, part)
    return fastexcel.read_excel(data)


def _check_cells(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
    """Reading a part to its end also fails if it is longer than the archive says."""
    if not (far := set(_matches(archive, part, _FAR_COLUMN))):
        return
    column = max(far, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(column[::-1]))
    height = max(map(int, _matches(archive, part, _ROW)), default=0)
    if width * height > MAX_SHEET_CELLS:
        raise UsageError(
            f"a sheet reaches column {column.decode()} and row {height:,}, which is over "
            f"{MAX_SHEET_CELLS:,} cells; delete any stray cell, or export it as CSV or Parquet"
        )


def _matches(
    archive: zipfile.ZipFile, part: zipfile.ZipInfo, pattern: re.Pattern[bytes]
) -> Iterator[bytes]:
    text = b""
    with archive.open(part) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            text = text[-_TAG_BYTES:] + chunk
            yield from set(pattern.findall(text))
