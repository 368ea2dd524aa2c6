"""Short runs of the studies in `benchmarks.alert_quality`."""

import pytest

from benchmarks import alert_quality


def test_shuffled_baskets_raise_at_most_one_alert_in_100_slides():
    alerts, slides = zip(*map(alert_quality.shuffled_alerts, range(4)), strict=True)
    assert 100 * sum(alerts) <= sum(slides)


@pytest.mark.parametrize(("lift", "least"), [(4, 7), (1, 5)])
def test_a_planted_lift_is_found_within_a_stretch_as_one_alert_that_settles(lift, least):
    findings = [alert_quality.planted_lift(seed, lift) for seed in range(8)]
    assert all(finding.alerts == 1 and finding.settled for finding in findings)
    assert sum(0 < finding.delay <= 5000 for finding in findings) >= least


def test_eight_weeks_of_strong_rhythms_raise_at_most_two_alerts():
    assert alert_quality.rhythm_alerts(seed=0)[1] <= 2


@pytest.mark.parametrize("seed", [0, 5], ids=["Monday", "Saturday"])
def test_a_promotion_among_strong_rhythms_is_found_within_a_day(seed):
    finding = alert_quality.planted_promotion(seed)
    assert (0 < finding.delay <= 24, finding.alerts, finding.settled) == (True, 1, True)
