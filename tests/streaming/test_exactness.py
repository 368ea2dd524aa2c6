"""After every slide, the applied events equal brute force on that window."""

from fractions import Fraction
from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import oracle
from tests.streams import (
    MINUTE_MS,
    as_json,
    batch,
    examples,
    ragged_times,
    run,
    run_with_crashes,
    shop,
    time_ms,
)

thresholds = st.fixed_dictionaries(
    {
        "min_support": st.sampled_from([0, 0.02, 0.07, 0.2]),
        "min_count": st.integers(1, 4),
        "min_confidence": st.sampled_from([0, 0.2, 0.8, 1]),
        "min_lift": st.sampled_from([None, 1, 1.25]),
        "max_length": st.integers(0, 4),
        "max_patterns": st.sampled_from([10**6, 10**6, 300, 40]),
        "tolerance": st.sampled_from([0, 0, 0.1]),
    }
)
shops = st.builds(
    shop,
    seed=st.integers(0, 999),
    size=st.just(300),
    products=st.sampled_from([4, 30, 300]),
    drift=st.sampled_from([0, 0.1, 2]),
    always=st.sampled_from([(), ("bag",)]),
    longest=st.just(5),
)


def slides(events):
    """The consumer's model at each `window.closed`."""
    model, sent = oracle.Model(), {"itemsets": 0, "rules": 0, "alerts": 0}
    for event, parsed in zip(events, as_json(events), strict=True):
        model.apply(parsed)
        if event.topic in sent:
            sent[event.topic] += 1
        elif event.type == "window.closed":
            assert sent.items() <= event.events.items()
            yield model
            sent = dict.fromkeys(sent, 0)


def brute_force(baskets, min_count, given):
    itemsets = oracle.itemsets(baskets, min_count, given["max_length"])
    rules = oracle.rules(itemsets, len(baskets), given["min_confidence"], given["min_lift"])
    return itemsets, rules


def check(model, baskets, given):
    size, threshold, budget = len(baskets), model.window["min_count"], given["max_patterns"]
    wanted = max(given["min_count"], ceil(Fraction(str(given["min_support"])) * size))
    itemsets, rules = brute_force(baskets, threshold, given)
    assert (model.window["baskets"], model.window["itemsets"]) == (size, len(itemsets))
    assert model.window["rules"] == len(rules)
    assert max(len(itemsets), len(rules)) <= budget
    assert model.window["over_budget"] == (threshold != wanted)
    if threshold != wanted:
        assert threshold > wanted
        assert max(map(len, brute_force(baskets, threshold - 1, given))) > budget * 0.8
    assert (model.itemsets.keys(), model.rules.keys()) == (itemsets.keys(), rules.keys())
    if given["tolerance"] == 0:
        assert (model.itemsets, model.rules) == (itemsets, rules)
    within = given["tolerance"] + 1e-12
    for key, count in itemsets.items():
        assert abs(model.itemset_events[key]["support"] * size / count - 1) <= within
    for key, (both, left, right, _) in rules.items():
        truth = {"support": both / size, "confidence": both / left}
        truth["lift"] = both * size / (left * right)
        assert all(abs(model.rule_events[key][name] / truth[name] - 1) <= within for name in truth)


@settings(max_examples=examples(60))
@given(shops, thresholds, st.sampled_from([(60, 3), (100, 10), (40, 20), (50, 50), (70, 7)]))
def test_count_windows_equal_brute_force(baskets, given, shape):
    window, slide = shape
    ends = [min(end, len(baskets)) for end in range(slide, len(baskets) + slide, slide)]
    models = slides(run(baskets, window=window, slide=slide, **given))
    for number, (end, model) in enumerate(zip(ends, models, strict=True), start=1):
        assert model.window["seq"] == number
        check(model, baskets[max(0, number * slide - window) : end], given)


@settings(max_examples=examples(60))
@given(shops, thresholds, st.integers(0, 999), st.sampled_from([1, 10, 30]))
def test_time_windows_equal_brute_force_with_late_baskets_and_gaps(baskets, given, seed, blocks):
    times = ragged_times(seed, len(baskets), blocks)
    events = run(batch(baskets, times), window=f"{blocks}m", slide="1m", **given)
    rejected = {event.position: event.reason for event in events if event.type == "basket.rejected"}
    kept = [row for row in range(len(times)) if rejected.get(row) != "future"]
    minutes = {row: times[row] // MINUTE_MS for row in kept}
    # The block that was open when each basket came.
    opened = {row: max(minutes[r] for r in kept[: place + 1]) for place, row in enumerate(kept)}
    late = {row for row in kept if minutes[row] <= opened[row] - blocks}
    assert late == {row for row, reason in rejected.items() if reason == "late"}
    assert len(kept) > 0.95 * len(times)
    counted = set()
    for model in slides(events):
        end = time_ms(model.window["end"]) // MINUTE_MS
        assert time_ms(model.window["start"]) == (end - blocks) * MINUTE_MS
        rows = [row for row in kept if opened[row] < end and minutes[row] >= end - blocks]
        check(model, [baskets[row] for row in rows], given)
        counted.update(rows)
    assert counted == set(kept) - late


def test_the_threshold_rises_over_budget_and_comes_back_down():
    giants = [[f"p{number}" for number in range(8)]] * 3
    baskets = shop(1, 99, longest=3) + giants + shop(2, 198, longest=3)
    given = {"min_support": 0, "min_count": 3, "min_confidence": 0.5, "min_lift": None}
    given |= {"max_length": 0, "max_patterns": 200, "tolerance": 0}
    over = []
    for number, model in enumerate(slides(run(baskets, window=60, slide=3, **given)), start=1):
        check(model, baskets[max(0, number * 3 - 60) : number * 3], given)
        over.append(model.window["over_budget"])
    assert over == [False] * 33 + [True] * 20 + [False] * 47


@pytest.mark.usefixtures("as_if_large")
@settings(max_examples=examples(40))
@given(shops, thresholds, st.integers(0, 999), st.booleans())
def test_batching_and_restarts_change_no_event(baskets, given, seed, timed):
    size = len(baskets)
    ids = [number % 250 for number in range(size)]
    baskets = [[item.upper() if n % 3 else item for item in baskets[n]] for n in ids]
    records = batch(baskets, ragged_times(seed, size, 10) if timed else None, ids)
    given |= {"window": "10m", "slide": "20s"} if timed else {"window": 30, "slide": 2}
    events = run(records, **given)
    assert run_with_crashes(records, seed, **given) == events
    assert len({event.id for event in events}) == len(events)


@pytest.mark.parametrize("shape", [{"window": 40, "slide": 5}, {"window": "10m", "slide": "1m"}])
def test_a_store_gets_the_events_that_it_would_get_alone(shape):
    baskets, stores = shop(3, 400), [f"s{number % 7 % 3}" for number in range(400)]
    times = [number * 9000 for number in range(398)] + [398 * 9000] * 2
    # Stores share one rate of false alerts, and their thin lists of offers fall back on `all`.
    given = {"min_count": 2, "tolerance": 0, "emit": "itemsets,rules,windows", **shape}
    events = run_with_crashes(batch(baskets, times, stores=stores), 0, scope="store", **given)
    assert [event for event in events if event.scope == "all"] == run(
        batch(baskets, times), **given
    )
    for store in ("s0", "s1", "s2"):
        rows = [row for row in range(400) if stores[row] == store]
        alone = run(batch([baskets[row] for row in rows], [times[row] for row in rows]), **given)
        own = [event for event in events if event.scope == f"store={store}"]
        strip = [{**e, "id": 0, "scope": 0} for e in as_json(own[: len(alone)] + alone)]
        assert strip[: len(alone)] == strip[len(alone) :]
