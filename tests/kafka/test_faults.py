"""Exactly once, under fire. STREAM_FIM_FAULTS=30 makes the long run; STREAM_FIM_SEED varies it."""

import os
import random
import shutil
import signal
import time
from collections import defaultdict
from itertools import count

from tests import oracle
from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT, NOON
from tests.kafka.verifier import assert_exact

FLAGS = ("--window", "20m", "--slide", "1m", "--scope", "store", "--shards", 3, *EXACT)
PARTITIONS = 6
STORES = 8


class Cluster:
    """Two workers, and for a moment three. Each fault strikes just after some input has come."""

    def __init__(self, broker, kafka, start, rng):
        self.broker, self.kafka, self.rng = broker, kafka, rng
        names = (f"state{n}" for n in count())
        self.start = lambda state=None: start(*FLAGS, *rig.SOON_MISSED, state=state or next(names))
        self.messages = []
        self.workers = [self.start(), self.start()]

    def feed(self):
        for _ in range(self.rng.randint(1, 3)):
            commit = self.rng.random() < 0.8 or not self.messages
            messages = feeds.receipts(300, len(self.messages), STORES, self.rng.randrange(10**6))
            with rig.transaction(self.kafka, commit) as till:
                for partition in range(PARTITIONS):
                    rig.send_with(till, self.kafka, messages[partition::PARTITIONS], partition)
            self.messages += messages if commit else []

    def strike(self, fault):
        for worker in self.workers:
            worker.ready()
        self.rng.shuffle(self.workers)
        self.feed()
        time.sleep(self.rng.uniform(0, 0.5))
        fault()

    def kill(self):
        victim = self.workers.pop()
        victim.kill()
        self.workers.append(self.start(victim.state.name))

    def lose_disk(self):
        victim = self.workers.pop()
        victim.kill()
        shutil.rmtree(victim.state)
        self.workers.append(self.start(victim.state.name))

    def pause(self):
        sleeper, other = self.workers
        sleeper.process.send_signal(signal.SIGSTOP)
        self.feed()
        rig.until(lambda: other.metric("stream_fim_scopes") == 1 + STORES, "the takeover")
        self.feed()
        sleeper.process.send_signal(signal.SIGCONT)

    def restart_broker(self):
        self.broker.stop(kill=self.rng.random() < 0.5)
        self.broker.start()

    def join(self):
        self.workers.append(self.start())
        self.feed()
        self.workers[-1].ready()
        self.feed()
        self.workers.pop(0).stop()


def assert_every_slide_is_exact(verifier, messages):
    slides = defaultdict(list)
    for topic in ("itemsets", "rules", "windows"):
        for event in verifier.events[topic]:
            slides[event["scope"], event["seq"]].append(event)
    models = defaultdict(oracle.Model)
    for (scope, seq), events in sorted(slides.items()):
        model = models[scope]
        assert model.window is None or seq == model.window["seq"] + 1
        for event in events:
            model.apply(event)
        assert model.window["seq"] == seq
        assert_exact(model, feeds.in_window(messages, model.window), min_count=5)


def test_no_fault_loses_or_repeats_an_event(broker, kafka, start, verify):
    rng = random.Random(int(os.environ.get("STREAM_FIM_SEED", 0)))
    rig.create_input(kafka, PARTITIONS)
    cluster = Cluster(broker, kafka, start, rng)
    kinds = [cluster.kill, cluster.pause, cluster.lose_disk, cluster.restart_broker, cluster.join]
    faults = [kinds[n % len(kinds)] for n in range(int(os.environ.get("STREAM_FIM_FAULTS", 5)))]
    rng.shuffle(faults)
    for fault in faults:
        print(time.strftime("%X"), fault.__name__)
        cluster.strike(fault)
    cluster.feed()

    verifier = verify(*cluster.workers)
    end = rig.iso(NOON + len(cluster.messages) - 60)
    for scope in ["all", *(f"store=s{n}" for n in range(STORES))]:
        verifier.window(scope, end=end)
    assert_every_slide_is_exact(verifier, cluster.messages)
    assert not verifier.events["rejected"]
    print({topic: len(events) for topic, events in verifier.events.items()})
