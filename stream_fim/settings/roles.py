"""Which roles a column's name suggests. `input.schema` then asks the data."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from unicodedata import normalize

from stream_fim.settings import usual_names

BASKET_VALUE = "basket_value"
"""The field that holds a receipt's sum of quantity times price."""
EVERY_FIELD = "*"
"""Asks for every field that the input has, and for the receipt number as `id`."""

NO_COLUMN = "none"
"""Given for a column, it says that no column has the role."""

PRODUCT_ROLES = ("code", "item", "description")
MARK_ROLES = (
    *("type", "event", "receipt_status", "payment_status", "line_status"),
    *("void", "cancelled_at", "refund"),
)
"""The roles of columns that say whether a record is a sale."""
_LINE_ROLES = {*PRODUCT_ROLES, "quantity", "price", "amount", "line", *MARK_ROLES}
_MINOR_ROLES = {"amount", "line", "revision", *MARK_ROLES}
_WRAPPERS = set(usual_names.WRAPPERS.split("|"))
_LONGEST_NAME = 200
_ENDINGS = ("", "id", "amount")
_Rank = tuple[bool, int, int]
"""Whether the name is ambiguous, how many prefixes were dropped from it, and its place."""


class IfPresent(str):
    """The name of a field that is read where the input has it, and is not missed elsewhere."""


def plain(name: object) -> str:
    """A column's name without what differs between two people typing it.

    >>> plain(" Stock_Code "), plain("Invoice #"), plain("Unit price (EUR)")
    ('stockcode', 'invoiceno', 'unitprice')
    """
    return _plain(str(name)[:_LONGEST_NAME])


@lru_cache(4096)
def _plain(name: str) -> str:
    name = name.replace("#", "no").replace("°", "o")
    return re.sub(r"\([^()]{2,}\)|[\W_]", "", normalize("NFKD", name).casefold())


def named(wanted: str, names: Collection[str]) -> str | None:
    """The one of `names` that the user means."""
    if wanted in names:
        return wanted
    return min((name for name in names if plain(name) == plain(wanted) != ""), default=None)


def proposals(names: Iterable[str], in_line: bool = False) -> dict[str, list[str]]:
    """The names that may play each role, the likeliest first.

    >>> proposals(["Name", "Order Lines/Product", "N° de commande"])["basket"]
    ['N° de commande', 'Name']
    """
    found = [
        (rank, name, role)
        for name in names
        for role, rank in _roles_of(str(name)[:_LONGEST_NAME], in_line).items()
    ]
    roles: dict[str, list[str]] = {}
    for _, name, role in sorted(found):
        roles.setdefault(role, []).append(name)
    return roles


def is_ambiguous(name: str, role: str, in_line: bool = False) -> bool:
    """Whether the name means other things too, as Name and Location do."""
    return _roles_of(name[:_LONGEST_NAME], in_line).get(role, (False,))[0]


def recognise(names: Iterable[str]) -> dict[str, str]:
    """The main roles by unambiguous names alone, which is enough to tell a header from a basket.

    >>> recognise(("InvoiceNo", "Product", "SKU", "Colour"))
    {'basket': 'InvoiceNo', 'item': 'SKU', 'description': 'Product'}
    """
    roles = {
        role: found[0]
        for role, found in proposals(names).items()
        if role not in _MINOR_ROLES and not is_ambiguous(found[0], role)
    }
    products = [roles.pop(role) for role in PRODUCT_ROLES if role in roles]
    return roles | dict(
        zip(("item", "description"), products[:1] + products[1:][-1:], strict=False)
    )


def may_hold_fields(key: str) -> bool:
    """Whether an object under this key can have fields with usual names, as customer.id is."""
    return plain(key) in _WRAPPERS or any(plain(key) + end in _table(False) for end in _ENDINGS)


@lru_cache(4096)
def _roles_of(name: str, in_line: bool, depth: int = 0) -> dict[str, _Rank]:
    if found := _table(in_line).get(plain(name)):
        return {role: (is_weak, depth, place) for role, (is_weak, place) in found.items()}
    if not (path := re.fullmatch(r"([^./]+)[./](.+)", name)):
        return {} if in_line else _qualified(name, depth)
    prefix, rest = plain(path[1]), path[2]
    if "items" in _table(False).get(prefix, ()):
        is_list = plain(rest) in _WRAPPERS  # lineItems.elements
        return _roles_of(prefix if is_list else rest, not is_list, depth + 1)
    return _roles_of(rest, in_line, depth + 1) if prefix in _WRAPPERS else {}


def _qualified(name: str, depth: int) -> dict[str, _Rank]:
    """A usual name after a table's initials, as ti_sku, or a number's after any word.

    Other words change the meaning too often, as in shipping price and product type.
    """
    first, *rest = re.split(r"[\s_-]+", name.strip().casefold())
    is_initials = len(first) < 3 and first not in ("no", "un", "to", "by")
    return {
        role: (True, depth + 1, place)
        for role, (is_weak, place) in _table(False).get(plain("".join(rest)), {}).items()
        if (is_initials and role != "type") or (role in ("basket", "code") and rest[1:])
        if not (role == "basket" and (is_weak or rest == ["id"]))
    }


@cache
def _table(in_line: bool) -> dict[str, dict[str, tuple[bool, int]]]:
    """For each name its roles, each with whether it is ambiguous and its place."""
    table: dict[str, dict[str, tuple[bool, int]]] = {}
    for place, (role, name) in enumerate(_names(in_line)):
        is_weak = name.endswith("?")
        if not in_line or (role in _LINE_ROLES and not is_weak):
            table.setdefault(name.rstrip("?"), {}).setdefault(role, (is_weak, place))
    for roles in table.values():
        if roles.keys() & {"line_status", "receipt_status"}:
            roles.pop("type", None)
    return table


def _names(in_line: bool) -> Iterator[tuple[str, str]]:
    for names in (usual_names.ENGLISH, *usual_names.VENDORS.values()):
        yield from _expanded(names)
    for words in usual_names.LANGUAGES.values():
        links = ["", *words["links"].split()]
        for role, forms in usual_names.COMPOUNDS.items():
            for form in forms:
                for parts in product(*(words[word].split() for word in form.split("+"))):
                    yield from (
                        (role, link.join(parts[::way])) for link in links for way in (1, -1)
                    )
    yield from _expanded(usual_names.IN_A_LINE if in_line else {})


def joined(nouns: str, endings: str) -> str:
    return " ".join(noun + ending for ending in endings.split() for noun in nouns.split())


def _expanded(names: dict[str, str]) -> Iterator[tuple[str, str]]:
    for role, forms in names.items():
        for form in forms.split():
            starts, _, endings = form.partition("+")
            for ending, start in product(endings.split("|"), starts.split("|")):
                yield role, start + ending
