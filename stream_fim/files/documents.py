"""JSON files: a message or a table's row on each line, or an array of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from stream_fim.baskets import scanner
from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.messages import MAX_MESSAGE_BYTES, MessageDecoder, parse
from stream_fim.baskets.receipts import text_of
from stream_fim.baskets.shapes import Shapes, Unreadable
from stream_fim.errors import UsageError
from stream_fim.files.headers import plan_for
from stream_fim.files.plans import SAMPLE_ROWS, Plan, not_understood
from stream_fim.files.tables import BROKEN, RAW
from stream_fim.files.wanted import Wanted
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import recognise

LINES_SUFFIXES = (".jsonl", ".ndjson")
_RECORDS_AT_ONCE = 500
_MOST_NAMES = 500_000
_NESTED = re.compile(rb"\s*\[\s*[\[{]")


def is_json(head: bytes, suffix: str) -> bool:
    looks_so = re.match(rb'\s*(\{\s*["}]|\[\s*(["\d\[\]{]|null))', head[:4096])
    return suffix in (".json", *LINES_SUFFIXES) or (looks_so is not None and suffix != ".csv")


def may_be_document(head: bytes) -> bool:
    """Whether the first line leaves it open. A pipe of messages need not wait for a second."""
    return bool(_NESTED.match(head) or re.match(rb"\s*[\[{]\s*\n", head))


def is_document(head: bytes, suffix: str) -> bool:
    """Whether it must be parsed as a whole, not line by line."""
    first, _, rest = head.lstrip().partition(b"\n")
    if first.strip() in (b"[", b"{") and not re.match(rb"[\[{].*[\]}]\s*\n[\[{]", rest):
        return True
    if suffix in LINES_SUFFIXES:
        return False
    if not rest.strip():
        return suffix == ".json" or bool(_NESTED.match(first))
    return bool(_NESTED.match(first)) and _parsed(first) is None


def records_of(document: bytes) -> list[bytes]:
    """The elements of an array, also of one under a key such as "orders", or else the values."""
    try:
        values = msgspec.json.Decoder(msgspec.Raw).decode_lines(document)
        if len(values) == 1:
            values = _elements(values[0]) or values
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise UsageError(str(error)) from None
    return list(map(bytes, values))


def _elements(value: msgspec.Raw) -> list[msgspec.Raw]:
    content = msgspec.json.decode(value, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    if isinstance(content, list):
        return content if _NESTED.match(memoryview(value)) else []
    arrays = [key for key, raw in content.items() if _NESTED.match(memoryview(raw))]
    if len(arrays) != 1 or "items" in recognise(tuple(arrays)):
        return []
    return msgspec.json.decode(content[arrays[0]], type=list[msgspec.Raw])


class Messages:
    """Decodes a file's messages into batches that share one list of names."""

    def __init__(self, wanted: Wanted) -> None:
        reading, self._zone, self._fields, case_sensitive, _ = wanted
        self._decode = MessageDecoder(reading, self._zone, self._fields, case_sensitive).decode
        self._can_scan = not reading.columns and set(self._fields) <= set(scanner.FIELDS)
        self._codes = _Codes()
        self._reading, self._shapes = reading, Shapes(reading)
        self._unseen: list[str] | None = None

    def check_paths(self) -> None:
        """At the end: a mistyped path must not pass for a field that is left out."""
        for role in self._unseen or ():
            path = " with ".join(self._reading.columns[role])
            raise UsageError(f"--{role}-column {path} is in no message")

    def _look_for_paths(self, records: list[bytes]) -> None:
        for record in records:
            if self._unseen == []:
                return
            if type(message := _parsed(record)) is dict:
                # A message with no items is rejected, which says enough of that path.
                roles = self._unseen or [role for role in self._reading.columns if role != "item"]
                with suppress(Unreadable):
                    self._shapes.places(message)
                    self._unseen = [role for role in roles if not self._shapes.has(message, role)]

    def batch(self, records: list[bytes]) -> Batch:
        if self._reading.columns:
            self._look_for_paths(records)
        if len(self._codes) > _MOST_NAMES:
            self._codes = _Codes()
        if scanned := self._scanned(records):
            return self._coded(scanned)
        # A few at a time, so that their strings are coded while still in the processor's cache.
        starts = range(0, len(records) or 1, _RECORDS_AT_ONCE)
        parts = [self._coded(self._decode(records[n : n + _RECORDS_AT_ONCE])) for n in starts]
        return replace(Batch.concat(parts), names=self._codes.names)

    def _scanned(self, records: list[bytes]) -> Batch | None:
        is_worth_it = self._can_scan and len(records) > _RECORDS_AT_ONCE
        if not is_worth_it or max(map(len, records)) > MAX_MESSAGE_BYTES:
            return None
        no_times = np.full(len(records), NO_TIME)
        batch = scanner.scan(records, no_times, self._zone, self._fields)
        return replace(batch, times=None) if batch and batch.times is no_times else batch

    def _coded(self, batch: Batch) -> Batch:
        codes = np.fromiter(map(self._codes.__getitem__, batch.names), np.int32, len(batch.names))
        return replace(
            batch,
            names=self._codes.names,
            codes=codes if batch.codes is None else codes[batch.codes],
        )


class _Codes(dict[str, int]):
    def __init__(self) -> None:
        self.names: list[str] = []

    def __missing__(self, name: str) -> int:
        self[name] = code = len(self.names)
        self.names.append(name)
        return code


def table_plan(records: Sequence[bytes], reading: ReadSettings) -> Plan | None:
    """The plan if the records are flat rows of a table. None if they are messages."""
    parsed = [record for record in map(_parsed, records[:SAMPLE_ROWS]) if record is not None]
    rows = [r for r in parsed if type(r) is dict and not {list, dict} & set(map(type, r.values()))]
    has_message = any(type(r) is dict and type(r.get("items")) is list for r in parsed)
    if has_message or 2 * len(rows) <= len(parsed):
        return None
    header = tuple(dict.fromkeys(key for row in rows for key in row))
    if "items" in (roles := recognise(header)) and "item" not in roles and not reading.layout:
        return None  # messages with text for items, which are rejected for that
    body = [[text_of(row.get(key)) or "" for key in header] for row in rows]
    if (plan := plan_for(header, body, reading)) is None and ("item" in roles or len(rows) > 2):
        raise not_understood(header, reading)
    return plan


def read_rows(records: Sequence[bytes], plan: Plan) -> pl.DataFrame:
    rows = [row if type(row := _parsed(record)) is dict else {} for record in records]
    header = dict.fromkeys(plan.header) | dict.fromkeys(
        key for row in rows for key in row if plan.layout == "onehot"
    )
    read = plan.taken
    nested = [any(type(row.get(name)) in (list, dict) for name in read) for row in rows]
    broken = [not row or is_nested for row, is_nested in zip(rows, nested, strict=True)]
    texts = (
        record.decode(errors="replace") if bad else None
        for record, bad in zip(records, broken, strict=True)
    )
    return pl.DataFrame(
        {name: [text_of(row.get(name)) for row in rows] for name in header}
        | {
            BROKEN: ["it is not a flat JSON object" if bad else None for bad in broken],
            RAW: list(texts),
        },
        dict.fromkeys([*header, BROKEN, RAW], pl.String),
    )


def _parsed(record: bytes) -> Any:
    with suppress(Unreadable):
        return parse(record)
    return None
