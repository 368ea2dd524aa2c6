"""Baskets that a table writes as a list in one cell, or as a row padded to one width."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, Literal

import msgspec
import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.schema import sample
from stream_fim.input.schema.sample import Column, Columns, Roles, mostly, share

_BRACKETED = r"""^\s*(?:\w*\(?([\[{].*[\]}])\)?|\w*\(\s*(['"].*)\)|(?:frozen)?set\(\))\s*$"""
"""A list as JSON, SQL, Python or R writes one: [a, b], {a,b}, frozenset({'a'}) or c("a")."""
_QUOTED_OR_BARE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,;\[\]{}][^,;\[\]{}]*"""
_OBJECTS = re.compile(r"""\[?\s*\{\s*['"][^'"]*['"]\s*:""")
_COUNT = r"\d+(?:[.,]\d+)?"
_COUNTED = rf"^\s*{_COUNT}\s*[x×]\s+|\s+[x×]\s*{_COUNT}\s*$|\s*\(x{_COUNT}\)\s*$"
_NULLS = {"nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "-", "?", r"\n"}
_LONGEST_LITERAL = 100_000


def layout_of(columns: Columns, roles: Roles, is_plural: bool, overflows: bool) -> str:
    """Whether a row is one of a receipt's `lines`, or one of the `baskets`."""
    name = roles["item"][0]
    cells = list(filter(None, columns[name]))
    if len(roles["item"]) > 1 or len(columns) == 1 or mostly(_is_bracketed, cells):
        return "baskets"
    ids = sample.joined(columns, roles.get("basket", ()))
    ids = list(compress(ids, columns[name]))
    repeats = len(set(ids)) < 0.9 * len(ids) or (5 * ids.count("") > len(ids) and not is_plural)
    separator = _separator(cells)
    lists = sum(separator in cell for cell in cells)
    if not repeats and form_of(cells) == "counted" and not roles.get("quantity"):
        return "baskets"
    if is_plural:
        return "baskets" if overflows or not repeats or 2 * lists > len(cells) else "lines"
    if not repeats and not roles.get("quantity") and 2 * lists > len(cells) > 2:
        raise UsageError(
            f"cells of {name} hold {separator!r}; give --layout baskets if they are "
            "lists of items, or --layout lines if each is one name"
        )
    return "lines"


def separator_of(name: str, cells: Column, is_plural: bool, is_stated: bool) -> str:
    """Spaces separate items only if the words come in ever new company, as a name's do not."""
    separator = _separator(cells)
    if not is_plural or any(separator in cell for cell in cells) or form_of(cells) != "plain":
        return separator
    if not mostly(lambda cell: " " in cell, cells):
        return separator
    baskets = [cell.split() for cell in set(cells)]
    words = Counter(word for basket in baskets for word in set(basket))
    company = words.total() / len(words)
    has_lone_word = any(len(basket) == 1 and words[basket[0]] > 1 for basket in baskets)
    are_codes = share(sample.has_digit, list(words)) > 0.9
    if is_stated or are_codes or company >= 3 or (company >= 1.5 and has_lone_word):
        return " "
    if company < 1.25 and sample.repeats(cells):
        return separator
    raise UsageError(
        f"cells of {name} hold spaces; give --layout baskets if those separate items, "
        "or --layout lines if each cell is one name"
    )


def form_of(cells: Column) -> Literal["plain", "counted", "objects"]:
    if mostly(_OBJECTS.match, cells):
        return "objects"
    counts = [re.findall(_COUNTED, cell) for cell in cells]
    # Names can hold sizes, such as 6 x 330ml, but hardly one of 1.
    has_one = any(re.search(r"(?<![\d.,])1\s*[x×]|[x×]\s*1(?![\d])", cell) for cell in cells)
    return "counted" if has_one and 3 * counts.count([]) < len(counts) else "plain"


def without_counts(items: pl.Series) -> pl.Series:
    return items.str.replace(_COUNTED, "")


def split(text: pl.Series, separator: str, is_counted: bool) -> pl.Series:
    """Each cell as a list of items.

    >>> split(pl.Series(["2 x tea, 1 x salt, fine"]), ",", True).to_list()
    [['tea', 'salt, fine']]
    """
    if is_counted:  # Only a separator beside a count is one.
        mark = re.escape(separator)
        text = text.str.replace_all(rf"{mark}\s*({_COUNT}\s*[x×]\s)", "\0$1")
        text = text.str.replace_all(rf"(\s[x×]\s*{_COUNT}|\(x{_COUNT}\))\s*{mark}", "$1\0")
        return text.str.split("\0").list.eval(pl.element().str.replace(_COUNTED, ""))
    is_bracketed = text.str.contains(_BRACKETED).fill_null(False)
    pieces = text.str.split(separator)
    if not is_bracketed.any():
        return pieces
    bare = pl.element().str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2")
    unescaped = bare.str.replace_all(r"""\\(['"\\/])""", "$1")
    inner = text.str.replace(_BRACKETED, "$1$2")
    return (
        inner.str.extract_all(_QUOTED_OR_BARE).list.eval(unescaped).zip_with(is_bracketed, pieces)
    )


def objects_in(cell: str | None) -> Any:
    """The lines in a cell of JSON or Python, or None if it is neither.

    >>> objects_in("{'tea': 2}")
    [{'sku': 'tea', 'quantity': 2}]
    """
    value: Any = None
    try:
        value = msgspec.json.decode(cell or "[]")
    except (msgspec.MsgspecError, RecursionError):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval((cell or "").strip()[:_LONGEST_LITERAL])
    if type(value) is not dict:
        return value
    if set(map(type, value.values())) <= {int, float}:
        return [{"sku": item, "quantity": quantity} for item, quantity in value.items()]
    return [value]


def padding_of(rows: Sequence[Sequence[str]]) -> str | None:
    """The word that makes the rows all as wide: one for null, or any that fills up their ends."""
    rows = [list(filter(None, row)) for row in rows]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2 or count < max(3, 0.8 * len(rows)):
        return None
    cells = Counter(cell for row in rows for cell in row if cell.lower() in _NULLS)
    for word, times in cells.most_common(1):
        if times > 1:
            return word
    doubled = Counter(row[-1] for row in rows if row[1:] and row[-1] == row[-2])
    for word, times in doubled.most_common(1):
        ends = (set(row[row.index(word) :]) == {word} != {row[0]} for row in rows if word in row)
        if times > 2 and all(ends):
            return word
    return None


def _is_bracketed(cell: str) -> bool:
    return bool(re.match(_BRACKETED, cell))


def _separator(cells: Column) -> str:
    return max(",;|", key=lambda mark: sum(mark in cell for cell in cells))
