"""The names that shops give their columns and fields, and what each is taken for."""

import re
from collections.abc import Iterable
from functools import lru_cache

BASKET_VALUE = "basket_value"
"""The field that holds a receipt's sum of quantity times price."""
EVERY_FIELD = "*"
"""Asks for every field that the input has, and for the receipt number as `id`."""

_NUMBERED = "id no nr num number code ref key"
_RECEIPT = "receipt invoice transaction trans txn order basket bill ticket cart sale"
_PRODUCT = "product item lineitem article stock prod"
_DATED = f"{_RECEIPT} purchase sales"


def _joined(nouns: str, endings: str) -> str:
    return " ".join(noun + ending for ending in endings.split() for noun in nouns.split())


# In each role the likeliest name comes first.
_USUAL_NAMES = {
    "basket": f"{_joined(_RECEIPT, _NUMBERED)} {_RECEIPT} tid id",
    "items": "items products skus lineitems lines orderlines articles itemlist productlist "
    "itemspurchased productspurchased itemids productids",
    "code": f"sku {_joined(f'{_PRODUCT} sku', f'sku {_NUMBERED}')} barcode ean upc gtin plu",
    "item": "product item article",
    "description": f"{_joined(_PRODUCT, 'name description desc title detail')} description",
    "quantity": f"quantity qty {_joined(f'{_PRODUCT} {_DATED} line', 'quantity qty')} units "
    "quantitysold qtysold unitssold quantityordered qtyordered",
    "price": f"unitprice price priceeach priceperunit {_joined(_PRODUCT, 'price')}",
    "date": f"date {_joined(_DATED, 'date')} businessdate",
    "time": f"time timestamp datetime {_joined(_DATED, 'time timestamp datetime')} "
    "createdat soldat eventtime ts",
    "store": f"{_joined('store shop branch outlet', _NUMBERED)} store shop branch outlet "
    f"{_joined('store shop branch', 'name location')} locationid",
    "till": f"{_joined('till register terminal pos', _NUMBERED)} till register terminal",
    "customer": f"{_joined('customer cust member client user', _NUMBERED)} customer member client",
    "attributes": "attributes",
}
# Within a message's line these can only mean the product. In a table they can mean anything.
_LINE_NAMES = {"code": "id code", "description": "name title"}


@lru_cache(4096)
def plain(name: str) -> str:
    """A column's name without what differs between two people typing it.

    >>> plain(" Stock_Code "), plain("Invoice #"), plain("Unit price (EUR)")
    ('stockcode', 'invoiceno', 'unitprice')
    """
    return re.sub(r"\([^()]{2,}\)|[\W_]", "", name.casefold().replace("#", "no"))


def named(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that the user means."""
    alike = [name for name in names if name == wanted or plain(name) == plain(wanted) != ""]
    return wanted if wanted in alike else next(iter(alike), None)


@lru_cache(256)
def recognise(names: tuple[str, ...], in_line: bool = False) -> dict[str, str]:
    """The name that plays each role. With a code and a name, the code is the item.

    >>> recognise(("InvoiceNo", "Product", "SKU", "Colour"))
    {'basket': 'InvoiceNo', 'item': 'SKU', 'description': 'Product'}
    """
    present = {plain(name): name for name in reversed(names)}
    roles = {}
    for role, usual in _USUAL_NAMES.items():
        candidates = f"{usual} {_LINE_NAMES.get(role, '') if in_line else ''}".split()
        if found := next((present[name] for name in candidates if name in present), None):
            roles[role] = found
    product = [roles.pop(role) for role in ("code", "item", "description") if role in roles]
    if product:
        roles["item"] = product[0]
    if len(product) > 1:
        roles["description"] = product[-1]
    return roles
