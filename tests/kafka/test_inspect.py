import json
import subprocess
import sys

from tests.kafka import feeds, rig
from tests.kafka.feeds import NOON


def test_the_state_of_a_running_worker_is_verified(kafka, start, verify):
    rig.create_input(kafka, 1)
    rig.send_quickly(kafka, feeds.receipts(1201))
    flags = ("--window", "10m", "--slide", "1m", "--scope", "store", "--shards", 3)
    worker = start(*flags, "--min-count", 5)
    verify(worker).window(end=rig.iso(NOON + 1200))
    rig.until(lambda: worker.metric("stream_fim_scopes"), "RocksDB, which is written after Kafka")

    def has_every_scope():
        command = [sys.executable, "-m", "stream_fim", "inspect", "--state", worker.state]
        done = subprocess.run([*command, "--verify"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        windows = list(map(json.loads, done.stdout.splitlines()))
        return sum(window["itemsets"] > 0 for window in windows) == 6

    rig.until(has_every_scope)
    worker.check()
