import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from stream_fim.simulation.assortment import product_table
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import Launch, Promotion, StockOut, story


def baskets(batch):
    return [{batch.names[code] for code in codes} for codes in batch.items.tolist()]


def count(batch, *items):
    return sum(basket.issuperset(items) for basket in baskets(batch))


def test_a_seed_gives_one_feed_in_time_order():
    batch = Chain(seed=3).days(0, 1)
    assert batch.pack() == Chain(seed=3).days(0, 1).pack() != Chain(seed=4).days(0, 1).pack()
    assert (np.diff(batch.times) >= 0).all()


def test_mornings_are_for_coffee_and_nights_are_quiet_unless_the_rhythm_is_off():
    night, morning, evening = map(Chain().hour, (3, 8, 19))
    assert len(morning) > 5 * len(night)
    coffee = [count(batch, "Coffee to go") / len(batch) for batch in (morning, evening)]
    assert coffee[0] > 5 * coffee[1]
    night, morning = map(Chain(rhythm=0).hour, (3, 8))
    assert len(morning) == pytest.approx(len(night), rel=0.2)


def test_a_promotion_moves_joint_sales_and_neither_products_own():
    pair = "Double cream", "Strawberries"
    plain = Chain().days(0, 1)
    promoted = Chain(changes=(Promotion(item=pair[0], partner=pair[1], day=0),)).days(0, 1)
    assert count(promoted, *pair) > 3 * count(plain, *pair)
    assert [count(promoted, item) for item in pair] == [count(plain, item) for item in pair]


def test_a_stock_out_keeps_to_its_stores_and_days():
    change = StockOut(item="Eggs", day=1, days=1, every=3, stores=("Station",))
    selling = []
    for batch in map(Chain(changes=(change,)).hour, range(12, 5 * 24, 24)):
        sales = zip(batch.fields["store"], baskets(batch), strict=True)
        selling.append(len({store for store, basket in sales if "Eggs" in basket}))
    assert selling == [4, 3, 4, 4, 3]


def test_a_new_product_sells_with_its_partner_from_its_launch():
    chain = Chain(changes=(Launch(item="Bun", partner="Eggs", day=1),))
    assert count(chain.hour(12), "Bun") == 0
    assert count(chain.hour(36), "Bun") == count(chain.hour(36), "Bun", "Eggs") > 0


def test_the_live_feed_prints_messages_stamped_as_they_go():
    began = datetime.now(UTC)
    command = [sys.executable, "-m", "stream_fim.simulation", "--rate=500", "--baskets=50"]
    messages = list(map(json.loads, subprocess.check_output(command).splitlines()))
    assert len({message["id"] for message in messages}) == 50
    for message in messages:
        assert message["items"]
        assert began <= datetime.fromisoformat(message["time"]) <= datetime.now(UTC)


def test_a_supermarket_has_a_long_tail_baskets_of_all_sizes_and_prices():
    batch = Chain(supermarket=True, changes=story(day=-4)).days(0, 1)
    sales = Counter(batch.names[code] for code in batch.codes)
    assert sales.keys() <= {row[0] for row in product_table()}
    assert sum(count < len(batch) / 1000 for count in sales.values()) > 500
    assert np.median(batch.items.lengths) < 8 and batch.items.lengths.max() > 30
    assert len(batch.amounts) == len(batch.codes) and batch.amounts.min() > 0
