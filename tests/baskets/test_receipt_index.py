"""The table of receipts against a dictionary."""

import random

import numpy as np

from stream_fim.baskets import receipt_index
from stream_fim.baskets.receipt_index import ReceiptIndex
from stream_fim.baskets.receipts import UNTIMED, Versions, enter_all


def test_a_full_table_finds_what_is_in_the_window_and_no_more(monkeypatch):
    monkeypatch.setattr(receipt_index, "_SMALL", 0)
    rng, index, model = random.Random(0), ReceiptIndex(), {}
    for oldest in range(-30, 60):
        index.make_room(100, oldest - 1)
        for key in rng.sample(range(1, 20_000), 100):
            far = rng.choice([0, 0, 0, 2**40])
            model[key] = (
                rng.randrange(2**40),
                oldest + rng.randrange(20) + far,
                rng.choice([0, 2**62]),
            )
            receipt_index.put(
                index.table, np.uint64(key), np.uint64(model[key][0]), *model[key][1:]
            )
        for key in rng.sample(range(1, 20_000), 300):
            place = receipt_index.find(index.table, np.uint64(key), oldest)
            reads = receipt_index.contents_at, receipt_index.block_at, receipt_index.revision_at
            found = tuple(read(index.table, place) for read in reads) if place >= 0 else None
            assert found == (model[key] if key in model and model[key][1] >= oldest - 1 else None)
    assert np.count_nonzero(index.table.entries["key"]) < len(model)


def test_a_receipt_takes_one_entry_with_or_without_a_time_of_day():
    index, keys = ReceiptIndex(), np.arange(1, 2001, dtype=np.uint64)
    versions = Versions.of(keys, np.tile([0, UNTIMED], 1000), 0, np.zeros(2000, np.int8))
    versions.contents[:] = keys << np.uint64(40)
    enter_all(index, versions)
    assert np.count_nonzero(index.table.entries["key"]) == 2000
