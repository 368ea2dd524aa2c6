from datetime import UTC

import pytest

from stream_fim import Miner, UsageError, mine, read
from stream_fim.settings import values


def test_an_unknown_keyword_is_named_with_the_likely_one():
    with pytest.raises(UsageError, match="'item_colum'; did you mean item_column"):
        read("sales.csv", item_colum="Ware")
    with pytest.raises(UsageError, match="did you mean min_support"):
        Miner(min_suport=0.1)
    with pytest.raises(UsageError, match="did you mean min_support"):
        mine([["tea"]], min_suport=0.1)


def test_a_capital_m_is_not_taken_for_minutes():
    with pytest.raises(UsageError, match="minutes, months or millions"):
        values.span("window", "3M")


def test_values_can_be_given_as_python_writes_them():
    assert values.whole("max_patterns", 1e6, 1) == values.span("window", 1e6).size == 1_000_000
    assert values.zone("timezone", UTC).key == "UTC"
