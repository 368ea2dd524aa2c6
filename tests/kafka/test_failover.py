"""Every client follows the brokers as they come and go."""

import json
import subprocess
import time
from dataclasses import replace

from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT
from tests.kafka.test_faults import RESUMES_WITHIN_S
from tests.kafka.test_serve import rules_at
from tests.kafka.verifier import assert_exact

FLAGS = ("--window", 100, "--slide", 100, *EXACT)
BASKETS = feeds.baskets(200)


def leaders(kafka):
    """The broker, by its place in the cluster, that leads each partition of the input topic."""
    with rig.admin(kafka) as admin:
        [topic] = admin.describe_topics([kafka.topic])
    return {p["partition_index"]: p["leader_id"] - 1 for p in topic["partitions"]}


def test_tasks_move_to_a_worker_that_started_while_a_broker_was_away(cluster, kafka, start, verify):
    rig.create_input(kafka, 3)
    login = cluster.login(kafka)
    leaver = start(*FLAGS, state="a", **login).ready()
    away = leaders(kafka)[0]
    cluster.brokers[away].stop(kill=True)  # For some seconds it still leads its partitions.
    stayer = start(*FLAGS, state="b", **login).ready()
    cluster.heal()
    rig.until(lambda: leaders(kafka)[0] == away, "the broker to lead again")

    left = time.monotonic()
    leaver.stop()
    rig.send(kafka, BASKETS[:100])
    assert_exact(verify(stayer).window(baskets=100), BASKETS[:100], min_count=5)
    assert time.monotonic() < left + RESUMES_WITHIN_S


def test_every_command_outlives_the_one_broker_it_was_given(
    cluster, kafka, start, verify, serve, spawn
):
    rig.create_input(kafka, 3)
    given = leaders(kafka)[0]
    alone = replace(kafka, broker=cluster.brokers[given].address)
    login = cluster.login(kafka, slice(given, given + 1))
    leaver, stayer = (start(*FLAGS, state=name, **login) for name in "ab")
    _, url = serve(alone)
    tail = spawn(rig.command("tail", alone, "windows"))
    produce = spawn(rig.command("produce", alone, "-"), stdin=subprocess.PIPE)
    verifier = verify(stayer)

    def assert_all_pass_on(baskets):
        print(*map(json.dumps, baskets), sep="\n", file=produce.stdin, flush=True)
        slides = len(verifier.events["windows"])
        verifier.wait(lambda: len(verifier.events["windows"]) > slides)
        model = verifier.models["all"]
        assert_exact(model, baskets, min_count=5)
        assert json.loads(tail.stdout.readline()) == model.window
        counts = {sides: counts[0] for sides, counts in model.rules.items()}
        rig.until(lambda: rules_at(url, limit=1000) == counts, "serve")

    assert_all_pass_on(BASKETS[:100])
    for worker in (leaver, stayer):
        worker.ready()
    cluster.brokers[given].stop()
    leaver.stop()
    assert_all_pass_on(BASKETS[100:])
    produce.stdin.close()
    assert produce.wait(rig.PATIENCE_S) == 0
