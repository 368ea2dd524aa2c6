"""One line a message, through a worker. `STREAM_FIM_EXAMPLES=74` sends all of Complete Journey."""

import random
from datetime import timedelta

import polars as pl
import pytest
from kafka.record.default_records import DefaultRecordBatchBuilder

from stream_fim import mine
from stream_fim.kafka.clients.records import Fetched, RecordColumns
from stream_fim.kafka.clients.registry import Registry
from stream_fim.kafka.worker.decoding import RecordDecoder
from stream_fim.kafka.worker.settling import Settler
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from tests import needs, oracle
from tests.kafka import debezium, rig
from tests.streaming.test_corrections import ALL_OF_THEM, counts
from tests.streams import NOON_MS, FedStream, examples

COLUMNS = "store_id", "basket_id", "product_id", "quantity", "time"
DAY_S = 86_400


def journey(days):
    """Lines in the order of sending, with 2% of receipts changed up to three days later, and the
    lines that are then left."""
    table = pl.read_parquet(needs.public_data("complete-journey/transactions.parquet"))
    table = table.rename({"transaction_timestamp": "time"}).sort("time")
    table = table.filter(pl.col("time") < table["time"][0] + timedelta(days=days))
    table = table.select(*COLUMNS[:-1], pl.col("time").dt.epoch("s"))
    rng, sent, left = random.Random(0), [], []
    for _, group in table.group_by("basket_id", maintain_order=True):
        lines = group.to_dicts()
        first, later = lines[0], lines[0]["time"] + rng.randrange(3 * DAY_S)
        sent += [(line["time"] + rng.randrange(600), line) for line in lines]
        if (chance := rng.random()) < 0.01:
            sent.append((later, first | {"order_status": "voided"}))
            continue
        if chance < 0.02:
            added = first | {"product_id": 1, "quantity": 1}
            sent += [(later, added), (later, first | {"quantity": -first["quantity"]})]
            lines = [*lines[1:], added]
        left += lines
    return [line for _, line in sorted(sent, key=lambda pair: pair[0])], left


def test_real_lines_with_voids_and_edits_give_the_cleaned_file(kafka, start, verify, tmp_path):
    (sent, left), least = journey(days := examples(5)), 3 + examples(5) // 10
    pl.DataFrame(left).write_csv(tmp_path / "cleaned.csv")
    expected = mine(tmp_path / "cleaned.csv", min_count=least, min_support=0, max_length=2)
    flags = "--window", f"{days + 3}d", "--slide", "1d", "--emit", "itemsets,windows"
    flags += "--min-count", least, "--min-support", 0, "--max-length", 2, "--tolerance", 0
    end = (max(line["time"] for line in left) // DAY_S + 1) * DAY_S
    sent += [sent[0] | {"basket_id": 1, "time": end}] * 6
    rig.create_input(kafka, 6)
    half = len(sent) // 12 * 6
    for partition in range(6):
        rig.send_quickly(kafka, sent[partition:half:6], partition)
    verifier = verify(worker := start(*flags, *rig.SOON_MISSED))
    verifier.wait(lambda: len(verifier.events["windows"]) >= days // 4 * 0.9)
    worker.kill()
    for partition in range(6):
        rig.send_quickly(kafka, sent[half + partition :: 6], partition)
    verifier.workers = [start(*flags, state="elsewhere")]
    model = verifier.window(end=rig.iso(end))
    assert model.window["baskets"] == expected.account.counted
    assert model.itemsets == counts(expected.itemsets())
    assert ("1",) in model.itemsets
    assert verifier.events["rejected"] == []
    assert "a line a message" in verifier.workers[0].log


def fetched(values):
    builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1 << 30)
    for offset, value in enumerate(values):
        builder.append(offset, NOON_MS, None, value, [])
    return Fetched(0, len(values), [memoryview(builder.build())])


def proposal(*partitions, waited_s=0):
    settler = Settler(StreamSettings(), ReadSettings(), Registry())
    for number, values in enumerate(partitions):
        settler.add(number, fetched(values), 0, None)
    return settler.propose(waited_s, may_ask=True)


@pytest.mark.parametrize("form", debezium.FORMS)
def test_what_real_debezium_sent_leaves_the_rows_of_its_table(form):
    values, stream = debezium.recorded(form), FedStream.of(window="1h", slide="1m", **ALL_OF_THEM)
    reading = proposal(values[:1], waited_s=9).reading
    decoder = RecordDecoder(stream.settings, ReadSettings(), reading)
    for value in values:
        list(stream.hold(stream.joiner.add(decoder.decode(RecordColumns.of(fetched([value]))))))
        list(stream.hold(stream.joiner.join()))
    stream.flush()
    assert counts(stream.itemsets()) == oracle.itemsets(debezium.LEFT, 1, 2)
    assert stream.account.tallied["not_a_sale"] == values.count(None) == 3
    assert not stream.account.rejected


def test_receipts_of_one_item_wait_to_see_whether_they_are_lines():
    tea, jam = (b'{"id": 1, "items": ["%b"]}' % item for item in (b"tea", b"jam"))
    assert proposal([b'{"id": 1, "items": ["tea", "jam"]}']).is_final
    assert proposal([tea]) is None
    reading, is_final = proposal([tea], waited_s=9)
    assert (reading.is_doubtful, is_final) == (True, False)
    reading, is_final = proposal([tea], [jam], waited_s=9)
    assert (reading.schema.is_lines, is_final) == (True, True)
