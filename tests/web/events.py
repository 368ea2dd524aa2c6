"""Events made by hand, or from the oracle's answer for some baskets."""

from itertools import count

from msgspec import UNSET
from msgspec.structs import replace

from stream_fim import mine
from stream_fim.events import types
from tests import oracle

_ids = count()


def head(scope="all", seq=1, time="2026-03-01T12:00:00Z"):
    return {"id": f"e{next(_ids)}", "scope": scope, "seq": seq, "time": time}


def _names(items, names):
    found = {item: names[item] for item in items if item in (names or {})}
    return {"names": found} if found else {}


def itemset(items, count, baskets=100, kind=types.ItemsetEntered, names=None, **where):
    figures = {"count": count, "baskets": baskets, "support": count / baskets}
    return kind(**head(**where), items=tuple(items), **figures, **_names(items, names))


def rule(left, right, counts=(10, 20, 25, 100), kind=types.RuleEntered, names=None, **where):
    both, a, c, baskets = counts
    sides = tuple(left), tuple(right)
    measures = both / baskets, both / a, both * baskets / (a * c)
    return kind(
        *head(**where).values(), *sides, *counts, *measures, **_names(sum(sides, ()), names)
    )


def negative_rule(left, right, counts=(10, 20, 25, 100)):
    return replace(rule([left], [right], counts), negated=True)


def window(baskets=100, rules=0, **where):
    fields = head(**where)
    return types.WindowClosed(
        **fields,
        start="2026-02-01T12:00:00Z",
        end=fields["time"],
        baskets=baskets,
        min_count=1,
        over_budget=False,
        max_length=3,
        itemsets=0,
        rules=rules,
        events={},
    )


def related(baskets, names=None, **where):
    (lists,) = mine(baskets, min_support=1).events(["related"])
    return [replace(e, **head(**where), name=(names or {}).get(e.item, UNSET)) for e in lists]


def mined(baskets, min_count=1, names=None, **where):
    frequent, total = oracle.itemsets(baskets, min_count), len(baskets)
    rules = oracle.rules(frequent, total)
    return [
        *(itemset(items, n, total, names=names, **where) for items, n in frequent.items()),
        *(rule(*sides, counts, names=names, **where) for sides, counts in rules.items()),
        *related(baskets, names, **where),
        window(total, len(rules), **where),
    ]


def _shift(before, now):
    return {
        "direction": "up" if now > before else "down",
        "p_value": 1e-9,
        "ratio": now / before if before else None,
        "ratio_interval": (0.0, None),
        "began": "2026-03-01T06:00:00Z",
        "began_baskets_ago": 500,
        "trend": [(1_772_280_000_000, before), (1_772_366_400_000, now)],
    }


def lift_shift(left="jam", right="tea", before=2.0, now=5.0, kind=types.LiftShifted, **fields):
    return kind(
        **head() | _shift(before, now) | {"moved": "joint"} | fields,
        antecedent=(left,),
        consequent=(right,),
        lift_before=before,
        lift_now=now,
        before=types.PeriodCounts(round(100 * before), 1000, 1000, 10_000),
        now=types.PeriodCounts(round(10 * now), 100, 100, 1000),
    )


def item_shift(item="oil", before=0.1, now=0.0, **fields):
    return types.ItemShifted(
        **head() | _shift(before, now) | fields,
        item=item,
        support_before=before,
        support_now=now,
        before=types.ItemCounts(round(10_000 * before), 10_000),
        now=types.ItemCounts(round(1000 * now), 1000),
    )
