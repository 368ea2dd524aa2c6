"""The parameters of each request. Parsing and the OpenAPI description both come from these."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from stream_fim.baskets.scopes import ALL
from stream_fim.rules.measures import MEASURES
from stream_fim.web.table import ITEMSET_COLUMNS, RULE_COLUMNS

PAGE = 100
MAX_PAGE = 10_000
EVERY_SCOPE = "*"

Limit = Annotated[int, Meta(ge=0, le=MAX_PAGE, description="The most results to give.")]
PageLimit = Annotated[
    Limit | None, Meta(description=f"The default is {PAGE}, and for CSV no limit.")
]
Offset = Annotated[int, Meta(ge=0, description="How many results to skip.")]
SearchWords = Annotated[
    str, Meta(max_length=200, description="Words, each found in some item's code or name.")
]
SearchNames = Annotated[
    str, Meta(max_length=200, description="Words of one item's code or name. + starts another's.")
]
InCategory = Annotated[str | None, Meta(description="A category, such as aisle:tea.")]
IncidentScope = Annotated[str, Meta(description="all includes every store's alerts.")]
AnyScope = Annotated[str, Meta(description="all, one such as store=s12, or * for every scope.")]
TopicName = Literal["itemsets", "rules", "sequences", "related", "alerts", "windows"]
Bound = Annotated[float, Meta(ge=-1e300, le=1e300)]


def _about(text: str) -> Meta:
    return Meta(description=text)


class Scoped(Struct, kw_only=True):
    scope: Annotated[str, _about("all, or one such as store=s12.")] = ALL


class RecommendQuery(Scoped, kw_only=True):
    item: Annotated[list[str], _about("An item in the basket. Can repeat.")] = []
    limit: Annotated[int, Meta(ge=0, le=1000, description="The most results to give.")] = 10
    exclude: Annotated[list[str], _about("A product not to offer. Can repeat.")] = []
    category: Annotated[str | None, _about("Offer only from this one, such as aisle:tea.")] = None
    history: Annotated[list[str], _about("A product this shopper bought lately. Can repeat.")] = []


class PatternQuery(Scoped, kw_only=True):
    q: SearchWords = ""
    item: Annotated[list[str], _about("An item that the pattern must hold. Can repeat.")] = []
    order: Literal["desc", "asc"] = "desc"
    offset: Offset = 0
    limit: PageLimit = None
    format: Literal["json", "csv"] = "json"


class _RuleQuery(PatternQuery, kw_only=True):
    antecedent: Annotated[list[str], _about("An item required on the left. Can repeat.")] = []
    consequent: Annotated[list[str], _about("An item required on the right. Can repeat.")] = []
    negated: Annotated[bool, _about("True gives the rules such as tea -> not coffee.")] = False
    redundant: Annotated[
        bool, _about("False leaves out rules that are hardly more confident than a shorter one.")
    ] = True


def _measured(name: str, base: type[Struct], columns: Iterable[str], sort: str) -> Any:
    """`base`, with a minimum and a maximum for each column, and sorting by any."""
    columns = tuple(dict.fromkeys(columns))
    column: Any = Literal[columns]
    fields: list[Any] = [
        ("sort", column, sort),
        ("measure", Annotated[list[column], _about("A further measure to give. Can repeat.")], []),
        *((f"{end}_{name}", Bound | None, None) for name in columns for end in ("min", "max")),
    ]
    return msgspec.defstruct(name, fields, bases=(base,), kw_only=True)


ItemsetQuery = _measured("ItemsetQuery", PatternQuery, ITEMSET_COLUMNS, sort="support")
RuleQuery = _measured("RuleQuery", _RuleQuery, [*RULE_COLUMNS, *MEASURES], sort="lift")
SequenceQuery = _measured(
    "SequenceQuery", PatternQuery, [*ITEMSET_COLUMNS, "confidence"], "support"
)


class AlertQuery(Struct, kw_only=True):
    scope: AnyScope = ALL
    q: SearchWords = ""
    item: Annotated[list[str], _about("An item that the alert must concern. Can repeat.")] = []
    status: Literal["open", "settled"] | None = None
    offset: Offset = 0
    limit: PageLimit = None
    format: Literal["json", "csv"] = "json"


class HistoryQuery(Scoped, kw_only=True):
    item: Annotated[list[str], _about("An item of the itemset, or of a rule's antecedent.")]
    consequent: Annotated[list[str], _about("Given these, the values are the rule's lift.")] = []


class LinkQuery(Scoped, kw_only=True):
    q: SearchNames = ""
    item: Annotated[list[str], _about("An item that the rule must hold. Can repeat.")] = []
    category: InCategory = None
    side: Annotated[
        Literal["either", "left", "right"], _about("Where q, item and category must match.")
    ] = "either"
    hide: Annotated[list[str], _about("An item whose rules are left out. Can repeat.")] = []
    show: Annotated[
        Literal["useful", "pairs", "all", "apart"],
        _about("useful leaves out rules that others imply, and apart gives the negative ones."),
    ] = "useful"
    growth: Annotated[bool, _about("True gives grown_from to the pairs that have grown.")] = False
    sort: Literal["worth", "support", "confidence", "lift"] = "worth"
    order: Literal["desc", "asc"] = "desc"
    offset: Offset = 0
    limit: PageLimit = None
    format: Literal["json", "csv"] = "json"


class ProductQuery(Scoped, kw_only=True):
    q: Annotated[str, Meta(max_length=200), _about("Words that are all in its code or name.")] = ""
    kind: Literal["product", "category", "attribute"] = "product"
    category: InCategory = None
    item: Annotated[list[str], _about("Gives just these, of any kind, if known. Can repeat.")] = []
    offset: Offset = 0
    limit: Limit = PAGE


class IncidentsQuery(Struct, kw_only=True):
    scope: IncidentScope = ALL
    q: SearchNames = ""
    item: Annotated[list[str], _about("A product or category that it concerns. Can repeat.")] = []
    category: InCategory = None
    status: Literal["open", "settled"] | None = None
    kind: Literal["rise", "fall", "pair"] | None = None
    since: Annotated[date | None, _about("It lasted until this day or later, in the shop.")] = None
    until: Annotated[date | None, _about("It began on this day or earlier, in the shop.")] = None
    offset: Offset = 0
    limit: PageLimit = None
    format: Literal["json", "csv"] = "json"


class IncidentQuery(Struct, kw_only=True):
    id: Annotated[str, _about("Its id, or the incident of any of its events.")]
    scope: IncidentScope = ALL
    item: Annotated[list[str], _about("The subject whose course to give. Can repeat.")] = []


class ScopesQuery(Struct, kw_only=True):
    q: Annotated[str, Meta(max_length=200), _about("Words that are all in its name.")] = ""
    offset: Offset = 0
    limit: Annotated[Limit | None, _about("The default is no limit.")] = None


class EventsQuery(Struct, kw_only=True):
    scope: AnyScope = EVERY_SCOPE
    topic: Annotated[list[TopicName], _about("Can repeat. The default is all of them.")] = []
