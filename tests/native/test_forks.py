import subprocess
import sys

import pytest

SCRIPT = """
import os, signal
import polars
from stream_fim import Miner, StreamFimError, mine, read

miner = Miner(window=2, slide=2, min_count=2)
miner.add([["tea", "jam"], ["tea"]])
result = mine([["tea"]])
{in_parent}
if os.fork() == 0:
    signal.alarm(60)
    frame = polars.DataFrame({{"receipt": [1], "sku": ["tea"]}})
    for call in (miner.itemsets, result.itemsets, lambda: read(frame), lambda: miner.add([[1]])):
        try:
            print(len(call()), flush=True)
        except StreamFimError as error:
            print("spawn" if "spawn" in str(error) else error, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize(
    ("in_parent", "answers"),
    [("", "1 1 1 0"), ("miner.itemsets()", "spawn spawn spawn 0")],
)
def test_a_forked_child_answers_or_names_spawn(in_parent, answers):
    script = SCRIPT.format(in_parent=in_parent)
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
        == answers.split()
    )
