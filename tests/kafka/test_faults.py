"""Exactly once, under fire, on three brokers with replication 3 and the standard authorizer.

Each kind of fault strikes once. For a long run, with a line for each fault and a summary:

    STREAM_FIM_FAULTS=100 STREAM_FIM_SEEDS=1,2,3 pytest -s tests/kafka/test_faults.py
"""

import os
import random
import time
from collections import Counter, defaultdict

import pytest

from tests import oracle
from tests.kafka import feeds
from tests.kafka.faults import BROKER_FAULTS, FAULTS, Trial
from tests.kafka.verifier import assert_exact

RESUMES_WITHIN_S = 60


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


@pytest.mark.parametrize("seed", os.environ.get("STREAM_FIM_SEEDS", "0").split(","))
def test_no_fault_loses_or_repeats_an_event_or_stalls_slides(cluster, kafka, start, verify, seed):
    rng = random.Random(int(seed))
    count = int(os.environ.get("STREAM_FIM_FAULTS", len(FAULTS)))
    faults = [*FAULTS, *rng.choices(list(FAULTS), FAULTS.values(), k=count)][:count]
    rng.shuffle(faults)
    trial = Trial(cluster, kafka, start, verify, rng)

    began, waits = time.monotonic(), []
    for number, fault in enumerate(faults, 1):
        struck = time.monotonic()
        wait = trial.strike(fault)
        took = time.monotonic() - struck
        print(
            f"seed {seed} fault {number:3} {fault:16} slides after {wait:4.1f} s of {took:4.1f} s"
        )
        if fault in BROKER_FAULTS:
            waits.append((wait, fault))

    verifier = trial.verifier
    assert_every_slide_is_exact(verifier, trial.messages)
    assert not verifier.events["rejected"]
    longest, fault = max(waits, default=(0, "none"))
    print(
        f"seed {seed}: {count} faults in {time.monotonic() - began:.0f} s, {dict(Counter(faults))}",
        f"{len(verifier.events['windows']):,} slides are exact, "
        f"with {sum(map(len, verifier.events.values())):,} events and none missing or doubled",
        f"the longest wait for slides after a broker fault was {longest:.1f} s ({fault})",
        sep="\n",
    )
    assert longest < RESUMES_WITHIN_S
