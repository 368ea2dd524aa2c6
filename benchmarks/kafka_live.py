"""A live worker with 1,000 stores and default outputs, on a real broker.

578 baskets a second are 50 million a day. The CPU time is the whole process's, until all that was
sent is committed. A delay runs from a block's end until a read-committed consumer has a scope's
`window.closed`, which is committed with the rest of its slide.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np

from benchmarks import kafka_rig
from benchmarks.harness import Comparison
from benchmarks.kafka_rig import CPU
from stream_fim.kafka.clients.consumer import Follower
from stream_fim.kafka.local import LocalKafka

A_SECOND = 578
WINDOW_S, SLIDE_S = 120, 4


def now_ms() -> int:
    return int(time.time() * 1000)


def cpu(broker: LocalKafka) -> Iterator[Comparison]:
    with kafka_rig.job(broker, 1, "--scope", "store") as job:
        job.send(kafka_rig.messages(20_000, now_ms(), 1))
        job.finish()
        for a_second, seconds in ((A_SECOND, 30), (5 * A_SECOND, 10)):
            before = job.total(CPU)
            job.trickle(a_second, seconds)
            job.finish()
            cost = (job.total(CPU) - before) / (a_second * seconds)
            case = f"CPU a basket between slides, at {a_second:,} baskets/s"
            yield Comparison(case, cost, "one core", 1 / a_second)


def delays(broker: LocalKafka, warm_slides: int = 2, slides: int = 8) -> np.ndarray:
    flags = ("--scope", "store", "--window", f"{WINDOW_S}s", "--slide", f"{SLIDE_S}s")
    with kafka_rig.job(broker, 1, *flags) as job, ThreadPoolExecutor(1) as till:
        # Newest first, so that the window fills with late baskets, in one slide.
        job.send(
            kafka_rig.messages(A_SECOND * WINDOW_S, now_ms() - 1000 * WINDOW_S, 1000 * WINDOW_S)[
                ::-1
            ]
        )
        job.finish()
        first_s, found = time.time() + warm_slides * SLIDE_S, []
        last_s = first_s + slides * SLIDE_S
        with Follower(job.kafka, ["windows"], from_start=False) as follower:
            sending = till.submit(job.trickle, A_SECOND, (warm_slides + slides) * SLIDE_S + 1, 50)
            end_s = 0.0
            while end_s < last_s:
                events, read_s = follower.poll(), time.time()
                for event in events:
                    end_s = datetime.fromisoformat(event.end).timestamp()
                    if first_s <= end_s < last_s:
                        found.append(read_s - end_s)
            sending.result()
    return np.array(found)


def run() -> Iterator[Comparison]:
    with kafka_rig.broker() as broker:
        yield from cpu(broker)
        found = delays(broker)
    for name, percent in (("median", 50), ("99th percentile", 99)):
        case = f"Delay, {name} of {len(found):,} slides: window {WINDOW_S} s, slide {SLIDE_S} s"
        yield Comparison(case, float(np.percentile(found, percent)), "the target", 1)
