from msgspec.structs import asdict

from stream_fim.events.types import ItemUpdated
from stream_fim.web.alerts import Alerts, in_words
from tests.web.events import item_shift, lift_shift


def test_an_update_gives_an_open_alert_its_latest_figures_and_is_no_further_alert():
    alerts, shift = Alerts(), item_shift(now=0.04)
    alerts.apply(shift)
    alerts.apply(ItemUpdated(**asdict(item_shift(now=0, id="later")), shift_id=shift.id))
    (record,) = [alert.record() for alert in alerts.open.values()]
    assert (record["id"], record["headline"]) == (shift.id, "Sales of oil have stopped")


def test_the_detail_gives_the_baskets_seen_and_expected():
    assert in_words(lift_shift(moved="consequent"))[1] == (
        "Together in 50 of the latest 1,000 baskets, where earlier habits would give 20. "
        "Lift went from 2.0 to 5.0. What changed most is how often tea sold."
    )
    assert in_words(item_shift())[1] == (
        "In 0 of the latest 1,000 baskets, against 100 at the earlier rate."
    )
