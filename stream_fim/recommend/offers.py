"""What `recommend` answers."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

from stream_fim.baskets.scopes import ALL

Reason = Literal["rule", "history", "category", "best_seller"]


class Evidence(msgspec.Struct, frozen=True, gc=False):
    """Of `antecedent_count` baskets with the antecedent, `count` held the item too."""

    antecedent: tuple[str, ...]
    count: int
    antecedent_count: int
    confidence: float
    lift: float
    scope: str = ALL
    """Whose baskets those are."""


class Recommendation(msgspec.Struct, frozen=True, gc=False):
    item: str
    reason: Reason
    score: float
    """The sum of its weights, or a best seller's support."""
    rule: Evidence | None = None
    """The one that gave it the most weight. None for a best seller, or a product bought lately."""
    name: str | UnsetType = UNSET


class Recommendations(list[Recommendation]):
    """Best first."""

    unknown: Sequence[str] = ()
    """The items of the basket and the history that are not known, as they were asked for."""
