import random

import numpy as np
import pytest

from stream_fim.baskets.batch import Batch, objects
from stream_fim.kafka.worker import batches
from stream_fim.kafka.worker.feeder import Feeder, LogPosition
from stream_fim.settings.stream import StreamSettings
from stream_fim.streaming.stream import Stream, gathered
from tests.kafka.feeds import baskets
from tests.streams import MINUTE_MS, NOON_MS, as_json

SETTINGS = StreamSettings(window="2m", slide="1m", min_count=2, scope="store", emit="itemsets")


def message(number, marks):
    """Nine baskets, of which the first four are in that minute and the rest in the next."""
    rng, minute = random.Random(number), number // 2
    times = [NOON_MS + (minute + (row > 3)) * MINUTE_MS for row in range(9)]
    stores = objects([f"s{rng.randrange(3)}" for _ in times])
    receipts = Batch.of(
        baskets(9, number), times=np.array(times), positions=np.arange(9), fields={"store": stores}
    )
    marks = [(row, NOON_MS + round(minutes * MINUTE_MS)) for row, minutes in marks]
    return number, *batches.pack("till", receipts, marks)


LOG = [
    message(0, [(0, 0)]),
    message(1, [(4, 1)]),
    message(2, [(0, 1.5)]),
    message(3, []),
    message(4, [(0, 2), (4, 3)]),
    message(5, [(9, 5)]),
]


def feeder_of(stream, progress, by_part=False):
    """The first release took a time window part by part, as a count window is taken."""
    feeder = Feeder(stream, "store", progress)
    feeder._is_timed = not by_part
    return feeder


def rest_of_the_log(stream, progress, by_part=False):
    feeder = feeder_of(stream, progress, by_part)
    return gathered([*stream.resume(), *feeder.steps(LOG[progress.offset :], len(LOG))])


@pytest.mark.parametrize("by_part", [False, True])
def test_a_restart_after_any_step_gives_the_events_of_taking_baskets_as_they_come(by_part):
    expected = rest_of_the_log(Stream.restore(SETTINGS, []), LogPosition(), by_part=True)
    assert len({(event.scope, event.seq) for event in expected}) > 9
    stream, stored, events = Stream.restore(SETTINGS, []), {}, []
    feeder = feeder_of(stream, LogPosition(), by_part)
    for step in feeder.steps(LOG, len(LOG)):
        events += step
        stored |= stream.checkpoint()
        restored = Stream.restore(SETTINGS, [entry for entry in stored.items() if entry[1]])
        assert as_json(events + rest_of_the_log(restored, feeder.progress)) == as_json(expected)


def test_receipts_are_gathered_past_a_mark_that_closes_nothing_until_a_flush():
    stream = Stream.restore(SETTINGS, [])
    feeder = feeder_of(stream, LogPosition())
    list(feeder.steps(LOG[:2], 2))
    assert not list(feeder.steps(LOG[2:4], 4))
    assert feeder.progress.offset == 1
    list(feeder.flush())
    assert feeder.progress == LogPosition(4)
    assert sum(scope.state.records for scope in stream.scopes.values()) == 36
