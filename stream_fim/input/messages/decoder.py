"""JSON messages, each one whole receipt, to a batch."""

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
from stream_fim.input.messages.paths import PathReader, Unreadable
from stream_fim.input.messages.receipts import Basket, Line, Receipt, assemble
from stream_fim.native.arrays import Ints
from stream_fim.settings.reading import ReadSettings

__all__ = ["MAX_DEPTH", "MAX_MESSAGE_BYTES", "Basket", "MessageDecoder"]

TOO_LARGE = Rejection("too_large", f"it is over {MAX_MESSAGE_BYTES >> 20} MiB")
_TOO_DEEP = Rejection("too_deep", f"it is nested over {MAX_DEPTH} levels deep")
_NO_VALUE = Rejection("malformed", "it has no content")
_NOT_UTF8 = Rejection("malformed", "it is not UTF-8")
_decode_usual = msgspec.json.Decoder(Receipt | list[str | int | Line]).decode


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
    ) -> None:
        self._zone, self._fields, self._case_sensitive = zone, fields, case_sensitive
        self._paths = PathReader(reading, fields)

    def decode(
        self, values: Sequence[bytes | None], fallback_times: Ints | Sequence[int] | None = None
    ) -> Batch:
        """A row for each message. One that has no time takes its fallback, in milliseconds."""
        receipts, rejections = self._receipts(values)
        batch = assemble(receipts, rejections, self._zone, self._fields, self._case_sensitive)
        if fallback_times is None:
            return batch
        times = np.asarray(fallback_times, np.int64)
        if batch.times is not None:
            times = np.where(batch.times == NO_TIME, times, batch.times)
        return replace(batch, times=times)

    def _receipts(self, values: Sequence[Any]) -> tuple[list[Receipt], dict[int, Rejection]]:
        receipts: list[Any] = []
        rejections = {}
        remaining = iter(values)
        if not all(values) or max(map(len, values), default=0) > MAX_MESSAGE_BYTES:
            remaining = (v if v and len(v) <= MAX_MESSAGE_BYTES else b"" for v in values)
        while len(receipts) < len(values):
            if self._paths.are_usual:
                with suppress(msgspec.MsgspecError, ValueError):
                    receipts.extend(map(_decode_usual, remaining))  # keeps those before an error
                    break
            else:
                next(remaining)
            try:
                receipts.append(self._paths.receipt(parse(values[len(receipts)])))
            except Unreadable as error:
                rejections[len(receipts)] = error.rejection
                receipts.append(Receipt([]))
        if list in set(map(type, receipts)):
            receipts = [Receipt(r) if type(r) is list else r for r in receipts]
        return receipts, rejections


def parse(value: bytes | None) -> Any:
    """The JSON of one message, within the limits. Raises `Unreadable`."""
    if not value:
        raise Unreadable(_NO_VALUE)
    if len(value) > MAX_MESSAGE_BYTES:
        raise Unreadable(TOO_LARGE)
    try:
        message = msgspec.json.decode(value.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except UnicodeDecodeError:
        raise Unreadable(_NOT_UTF8) from None
    except msgspec.MsgspecError as error:  # Its text gives a position, and nothing of the message.
        raise Unreadable(Rejection("malformed", str(error))) from None
    if value.count(b"[") + value.count(b"{") > MAX_DEPTH and _is_too_deep(message):
        raise Unreadable(_TOO_DEEP)
    return message


def _is_too_deep(message: Any) -> bool:
    level = [message]
    for _ in range(MAX_DEPTH + 1):
        nested = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        if not nested:
            return False
        level = list(chain.from_iterable(nested))
    return True
