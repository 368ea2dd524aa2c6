"""Generated feeds, and running a miner over them as a consumer or a crashing worker would."""

import json
import os
import random
from datetime import datetime
from math import ceil

import numpy as np

from stream_fim import Miner
from stream_fim.baskets.batch import Batch, objects
from stream_fim.events.types import encoder
from stream_fim.input.messages.objects import batch_of
from stream_fim.input.messages.receipts import receipt_keys
from stream_fim.input.products import with_tables
from stream_fim.results.frames import itemset_frame, rule_frame, sequence_frame
from stream_fim.settings.stream import StreamSettings
from stream_fim.streaming.stream import Stream

MINUTE_MS = 60_000
NOON_MS = 1_772_366_400_000  # 2026-03-01T12:00:00Z


def examples(usual):
    """How many cases a property test tries: the usual number, times `STREAM_FIM_EXAMPLES`."""
    return ceil(usual * float(os.environ.get("STREAM_FIM_EXAMPLES", 1)))


def as_json(events):
    """The events as a strict JSON parser reads them."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(encoder.encode(event), parse_constant=refuse) for event in events]


def time_ms(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def shop(seed, size, products=30, drift=0.0, always=(), longest=6):
    """Skewed baskets. With `drift`, that many products are replaced for each basket."""
    rng = random.Random(seed)
    weights = [1 / (rank + 1) for rank in range(products)]
    baskets = []
    for number in range(size):
        ranks = rng.choices(range(products), weights, k=rng.randint(1, longest))
        baskets.append([*always, *(f"p{rank + int(number * drift)}" for rank in ranks)])
    return baskets


def ragged_times(seed, size, window_minutes):
    """Mostly ascending, with late baskets, pauses and gaps longer than the window."""
    rng, now, times, jumped = random.Random(seed), NOON_MS, [], 0
    while len(times) < size:
        if 0 < len(times) < size - 11 and rng.random() < 0.015:
            now += rng.choice([3, window_minutes * 3, 10_000]) * MINUTE_MS
            jumped = len(times)
        # The ten baskets after a jump bear it out, so that time is always that of the newest.
        late = len(times) > jumped + 10 and rng.random() < 0.1
        now += 0 if late else rng.randrange(MINUTE_MS // 3)
        times.append(now - late * rng.randrange(window_minutes * MINUTE_MS * 3 // 2))
    return times[:size]


def batch(baskets, times=None, ids=None, stores=None):
    columns = {}
    if times is not None:
        columns["times"] = np.array(times, np.int64)
    if ids is not None:
        columns["receipts"] = receipt_keys(
            [None] * len(ids), list(map(str, ids)), columns.get("times")
        )
    if stores is not None:
        columns["fields"] = {"store": objects(stores)}
    return Batch.of(baskets, **columns)


def run(records, **settings):
    miner = Miner(**settings)
    return miner.add(records) + miner.flush()


class FedStream(Stream):
    """A stream that takes baskets as a `Miner` does, for tests that look inside or restart it."""

    @classmethod
    def of(cls, **settings):
        return cls(with_tables(StreamSettings(**settings)))

    def add(self, baskets, now_ms=None):
        records = baskets if isinstance(baskets, Batch) else batch_of(baskets, self.settings)
        return [event for step in self.steps(records, now_ms) for event in step.events]

    def itemsets(self):
        return itemset_frame(self.scopes["all"].patterns)

    def sequences(self):
        return sequence_frame(self.scopes["all"].sequences.mine(), self.scopes["all"].catalogue)

    def rules(self):
        return rule_frame(self.scopes["all"].patterns)


class Disk(dict):
    """Stands where a store would: it holds what checkpoints wrote."""

    def save(self, miner):
        for key, value in miner.checkpoint().items():
            if value is None:
                del self[key]
            else:
                self[key] = value

    def miner(self, reads=False, **settings):
        settings = with_tables(StreamSettings(**settings))
        return FedStream.restore(settings, sorted(self.items()), self.get if reads else None)


def run_with_crashes(records, seed, **settings):
    """Feed pieces of random size, and start again from the checkpoint after random steps."""
    rng, disk, events, position = random.Random(seed), Disk(), [], 0
    while True:
        miner, crashed = disk.miner(reads=rng.random() < 0.7, **settings), False
        events += [event for slide in miner.resume() for event in slide]
        disk.save(miner)
        while position < len(records) and not crashed:
            start = position
            for step in miner.steps(records.slice(start, start + rng.choice([1, 7, 90]))):
                events += step.events
                position = start + step.taken
                disk.save(miner)
                if crashed := rng.random() < 0.15:
                    break
        if not crashed:
            return events + miner.flush()
