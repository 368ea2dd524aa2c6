import numpy as np
import pytest
from scipy.stats import chi2_contingency

from stream_fim.alerts.evidence import p_value, ratio_interval, score
from stream_fim.alerts.shifts import shift_score


def periods(random, size, baskets, left, right, both):
    cells = random.multinomial(
        baskets, [both, left - both, right - both, 1 - left - right + both], size
    )
    counts = (cells @ [[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1]]).astype(float)
    return list(map(tuple, counts.tolist()))


@pytest.mark.parametrize(("now", "before"), [(30, 700), (160, 700), (0, 90), (4500, 30_000)])
def test_a_products_p_value_is_the_g_tests_or_safer(now, before):
    table = [[now, 5000 - now], [before, 35_000 - before]]
    exact = chi2_contingency(table, lambda_="log-likelihood").statistic
    found = score((float(now), *[5000.0] * 3), (float(before), *[35_000.0] * 3)) ** 2
    assert 0.9 * exact < found <= exact * (1 + 1e-9)


@pytest.mark.parametrize(
    "shares",
    [
        (0.1, 0.1, 0.02),
        (0.02, 0.03, 0.0006),
        (0.57, 0.006, 0.003),
        (0.01, 0.3, 0.01),
        (0.004, 0.004, 0.004),
        (0.005, 0.005, 0.004),
    ],
    ids=["common", "rare", "beside a best seller", "implied", "inseparable", "nearly so"],
)
def test_with_no_change_small_p_values_are_no_commoner_than_they_say(shares):
    random, size = np.random.default_rng(0), 100_000
    now, before = periods(random, size, 5000, *shares), periods(random, size, 35_000, *shares)
    scores = map(shift_score, now, before, [1.0] * size)
    assert sum(p_value(found) < 0.001 for found in scores if found) <= 125  # 100, and its noise


@pytest.mark.parametrize(("both", "ratio"), [(0.04, 2), (0.01, 0.5), (0.002, 0.1)])
def test_the_interval_holds_the_true_ratio_95_times_in_100(both, ratio):
    random = np.random.default_rng(1)
    now, before = (
        periods(random, 2000, 5000, 0.1, 0.1, both),
        periods(random, 2000, 35_000, 0.1, 0.1, 0.02),
    )
    intervals = [ratio_interval(*pair, 1.0) for pair in zip(now, before, strict=True)]
    assert 0.92 < np.mean([low < ratio < high for low, high in intervals]) < 0.98
