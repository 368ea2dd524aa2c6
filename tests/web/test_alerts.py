import pytest

from stream_fim.web.alerts import in_words
from tests.web.events import item_shift, lift_shift


@pytest.mark.parametrize(
    ("shift", "headline"),
    [
        (lift_shift(before=2, now=5), "jam and tea sell together 2.5 times as often"),
        (lift_shift(before=2, now=3), "jam and tea sell together 50% more often"),
        (lift_shift(before=2, now=1.2), "jam and tea sell together 40% less often"),
        (lift_shift(now=1, moved="antecedent"), "The link between jam and tea is 50% weaker"),
        (lift_shift(before=2, now=0), "jam and tea no longer sell together"),
        (lift_shift(before=0, now=2), "jam and tea have started to sell together"),
        (
            item_shift(before=0.1, now=0, names={"oil": "Olive oil"}),
            "Sales of Olive oil have stopped",
        ),
        (item_shift(before=0, now=0.1), "Sales of oil have started"),
        (item_shift(before=0.1, now=0.04), "Sales of oil are 60% lower"),
        (item_shift(before=0.1, now=0.3), "Sales of oil are 3.0 times as high"),
    ],
)
def test_a_headline_says_what_changed(shift, headline):
    assert in_words(shift)[0] == headline


def test_the_detail_gives_the_baskets_seen_and_expected():
    assert in_words(lift_shift(moved="consequent"))[1] == (
        "Together in 50 of the latest 1,000 baskets, where earlier habits would give 20. "
        "Lift went from 2.0 to 5.0. What changed most is how often tea sold."
    )
    assert in_words(item_shift())[1] == (
        "In 0 of the latest 1,000 baskets, against 100 at the earlier rate."
    )
