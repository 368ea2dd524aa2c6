import pytest

from stream_fim.alerts.headlines import headline
from stream_fim.events.types import LiftSettled
from tests.web.events import item_shift, lift_shift


def settled(outcome, **figures):
    return lift_shift(kind=LiftSettled, outcome=outcome, shift_id="1", **figures)


@pytest.mark.parametrize(
    ("event", "said"),
    [
        (lift_shift(before=2, now=5), "jam and tea sell together 2.5 times as often as usual"),
        (lift_shift(before=2, now=1.2), "jam and tea sell together 40% less often than usual"),
        (lift_shift(before=2, now=0), "jam and tea no longer sell together"),
        (lift_shift(before=0, now=2), "jam and tea have started to sell together"),
        (item_shift(now=0, names={"oil": "Olive oil"}), "Sales of Olive oil have stopped"),
        (item_shift(before=0, now=0.1), "Sales of oil have started"),
        (item_shift(before=0.1, now=0.04), "Sales of oil are 60% lower than usual"),
        (item_shift(now=0.04, expected=25.0), "Sales of oil are 60% higher than usual"),
        (item_shift(now=0, expected=1.5), "Sales of oil are about as high as usual"),
        (settled("new_normal", now=0), "jam and tea no longer sell together, and that has lasted"),
    ],
)
def test_a_headline_says_what_changed(event, said):
    assert headline(event) == said


def test_a_reverted_alert_is_told_in_the_past_tense():
    assert headline(settled("reverted", now=2), ratio=1.5) == (
        "jam and tea sold together 50% more often than usual, and are back to normal"
    )
