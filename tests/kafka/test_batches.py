"""Record batches as a real broker stores them: compressed, compacted, or refused."""

import asyncio
from contextlib import closing
from dataclasses import replace

from aiokafka import TopicPartition
from kafka import KafkaProducer

from stream_fim.events.types import encoder
from stream_fim.kafka.clients.consumer import Follower
from stream_fim.kafka.clients.readers import Reader
from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT
from tests.kafka.verifier import assert_exact
from tests.web import events

FLAGS = ("--window", 300, "--slide", 300, *EXACT)
BASKETS = feeds.baskets(300)
EAGERLY_COMPACTED = {
    "cleanup.policy": "compact",
    "delete.retention.ms": "0",
    "min.cleanable.dirty.ratio": "0",
    "segment.ms": "50",
}


def leave_an_empty_control_batch(broker, kafka, value):
    """The cleaner empties a producer's last marker once its transaction's records are gone."""
    with rig.admin(kafka) as admin:
        topic = {"num_partitions": 1, "configs": EAGERLY_COMPACTED}
        admin.create_topics({kafka.topic: topic}, wait_for_metadata=True)
    options = kafka.client_options() | {"transactional_id": f"crashed-{kafka.name}"}
    with closing(KafkaProducer(**options)) as till, closing(KafkaProducer(**options)) as restarted:
        till.init_transactions()
        till.begin_transaction()
        till.send(kafka.topic, value, b"key").get()
        restarted.init_transactions()
    with closing(KafkaProducer(**kafka.client_options())) as producer:

        def is_left():
            producer.send(kafka.topic, value, b"key").get()
            batches = rig.stored_batches(broker, kafka.topic)
            return any(batch.is_control_batch and not batch.records_count for batch in batches)

        rig.until(is_left, "the cleaner")


def test_a_worker_skips_an_empty_control_batch(broker, kafka, start, verify):
    leave_an_empty_control_batch(broker, kafka, b"[]")
    with rig.transaction(kafka) as till:
        for number, basket in enumerate(BASKETS):
            till.send(kafka.topic, rig.encoded(basket), b"%d" % number)
    assert_exact(verify(start(*FLAGS)).window(baskets=300), BASKETS, min_count=5)


def test_the_readers_of_our_own_compacted_topics_skip_it_too(broker, kafka):
    rule, topic = events.rule(["milk"], ["tea"]), kafka.own_topic("rules")
    leave_an_empty_control_batch(broker, replace(kafka, topic=topic), encoder.encode(rule))

    with Follower(kafka, ["rules"]) as follower:
        assert rig.until(follower.poll)[-1] == rule

    async def first_record():
        async with Reader(kafka) as reader:
            reader.assign([TopicPartition(topic, 0)])
            return await reader.getone()

    assert asyncio.run(first_record()).value == encoder.encode(rule)


def test_events_take_a_fraction_of_their_size_on_the_broker(broker, kafka, start, verify):
    rig.create_input(kafka, 1)
    rig.send(kafka, BASKETS)
    assert_exact(verify(start(*FLAGS)).window(baskets=300), BASKETS, min_count=5)
    for topic in ("itemsets", "rules"):
        batches = rig.stored_batches(broker, kafka.own_topic(topic))
        stored = sum(batch.size_in_bytes for batch in batches)
        assert 3 * stored < sum(len(record.value) for batch in batches for record in batch)


def test_a_batch_that_is_refused_as_too_large_names_its_topic(kafka, start):
    rig.create_input(kafka, 1)
    worker = start(*FLAGS).ready()
    rig.configure(kafka, topic := kafka.own_topic("rules"), {"max.message.bytes": "100"})
    rig.send(kafka, BASKETS)
    status, message = worker.failure()
    assert status == 1
    assert f"topic {topic} refuses" in message
    assert "max.message.bytes" in message
