"""The events that the miner publishes, and their JSON form."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import ClassVar, Literal

import msgspec
from msgspec import UNSET, UnsetType

Items = tuple[str, ...]
Measure = float | UnsetType | None
"""Unset when the user did not ask for it, and None when it is unbounded or undefined."""
Names = dict[str, str] | UnsetType
"""The product names of the event's item codes, from the input or the product table."""
ItemCategories = dict[str, Items] | UnsetType
"""Each item's categories in the product table, narrowest first, each written ``level:name``."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Event(msgspec.Struct, tag_field="type", gc=False):
    type: ClassVar[str]
    topic: ClassVar[str]
    """The suffix of the output topic."""

    id: str
    scope: str
    seq: int
    time: str | None

    def __init_subclass__(cls) -> None:
        cls.type = _type_of(cls.__name__)


def _type_of(class_name: str) -> str:
    """
    >>> _type_of("RuleLeft")
    'rule.left'
    """
    return "".join(f".{c.lower()}" if c.isupper() else c for c in class_name)[1:]


class ItemsetEvent(Event, tag=_type_of):
    topic = "itemsets"

    items: Items
    count: int
    baskets: int
    support: float
    names: Names = UNSET
    categories: ItemCategories = UNSET


class ItemsetEntered(ItemsetEvent): ...


class ItemsetUpdated(ItemsetEvent): ...


class ItemsetLeft(ItemsetEvent): ...


class RuleEvent(Event, tag=_type_of):
    topic = "rules"

    antecedent: Items
    consequent: Items
    count: int
    antecedent_count: int
    consequent_count: int
    baskets: int
    support: float
    confidence: float | None
    lift: float | None
    leverage: Measure = UNSET
    conviction: Measure = UNSET
    names: Names = UNSET
    categories: ItemCategories = UNSET
    negated: bool | UnsetType = UNSET
    """True for ``antecedent -> not consequent``, whose counts are of baskets without that item."""
    antecedent_support: Measure = UNSET
    consequent_support: Measure = UNSET
    representativity: Measure = UNSET
    zhangs_metric: Measure = UNSET
    jaccard: Measure = UNSET
    certainty: Measure = UNSET
    kulczynski: Measure = UNSET
    cosine: Measure = UNSET
    all_confidence: Measure = UNSET
    imbalance: Measure = UNSET
    odds_ratio: Measure = UNSET
    phi: Measure = UNSET
    chi_squared: Measure = UNSET
    fisher_p: Measure = UNSET
    excess: Measure = UNSET
    """An estimate of the baskets beyond chance, allowing for basket size."""
    value: Measure = UNSET
    """An estimate in money: `excess` times the mean spent on the consequent."""


class RuleEntered(RuleEvent): ...


class RuleUpdated(RuleEvent): ...


class RuleLeft(RuleEvent): ...


class SequenceEvent(Event, tag=_type_of):
    topic = "sequences"

    sequence: Items
    """In the order of the visits, so not sorted."""
    count: int
    """The customers who took these steps."""
    prefix_count: int
    """Those who took all but the last."""
    customers: int
    support: float
    confidence: float
    names: Names = UNSET
    categories: ItemCategories = UNSET


class SequenceEntered(SequenceEvent): ...


class SequenceUpdated(SequenceEvent): ...


class SequenceLeft(SequenceEvent): ...


class SequenceSummary(msgspec.Struct, gc=False):
    """The last refresh of the sequences, which was in the slide `seq`."""

    seq: int
    customers: int
    min_count: int
    over_budget: bool
    size: int


class Offer(msgspec.Struct, gc=False):
    """One entry of a `related.updated`."""

    item: str
    """The product to offer."""
    weight: float
    """What this list adds to its score. It has four decimals."""
    count: int
    """The baskets that held it together with the list's own item."""
    item_count: int
    """The baskets that held it."""


class RelatedEvent(Event, tag=_type_of):
    topic = "related"

    item: str
    """A product, an attribute such as `channel=web`, or a category such as `aisle:drinks`."""


class RelatedUpdated(RelatedEvent):
    """What to offer with an item. Add up the weights over a basket's products."""

    offers: list[Offer]
    """Up to 20, best first."""
    count: int
    """Of `baskets`, those that held the item."""
    baskets: int
    """The baskets of the window, or of its sample if it has over ten million items."""
    name: str | UnsetType = UNSET
    """The product's name, where the item is a code."""
    categories: Items | UnsetType = UNSET
    """A product's, narrowest first."""
    kind: Literal["category", "attribute"] | UnsetType = UNSET
    """Unset for a product."""
    case_sensitive: bool | UnsetType = UNSET
    """True if items that differ only in case are different."""


class RelatedLeft(RelatedEvent):
    """An item has left the window or, in a store, has become too rare for a list."""


class PeriodCounts(msgspec.Struct, gc=False):
    """The four counts of a rule in one period."""

    count: int
    antecedent_count: int
    consequent_count: int
    baskets: int


class ItemCounts(msgspec.Struct, gc=False):
    count: int
    baskets: int


class Impact(msgspec.Struct, gc=False):
    """What a shift has gained since it began, or lost if negative. Both figures are estimates."""

    baskets: int
    amount: float | UnsetType = UNSET
    """Set where the amounts of the lines are known."""


class AlertEvent(Event, tag=_type_of, kw_only=True):
    topic = "alerts"

    direction: Literal["up", "down"]
    p_value: float
    ratio: float | None
    """Now over before."""
    ratio_interval: tuple[float, float | None]
    began: str | None
    """When the shift is estimated to have begun, in a time window."""
    began_baskets_ago: int
    trend: list[tuple[int, float | None]] = []
    """The lift or support in each stretch of the window alone, oldest first, after the stretch's
    end: in epoch milliseconds or, in a count window, in baskets from the window's end."""
    names: Names = UNSET
    categories: ItemCategories = UNSET
    headline: str = ""
    """The alert in a sentence, with product names."""
    expected: float | None = None
    """The count of `now` had nothing changed, allowing for the hour and the day."""
    impact: Impact = msgspec.field(default_factory=lambda: Impact(0))
    incident: str = ""
    """Shared by a scope's alerts that have one cause. It is the id of the first of them."""


class LiftAlert(AlertEvent, kw_only=True):
    antecedent: Items
    consequent: Items
    lift_before: float | None
    lift_now: float | None
    before: PeriodCounts
    now: PeriodCounts
    moved: Literal["joint", "antecedent", "consequent"]
    """Whose sales changed most: the two sides' together, or one side's."""

    @property
    def items(self) -> Items:
        return self.antecedent + self.consequent


class LiftShifted(LiftAlert, kw_only=True): ...


class LiftUpdated(LiftAlert, kw_only=True):
    """An open alert's figures now. `before` is still the baseline from the time of the alert."""

    shift_id: str
    """The id of the `lift.shifted` event that this one follows."""


class LiftSettled(LiftAlert, kw_only=True):
    outcome: Literal["reverted", "new_normal"]
    shift_id: str
    """The id of the `lift.shifted` event that this one ends."""
    ended: str | None = None
    """When a shift that has reverted is estimated to have ended, in a time window."""


class ItemAlert(AlertEvent, kw_only=True):
    item: str
    support_before: float
    support_now: float
    before: ItemCounts
    now: ItemCounts
    products: Items | UnsetType = UNSET
    """For a category, whose `item` is ``level:name``: the products that moved it most."""

    @property
    def items(self) -> Items:
        return (self.item,)


class ItemShifted(ItemAlert, kw_only=True): ...


class ItemUpdated(ItemAlert, kw_only=True):
    """An open alert's figures now. `before` is still the baseline from the time of the alert."""

    shift_id: str


class ItemSettled(ItemAlert, kw_only=True):
    outcome: Literal["reverted", "new_normal"]
    shift_id: str
    ended: str | None = None


Alert = LiftAlert | ItemAlert
Shifted = LiftShifted | ItemShifted
Updated = LiftUpdated | ItemUpdated
Settled = LiftSettled | ItemSettled


class FindingBar(msgspec.Struct, gc=False):
    """The fewest baskets, largest p-value and least ratio to chance that a pattern needs."""

    product_count: int
    pair_count: int
    longer_count: int
    p_value: float
    longer_p_value: float
    ratio: float


class FindingBars(msgspec.Struct, gc=False):
    enter: FindingBar
    leave: FindingBar
    giants: int
    """How many baskets are too large to be evidence."""


class WindowClosed(Event, tag=_type_of, omit_defaults=True):
    """The last event of its slide."""

    topic = "windows"

    start: str | None
    end: str | None
    baskets: int
    min_count: int
    """The count that makes an itemset frequent. Under findings, the lowest that a pair stays at."""
    over_budget: bool
    """Whether `max_patterns` holds `min_count` above what the settings ask for."""
    max_length: int
    itemsets: int
    rules: int
    events: dict[str, int]
    """How many events this slide sent to each topic, before this one."""
    sequences: SequenceSummary | UnsetType = UNSET
    prefixes: tuple[str, ...] | UnsetType = UNSET
    """What the names of categories and attributes start with, if there are any."""
    bins: dict[str, list[float]] | UnsetType = UNSET
    """The edges in force for each numeric attribute."""
    select: Literal["findings", "all"] = "all"
    """In JSON, it is left out when it is all."""
    bars: FindingBars | UnsetType = UNSET
    """What is in force under findings."""
    filled: float | UnsetType = UNSET
    """The share of the window that its baskets reach back over, or of its count that it holds."""
    tolerance: float | UnsetType = UNSET
    """How far a published pattern may be from this window's figures. At 0 they are exact."""
    checked: bool | UnsetType = UNSET
    """Whether alerts are emitted, and the window has enough baskets to raise one."""
    timezone: str | UnsetType = UNSET
    """The shop's, in a time window."""
    slide_ms: int | UnsetType = UNSET
    """In a time window."""


class BasketRejected(Event, tag=_type_of):
    topic = "rejected"

    reason: str
    detail: str
    source: str | None
    position: int | None
    original: str | UnsetType = UNSET
    """The record as it came. Set only by a worker, or with `--rejects`."""


AnyEvent = (
    ItemsetEntered
    | ItemsetUpdated
    | ItemsetLeft
    | RuleEntered
    | RuleUpdated
    | RuleLeft
    | SequenceEntered
    | SequenceUpdated
    | SequenceLeft
    | RelatedUpdated
    | RelatedLeft
    | LiftShifted
    | LiftUpdated
    | LiftSettled
    | ItemShifted
    | ItemUpdated
    | ItemSettled
    | WindowClosed
    | BasketRejected
)

encoder = msgspec.json.Encoder()
decoder: msgspec.json.Decoder[AnyEvent] = msgspec.json.Decoder(AnyEvent)


@lru_cache(maxsize=4096)  # Every scope asks for the same two at a slide.
def iso_time(time_ms: int) -> str:
    """
    >>> iso_time(86_400_000)
    '1970-01-02T00:00:00Z'
    """
    return (_EPOCH + timedelta(milliseconds=time_ms)).isoformat().replace("+00:00", "Z")
