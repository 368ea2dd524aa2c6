"""JSON files: a message or a table's row on each line, or an array of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl

from stream_fim.baskets.messages import parse
from stream_fim.baskets.receipts import text_of
from stream_fim.baskets.shapes import Unreadable
from stream_fim.errors import UsageError
from stream_fim.files.headers import plan_for
from stream_fim.files.plans import SAMPLE_ROWS, Plan, not_understood
from stream_fim.files.tables import BROKEN, RAW
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import recognise

LINES_SUFFIXES = (".jsonl", ".ndjson")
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
    return bool(_NESTED.match(first)) and parsed(first) is None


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


def table_plan(records: Sequence[bytes], reading: ReadSettings) -> Plan | None:
    """The plan if the records are flat rows of a table. None if they are messages."""
    sample = [record for record in map(parsed, records[:SAMPLE_ROWS]) if record is not None]
    rows = [r for r in sample if type(r) is dict and not {list, dict} & set(map(type, r.values()))]
    has_message = any(type(r) is dict and type(r.get("items")) is list for r in sample)
    if has_message or 2 * len(rows) <= len(sample):
        return None
    header = tuple(dict.fromkeys(key for row in rows for key in row))
    if "items" in (roles := recognise(header)) and "item" not in roles and not reading.layout:
        return None  # messages with text for items, which are rejected for that
    body = [[text_of(row.get(key)) or "" for key in header] for row in rows]
    if (plan := plan_for(header, body, reading)) is None and ("item" in roles or len(rows) > 2):
        raise not_understood(header, reading)
    return plan


def read_rows(records: Sequence[bytes], plan: Plan) -> pl.DataFrame:
    rows = [row if type(row := parsed(record)) is dict else {} for record in records]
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


def parsed(record: bytes) -> Any:
    """None if it cannot be read."""
    with suppress(Unreadable):
        return parse(record)
    return None
