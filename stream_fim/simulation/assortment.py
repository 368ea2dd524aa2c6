"""What the simulated shops stock: each product's aisle, department and price."""

from itertools import product

import numpy as np

# fmt: off
# By department and aisle: the best sellers, and their prices.
_STAPLES = {
    "Fresh": {
        "Fruit": {"Apples": 1.8, "Avocados": 1.9, "Bananas": 0.95, "Blueberries": 2.4,
                  "Grapes": 2.2, "Limes": 0.9, "Strawberries": 2.75},
        "Salad": {"Cucumber": 0.85, "Fresh basil": 0.7, "Lettuce": 0.9, "Tomatoes": 1.3},
        "Meat": {"Burgers": 4.2, "Chicken breast": 4.9},
        "Milk and eggs": {"Butter": 2.1, "Double cream": 1.45, "Eggs": 2.3, "Whole milk": 1.25},
        "Cheese": {"Brie": 2.6, "Feta": 2.0, "Parmesan": 3.5},
        "Yoghurt": {"Greek yoghurt": 1.7},
        "Bakery": {"Burger buns": 1.3, "Cinnamon bun": 1.5, "Croissant": 1.1, "Scones": 1.6,
                   "Sliced bread": 1.4, "Tortillas": 1.35},
        "Food to go": {"Chicken sandwich": 3.25, "Coffee to go": 2.6},
    },
    "Cupboard": {
        "Pasta and rice": {"Basmati rice": 2.2, "Spaghetti": 0.95},
        "Sauces": {"Coconut milk": 1.3, "Curry paste": 2.1, "Ketchup": 2.4, "Salsa": 1.6,
                   "Tomato sauce": 1.75},
        "Breakfast": {"Granola": 2.9, "Honey": 2.8, "Strawberry jam": 1.7},
        "Baking": {"Caster sugar": 1.6, "Flour": 1.2},
        "Snacks": {"Crackers": 1.4, "Crisps": 1.1, "Dark chocolate": 1.9, "Shortbread": 1.65},
    },
    "Drinks": {
        "Hot drinks": {"Earl Grey tea": 2.5},
        "Soft drinks": {"Cola": 1.85, "Orange juice": 2.0, "Sparkling water": 0.8},
        "Beer and wine": {"Lager": 5.5, "Red wine": 8.5},
    },
    "Frozen": {"Frozen food": {"Frozen pizza": 3.2, "Ice cream": 3.6}},
    "Home": {
        "Baby": {"Baby wipes": 1.5, "Nappies": 7.5},
        "Household": {"Charcoal": 6.0, "Flowers": 5.0, "Kitchen roll": 2.5,
                      "Washing-up liquid": 1.4},
        "Toiletries": {"Toothpaste": 2.0},
        "Pets": {"Cat food": 4.5},
    },
}

_FRUITS = "cherry mango peach raspberry lemon"
_SAVOURIES = "chilli garlic herb mushroom pepper"
_SWEETS = "almond caramel ginger mint vanilla"
_SCENTS = "aloe citrus lavender rose sandalwood"
_MEATS = "beef chicken lamb salmon turkey"
# Each brand makes each of these in five varieties: the aisle, the varieties and the usual price.
_KINDS = {
    "yoghurt": ("Yoghurt", _FRUITS, 0.9), "kefir": ("Yoghurt", _FRUITS, 1.9),
    "soft cheese": ("Cheese", _SAVOURIES, 1.8), "sausages": ("Meat", _SAVOURIES, 3.4),
    "muffins": ("Bakery", _FRUITS, 1.9), "flatbread": ("Bakery", _SAVOURIES, 1.6),
    "wrap": ("Food to go", _MEATS, 3.1), "noodles": ("Pasta and rice", _MEATS, 0.8),
    "dressing": ("Sauces", _SAVOURIES, 1.7), "pesto": ("Sauces", _SAVOURIES, 2.2),
    "porridge": ("Breakfast", _SWEETS, 1.2), "preserve": ("Breakfast", _FRUITS, 2.6),
    "icing": ("Baking", _SWEETS, 2.1), "biscuits": ("Snacks", _SWEETS, 1.3),
    "popcorn": ("Snacks", _SWEETS, 1.2), "tea": ("Hot drinks", _FRUITS, 2.3),
    "latte": ("Hot drinks", _SWEETS, 2.7), "squash": ("Soft drinks", _FRUITS, 1.6),
    "cider": ("Beer and wine", _FRUITS, 2.4), "sorbet": ("Frozen food", _FRUITS, 3.3),
    "pie": ("Frozen food", _MEATS, 3.5), "baby meal": ("Baby", _MEATS, 1.4),
    "candle": ("Household", _SCENTS, 4.5), "soap": ("Toiletries", _SCENTS, 1.3),
    "shampoo": ("Toiletries", _SCENTS, 3.0), "dog food": ("Pets", _MEATS, 1.5),
}
_BRANDS = {"Everyday": 0.7, "Alder": 0.9, "Brook's": 1.0, "Corvo": 1.1, "Dale Farm": 1.0,
           "Elm Row": 1.2, "Finch": 1.3, "Grand": 1.6}
# fmt: on

VARIETIES = 5
_DEPARTMENTS = {aisle: department for department, own in _STAPLES.items() for aisle in own}
_STAPLE_LISTINGS = {
    name: (aisle, price)
    for aisles in _STAPLES.values()
    for aisle, prices in aisles.items()
    for name, price in prices.items()
}
_TAIL_LISTINGS = {
    f"{brand} {variety} {kind}": (aisle, round(price * markup, 2))
    for (kind, (aisle, varieties, price)), (brand, markup) in product(
        _KINDS.items(), _BRANDS.items()
    )
    for variety in varieties.split()
}
TAIL = list(_TAIL_LISTINGS)
"""The slow sellers. Each run of `VARIETIES` is a range: one kind of product, of one brand."""
PRICES = {name: price for name, (_, price) in (_STAPLE_LISTINGS | _TAIL_LISTINGS).items()}

_ranks = np.random.default_rng(0).permutation(len(TAIL) // VARIETIES)
RANGE_SHARES = 1 / (_ranks + 5) / (1 / (_ranks + 5)).sum()
"""Of the tail's sales, by Zipf's law."""


def product_table() -> list[tuple[str, str, str]]:
    """For the setting `products`."""
    listings = (_STAPLE_LISTINGS | _TAIL_LISTINGS).items()
    rows = [(name, aisle, _DEPARTMENTS[aisle]) for name, (aisle, _) in listings]
    return [("Product", "Aisle", "Department"), *rows]
