"""JSON messages to a batch, or to lines that are still to be joined."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection
from stream_fim.baskets.limits import MAX_DEPTH, MAX_MESSAGE_BYTES
from stream_fim.input.messages.assembly import Assembler
from stream_fim.input.messages.lines import Lines, lines_of
from stream_fim.input.messages.paths import PathReader
from stream_fim.input.messages.receipts import Entries, Heads, Line, Receipt, columns_of
from stream_fim.input.schema.flatten import CHANGE_KEYS, unwrapped, with_log_position
from stream_fim.input.schema.messages import Schema
from stream_fim.input.schema.sales import Verdict
from stream_fim.native.arrays import Flags, Ints
from stream_fim.settings.reading import ReadSettings

TOO_LARGE = Rejection("too_large", f"it is over {MAX_MESSAGE_BYTES >> 20} MiB")
_TOO_DEEP = Rejection("too_deep", f"it is nested over {MAX_DEPTH} levels deep")
_NOT_UTF8 = Rejection("malformed", "it is not UTF-8")
_decode_usual = msgspec.json.Decoder(Receipt | list[str | int | Line]).decode
_decode = msgspec.json.Decoder().decode
Rejections = dict[int, Rejection]


class MessageDecoder:
    """Messages in the documented form are decoded straight to their types, and others by name.

    With no `zone`, a time without an offset is rejected. `fields` names the `Batch.fields` to fill.

    >>> batch = MessageDecoder(ReadSettings(), None).decode([b'["tea", 42]', b'{"items": "tea"}'])
    >>> batch.names, batch.rejections[1].detail
    (['tea', '42'], 'its items are not a list')
    """

    def __init__(
        self,
        reading: ReadSettings,
        zone: tzinfo | None,
        fields: Sequence[str] = (),
        case_sensitive: bool = False,
        schema: Schema | None = None,
    ) -> None:
        self.paths = PathReader(reading, fields, schema)
        self._is_lines = schema is not None and schema.is_lines
        self._assembler = Assembler(zone, fields, case_sensitive, reading.refunds)

    def decode(
        self, values: Sequence[bytes | None], fallback_times: Ints | Sequence[int] | None = None
    ) -> Batch:
        """A row for each message. One that has no time takes its fallback, in milliseconds."""
        typed = _typed(values) if self.paths.are_usual else None
        if typed is None:
            batch = self.receipts(*parse_all(values))
        else:
            batch = self._assembler.receipts(*columns_of(typed), {})
        if fallback_times is None:
            return batch
        times = np.asarray(fallback_times, np.int64)
        if batch.times is not None:
            times = np.where(batch.times == NO_TIME, times, batch.times)
        return replace(batch, times=times)

    def receipts(self, messages: Sequence[Any], rejections: Rejections) -> Batch:
        """From parsed messages, each a whole receipt. To delete one is to void it."""
        rejections = dict(rejections)
        heads, entries, deleted = self._read(messages, rejections)
        if deleted.any():
            heads = _with_verdict(heads, deleted, Verdict.VOID_RECEIPT)
            for row in np.flatnonzero(deleted).tolist():
                rejections.pop(row, None)
        return self._assembler.receipts(heads, entries, rejections)

    def lines(self, messages: Sequence[Any], rejections: Rejections) -> Lines:
        """From parsed messages, each a line of a receipt."""
        rejections = dict(rejections)
        heads, entries, deleted = self._read(messages, rejections)
        return lines_of(heads, entries, rejections, deleted, self._assembler)

    def _read(self, given: Sequence[Any], rejections: Rejections) -> tuple[Heads, Entries, Flags]:
        messages, deleted = list(given), np.zeros(len(given), np.bool_)
        is_plain = set(map(type, messages)) == {dict}
        if is_plain and all(map(CHANGE_KEYS.isdisjoint, messages)):
            return *self.paths.read(messages, rejections), deleted
        pairs = list(map(unwrapped, messages))
        is_null = np.array(
            [m is None and n not in rejections for n, (m, _) in enumerate(pairs)], bool
        )
        deleted[:] = [is_deleted and message is not None for message, is_deleted in pairs]
        rows = [row for row, _ in pairs]
        if not self._is_lines:
            rows = list(map(with_log_position, rows, messages))
        heads, entries = self.paths.read(rows, rejections)
        return _with_verdict(heads, is_null, Verdict.OTHER), entries, deleted


def _with_verdict(heads: Heads, rows: Flags, verdict: Verdict) -> Heads:
    if not rows.any():
        return heads
    others = 0 if heads.verdicts is None else heads.verdicts
    return heads._replace(verdicts=np.where(rows, verdict, others).astype(np.int8))


def _typed(values: Sequence[Any]) -> list[Receipt] | None:
    """None unless all are in the documented form."""
    if all(values) and max(map(len, values), default=0) <= MAX_MESSAGE_BYTES:
        with suppress(msgspec.MsgspecError, ValueError):
            receipts: list[Any] = list(map(_decode_usual, values))
            if list in map(type, receipts):
                receipts = [Receipt(r) if type(r) is list else r for r in receipts]
            return receipts
    return None


def parse_all(values: Sequence[Any]) -> tuple[list[Any], Rejections]:
    """The JSON of each message. That is None for a tombstone, and for one that is rejected."""
    if all(values) and max(map(len, values), default=0) <= MAX_MESSAGE_BYTES:
        # Each flat message has one bracket, so only a few more leave no room for a deep one.
        text = np.frombuffer(b"".join(values), np.uint8)
        if np.count_nonzero(text | 0x20 == ord("{")) < len(values) + MAX_DEPTH:  # [ and { alike
            with suppress(msgspec.MsgspecError, ValueError, RecursionError):
                if set(map(type, messages := list(map(_decode, values)))) == {dict}:
                    return messages, {}
    messages = list(map(parse, values))
    if Rejection not in map(type, messages):
        return messages, {}
    rejections = {row: m for row, m in enumerate(messages) if type(m) is Rejection}
    return [None if type(m) is Rejection else m for m in messages], rejections


def parse(value: bytes | None) -> Any:
    """The JSON of one message, or a `Rejection`."""
    if not value:
        return None
    if len(value) > MAX_MESSAGE_BYTES:
        return TOO_LARGE
    try:
        message = _decode(value.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        return _TOO_DEEP
    except UnicodeDecodeError:
        return _NOT_UTF8
    except msgspec.MsgspecError as error:  # Its text gives a position, and nothing of the message.
        return Rejection("malformed", str(error))
    is_deep = value.count(b"[") + value.count(b"{") > MAX_DEPTH and _is_too_deep(message)
    return _TOO_DEEP if is_deep else message


def _is_too_deep(message: Any) -> bool:
    level = [message]
    for _ in range(MAX_DEPTH + 1):
        nested = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        if not nested:
            return False
        level = list(chain.from_iterable(nested))
    return True
