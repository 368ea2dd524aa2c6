"""Baskets as Python objects, to a batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_fim.baskets.batch import Batch, Rejection
from stream_fim.baskets.spellings import joined
from stream_fim.errors import UsageError
from stream_fim.input.messages.assembly import Assembler
from stream_fim.input.messages.paths import PathReader
from stream_fim.input.messages.receipts import Basket, Receipt, all_text, columns_of
from stream_fim.input.schema.messages import Schema
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings

_EXPECTED = "expected a list of baskets such as [['tea', 'jam']], or read(files or frames)"
_NOT_UNICODE = Rejection("malformed", "its text has a lone surrogate, which is not Unicode")
_ODD_VALUE = Rejection("malformed", "it has a value that cannot be written as text")
_TIMES = {type(None), int, float, str, datetime}
_USUAL_READING = ReadSettings()
_encode = msgspec.json.Encoder(enc_hook=str).encode


class _Given(Receipt, gc=False):
    time: Any = None


def batch_of(baskets: Iterable[Any], settings: StreamSettings | None = None) -> Batch:
    """A row for each collection of items, `Basket`, or dictionary shaped like a message.

    >>> batch_of([("tea", 42), {"items": ["jam"]}]).names
    ['tea', '42', 'jam']
    """
    if settings is None:
        return read_objects(baskets)
    return read_objects(baskets, None, settings.timezone, settings.fields, settings.case_sensitive)


def items_of(basket: Any) -> list[str]:
    """The items of one basket in any form that `batch_of` takes, or of one item alone.

    >>> items_of("tea"), items_of([42.0, None]), items_of({"items": [{"sku": "jam"}]})
    (['tea'], ['42'], ['jam'])
    """
    if type(basket) is list and all_text(basket):
        return basket
    batch = read_objects([[basket] if np.isscalar(basket) else basket])
    if batch.rejections is not None and batch.rejections[0]:
        raise UsageError(f"cannot read the basket: {batch.rejections[0].detail}")
    return list(filter(None, map(batch.names.__getitem__, batch.items.values.tolist())))


def read_objects(
    baskets: Iterable[Any],
    reading: ReadSettings | None = None,
    zone: tzinfo = UTC,
    fields: Sequence[str] = (),
    case_sensitive: bool = False,
    schema: Schema | None = None,
) -> Batch:
    if not isinstance(baskets, list):
        if isinstance(baskets, str | bytes | Mapping) or not isinstance(baskets, Iterable):
            kind = type(baskets).__name__
            raise UsageError(f"{_EXPECTED}; got a {kind}")
        baskets = list(baskets)
    kinds = set(map(type, baskets))
    _refuse_other_shapes(baskets, kinds)
    if any(issubclass(kind, Iterator) for kind in kinds):  # which could be read only once
        baskets = [list(b) if isinstance(b, Iterator) else b for b in baskets]
    if kinds <= {set, frozenset}:  # whose order changes from run to run
        with suppress(TypeError):
            baskets, kinds = list(map(sorted, baskets)), {list}
    if not fields and kinds <= {list, tuple}:
        batch = Batch.of(baskets)
        with suppress(TypeError, UnicodeEncodeError):
            batch.joined_names = joined(batch.names)  # the quickest check that all are sound text
            return batch
        if set(map(type, batch.names)) <= {int, str} and not _encoding_rejection(batch.names):
            return Batch(batch.offsets, list(map(str, batch.names)))
    paths = PathReader(reading or _USUAL_READING, fields, schema)
    assembler = Assembler(zone, fields, case_sensitive, reading is None or reading.refunds)
    if kinds in ({dict}, {Basket}) and paths.are_usual:
        # msgspec indexes a NumPy value as it would a dictionary.
        with suppress(msgspec.ValidationError, ValueError, IndexError):
            typed: Any = msgspec.convert(baskets, list[_Given], from_attributes=True)
            times = set(map(type, map(attrgetter("time"), typed)))
            if times <= _TIMES and not _encoding_rejection(typed):
                return assembler.receipts(*columns_of(typed), {})
    if Basket in kinds:
        baskets = [msgspec.structs.asdict(b) if type(b) is Basket else b for b in baskets]
    rejections: dict[int, Rejection] = {}
    with suppress(ValueError, ArithmeticError):
        heads, entries = paths.read(baskets, rejections)
        if not _encoding_rejection([heads[:5], entries[1:3]]):
            return assembler.receipts(heads, entries, rejections)
    rejections = {
        row: why for row, basket in enumerate(baskets) if (why := _text_rejection(basket, paths))
    }
    sound: list[Any] = [[] if row in rejections else basket for row, basket in enumerate(baskets)]
    return assembler.receipts(*paths.read(sound, rejections), rejections)


def _text_rejection(basket: Any, paths: PathReader) -> Rejection | None:
    try:
        heads, entries = paths.read([basket], {})
    except (ValueError, ArithmeticError):
        return _ODD_VALUE
    return _encoding_rejection([heads[:5], entries[1:3]])


def _encoding_rejection(value: Any) -> Rejection | None:
    """What would keep it from being stored or sent.

    Bytes that Python could not decode leave surrogates, and it writes no number of 4,301 digits.
    """
    try:
        _encode(value)
    except UnicodeEncodeError:
        return _NOT_UNICODE
    except (ValueError, TypeError, RecursionError):
        return _ODD_VALUE
    return None


def _refuse_other_shapes(baskets: list[Any], kinds: set[type]) -> None:
    """Some things can be iterated as baskets are, and would give nonsense."""
    if kinds in ({str}, {int}):
        raise UsageError(
            "a basket is a list of items, so give [['tea', 'jam']], not ['tea', 'jam']"
        )
    if any(hasattr(kind, "columns") for kind in kinds):
        raise UsageError(f"{_EXPECTED}; got a list of frames")
    rows = baskets[:20] if kinds in ({list}, {tuple}, {np.ndarray}) else []
    with suppress(TypeError):  # items that cannot be hashed, and so are no marks
        is_table = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 2
        if is_table and set().union(*rows) == {0, 1}:
            raise UsageError(
                "these rows are one-hot marks, not items; give a data frame that names the columns"
            )
