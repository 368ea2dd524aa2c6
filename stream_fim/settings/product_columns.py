"""Which columns of a product table hold the code, the name and the categories."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stream_fim.errors import UsageError
from stream_fim.settings.roles import joined, named, plain
from stream_fim.settings.tables import Column

_PRODUCT = "product item article stock prod"
# In each the likeliest header comes first.
_CODES = (
    f"sku {joined(f'{_PRODUCT} variant sku', 'sku id no nr num number code ref key')} "
    "code plu barcode ean upc gtin id"
)
_WORDS = "product item article label labels"
_NAMES = f"{joined(_PRODUCT, 'name title description desc')} name title description desc {_WORDS}"
_SIZES = "packagesize packsize size currsizeofproduct"
# From narrow to wide, for a table whose own contents do not tell.
_LEVELS = (
    "subclass subcommodity subcategory subtype type segment class commodity subgroup subfamily "
    "category family group aisle section subdepartment department dept division level"
)
_LEVEL = re.compile(
    rf"(?:{_PRODUCT.replace(' ', '|')}|main|parent|top)?({_LEVELS.replace(' ', '|')})"
    r"(?:l|level)?(\d?)(?:name|desc|description|(id|code|no|number))?"
)


class ProductColumns(NamedTuple):
    code: Column
    name: list[Column]
    """Their cells are joined. If there are none, a name is made of the categories and `size`."""
    categories: list[Column]
    size: list[Column]


def product_columns(
    columns: list[Column], name: Sequence[str], categories: Sequence[str]
) -> ProductColumns:
    """The columns given by those settings, and the others by their usual headers.

    >>> found = product_columns([["Dept", "food"], ["SKU", "7"], ["Aisle", "jams"]], (), ())
    >>> found.code, found.categories
    (['SKU', '7'], [['Aisle', 'jams'], ['Dept', 'food']])
    """
    by_header = {column[0]: column for column in reversed(columns) if column[0]}
    listed = ", ".join(column[0] for column in columns[:30])

    def given(setting: str, headers: Sequence[str]) -> list[Column]:
        for header in headers:
            if named(header, by_header) is None:
                raise UsageError(f"{setting} {header!r} is not among the columns: {listed}")
        return [by_header[h] for h in dict.fromkeys(named(h, by_header) for h in headers) if h]

    names, levels = given("product_name", name), given("product_categories", categories)
    rest = [column for column in columns if not any(column is c for c in names + levels)]
    (code,) = _usual(rest, _CODES) or _usual(rest, f"{_WORDS} {_NAMES}") or rest[:1] or columns[:1]
    rest = [column for column in rest if column is not code]
    names, levels = names or _usual(rest, _NAMES), levels or _usual_levels(rest)
    if not names and not levels:
        raise UsageError(
            f"the product table needs a header, and its columns are: {listed}. Say which holds "
            "the name with --product-name, or the categories with --product-categories"
        )
    if levels and not names and plain(code[0]) not in _CODES.split():
        names = [code]  # The products go by their names already.
    return ProductColumns(code, names, levels, [] if names else _usual(rest, _SIZES))


def _usual(columns: list[Column], usual: str) -> list[Column]:
    """The one with the likeliest of those headers, if there is any."""
    headers = usual.split()
    found = (column for column in columns if plain(column[0]) in headers)
    return sorted(found, key=lambda column: headers.index(plain(column[0])))[:1]


def _usual_levels(columns: list[Column]) -> list[Column]:
    """From narrow to wide. A level's numbers stand in only if it has no column of names."""
    matches = [(m, column) for column in columns if (m := _LEVEL.fullmatch(plain(column[0])))]
    worded = {match.group(1, 2) for match, _ in matches if not match[3]}
    ranked = sorted(matches, key=lambda m: (_LEVELS.split().index(m[0][1]), -int(m[0][2] or 0)))
    levels = [c for m, c in ranked if any(c[1:]) and not (m[3] and m.group(1, 2) in worded)]
    # A narrower level has more different names, among the rows that have every level.
    paths = list(filter(all, set(zip(*levels, strict=True))))
    order = sorted(range(len(levels)), key=lambda place: -len({path[place] for path in paths}))
    return [levels[place] for place in order]
