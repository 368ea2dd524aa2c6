"""Learning bins hands the whole window in again, which alerts must not count twice."""

from stream_fim import Miner
from stream_fim.baskets.batch import objects
from tests.alerts.shops import SETTINGS, START, Shop, told


def test_bins_that_are_learned_while_an_alert_is_open_change_no_figure():
    shop = Shop()
    shop["oil"] &= ~shop.during(5000)
    ages = objects([number % 70 if number > START + 3000 else None for number in range(shop.size)])
    events = Miner(**SETTINGS, bins="age=width:2").add(shop.batch(fields={"age": ages}))
    assert told(events) == [("item.shifted", "oil", "down"), ("item.settled", "oil", "reverted")]
    assert events == shop.alerts()
