"""What a server holds stays the same size as products and stores come and go."""

import random
from itertools import chain, permutations

import pytest
from msgspec.structs import replace

from stream_fim import Miner
from stream_fim.events import types
from stream_fim.events.keys import Key
from stream_fim.web import history, model, scope
from stream_fim.web.archive import Archive
from stream_fim.web.model import ServedModel
from tests.web import events
from tests.web.client import get, results

STORE = "store=Quay"


def fad(number, left=False, **where):
    """Rules alone, whose supports have no event to end them."""
    names = {f"a{number}": f"Apple {number}", f"b{number}": f"Bun {number}"}
    kind = types.RuleLeft if left else types.RuleEntered
    return events.rule([f"a{number}"], [f"b{number}"], kind=kind, names=names, **where)


def settled(shift):
    where = {"scope": shift.scope, "seq": shift.seq}
    return events.lift_shift(kind=types.LiftSettled, outcome="reverted", shift_id=shift.id, **where)


@pytest.mark.parametrize("is_asked", [False, True])
def test_products_that_left_are_forgotten(monkeypatch, is_asked):
    monkeypatch.setattr(history, "_FEWEST_KEPT", 1000)
    held = ServedModel()
    shop = held.scopes["all"]
    held.apply([fad("steady", seq=0)])
    for seq in range(1, 2000):
        held.apply([fad(seq - 1, left=True, seq=seq), fad(seq, seq=seq)])
        if is_asked:
            assert len(shop.rules.columns()) == 2
        assert len(shop.vocabulary.names) + len(shop.vocabulary.labels) <= 510
        assert len(shop.history) + len(shop.history.times) <= 1000
    assert shop.history.lift(("asteady",), ("bsteady",))[1].tolist() == [pytest.approx(2)]


def test_forgetting_changes_no_answer(server, monkeypatch):
    monkeypatch.setattr(scope, "_FEWEST_WORDS", 0)
    server.reset()
    server.set_state("live")
    server.apply([fad("steady"), events.window()])
    for number in range(40):
        server.apply([fad(number - 1, left=True), fad(number)])
        rules = results(server.url, "rules", q=f"apple {number}")
        assert [rule["consequent"] for rule in rules] == [[f"b{number}"]]
        for wanted in number, "steady":
            (link,) = results(server.url, "links", item=f"A{wanted}")
            assert link["right"] == [{"item": f"b{wanted}", "name": f"Bun {wanted}"}]


def test_an_emptied_store_is_freed_in_any_order_of_its_topics():
    shift = events.lift_shift(scope=STORE)
    topics = [
        [
            fad(1, scope=STORE),
            fad(1, left=True, scope=STORE, seq=2),
            Key(STORE, (), ("a1",), ("b1",)),
        ],
        [shift, settled(shift)],
        [events.window(scope=STORE), events.window(0, scope=STORE, seq=2)],
    ]
    for order in permutations(topics):
        held = ServedModel()
        for event in chain(*order):
            held.apply([event])
        assert list(held.scopes) == ["all"]
        assert [alert.shift for alert in held.departed[STORE].settled.values()] == [shift]


def test_a_store_that_came_back_outlives_late_news_of_its_emptying():
    held = ServedModel()
    held.apply([fad(1, scope=STORE, seq=9)])
    held.apply([events.window(0, scope=STORE, seq=2)])
    assert len(held.scopes[STORE].rules.columns()) == 1


def test_a_store_that_closes_for_a_time_keeps_its_settled_alerts(server):
    shift = events.lift_shift(scope=STORE)
    server.apply([shift, settled(shift), events.window(0, scope=STORE)])
    assert get(server.url, "/api/scopes")["total"] == 1
    for _ in "closed", "open again":
        for asked in STORE, "*":
            assert [alert["id"] for alert in results(server.url, "alerts", scope=asked)] == [
                shift.id
            ]
        server.apply([events.window(scope=STORE, seq=5)])


def shown(held):
    scopes = {name: held.alerts_of(name).settled for name in [*held.scopes, *held.departed]}
    charts = {
        (name, number): [str(part.tolist()) for part in shop.history.support((f"a{number}",))]
        for name, shop in held.scopes.items()
        for number in range(5)
    }
    return scopes, charts, {name: shop.history.times for name, shop in held.scopes.items()}


def test_what_is_held_and_stored_stays_bounded_and_restores_as_stores_come_and_go(monkeypatch):
    monkeypatch.setattr(model, "MAX_DEPARTED_ALERTS", 10)
    monkeypatch.setattr(history, "_FEWEST_KEPT", 50)
    monkeypatch.setattr(history, "_KEPT_AN_ITEMSET", 2)
    rng, archive, stored = random.Random(0), Archive(charts=True), {}
    for seq in range(1, 300):
        shift = replace(events.lift_shift(), scope=f"store={seq}", seq=seq)
        windows = [events.window(scope=name, seq=seq) for name in ("all", shift.scope)]
        emptied = events.window(0, scope=f"store={seq - 1}", seq=seq)
        rule = fad(rng.randrange(5), seq=seq, counts=(rng.randint(1, 9), 20, 25, 100))
        archive.model.apply([rule, shift, settled(shift), emptied, *windows])
        stored = {key: value for key, value in (stored | archive.changes()).items() if value}
        assert len(archive.model.scopes) == 2 and len(archive.model.departed) <= 10
        assert len(stored) < 40
        if seq % 37 == 0:
            before, archive = shown(archive.model), Archive(charts=True)
            archive.model.apply(windows)
            archive.restore(sorted(stored.items()))
            assert shown(archive.model) == before


def test_a_real_miner_with_a_new_store_and_new_products_each_day_leaves_little_held():
    miner, held = Miner(window="2h", slide="1h", min_count=2, scope="store"), ServedModel()
    for day in range(150):
        items = [f"fad {day} {number}" for number in range(5)]
        for hour in 9, 10, 11:
            time = 1_700_006_400 + 3600 * (24 * day + hour)
            held.apply(miner.add(11 * [{"items": items, "time": time, "store": f"s{day}"}]))
        assert list(held.scopes) == ["all", f"store=s{day}"]
        assert held.scopes["all"].spelled([items[0].upper()]) == (items[0],)
    assert len(held.scopes["all"].vocabulary) <= 510
