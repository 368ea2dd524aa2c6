"""Texts that were made to share a hash are still told apart."""

import json
import os
import random
import string
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from stream_fim import Basket, Miner, read
from stream_fim.baskets.spans import keys_of
from stream_fim.input.messages.objects import batch_of
from stream_fim.native.hashing import ODD_FACTOR, scrambled
from tests.input.files.helpers import baskets_of
from tests.streams import Disk


@pytest.fixture(scope="module")
def twins():
    """Two names of 16 bytes with one former hash: the second word makes up for the first."""
    rng, start = random.Random(0), np.uint64(16 * int(ODD_FACTOR) % 2**64)
    letters = (string.ascii_lowercase + string.digits).encode()
    cancelling = {a ^ b: (a, b) for a in letters for b in letters}

    def state(word):
        return int(scrambled(start ^ np.uint64(int.from_bytes(word, "little"))))

    while True:
        one, other = (bytes(rng.choices(letters, k=8)) for _ in range(2))
        gaps = (state(one) ^ state(other)).to_bytes(8, "little")
        if all(gap in cancelling for gap in gaps):
            ends = zip(*map(cancelling.get, gaps), strict=True)
            names = [(a + bytes(b)).decode() for a, b in zip((one, other), ends, strict=True)]
            assert len(set(keys_of(names)[1].tolist())) == 1
            return names


def mined(baskets):
    miner = Miner(window=10_000, slide=1000, min_count=1)
    miner.add(baskets)
    miner.flush()
    return miner


@pytest.fixture(params=["objects", "messages", "scanned messages", "lines"])
def through(request, tmp_path):
    def given(messages):
        if request.param == "lines":
            return read(
                pl.DataFrame(messages).explode("items").rename({"id": "receipt", "items": "sku"})
            )
        if request.param == "objects":
            return messages
        padding = [{"id": 0, "items": []}] * 600 * (request.param == "scanned messages")
        path = tmp_path / "sales.jsonl"
        path.write_text("\n".join(map(json.dumps, messages + padding)))
        return read(path)

    return given


def test_two_names_made_to_share_a_hash_are_two_products(twins, through):
    miner = mined(through([{"id": n, "items": [name]} for n, name in enumerate(twins)]))
    assert sorted(miner.itemsets()["items"].to_list()) == sorted([name] for name in twins)


@pytest.mark.parametrize("field", ["id", "store"])
def test_two_receipts_made_to_share_a_hash_are_two_sales(twins, through, field):
    miner = mined(through([{"id": "1", "items": ["tea"], field: name} for name in twins]))
    assert miner.account.counted == 2


def test_a_receipt_stored_under_its_former_hash_is_known_when_it_comes_again():
    disk, settings = Disk(), {"window": 10, "slide": 1}
    sale = batch_of([Basket(["tea"], id="a long receipt number", store="s1")])
    assert sale.former_receipts.tolist() == [6703975718865784846]  # from the first release
    miner = disk.miner(**settings)
    miner.add(replace(sale, receipts=sale.former_receipts, former_receipts=None))
    disk.save(miner)
    miner = disk.miner(**settings)
    miner.add(sale)
    assert miner.account.tallied == {"duplicate": 1}


def test_lines_do_not_join_because_their_numbers_share_a_hash(monkeypatch):
    monkeypatch.setattr(pl.Expr, "hash", lambda self, seed=0: self.is_null().cast(pl.UInt64))
    lines = pl.DataFrame({"receipt": ["a", "b", "a"], "sku": ["tea", "jam", "oil"]})
    assert baskets_of(read(lines)) == [["oil", "tea"], ["jam"]]


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="Python has another hash here")
def test_the_hash_is_siphash_as_python_computes_it():
    texts = [string.ascii_letters[:length] for length in range(1, 26)]
    program = f"print([hash(text.encode()) % 2**64 for text in {texts}])"
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert keys_of(texts)[0].tolist() == json.loads(printed)
