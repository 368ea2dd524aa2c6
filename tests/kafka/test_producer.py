from contextlib import closing

import pytest
from kafka import KafkaConsumer, TopicPartition

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.producer import Sender


def test_messages_are_spread_in_order_and_the_undated_have_no_timestamp(kafka):
    messages, undated = [b"%1000d" % n for n in range(600)], [0, 1, 5, *range(200, 400), 599]
    with closing(Sender(kafka, 3)) as sender:
        sender.send(messages, undated=undated)
    options = {"auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
    with closing(KafkaConsumer(**kafka.client_options(), **options)) as consumer:
        consumer.assign([TopicPartition(kafka.topic, n) for n in range(3)])
        records = [next(consumer) for _ in range(sender.sent)]
    assert sorted(record.value for record in records) == messages
    assert sorted(int(record.value) for record in records if record.timestamp < 0) == undated
    for partition in range(3):
        own = [record.value for record in records if record.partition == partition]
        assert own
        assert own == sorted(own)


def test_a_message_that_the_broker_refuses_is_named(kafka):
    refusal = pytest.raises(StreamFimError, match=r"message 3 to .*TooLarge")
    with closing(Sender(kafka, 1)) as sender, refusal:
        sender.send([b"[]", b"[]", bytes(2 << 20), b"[]"])
