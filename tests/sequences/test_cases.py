import pytest

from stream_fim import Miner
from stream_fim.errors import UsageError
from stream_fim.settings.stream import StreamSettings
from tests.streams import Disk, FedStream

ON = {"emit": ["sequences", "windows"], "min_count": 2, "max_length": 1}


def visit(customer, day, *items):
    return {"customer": customer, "time": f"2026-03-{day:02}T10:00:00Z", "items": list(items)}


def both(*visits):
    """Two customers who do the same, on the same days."""
    return [visit(customer, *rest) for rest in visits for customer in ("customer-a", "customer-b")]


def found(baskets, **given):
    miner = Miner(**ON | given)
    miner.add(baskets)
    miner.flush()
    return {" ".join(steps): count for steps, count in miner.sequences()[:, :2].rows()}


def sent(events):
    return [(event.type, *event.sequence) for event in events if event.topic == "sequences"]


def test_a_customer_counts_once_and_one_visit_is_no_sequence():
    keen = [visit("a", day, item) for day, item in enumerate(["tea", "jam"] * 3, start=1)]
    assert found(keen) == {}
    assert found(both((1, "tea", "jam"), (1, "oil"))) == {}
    assert found(both((1, "tea", "jam"), (2, "Tea"))) == {"jam tea": 2, "tea tea": 2}


def test_a_later_purchase_can_bridge_a_gap_that_the_first_cannot():
    baskets = both((1, "tea"), (5, "tea"), (7, "jam"), (9, "oil"))
    assert found(baskets, max_gap="2d").keys() == {"tea jam", "jam oil", "tea jam oil"}
    assert found(baskets, max_gap="47h") == {}
    assert found(baskets, min_gap="8d").keys() == {"tea oil"}


def test_a_count_window_goes_by_times_where_a_customer_has_them():
    untimed = [{"customer": "c", "items": ["tea"]}, visit("c", 1, "jam")]
    baskets = [*both((2, "jam"), (1, "tea")), *untimed]
    assert found(baskets, window=40) == {"tea jam": 3}
    assert found(baskets, window=40, max_gap="1d") == {"tea jam": 2}


def test_excluded_items_and_baskets_with_no_customer_take_no_part():
    baskets = both((1, "tea", "bag"), (2, "jam", "bag"))
    baskets += [visit(nobody, day, "oil") for day in (3, 4) for nobody in (None, " ", "NULL", "NA")]
    assert found(baskets, exclude=["BAG"], min_sequence_support=1) == {"tea jam": 2}


def test_categories_and_attributes_are_no_steps():
    taxonomy = [["product", "aisle"], ["tea", "drinks"], ["jam", "spreads"]]
    given = {"taxonomy": taxonomy, "attributes": ["hour"]}
    assert found(both((1, "tea"), (2, "jam")), **given) == {"tea jam": 2}


def test_each_store_follows_its_own_visits():
    baskets = both((1, "tea"), (2, "jam"), (3, "oil"))
    miner = Miner(scope="store", **ON)
    miner.add([basket | {"store": store} for basket, store in zip(baskets, "xxyyxx", strict=True)])
    miner.flush()
    assert miner.sequences("store=x")["sequence"].to_list() == [["tea", "oil"]]
    assert (len(miner.sequences("store=y")), len(miner.sequences())) == (0, 4)


def test_giant_invoices_raise_the_threshold_until_they_expire():
    giants = both(*[(day, *(f"p{n}" for n in range(3000))) for day in range(1, 11)])
    usual = [visit(name, day, item) for day, item in [(11, "tea"), (12, "jam")] for name in "xyz"]
    miner = Miner(window="14d", slide="1d", max_sequence_length=10, max_patterns=5000, **ON)
    events = miner.add(giants + usual) + miner.flush()
    assert sent(events) == [("sequence.entered", "tea", "jam")]
    assert (events[-1].sequences.min_count, events[-1].sequences.over_budget) == (3, True)
    last = (miner.add([visit("x", 24, "oil")]) + miner.flush())[-1].sequences
    assert (last.min_count, last.over_budget, last.size) == (2, False, 1)


def test_the_end_of_input_refreshes_even_when_no_block_is_open():
    miner = FedStream.of(window=40, slide=2, sequence_refresh=40, **ON)
    assert sent(miner.add(both((1, "tea"), (2, "jam")))) == []
    assert len(miner.sequences()) == 1
    assert sent(miner.flush()) == sent(miner.snapshot()) == [("sequence.entered", "tea", "jam")]
    assert miner.flush() == []


def test_the_state_holds_no_customer_id_and_forgets_visits_that_expire():
    disk = Disk()
    miner = disk.miner(window="2d", slide="1d", **ON)
    events = miner.add([*both((1, "tea"), (2, "jam")), visit("customer-held", 20, "oil")])
    disk.save(miner)
    assert "customer-" not in repr([events, disk])
    miner = disk.miner(window="2d", slide="1d", **ON)
    assert list(miner.resume()) == []
    events = miner.add([visit("customer-held", 21, "egg")]) + miner.flush()
    disk.save(miner)
    assert sent(events) == [("sequence.entered", "tea", "jam"), ("sequence.left", "tea", "jam")]
    assert events[-1].sequences.customers == 1
    assert sum(b"visits/" in key for key in disk) == 2


def test_new_settings_apply_to_the_stored_visits_and_switching_off_withdraws_all():
    disk = Disk()
    miner = disk.miner(**ON)
    miner.add(both((1, "tea"), (2, "jam"), (9, "oil")))
    miner.flush()

    def restarted(**changes):
        nonlocal miner
        disk.save(miner)
        miner = disk.miner(**ON | changes)
        return sorted(sent(event for slide in miner.resume() for event in slide))

    assert restarted() == []
    gone = [("jam", "oil"), ("tea", "jam", "oil"), ("tea", "oil")]
    assert restarted(max_gap="1d") == [("sequence.left", *steps) for steps in gone]
    assert restarted(emit=["windows"]) == [("sequence.left", "tea", "jam")]
    assert restarted() == []
    assert not any(b"visits/" in key for key in disk)


def test_when_off_no_customer_is_read_or_stored():
    disk = Disk()
    miner = disk.miner(min_count=2)
    events = miner.add(both((1, "tea"), (2, "jam"))) + miner.flush()
    disk.save(miner)
    assert (miner.settings.fields, sent(events)) == ((), [])
    assert not any(b"visits/" in key or b"sequences/" in key for key in disk)
    with pytest.raises(UsageError, match="emit includes sequences"):
        Miner().sequences()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"max_gap": "soon"}, "max_gap must be a duration"),
        ({"min_gap": "2d", "max_gap": "1d"}, "min_gap 2d is above max_gap 1d"),
        ({"max_sequence_length": 11}, "from 2 to 10"),
        ({"min_sequence_support": 5}, "from 0 to 1"),
        ({"window": "7d", "sequence_refresh": 100}, "all durations"),
        ({"scope": "customer"}, "scope cannot be customer"),
    ],
)
def test_a_bad_setting_is_refused_by_name(given, cause):
    with pytest.raises(UsageError, match=cause):
        StreamSettings(**ON | given)
