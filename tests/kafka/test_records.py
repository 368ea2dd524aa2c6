import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.records import Fetched, RecordColumns

payloads = st.none() | st.binary(max_size=300)
messages = st.tuples(
    st.integers(0, 2**45), payloads, payloads, st.just([]) | st.just([("h", b"v")])
)


def built(first_offset, records, codec=0):
    """A batch from another library's writer, with a gap after each offset as compaction leaves."""
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 20)
    for number, record in enumerate(records):
        builder.append(2 * number, *record)
    return memoryview(first_offset.to_bytes(8) + bytes(builder.build()[8:]))


@given(
    st.lists(st.lists(messages, min_size=1, max_size=9), max_size=3),
    st.integers(0, 9),
    st.booleans(),
)
def test_batches_are_read_from_the_offset_that_was_asked_for(batches, start, gzip):
    fetched = Fetched(start, 999, [built(100 * n, b, int(gzip)) for n, b in enumerate(batches)])
    records = RecordColumns.of(fetched)
    assert list(zip(records.offsets, records.times_ms, records.values(), strict=True)) == [
        (offset, time, value or b"")
        for n, batch in enumerate(batches)
        for place, (time, _, value, _) in enumerate(batch)
        if (offset := 100 * n + 2 * place) >= start
    ]


def test_a_damaged_batch_is_refused():
    damaged = bytes(built(7, [(0, None, b"tea", [])])).replace(b"tea", b"pea")
    with pytest.raises(StreamFimError, match="offset 7 are damaged"):
        RecordColumns.of(Fetched(0, 8, [memoryview(damaged)]))


def test_importing_the_worker_changes_nothing_for_other_consumers():
    program = """
from aiokafka.consumer import fetcher
def names():
    return [dict(vars(x)) for x in (fetcher, fetcher.Fetcher, fetcher.PartitionRecords)]
before = names()
import stream_fim.kafka.worker.service
assert names() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
