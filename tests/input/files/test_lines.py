import random

import pytest

from stream_fim.input.files import spool
from tests.input.files.helpers import baskets_in, baskets_of, batch_in

HEADER = "store,receipt,time,item,quantity\n"


@pytest.mark.parametrize(
    ("rows", "baskets"),
    [
        ("a,1,,tea,1|a,1,,Tea ,-1|a,1,,jam,1", [["jam"]]),
        ("a,1,,tea,0.1|a,1,,tea,0.2|a,1,,tea,-0.3|a,1,,jam,2|a,1,,jam,(1)", [["jam"]]),
        ("a,1,,tea,1|a,C1,,tea,-1|a,2,,jam,0", [["tea"], [], []]),
        ("a,1,,tea,|a,1,,jam, |a,1,,jam,-1|a,1,,,1", [["tea"]]),
        ("a,1,,tea,1|b,1,,jam,1|a, 1 ,,oil,1", [["oil", "tea"], ["jam"]]),
        ("a,1,2026-03-01 09:30,tea,1|a,1,2026-03-02 09:30,jam,1", [["tea"], ["jam"]]),
        ("a,1,2026-03-01 23:59,tea,1|a,1,2026-03-02 00:00,jam,1", [["jam", "tea"]]),
        ("a,1,2026-03-01 09:30,tea,1|a,1,,jam,1", [["jam", "tea"]]),
        ("a,2,2026-03-02 09:30,tea,1|a,3,2026-03-01 09:30,jam,1", [["jam"], ["tea"]]),
        ("a,10,2026-03-01,tea,1|a,9,2026-03-01,jam,1", [["jam"], ["tea"]]),
        ("a,1,,tea,1|a,1,,jam,two|a,2,,oil,1", ["bad_quantity", ["oil"]]),
        ("a,1,2026-03-01,tea,1|a,2,2026-02-30,oil,1", [["tea"], "bad_time"]),
        ("a,,,tea,1|a,,,jam,1|a,2,,oil,1", ["no_receipt", "no_receipt", ["oil"]]),
        (
            'a,1,,"tea,1|a,2,,jam,1|a,3,,oil,1,9|a,4,,2" nail",1',
            ["malformed", ["jam"], "malformed", ['2" nail"']],
        ),
        ('a,1,,"green\ntea",1|a,2,,jam,1', [["green\ntea"], ["jam"]]),
    ],
)
def test_lines_join_as_the_till_meant_them(saved, rows, baskets):
    assert baskets_in(saved(HEADER + rows.replace("|", "\n"))) == baskets


def test_two_tills_of_a_store_can_use_one_number(saved):
    assert baskets_in(saved("till,receipt,item\n1,7,tea\n2,7,jam\n")) == [["tea"], ["jam"]]


def test_a_rejected_receipt_has_its_place_and_can_be_corrected_and_read_again(saved):
    path = saved(f"Sales\n{HEADER}a,1,,oil,1\na,2,,tea,1\na,2,,jam,two\n")
    batch = batch_in(path, originals=True)
    assert (batch.sources[1], batch.positions[1]) == (str(path), 4)
    corrected = saved(batch.originals[1].replace("two", "2"), "corrected.jsonl")
    assert baskets_in(corrected) == [["jam", "tea"]]


@pytest.mark.parametrize("timed", [True, False])
def test_scattered_lines_beyond_memory_give_the_same_feed(saved, monkeypatch, timed):
    rng = random.Random(0)
    times = [f"2026-03-{1 + n // 700:02} {n % 7:02}:00" * timed for n in range(2100)]
    rows = [
        f"s{n % 3},{n % 700},{time},i{rng.randrange(30)},{rng.choice([1, 1, -1])}\n"
        for n, time in enumerate(times)
        for _ in range(4)
    ]
    rng.shuffle(rows)
    for part in range(6):
        folder = saved(HEADER[:-1] + f",x{part}\n" + "".join(rows[part::6]), f"d/{part}.csv").parent
    whole = batch_in(folder)
    monkeypatch.setattr(spool, "RUN_BYTES", 50_000)
    spooled = batch_in(folder)
    assert len(whole) == 2100
    assert baskets_of(spooled) == baskets_of(whole)
    assert spooled.receipts.tolist() == whole.receipts.tolist()
