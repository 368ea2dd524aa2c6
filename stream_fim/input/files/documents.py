"""JSON files: a message or a table's row on each line, or an array of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Rejection
from stream_fim.input.files.elements import NESTED
from stream_fim.input.files.headers import plan_for
from stream_fim.input.files.plans import CELLS_A_PART, Plan, check_width, not_understood
from stream_fim.input.files.tables import BROKEN, DELETED, RAW
from stream_fim.input.messages.decoder import parse, parse_all
from stream_fim.input.schema.flatten import change_in, flattened, text_of, unwrapped
from stream_fim.input.schema.messages import Schema, columns_of, line_key, list_of_lines, settle
from stream_fim.input.schema.sample import SAMPLE_ROWS
from stream_fim.native.arrays import Ints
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


def settled(records: Sequence[bytes], reading: ReadSettings) -> Plan | Schema:
    """A plan if the records are rows of a table, and a schema if they are whole receipts."""
    messages = [m for m in map(parsed, records[:SAMPLE_ROWS]) if m is not None]
    flat = [flattened(row) for row, _ in map(unwrapped, messages) if type(row) is dict]
    is_changes, items = any(map(change_in, messages)), None
    if list_of_lines(flat, reading):
        if not (schema := settle(messages, reading)).is_lines:
            return schema
        (items,) = schema.roles["items"]
    elif 2 * len(flat) <= len(messages):
        return Schema()
    rows = [row for m in messages for row in _rows(m, items) if row and not row.get(DELETED)]
    header = tuple(dict.fromkeys(key for row in rows for key in row))
    check_width(len(header))
    roles = recognise(header)
    has_lists = any(list in map(type, row.values()) for row in rows)
    is_unnamed = "item" not in {*roles, *reading.columns}
    if not rows or (is_unnamed and ("items" in roles or has_lists) and not reading.layout):
        return Schema()  # messages with no list of items, which are rejected for that
    body = [[text_of(row.get(key)) or "" for key in header] for row in rows]
    plan = plan_for(header, body, reading.replace(layout="lines") if items else reading)
    if plan is None:
        if "item" in roles or len(rows) > 2:
            raise not_understood(header, reading)
        return Schema()
    if is_changes and plan.layout == "lines":
        key = line_key(columns_of(rows), plan.roles)
        plan = replace(plan, roles=plan.roles | key, is_changes=True, continues=False)
    return replace(plan, nested_lines=items)


def _rows(message: Any, items: str | None) -> list[dict[str, Any]]:
    """The message flattened, once for each of its lines if it has a list of `items`."""
    row, is_deleted = unwrapped(message)
    if type(row) is not dict:
        return [{}]
    row = flattened(row) | {DELETED: True} if is_deleted else flattened(row)
    if items is None or type(row.get(items)) is not list:
        return [row]
    own = {name.removeprefix("attributes."): value for name, value in row.items() if name != items}
    lines = [line if type(line) is dict else {"sku": line} for line in row[items] or [None]]
    return [own | flattened(line, "items.") for line in lines]


def read_rows(records: Sequence[bytes], plan: Plan) -> Iterator[tuple[pl.DataFrame, Ints]]:
    """A bounded number of cells at a time, with the record of each row. Tombstones have none.

    A one-hot row may name an item that no other has.
    """
    messages, rejections = parse_all(records)
    places, rows = [], []
    for place, message in enumerate(messages):
        for row in (
            _rows(message, plan.nested_lines) if message is not None or place in rejections else ()
        ):
            places.append(place)
            rows.append(row)
    header = dict.fromkeys(plan.header) | dict.fromkeys(
        key for row in rows for key in row if plan.layout == "onehot"
    )
    check_width(len(header))
    step = CELLS_A_PART // len(header)
    for start in range(0, len(rows), step):
        own = places[start : start + step]
        yield _frame([records[n] for n in own], rows[start : start + step], plan), np.array(own)


def _frame(records: Sequence[bytes], rows: list[dict[str, Any]], plan: Plan) -> pl.DataFrame:
    columns: dict[str, list[str | None]] = {name: [None] * len(rows) for name in plan.header}
    if plan.is_changes:
        columns[DELETED] = [None] * len(rows)
    for place, row in enumerate(rows):
        for name, value in row.items():
            if name not in columns:
                if plan.layout != "onehot":
                    continue
                columns[name] = [None] * len(rows)
            columns[name][place] = text_of(value)
    read = plan.taken
    # Flattening has turned an object where a cell should be into fields below the cell's name.
    below = {name for row in rows for name in row if name.partition(".")[0] in read} - read
    below -= set(plan.header)
    nested = [
        any(type(row[name]) in (list, dict) for name in row.keys() & read)
        or not below.isdisjoint(row)
        for row in rows
    ]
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
    return None if type(message := parse(record)) is Rejection else message
