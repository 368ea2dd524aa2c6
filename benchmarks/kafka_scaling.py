"""How 1,000 stores' mining spreads over workers. CPU time, so the machine's cores do not matter.

The scope `all` is left aside.
"""

from collections.abc import Iterator
from itertools import pairwise

from benchmarks import kafka_rig
from benchmarks.harness import Comparison
from stream_fim.kafka.local import LocalKafka
from stream_fim.settings.values import HOUR_MS
from tests.kafka.rig import Worker

FLAGS = ("--scope", "store", "--window", "2h", "--slide", "1h")
MINING = "stream_fim_stage_cpu_seconds_total"


def stores_seconds(worker: Worker) -> float:
    """Shard 0 is the scope `all`."""
    return worker.metric(MINING, stage="mine") - worker.metric(MINING, stage="mine", partition="0")


def busiest(broker: LocalKafka, workers: int, messages: list[bytes]) -> float:
    """The first half fills the windows and loads the kernels, and is not measured."""
    warm_up = len(messages) // 2
    with kafka_rig.job(broker, workers, *FLAGS) as job:
        job.send(messages[:warm_up])
        job.finish()
        before = list(map(stores_seconds, job.workers))
        job.send(messages[warm_up:])
        job.finish()
        return max(stores_seconds(w) - start for w, start in zip(job.workers, before, strict=True))


def run() -> Iterator[Comparison]:
    messages = kafka_rig.messages(240_000, 472_222 * HOUR_MS + HOUR_MS // 2, 8 * HOUR_MS)
    with kafka_rig.broker() as broker:
        costs = {workers: busiest(broker, workers, messages) for workers in (1, 2, 4)}
    for fewer, more in pairwise(costs):
        case = f"The busiest of {more} workers' mining of 1,000 stores"
        yield Comparison(case, costs[more], f"with {fewer}", costs[fewer])
