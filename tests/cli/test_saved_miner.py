"""`replay --state` and `Miner.save` share a format."""

import pytest

from stream_fim import Miner, UsageError
from stream_fim.events.types import encoder
from tests.streams import shop


def test_a_replay_and_a_miner_open_each_others_state(command, tmp_path):
    baskets, state, sales = shop(1, 180), tmp_path / "state", tmp_path / "sales.dat"
    sales.write_text("".join(" ".join(items) + "\n" for items in baskets[60:120]))
    replay = "replay", sales, f"--state={state}", "--window=100", "--slide=20", "--min-count=3"
    unbroken = Miner(window=100, slide=20, min_count=3)
    unbroken.add(baskets[:60])
    unbroken.save(state)
    assert command(*replay).out.encode() == encoder.encode_lines(unbroken.add(baskets[60:120]))
    with pytest.raises(UsageError, match="saving would destroy"):
        unbroken.save(state)
    miner = Miner.load(state)
    assert miner.add(baskets[120:]) == unbroken.add(baskets[120:])
    miner.save(state)
    again = command(*replay)
    assert (again.status, again.out) == (0, "")  # The file is still known to have been read.
