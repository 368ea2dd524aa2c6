"""Checks of a state in format 1, which has no seal.

Kernels do not check their indices, so every length and item number is checked here. A block that
is missing from a time window leaves no trace, and passes.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stream_fim.alerts.ledger import Ledger
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.errors import DamagedState
from stream_fim.events.log import PatternLog
from stream_fim.events.published import FIGURES
from stream_fim.native.arrays import Flags, Ints, Ragged
from stream_fim.settings.values import fold_all

_Packed = tuple[bytes, bytes]
_Page = tuple[list[str | None], list[str | None], list[bool]]
_PAGE = 256
_NO_ITEMS = np.zeros(0, np.int32)


def check_scope(name: str, stored: Stored, case_sensitive: bool, blocks: int | None) -> None:
    """`blocks` is the length of a count window, and None for a time window."""
    stored = stored.copy()
    with _reading("item names", name):
        named = _named_items(stored, case_sensitive)
    with _reading("baskets", name):
        items = _items_by_block(stored, named, blocks)
    for kind in ("itemsets", "rules", "negatives"):
        with _reading(f"published {kind}", name):
            _check_log(kind, stored, named)
    with _reading("sequences", name):
        _check_sequences(stored, named, items)
    with _reading("alerts", name):
        Ledger(Journal(kept=False), str.casefold).restore(stored)
    with _reading("other entries", name):
        for key in {"scope", *stored}:
            stored.take(key, dict[str, Any])


def check_held(packed: bytes) -> None:
    with _reading("held records", "all"):
        held = Stored(held=packed).take("held")
        lengths, names, codes, columns, fields, _ = held
        rows = _rows((lengths, codes), np.ones(len(names), np.bool_), are_sets=False).size
        for column in (*columns.values(), *fields.values()):
            _require(len(column) == rows * (8 if isinstance(column, bytes) else 1), "one is cut")


@contextmanager
def _reading(what: str, scope: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise DamagedState(f"scope {scope!r} lacks the entry {error}") from None
    except (ValueError, TypeError) as error:  # msgspec's and NumPy's errors among them
        raise DamagedState(f"among the {what} of scope {scope!r}, {error}") from None


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _require_all(wanted: Iterable[int], found: Iterable[int], noun: str) -> None:
    if missing := set(wanted).difference(found):
        raise ValueError(f"{noun} {min(missing)} is missing")


def _named_items(stored: Stored, case_sensitive: bool) -> Flags:
    """By item number: whether it is in use."""
    names: list[str | None] = []
    for number in range(len(stored.numbered("items"))):
        _require(len(names) == number * _PAGE, f"page {number - 1} is stale")
        page = stored.take(f"items/{number}", _Page)
        _require(len(set(map(len, page))) == 1, f"page {number} is cut")
        names += page[0]
    used = [name for name in names if name is not None]
    distinct = set(fold_all(used, case_sensitive)) - {""}
    _require(len(distinct) == len(used), "one has two numbers")
    return np.array([name is not None for name in names], np.bool_)


def _rows(packed: _Packed, named: Flags, are_sets: bool = True) -> Ragged:
    rows = Ragged.unpack(packed)
    _require(
        rows.lengths.min(initial=0) >= 0 and rows.offsets[-1] == len(rows.values), "one is cut"
    )
    in_range = rows.values.min(initial=0) >= 0 and rows.values.max(initial=-1) < len(named)
    _require(in_range and named[rows.values].all(), "one has an item whose name is missing")
    if are_sets:
        places = np.repeat(np.arange(rows.size) * len(named), rows.lengths) + rows.values
        _require(np.diff(np.sort(places)).all(), "one has an item twice")
    return rows


def _items_by_block(stored: Stored, named: Flags, blocks: int | None) -> dict[int, Ints]:
    _, closed, parts_made = stored.take("window", tuple[int | None, int | None, int])
    items: dict[int, Ints] = {}
    inside, first_waiting = set(), None
    for number in stored.numbered("part"):
        form = tuple[int, bool, _Packed, bytes]
        block, is_waiting, baskets, fingerprints = stored.take(f"part/{number}", form)
        items[block] = np.union1d(items.get(block, _NO_ITEMS), _rows(baskets, named).values)
        _require(len(fingerprints) % 8 == 0, "one is cut")
        is_known = number <= parts_made and (is_waiting or (closed is not None and block <= closed))
        _require(is_known, f"part {number} is newer than the window")
        if is_waiting:
            first_waiting = block if first_waiting is None else min(first_waiting, block)
        else:  # The slide that made this part took in all that waited for its block.
            _require(first_waiting is None or first_waiting > block, "some are stored twice")
            inside.add(block)
    if blocks is not None and closed is not None:
        _require_all(range(max(0, closed - blocks + 1), closed + 1), inside, "block")
    return items


def _check_log(kind: str, stored: Stored, named: Flags) -> None:
    numbers, log = stored.numbered(kind), Stored()
    _require_all(range(numbers[0], numbers[-1]) if numbers else (), numbers, "entry")
    ever_named = np.ones_like(named)  # A pattern that has left can have forgotten items.
    for key in (f"{kind}/{number}" for number in numbers):
        log[key] = stored[key]
        *sides, figures = stored.take(key, tuple[_Packed, _Packed, bytes])
        first, second = (_rows(side, ever_named) for side in sides)
        _require(first.size == second.size == len(figures) / FIGURES.itemsize, "one is cut")
        _require(second.lengths.all(), "one is empty")
    antecedents, consequents, _ = PatternLog(kind, Journal(kept=False)).restore(log)
    _rows(antecedents.joined(consequents).pack(), named)


def _check_sequences(stored: Stored, named: Flags, items: dict[int, Ints]) -> None:
    for number in stored.numbered("visits"):
        form = tuple[int, bool, _Packed, bytes, bytes]
        block, _, baskets, customers, times = stored.take(f"visits/{number}", form)
        rows = _rows(baskets, named)
        _require(8 * rows.size == len(customers) == len(times), "one is cut")
        is_stored = np.isin(rows.values, items.get(block, _NO_ITEMS)).all()
        _require(is_stored, f"some have baskets that block {block} lacks")
    if "sequences/published" in stored:
        keys, figures, labels = stored.take("sequences/published", tuple[bytes, bytes, list[Any]])
        _require(len(labels) == len(keys) / 8 == len(figures) / FIGURES.itemsize, "one is cut")
