"""The measures equal other libraries' on real baskets."""

import random
from math import log

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance

from stream_fim import Miner
from stream_fim.events.types import RuleEvent
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.measures import MEASURES
from stream_fim.settings.rules import MEASURE_NAMES
from tests import needs
from tests.rules import brute


@pytest.fixture(scope="module")
def groceries():
    """The baskets as a one-hot frame, and our rules by their sides."""
    lines = needs.public_data("groceries.csv").read_text().splitlines()
    baskets = [[item.strip() for item in line.split(",")] for line in lines]
    size = {"window": len(baskets), "slide": len(baskets), "max_length": 0}
    miner = Miner(**size, min_count=99, min_confidence=0.0501, measures="all", negative=True)
    miner.add(baskets)
    encoder = needs.module("mlxtend.preprocessing").TransactionEncoder().fit(baskets)
    table = needs.module("pandas").DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    return table, miner.rules().to_dicts()


def test_settings_formulas_and_events_name_the_same_measures():
    assert tuple(MEASURES) == MEASURE_NAMES
    assert set(MEASURES) < set(RuleEvent.__struct_fields__)


def test_the_measures_equal_all_of_mlxtends(groceries):
    (table, rules), patterns = groceries, needs.module("mlxtend.frequent_patterns")
    itemsets = patterns.fpgrowth(table, 0.01, use_colnames=True)
    theirs = patterns.association_rules(itemsets, len(table), min_threshold=0.0501)
    ours = {
        (frozenset(rule["antecedent"]), frozenset(rule["consequent"])): rule
        for rule in rules
        if not rule["negated"]
    }
    assert len(ours) == len(theirs) > 500
    for rule in theirs.to_dict("records"):
        own = ours[rule.pop("antecedents"), rule.pop("consequents")]
        assert {name: own[name.replace(" ", "_")] for name in rule} == pytest.approx(rule, rel=1e-9)


def test_the_other_measures_equal_scipys_for_positive_and_negative_rules(groceries):
    table, rules = groceries
    assert 10 < sum(rule["negated"] for rule in rules) < len(rules) - 500
    for rule in rules:
        left = table[rule["antecedent"]].to_numpy().all(axis=1)
        right = table[rule["consequent"]].to_numpy().all(axis=1) != rule["negated"]
        cells = np.bincount(2 * ~left + ~right, minlength=4).reshape(2, 2)
        fisher = stats.fisher_exact(cells, alternative="greater")
        theirs = {
            "fisher_p": fisher.pvalue,
            "odds_ratio": fisher.statistic,
            "chi_squared": stats.chi2_contingency(cells, correction=False).statistic,
            "phi": stats.pearsonr(left * 1.0, right * 1.0).statistic,
            "cosine": 1 - distance.cosine(left * 1.0, right * 1.0),
            "all_confidence": min(right[left].mean(), left[right].mean()),
            "imbalance": abs(left.mean() - right.mean()) / (left | right).mean(),
        }
        assert {name: rule[name] for name in theirs} == pytest.approx(theirs, rel=1e-8, abs=0)


def test_fishers_p_is_exact_on_every_small_table():
    tables = [
        (both, a, c, n)
        for n in range(1, 13)
        for a in range(n + 1)
        for c in range(n + 1)
        for both in range(max(0, a + c - n), min(a, c) + 1)
    ]
    exact = [log(brute.fisher_p(*table)) for table in tables]
    assert log_p_values(*np.array(tables).T).tolist() == pytest.approx(exact, abs=1e-12)


def test_fishers_p_holds_for_millions_of_baskets():
    rng, n = random.Random(0), 5_000_000
    for _ in range(20):
        a, c = rng.randrange(10_000, n // 2), rng.randrange(10_000, n // 2)
        both = round(a * c / n + rng.uniform(-3, 12) * (a * c / n) ** 0.5)
        theirs = stats.hypergeom.sf(both - 1, n, a, c)
        assert np.exp(log_p_values(both, a, c, n)) == pytest.approx(theirs, rel=1e-6, abs=0)
