import csv
import io
import random
from fractions import Fraction

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_fim import mine
from stream_fim.events.keys import Key
from stream_fim.events.types import BasketRejected, ItemsetLeft, LiftSettled, RuleLeft, RuleUpdated
from stream_fim.rules.measures import MEASURES
from stream_fim.web.api import ENDPOINTS
from tests import oracle
from tests.web import events
from tests.web.client import get, request, results

SHOP = 4 * [["jam", "tea"]] + [["tea"], ["oil"], ["jam", "oil", "tea"], ["egg", "oil"]]


def sides(rules):
    return [(tuple(rule["antecedent"]), tuple(rule["consequent"])) for rule in rules]


def random_baskets(seed, size=60):
    chance = random.Random(seed)
    return [chance.sample("abcdefg", chance.randint(1, 6)) for _ in range(size)]


def sheet(server, name, **parameters):
    text = request(server.url, f"/api/{name}", format="csv", **parameters).read().decode()
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


@pytest.mark.parametrize("name", ["itemsets", "rules", "alerts", "recommend"])
def test_a_query_before_any_basket_is_empty(server, name):
    assert results(server.url, name, item="tea", scope="all", limit=3) == []


def test_the_rules_are_those_that_the_events_leave(server):
    chance, held = random.Random(0), {}
    keys = list(oracle.rules(oracle.itemsets([list("abcd")]), 1))
    for _ in range(30):
        for key in chance.choices(keys, k=10):
            kind = chance.choice([RuleUpdated, RuleLeft])
            held[key] = count = chance.randint(1, 20) if kind is RuleUpdated else 0
            server.apply([events.rule(*key, (count, 20, 25, 100), kind)])
        rules = results(server.url, "rules")
        counts = dict(zip(sides(rules), (rule["count"] for rule in rules), strict=True))
        assert counts == {key: count for key, count in held.items() if count}


def test_a_window_that_has_emptied_says_so(server):
    server.apply([*events.mined(SHOP), events.window(baskets=0, seq=2)])
    assert get(server.url, "/api/status")["baskets"] == 0
    get(server.url, "/api/recommend", item="tea")


def test_a_tombstone_removes_its_pattern_without_a_left_event(server):
    server.apply([events.rule("a", "b"), events.itemset("a", 5), events.itemset("c", 5)])
    server.apply(events.related([["a"], ["c"]]))
    server.apply([Key("all", (), ("a",), ("b",)), Key("all", ("c",)), Key("all", item="c")])
    assert results(server.url, "rules") == []
    assert [itemset["items"] for itemset in results(server.url, "itemsets")] == [["a"]]
    assert [offer["item"] for offer in results(server.url, "recommend")] == ["a"]


def test_a_negative_rule_stands_beside_its_positive_one_and_supports_no_offer(server):
    server.apply([events.rule("a", "b"), events.negative_rule("a", "b", (9, 20, 25, 100))])
    assert [rule["count"] for rule in results(server.url, "rules")] == [10]
    server.apply([Key("all", (), ("a",), ("b",))])
    assert [rule["count"] for rule in results(server.url, "rules", negated="true")] == [9]
    assert results(server.url, "recommend", item="a") == []


def test_each_scope_has_its_own_answers(server):
    server.apply([*events.mined(SHOP), *events.mined([["ale"]], scope="store=s1")])
    assert [r["items"] for r in results(server.url, "itemsets", scope="store=s1")] == [["ale"]]
    assert [s["scope"] for s in results(server.url, "scopes")] == ["all", "store=s1"]
    assert "'store=s1'?" in get(server.url, "/api/rules", 404, scope="s1")["error"]


@pytest.mark.parametrize("measure", MEASURES)
def test_rules_sort_and_filter_by_any_measure(server, measure):
    server.apply(events.mined(random_baskets(1), min_count=12))
    values = [r[measure] for r in results(server.url, "rules", sort=measure, limit=10_000)]
    values = [value for value in values if value is not None]
    assert values == sorted(values, reverse=True)
    low, high = values[len(values) * 3 // 4], values[len(values) // 4]
    bounds = {f"min_{measure}": low, f"max_{measure}": high}
    kept = results(server.url, "rules", sort=measure, order="asc", limit=10_000, **bounds)
    assert [rule[measure] for rule in kept] == [v for v in values[::-1] if low <= v <= high]


def test_pages_cover_the_rules_once_even_among_ties(server):
    server.apply(events.mined(3 * [list("abcd")] + [["e"]]))
    pages = [get(server.url, "/api/rules", limit=7, offset=start) for start in range(0, 63, 7)]
    assert {page["total"] for page in pages} == {50}
    assert [rule for page in pages for rule in page["results"]] == results(server.url, "rules")


def test_an_item_can_be_required_on_either_side_in_any_spelling(server):
    server.apply(events.mined(SHOP, min_count=2))
    assert sides(results(server.url, "rules", antecedent=" JAM")) == [(("jam",), ("tea",))]
    assert sides(results(server.url, "rules", consequent="jam")) == [(("tea",), ("jam",))]
    assert len(results(server.url, "rules", item=["jam", "tea"])) == 2
    assert results(server.url, "itemsets", item="caviar") == []


def test_a_search_looks_through_codes_and_names(server):
    server.apply(events.mined([["0042"], ["42"], ["7"]], names={"7": "Earl Grey Tea"}))
    assert [r["names"] for r in results(server.url, "itemsets", q="tea GREY")] == [
        {"7": "Earl Grey Tea"}
    ]
    assert [r["items"] for r in results(server.url, "itemsets", q="004")] == [["0042"]]
    server.apply([events.itemset(["Crème"], 5)])
    assert [r["items"] for r in results(server.url, "itemsets", q="creme")] == [["Crème"]]


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_is_redundant_when_a_shorter_one_is_nearly_as_confident(server, seed):
    baskets = random_baskets(seed)
    server.apply(events.mined(baskets, min_count=4))
    rules = oracle.rules(oracle.itemsets(baskets, 4), len(baskets))
    confidence = {key: Fraction(both, left) for key, (both, left, *_) in rules.items()}
    wanted = {
        (left, right)
        for left, right in rules
        if not any(
            confidence.get((part, right), 0) >= 0.95 * confidence[left, right]
            for part in oracle.itemsets([left]).keys() - {left}
        )
    }
    found = get(server.url, "/api/rules", redundant="false", limit=10_000)
    assert set(sides(found["results"])) == wanted
    assert found["redundant"] == len(rules) - len(wanted) > 0


def test_a_recommendation_comes_with_its_rule_and_its_name(server):
    server.apply(events.mined(SHOP, min_count=2, names={"tea": "Assam"}))
    tea, oil = results(server.url, "recommend", item=["Jam", "caviar"], limit=2)
    assert (tea["item"], tea["name"], tea["reason"]) == ("tea", "Assam", "rule")
    assert (tea["rule"]["antecedent"], tea["rule"]["count"]) == (["jam"], 5)
    assert oil == {"item": "oil", "reason": "best_seller", "score": 3 / 8, "rule": None}


def test_offers_can_be_narrowed_and_unknown_items_are_reported(server):
    aisles = [["product", "aisle"], ["tea", "drinks"], ["jam", "spreads"], ["oil", "oils"]]
    server.apply(*mine(SHOP, taxonomy=aisles).events(["related"]))

    def offered(**parameters):
        return [offer["item"] for offer in results(server.url, "recommend", **parameters)]

    assert offered(item="jam", exclude=["tea", "egg"]) == offered(category="aisle:oils") == ["oil"]
    assert offered(history="oil", limit=1) == ["oil"]
    assert get(server.url, "/api/recommend", item=["Jam", "jma"])["unknown"] == ["jma"]


def test_a_category_is_refused_where_there_are_none(server):
    server.apply(events.mined(SHOP))
    assert (
        "no products or taxonomy" in get(server.url, "/api/recommend", 400, category="x")["error"]
    )


def test_a_basket_of_a_thousand_items_gets_an_answer(server):
    server.apply(events.mined(SHOP))
    basket = ["jam", *(f"product number {number}" for number in range(1110))]
    assert results(server.url, "recommend", item=basket, limit=1)[0]["item"] == "tea"


def test_an_alert_is_open_until_it_settles(server):
    shift, other = events.lift_shift(), events.item_shift(scope="store=s1")
    server.apply([shift, other])
    assert [a["id"] for a in results(server.url, "alerts", status="open")] == [shift.id]
    server.apply([events.lift_shift(kind=LiftSettled, outcome="reverted", shift_id=shift.id)])
    found = [(a["id"], a["status"]) for a in results(server.url, "alerts", scope="*")]
    assert found == [(other.id, "open"), (shift.id, "reverted")]
    assert len(results(server.url, "alerts", scope="*", q="OI")) == 1
    assert len(results(server.url, "alerts", scope="*", item="Tea")) == 1


def test_lift_over_time_follows_the_published_counts(server):
    server.apply([events.rule(["tea"], ["jam"], (n, 20, 25, 100), seq=n) for n in (10, 5)])
    server.apply([events.itemset(["jam", "tea"], 0, kind=ItemsetLeft, seq=12)])
    points = results(server.url, "history", item="Jam", consequent="tea")
    assert [p["seq"] for p in points] == [5, 10, 12]
    assert [p["value"] for p in points] == pytest.approx([1, 2, None])


def test_an_export_holds_every_matching_rule(server):
    server.apply(events.mined(random_baskets(2)))
    rows = sheet(server, "rules", measure="conviction")
    rules = results(server.url, "rules", measure="conviction", limit=10_000)
    assert len(rows) > 1000
    assert [r["antecedent"].split(" + ") for r in rows] == [r["antecedent"] for r in rules]
    assert [r["conviction"] and float(r["conviction"]) for r in rows] == [
        "" if r["conviction"] is None else r["conviction"] for r in rules
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_an_exported_name_is_never_a_formula(server, name):
    server.apply([events.itemset([name], 5, names={name: name}), events.lift_shift(name)])
    [row], [alert] = sheet(server, "itemsets"), sheet(server, "alerts")
    assert row["items"] == row["items_names"] == alert["antecedent"] == f"'{name}"
    assert alert["headline"].startswith("'")


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("recommend", {"items": "tea"}, "unknown parameter 'items'; did you mean item?"),
        ("recommend", {"limit": "-1"}, "limit must be a whole number from 0 to 1000; got '-1'"),
        ("rules", {"limit": "ten"}, "limit must be a whole number from 0 to 10000"),
        ("rules", {"limit": [1, 2]}, "limit is given more than once"),
        ("rules", {"min_lift": "nan"}, "min_lift must be a number"),
        ("rules", {"sort": "luck"}, "sort must be one of "),
        ("rules", {"measure": "luck"}, "measure must be one of "),
        ("rules", {"redundant": "maybe"}, "redundant must be true or false"),
        ("rules", {"q": "a" * 201}, "q must be at most 200 characters"),
        ("alerts", {"status": "new"}, "status must be one of open, settled"),
        ("events", {"topic": "alert"}, "topic must be one of "),
        ("history", {}, "item is required"),
    ],
)
def test_a_mistake_is_named(server, name, parameters, message):
    assert message in get(server.url, f"/api/{name}", 400, **parameters)["error"]


def test_nothing_is_answered_until_it_has_caught_up(server):
    server.set_state("catching_up")
    for path in "/readyz", "/api/rules", "/api/recommend", "/api/alerts", "/api/events":
        get(server.url, path, 503)
    assert get(server.url, "/healthz")["state"] == get(server.url, "/api/status")["state"]
    server.set_state("disconnected")
    get(server.url, "/readyz")


def test_rejected_records_are_counted_and_never_shown(server):
    stream = request(server.url, "/api/events")
    rejected = BasketRejected(*events.head().values(), "late", "", None, 1, original="card 4111")
    server.apply([rejected, events.window()])
    assert get(server.url, "/api/status")["rejected"] == {"late": 1}
    assert b"window.closed" in next(line for line in stream if line.startswith(b"data"))


def test_metrics_count_events_alerts_and_responses(server):
    server.apply([events.lift_shift(), events.window()])
    get(server.url, "/nowhere", 404)
    families = text_string_to_metric_families(request(server.url, "/metrics").read().decode())
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["stream_fim_serve_events_total",] == 2
    assert values["stream_fim_serve_open_alerts",] == 1
    assert values["stream_fim_serve_responses_total", "404"] == 1


def test_the_openapi_description_matches_the_answers(server):
    server.apply(events.mined(SHOP))
    described = get(server.url, "/api/openapi.json")
    assert described["paths"].keys() == ENDPOINTS.keys()
    for name, schema in ("rules", "Rule"), ("itemsets", "Itemset"), ("recommend", "Recommendation"):
        parameters = described["paths"][f"/api/{name}"]["get"]["parameters"]
        defaults = {p["name"]: p["schema"]["default"] for p in parameters}
        first = results(server.url, name, **{k: v for k, v in defaults.items() if v})[0]
        fields = described["components"]["schemas"][schema]
        assert set(fields["required"]) <= first.keys() <= fields["properties"].keys()
