"""JSON files: a message or a table's row on each line, or an array of them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from stream_fim.input.files.elements import NESTED
from stream_fim.input.files.headers import plan_for
from stream_fim.input.files.plans import (
    CELLS_A_PART,
    SAMPLE_ROWS,
    Plan,
    check_width,
    not_understood,
)
from stream_fim.input.files.tables import BROKEN, RAW
from stream_fim.input.messages.decoder import parse
from stream_fim.input.messages.paths import Unreadable
from stream_fim.input.messages.receipts import text_of
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import recognise

LINES_SUFFIXES = (".jsonl", ".ndjson")


def is_json(head: bytes, suffix: str) -> bool:
    looks_so = re.match(rb'\s*(\{\s*["}]|\[\s*(["\d\[\]{]|null))', head[:4096])
    return suffix in (".json", *LINES_SUFFIXES) or (looks_so is not None and suffix != ".csv")


def may_be_document(head: bytes) -> bool:
    """Whether the first line may start a document. If not, a pipe need not wait for a second."""
    return bool(NESTED.match(head) or re.match(rb"\s*[\[{]\s*\n", head))


def is_document(head: bytes, suffix: str) -> bool:
    """Whether it is one text, and cannot be parsed line by line."""
    first, _, rest = head.lstrip().partition(b"\n")
    if first.strip() in (b"[", b"{") and not re.match(rb"[\[{].*[\]}]\s*\n[\[{]", rest):
        return True
    if suffix in LINES_SUFFIXES:
        return False
    if not rest.strip():
        return suffix == ".json" or bool(NESTED.match(first))
    return bool(NESTED.match(first)) and parsed(first) is None


def table_plan(records: Sequence[bytes], reading: ReadSettings) -> Plan | None:
    """The plan if the records are flat rows of a table. None if they are messages."""
    sample = [record for record in map(parsed, records[:SAMPLE_ROWS]) if record is not None]
    rows = [r for r in sample if type(r) is dict and not {list, dict} & set(map(type, r.values()))]
    has_message = any(type(r) is dict and type(r.get("items")) is list for r in sample)
    if has_message or 2 * len(rows) <= len(sample):
        return None
    header = tuple(dict.fromkeys(key for row in rows for key in row))
    check_width(len(header))
    if "items" in (roles := recognise(header)) and "item" not in roles and not reading.layout:
        return None  # messages with text for items, which are rejected for that
    body = [[text_of(row.get(key)) or "" for key in header] for row in rows]
    if (plan := plan_for(header, body, reading)) is None and ("item" in roles or len(rows) > 2):
        raise not_understood(header, reading)
    return plan


def read_rows(records: Sequence[bytes], plan: Plan) -> Iterator[pl.DataFrame]:
    """A bounded number of cells at a time. A one-hot row may name an item that no other has."""
    rows = [row if type(row := parsed(record)) is dict else {} for record in records]
    header = dict.fromkeys(plan.header) | dict.fromkeys(
        key for row in rows for key in row if plan.layout == "onehot"
    )
    check_width(len(header))
    step = CELLS_A_PART // len(header)
    for start in range(0, len(rows), step):
        yield _frame(records[start : start + step], rows[start : start + step], plan)


def _frame(records: Sequence[bytes], rows: list[dict[str, Any]], plan: Plan) -> pl.DataFrame:
    columns: dict[str, list[str | None]] = {name: [None] * len(rows) for name in plan.header}
    for place, row in enumerate(rows):
        for name, value in row.items():
            if name not in columns:
                if plan.layout != "onehot":
                    continue
                columns[name] = [None] * len(rows)
            columns[name][place] = text_of(value)
    read = plan.taken
    nested = [any(type(row[name]) in (list, dict) for name in row.keys() & read) for row in rows]
    broken = [not row or is_nested for row, is_nested in zip(rows, nested, strict=True)]
    texts = (
        record.decode(errors="replace") if bad else None
        for record, bad in zip(records, broken, strict=True)
    )
    return pl.DataFrame(
        columns
        | {
            BROKEN: ["it is not a flat JSON object" if bad else None for bad in broken],
            RAW: list(texts),
        },
        dict.fromkeys([*columns, BROKEN, RAW], pl.String),
    )


def parsed(record: bytes) -> Any:
    """None if it cannot be read."""
    with suppress(Unreadable):
        return parse(record)
    return None
