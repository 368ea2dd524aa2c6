"""Learning bins hands the whole window in again, which alerts must not count twice."""

from stream_fim import Miner
from stream_fim.alerts.risers import Risers
from stream_fim.baskets.batch import objects
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from tests.alerts.shops import SETTINGS, START, Shop, told


def test_bins_that_are_learned_while_an_alert_is_open_change_no_figure():
    shop = Shop()
    shop["oil"] &= ~shop.during(5000)
    ages = objects([number % 70 if number > START + 3000 else None for number in range(shop.size)])
    events = Miner(**SETTINGS, bins="age=width:2").add(shop.batch(fields={"age": ages}))
    assert told(events) == [("item.shifted", "oil", "down"), ("item.settled", "oil", "reverted")]
    assert events == shop.alerts()


def test_a_block_that_is_handed_in_again_makes_no_riser():
    window, block = Engine(), {1: Ragged.of([[1]] * 15 + [[2]] * 25)}
    window.slide({0: Ragged.of([[3]] * 1000)} | block)
    window.settle(100, limit=10)
    risers = Risers(window, max_length=2, budget=10)
    risers.slide(block, [], first_recent=1)
    assert risers.find(100).tolist() == [[2]]
    risers.slide(block, [1], first_recent=1)
    assert risers.find(100).tolist() == [[2]]
