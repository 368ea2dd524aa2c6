import json
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from tests.kafka import rig

FLAGS = "--window=4", "--slide=2", "--min-count=2", "--emit=sequences"


def visits(day, item):
    visit = {"time": f"2026-03-0{day}T10:00:00Z", "items": [item]}
    return [visit | {"customer": customer} for customer in ("customer-a", "customer-b")]


def records(kafka, suffix):
    with closing(KafkaConsumer(**kafka.client_options(), auto_offset_reset="earliest")) as consumer:
        consumer.assign([partition := TopicPartition(kafka.own_topic(suffix), 0)])
        end, found = consumer.end_offsets([partition])[partition], []
        while consumer.position(partition) < end:
            found += consumer.poll(200).get(partition, [])
        return found


def test_sequences_reach_tail_and_serve_across_a_takeover(kafka, start, serve):
    def served():
        status, body = rig.get(f"{url}api/sequences")
        return status == 200 and [result["sequence"] for result in json.loads(body)["results"]]

    rig.create_input(kafka, 1)
    first = start(*FLAGS, state="first")
    _, url = serve()
    rig.send(kafka, visits(1, "tea") + visits(2, "jam"))
    rig.until(lambda: first.check() or served() == [["tea", "jam"]], "the first sequence")
    first.stop()
    second = start(*FLAGS, state="second")
    rig.send(kafka, visits(3, "ham"))
    rig.until(lambda: second.check() or served() == [["jam", "ham"]], "the next sequence")

    tailed = rig.run("tail", kafka, "sequences", "--no-follow").stdout.splitlines()
    kinds = [json.loads(line)["type"] for line in tailed]
    assert kinds == ["sequence.entered", "sequence.entered", "sequence.left"]
    entered, *_, tombstone = records(kafka, "sequences")
    assert json.loads(entered.key) == {"scope": "all", "sequence": ["tea", "jam"]}
    assert (tombstone.key, tombstone.value) == (entered.key, None)
    kept = [record.value for topic in ("state", "batches") for record in records(kafka, topic)]
    assert kept and "customer-" not in repr(kept) + first.log + second.log
