"""The names that shops give their columns and fields, and what each is taken for."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

BASKET_VALUE = "basket_value"
"""The field that holds a receipt's sum of quantity times price."""
EVERY_FIELD = "*"
"""Asks for every field that the input has, and for the receipt number as `id`."""

_NUMBERED = "id no nr num number code ref key"
_RECEIPT = "receipt invoice transaction trans txn order basket bill ticket cart sale"
_PRODUCT = "product item lineitem article stock prod"
_DATED = f"{_RECEIPT} purchase sales"


def joined(nouns: str, endings: str) -> str:
    return " ".join(noun + ending for ending in endings.split() for noun in nouns.split())


# In each role the likeliest name comes first.
_USUAL_NAMES = {
    "basket": f"{joined(_RECEIPT, _NUMBERED)} {_RECEIPT} tid id",
    "items": "items products skus lineitems lines orderlines articles itemlist productlist "
    "itemspurchased productspurchased itemids productids",
    "code": f"sku {joined(f'{_PRODUCT} sku', f'sku {_NUMBERED}')} barcode ean upc gtin plu",
    "item": "product item article",
    "description": f"{joined(_PRODUCT, 'name description desc title detail')} description",
    "quantity": f"quantity qty {joined(f'{_PRODUCT} {_DATED} line', 'quantity qty')} units "
    "quantitysold qtysold unitssold quantityordered qtyordered",
    "price": f"unitprice price priceeach priceperunit {joined(_PRODUCT, 'price')}",
    "date": f"date {joined(_DATED, 'date')} businessdate",
    "time": f"time timestamp datetime {joined(_DATED, 'time timestamp datetime')} "
    "createdat soldat eventtime ts",
    "store": f"{joined('store shop branch outlet', _NUMBERED)} store shop branch outlet "
    f"{joined('store shop branch', 'name location')} locationid",
    "till": f"{joined('till register terminal pos', _NUMBERED)} till register terminal",
    "customer": f"{joined('customer cust member client user', _NUMBERED)} customer member client",
    "attributes": "attributes",
}
# Within a message's line these can only mean the product. In a table they can mean anything.
_LINE_NAMES = {"code": "id code", "description": "name title"}
_LONGEST_NAME = 200
_PRODUCT_ROLES = ("code", "item", "description")


def _ranked(*tables: dict[str, str]) -> dict[str, tuple[str, int]]:
    pairs = [(name, role) for table in tables for role in table for name in table[role].split()]
    return {name: (role, rank) for rank, (name, role) in reversed(list(enumerate(pairs)))}


_ROLES = _ranked(_USUAL_NAMES)
_ROLES_IN_LINE = _ROLES | _ranked(_USUAL_NAMES | {"basket": ""}, _LINE_NAMES)


def plain(name: object) -> str:
    """A column's name without what differs between two people typing it.

    >>> plain(" Stock_Code "), plain("Invoice #"), plain("Unit price (EUR)")
    ('stockcode', 'invoiceno', 'unitprice')
    """
    return _plain(str(name)[:_LONGEST_NAME])


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"\([^()]{2,}\)|[\W_]", "", name.casefold().replace("#", "no"))


def named(wanted: str, names: Collection[str]) -> str | None:
    """The one of `names` that the user means."""
    if wanted in names:
        return wanted
    return min((name for name in names if plain(name) == plain(wanted) != ""), default=None)


def recognise(names: Iterable[str], in_line: bool = False) -> dict[str, str]:
    """The name that plays each role. With a code and a name, the code is the item.

    >>> recognise(("InvoiceNo", "Product", "SKU", "Colour"))
    {'basket': 'InvoiceNo', 'item': 'SKU', 'description': 'Product'}
    """
    usual = _ROLES_IN_LINE if in_line else _ROLES
    found = [(known[1], name, known[0]) for name in names if (known := usual.get(plain(name)))]
    roles: dict[str, str] = {}
    for _, name, role in sorted(found):
        roles.setdefault(role, name)
    product = [roles.pop(role) for role in _PRODUCT_ROLES if role in roles]
    if product:
        roles["item"] = product[0]
    if len(product) > 1:
        roles["description"] = product[-1]
    return roles
