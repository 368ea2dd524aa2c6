"""A catalogue that turns over for long enough that item numbers are given out again."""

import random
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import Basket
from stream_fim.input.messages.objects import batch_of
from stream_fim.settings.stream import StreamSettings
from tests import oracle
from tests.baskets.test_dimensions import HEADER, choices, expected
from tests.streams import MINUTE_MS, NOON_MS, FedStream, as_json, examples, run, run_with_crashes

STAPLES = ["p0", "p1", "p2", "p3"]
# Staples share three aisles with most offers. Every fourth offer has an aisle of its own.
TABLE = [HEADER] + [[f"p{n}", f"a{n % 3 if n % 4 < 3 else n}", f"f{n % 2}"] for n in range(60)]


def seasons(seed, size, length):
    """Staples, and one product on offer at a time, which changes every `length` baskets."""
    rng, offers, baskets = random.Random(seed), [f"p{n}" for n in range(4, 64)], []
    rng.shuffle(offers)
    for number in range(size):
        offer = offers[number // length % len(offers)]
        items = rng.sample(STAPLES, rng.choice([1, 1, 2])) + [offer] * (rng.random() < 0.45)
        attributes = {"channel": rng.choice(["web", f"app{offer}", None]), "age": rng.randrange(70)}
        time_ms, customer = NOON_MS + number * MINUTE_MS // 10, f"c{rng.randrange(25)}"
        baskets.append(Basket(items, time=time_ms, customer=customer, attributes=attributes))
    return baskets


def followed(baskets, size, **given):
    """Add `size` baskets at a time. Returns the events, and the names that each number has had."""
    miner, events, names = FedStream.of(**given), [], defaultdict(set)
    for start in range(0, len(baskets), size):
        events += miner.add(baskets[start : start + size])
        for number, name in enumerate(miner.scopes["all"].catalogue.names):
            names[number] |= {name} - {None}
    return events + miner.flush(), list(names.values())


def reused(names, events):
    """How many numbers have stood for more than one published item."""
    published = {item for e in events if e.type == "itemset.entered" for item in e.items}
    return sum(len(own & published) > 1 for own in names)


@settings(max_examples=examples(6))
@given(st.integers(0, 999), choices)
def test_every_slide_equals_brute_force_while_numbers_are_reused(seed, given):
    baskets, model = seasons(seed, 450, length=25), oracle.Model()
    given |= {"taxonomy": TABLE, "min_count": 4, "tolerance": 0, "ancestor_margin": 0}
    given |= {"window": 30, "slide": 3, "emit": ["itemsets", "rules", "windows"]}
    events, names = followed(baskets, 3, **given)
    assert reused(names, events)
    for event in as_json(events):
        model.apply(event)
        if event["type"] == "window.closed":
            window = baskets[: event["seq"] * 3][-30:]
            assert (model.itemsets, model.rules) == expected(window, TABLE, given)


everything = st.fixed_dictionaries(
    {
        "attributes": st.just("channel"),
        "bins": st.sampled_from(
            [("age=30,50", "basket_size=2,3"), ("age=width:3", "basket_size=2,3")]
        ),
        "emit": st.just(["itemsets", "rules", "alerts", "sequences", "windows"]),
        "min_count": st.sampled_from([10, 25]),
        "min_confidence": st.just(0.5),
        "tolerance": st.just(0.3),
    },
    optional={
        "taxonomy": st.just(TABLE),
        "grid": st.just("age,basket_size"),
        "negative": st.just(True),
        "top": st.just(15),
        "kind": st.just("closed"),
        "max_patterns": st.just(150),
    },
)
shapes = st.sampled_from(
    [{"window": 600, "slide": 20, "recent": 100}, {"window": "1h", "slide": "2m", "recent": "10m"}]
)


@pytest.mark.usefixtures("as_if_large")
@settings(max_examples=examples(8))
@given(st.integers(0, 999), everything, shapes)
def test_no_event_depends_on_forgetting_numbering_batches_or_restarts(seed, given, shape):
    baskets, given = seasons(seed, 3000, length=220), given | shape
    events, names = followed(baskets, 97, **given)
    assert sum(len(own) > 1 for own in names) > 3
    assert {"item.shifted", "item.settled", "rule.left", "sequence.left"} <= {
        e.type for e in events
    }

    records = batch_of(baskets, StreamSettings(**given))
    assert run_with_crashes(records, seed, **given) == events
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stream_fim.baskets.dimensions.Dimensions.keep", lambda *_: None)
        for basket in baskets:
            basket.items.reverse()  # So the items get other numbers.
        assert run(baskets, **given) == events


def test_a_merged_range_that_takes_a_forgotten_number_is_counted():
    def aged(item, *ages):
        return [Basket([item], attributes={"age": age, "income": 1}) for age in ages]

    given = {"bins": ["age=30,50", "income=2"], "grid": "age,income", "min_confidence": 0.9}
    miner, usual = (
        FedStream.of(window=16, slide=1, min_count=2, **given),
        aged("jam", 20) + aged("tea", 40),
    )
    miner.add(usual * 20 + aged("ham", 60, 60))
    catalogue = miner.scopes["all"].catalogue
    number = catalogue.find("ham")
    miner.add(usual * 12 + aged("jam", *[20, 40] * 8))
    assert catalogue.find("age=(-inf,50)") == number
    rules = miner.rules().select("antecedent", "consequent", "count", "antecedent_count").rows()
    assert (["age=(-inf,50)", "income=(-inf,2)"], ["jam"], 16, 16) in rules


def test_the_products_and_categories_that_have_left_are_freed():
    table = [["sku", "aisle", "floor"]] + [[f"p{n}", f"a{n}", f"f{n}"] for n in range(600)]
    miner = FedStream.of(window=4, slide=1, min_count=1, taxonomy=table)
    miner.add([[f"p{n}"] for n in range(600)])
    assert miner.scopes["all"].catalogue.size < 300
