"""What the simulated shoppers come for, and when."""

from typing import NamedTuple


class Errand(NamedTuple):
    """A reason to shop. Products sell together because they share one."""

    share: float
    """Of all baskets, before the rhythm is applied."""
    peak_hour: int | None
    weekend: float
    """How much more common it is on Saturday and Sunday."""
    products: dict[str, float]
    """The chance of buying each product on this errand."""


# fmt: off
ERRANDS = (
    Errand(0.16, None, 1.0, {
        "Whole milk": 0.7, "Sliced bread": 0.5, "Eggs": 0.3, "Butter": 0.25, "Bananas": 0.3}),
    Errand(0.10, 8, 0.6, {"Coffee to go": 0.8, "Croissant": 0.5, "Orange juice": 0.2}),
    Errand(0.07, 9, 1.2, {
        "Granola": 0.6, "Greek yoghurt": 0.65, "Blueberries": 0.4, "Honey": 0.2, "Bananas": 0.25}),
    Errand(0.11, 13, 0.4, {
        "Chicken sandwich": 0.75, "Crisps": 0.5, "Sparkling water": 0.4, "Apples": 0.2}),
    Errand(0.07, 15, 1.0, {
        "Earl Grey tea": 0.6, "Shortbread": 0.45, "Scones": 0.35, "Strawberry jam": 0.3,
        "Whole milk": 0.25}),
    Errand(0.09, 18, 0.9, {
        "Spaghetti": 0.75, "Tomato sauce": 0.65, "Parmesan": 0.35, "Fresh basil": 0.2,
        "Red wine": 0.2}),
    Errand(0.06, 18, 1.0, {
        "Basmati rice": 0.65, "Curry paste": 0.6, "Coconut milk": 0.45, "Chicken breast": 0.5}),
    Errand(0.05, 18, 1.3, {"Tortillas": 0.75, "Avocados": 0.5, "Salsa": 0.5, "Limes": 0.3}),
    Errand(0.05, 14, 3.0, {
        "Burgers": 0.7, "Burger buns": 0.65, "Ketchup": 0.25, "Charcoal": 0.25, "Lager": 0.4}),
    Errand(0.06, 20, 1.8, {"Frozen pizza": 0.65, "Ice cream": 0.45, "Cola": 0.45, "Crisps": 0.3}),
    Errand(0.04, 19, 2.0, {"Red wine": 0.65, "Brie": 0.55, "Crackers": 0.5, "Grapes": 0.3}),
    Errand(0.04, 11, 2.0, {
        "Flour": 0.7, "Caster sugar": 0.55, "Eggs": 0.5, "Butter": 0.45, "Dark chocolate": 0.3}),
    Errand(0.06, None, 0.9, {"Lettuce": 0.6, "Tomatoes": 0.65, "Cucumber": 0.5, "Feta": 0.3}),
    Errand(0.04, None, 1.0, {"Nappies": 0.75, "Baby wipes": 0.65, "Lager": 0.15}),
)

# Picked up on any errand, and so independent of everything else.
IMPULSES = {
    "Bananas": 0.05, "Apples": 0.05, "Dark chocolate": 0.05, "Kitchen roll": 0.06,
    "Washing-up liquid": 0.04, "Toothpaste": 0.04, "Strawberries": 0.08, "Double cream": 0.05,
    "Cat food": 0.04, "Flowers": 0.03,
}

# Shoppers in each hour of the day, and on each day from Monday, relative to one another.
HOURLY = (1, 1, 1, 1, 1, 2, 4, 9, 14, 13, 13, 16, 21, 20, 15, 15, 18, 23, 24, 18, 12, 7, 4, 2)
DAILY = (8, 8, 8, 9, 11, 14, 10)
# fmt: on

STORES = ("High Street", "Riverside", "Station", "Old Town")
