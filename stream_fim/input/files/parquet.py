"""A bound on the lists in a Parquet file, whose few bytes can unpack to billions of entries.

The file's footer counts them. Polars does not show it, so its Thrift encoding is read here.
"""

import os
from typing import IO, Any

from stream_fim.errors import UsageError

MAX_ENTRIES_A_ROW, MAX_ENTRIES_A_GROUP = 1000, 200_000_000
MAX_FURTHER_ENTRIES = 10_000_000
"""In all, beyond what each row group may hold by those two limits."""

# The numbers of fields in parquet.thrift, and of types in Thrift's compact protocol.
_ROW_GROUPS, _COLUMNS, _ROWS, _METADATA, _VALUES = 4, 1, 3, 3, 5
_FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 2, 3, 7, 8, 9, 12


def check_lists(file: IO[bytes]) -> None:
    """Call it once Polars has accepted the footer."""
    file.seek(-8, os.SEEK_END)
    file.seek(-8 - int.from_bytes(file.read(4), "little"), os.SEEK_END)
    further = 0
    for group in _value(file, _STRUCT).get(_ROW_GROUPS, ()):
        entries = max(column.get(_METADATA, {}).get(_VALUES, 0) for column in group[_COLUMNS])
        usual = max(group[_ROWS], min(MAX_ENTRIES_A_ROW * group[_ROWS], MAX_ENTRIES_A_GROUP))
        further += max(0, entries - usual)
    if further > MAX_FURTHER_ENTRIES:
        raise UsageError(
            f"its lists hold over {MAX_FURTHER_ENTRIES:,} entries beyond {MAX_ENTRIES_A_ROW:,} a "
            f"row or {MAX_ENTRIES_A_GROUP:,} a row group; write it as receipt lines"
        )


def _value(file: IO[bytes], kind: int) -> Any:
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := file.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _varint(file) >> 1
            # A field that is true or false says so by its type.
            fields[number] = None if head & 15 <= _FALSE else _value(file, head & 15)
        return fields
    if kind == _LIST:
        head = file.read(1)[0]
        size = head >> 4 if head >> 4 < 15 else _varint(file)
        return [_value(file, head & 15) for _ in range(size)]
    if kind <= _BYTE or kind in (_DOUBLE, _BINARY):
        return file.read(_varint(file) if kind == _BINARY else 8 if kind == _DOUBLE else 1)
    return _varint(file) >> 1  # The lowest bit is the sign, and no count is negative.


def _varint(file: IO[bytes]) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift
