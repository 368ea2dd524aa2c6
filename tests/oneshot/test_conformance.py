"""What every algorithm must do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import UsageError, mine
from stream_fim.oneshot.algorithms import candidates
from tests import needs, oracle
from tests.oneshot.results import itemsets, of_kind, rules
from tests.streams import examples, shop

BASKETS = st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=7), max_size=25)
KINDS = ["all", "closed", "maximal"]


@settings(max_examples=examples(60))
@given(
    baskets=BASKETS,
    min_count=st.integers(1, 5),
    max_length=st.sampled_from([0, 0, 1, 2, 3]),
    kind=st.sampled_from(KINDS),
    partition_size=st.sampled_from([15, 1000]),
)
@pytest.mark.parametrize(
    "algorithm", ["auto", "fp-growth", "eclat", "apriori", "dic", "partition", "sampling"]
)
def test_any_baskets_give_what_brute_force_gives(
    algorithm, baskets, kind, partition_size, min_count, max_length
):
    limits = {"min_count": min_count, "max_length": max_length}
    result = mine(baskets, algorithm=algorithm, kind=kind, partition_size=partition_size, **limits)
    frequent = oracle.itemsets(baskets, **limits)
    assert itemsets(result) == of_kind(kind, frequent)
    assert rules(result) == oracle.rules(frequent, len(baskets))


@pytest.mark.parametrize("partition_size", [700, 100_000])
@pytest.mark.parametrize("min_count", [2, 25, 300])
def test_a_drifting_shop_gives_what_brute_force_gives(algorithm, min_count, partition_size):
    baskets = shop(seed=min_count, size=1500, drift=0.01, always=["bag"])
    result = mine(baskets, algorithm=algorithm, min_count=min_count, partition_size=partition_size)
    assert itemsets(result) == oracle.itemsets(baskets, min_count)


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("seed", range(4))
def test_closed_and_maximal_itemsets_are_found_directly(kind, seed):
    baskets = shop(seed, size=300, products=12, longest=12, always=["bag"] * (seed % 2))
    result = mine(baskets, kind=kind, min_count=12)
    assert [effort.algorithm for effort in result.efforts] == [f"eclat for {kind} itemsets"]
    assert itemsets(result) == of_kind(kind, oracle.itemsets(baskets, 12))


def test_pairs_that_share_buckets_are_told_apart(algorithm, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_BUCKETS", 16)
    baskets = shop(seed=1, size=600)
    result = mine(baskets, algorithm=algorithm, min_count=15, partition_size=500)
    assert itemsets(result) == oracle.itemsets(baskets, 15)


@pytest.mark.parametrize("partition_size", [200, 100_000])
def test_a_result_that_just_fits_is_given_and_one_more_is_refused(algorithm, partition_size):
    baskets = shop(seed=2, size=400, drift=0.02)
    frequent = oracle.itemsets(baskets, 6)
    given = {"algorithm": algorithm, "min_count": 6, "partition_size": partition_size}
    assert itemsets(mine(baskets, max_patterns=len(frequent), **given)) == frequent
    with pytest.raises(UsageError, match=f"over {len(frequent) - 1} itemsets"):
        mine(baskets, max_patterns=len(frequent) - 1, **given)


def test_every_algorithm_gives_the_same_records(algorithm):
    def records(name):
        result = mine(shop(seed=3, size=300), algorithm=name, min_count=4)
        return [event for some in result.events() for event in some]

    assert records(algorithm) == records("fp-growth")


def test_negative_rules_count_pairs_that_are_not_frequent(algorithm):
    baskets = [["tea"]] * 50 + [["coffee"]] * 48 + [["tea", "coffee"]] * 2
    result = mine(baskets, algorithm=algorithm, min_count=10, negative=True, partition_size=40)
    assert rules(result)[("tea",), ("coffee",)] == (50, 52, 50, 100)
    assert result.substitutes().select("items", "count").rows() == [(["coffee", "tea"], 2)]


@pytest.fixture(
    scope="module",
    params=[("retail", 150), ("T10I4D100K", 300), ("mushroom", 2000), ("chess", 2400)],
    ids=lambda param: param[0],
)
def public(request):
    """The file, a count, and what pyfim finds of each kind."""
    name, count = request.param
    path, fim = needs.public_data(f"{name}.dat"), needs.module("fim")
    # pyfim leaves out the itemsets that are in every basket, so one is added that holds none.
    baskets = [*(line.split() for line in path.read_text().splitlines()), []]
    found = {
        kind: {tuple(sorted(items)): n for items, n in fim.eclat(baskets, target, supp=-count)}
        for kind, target in zip(KINDS, "scm", strict=True)
    }
    return path, count, found


def test_the_public_files_give_what_pyfim_gives(public, algorithm):
    path, count, found = public
    parts = {} if algorithm == "auto" else {"partition_size": path.stat().st_size // 12}
    assert itemsets(mine(path, algorithm=algorithm, min_count=count, **parts)) == found["all"]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_public_files_give_pyfims_closed_and_maximal_itemsets(public, kind):
    path, count, found = public
    assert itemsets(mine(path, kind=kind, min_count=count)) == found[kind]


@pytest.mark.parametrize("partition_size", [500, 100_000])
def test_no_itemset_joins_a_product_with_its_category(algorithm, partition_size):
    baskets, aisles = shop(seed=6, size=300, products=9), {f"p{n}": n % 3 for n in range(9)}
    taxonomy = [["product", "aisle"], *([name, str(aisle)] for name, aisle in aisles.items())]
    extended = [basket + [f"aisle:{aisles[item]}" for item in basket] for basket in baskets]
    expected = {
        items: count
        for items, count in oracle.itemsets(extended, 10).items()
        if not any(f"aisle:{aisles.get(item)}" in items for item in items)
    }
    given = {"algorithm": algorithm, "partition_size": partition_size, "taxonomy": taxonomy}
    assert itemsets(mine(baskets, min_count=10, max_patterns=len(expected), **given)) == expected
