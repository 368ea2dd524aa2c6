import csv
import gzip
from collections import Counter, defaultdict

import pytest

from stream_fim.input.files.reader import read
from stream_fim.miner import Miner
from tests import needs


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter=" " if path.suffix == ".dat" else ","))


def bakery_receipts(path):
    receipts = defaultdict(list)
    for _, _, number, item in rows_of(path)[1:]:
        receipts[number].append(item)
    return receipts.values()


def online_receipts(folder):
    receipts = defaultdict(Counter)
    for path in folder.iterdir():
        with gzip.open(path, "rt", newline="") as file:
            for number, code, _, quantity, _, price, *_ in list(csv.reader(file))[1:]:
                receipts[number][code.lower()] += int(quantity) if float(price) >= 0 else 0
    return [+quantities for quantities in receipts.values()]


@pytest.mark.parametrize(
    ("name", "independently"),
    [
        ("retail.dat", rows_of),
        ("T10I4D100K.dat", rows_of),
        ("mushroom.dat", rows_of),
        ("chess.dat", rows_of),
        ("groceries.csv", rows_of),
        ("Market_Basket_Optimisation.csv", rows_of),
        ("BreadBasket_DMS.csv", bakery_receipts),
        ("online-retail", online_receipts),
    ],
)
def test_totals_and_item_counts_equal_an_independent_reading(name, independently):
    path = needs.public_data(name)
    baskets = [{item.strip().lower() for item in row} - {""} for row in independently(path)]
    miner = Miner(window=100_000, slide=100_000, min_count=1, max_length=1, emit=["itemsets"])
    events = miner.add(read(path)) + miner.flush()
    assert (miner.account.read, miner.account.counted) == (len(baskets), sum(map(bool, baskets)))
    counts = {event.items[0].lower(): event.count for event in events}
    assert counts == Counter(item for basket in baskets for item in basket)
