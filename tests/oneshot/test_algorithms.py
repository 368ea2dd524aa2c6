"""What sets each algorithm apart."""

import os
import signal
import threading

import numpy as np
import pytest

from stream_fim import UsageError, mine
from stream_fim.native.threads import on_all_cores
from stream_fim.oneshot.algorithms import candidates, search
from tests import oracle
from tests.oneshot.results import itemsets
from tests.streams import shop

STEADY = shop(seed=0, size=6000, products=15, longest=9)


def effort(baskets, **settings):
    return mine(baskets, **settings).efforts[0]


def test_auto_takes_partition_once_the_baskets_outgrow_memory():
    assert effort(STEADY).algorithm == "eclat"
    assert effort(STEADY, partition_size=10_000)[:2] == ("partition", 2)


def test_apriori_takes_a_pass_for_each_length_and_dic_fewer():
    longest = max(map(len, oracle.itemsets(STEADY, 120)))
    apriori, dic = (effort(STEADY, algorithm=name, min_count=120) for name in ("apriori", "dic"))
    assert longest <= apriori.passes <= longest + 1
    assert dic.passes < longest - 1


def test_buckets_keep_rare_pairs_from_becoming_candidates():
    baskets = [[f"a{n % 50}", f"b{n % 50}"] for n in range(500)]
    assert effort(baskets, algorithm="apriori", min_count=10).candidates == 50


def test_a_good_sample_is_checked_in_one_pass():
    assert effort(STEADY, algorithm="sampling", min_count=600).passes == 2


def test_what_a_sample_misses_is_found_in_a_further_pass():
    result = mine(STEADY, algorithm="sampling", min_count=120, partition_size=100)
    assert result.efforts[0].passes > 2
    assert itemsets(result) == oracle.itemsets(STEADY, 120)


def test_a_part_with_too_many_itemsets_of_its_own_does_not_stop_partition():
    baskets = STEADY + [[f"q{n}" for n in range(25)]] * 40 + [[f"q{n % 25}"] for n in range(2500)]
    result = mine(baskets, min_count=100, partition_size=3000, max_patterns=2000)
    assert itemsets(result) == itemsets(mine(baskets, min_count=100))


def test_too_many_candidates_are_refused(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_CANDIDATES", 0)
    with pytest.raises(UsageError, match="use algorithm eclat"):
        mine([list("abcdefghij")], algorithm="apriori", max_patterns=60)


def test_a_search_that_outgrows_its_room_gets_more(monkeypatch):
    roomy = {kind: mine(STEADY, min_count=60, kind=kind) for kind in ("all", "maximal")}
    monkeypatch.setattr(search, "_FIRST_ROOM", 2)
    for kind, expected in roomy.items():
        result = mine(STEADY, min_count=60, kind=kind)
        assert result.itemsets().equals(expected.itemsets())
        assert result.efforts[0].candidates == expected.efforts[0].candidates


def test_an_interrupt_tells_the_kernels_to_stop():
    flags, ended = [], threading.Event()

    def work(_, halt):
        flags.append(halt)
        os.kill(os.getpid(), signal.SIGINT)
        ended.wait()

    with pytest.raises(KeyboardInterrupt):
        on_all_cores(work, [0])
    ended.set()
    assert np.all(flags) and flags
