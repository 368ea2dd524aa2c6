"""A consumer of the output topics that uses none of the product's code."""

import json
from collections import defaultdict

from kafka import KafkaConsumer, TopicPartition

from tests import oracle
from tests.kafka.rig import until

OUTPUTS = ("itemsets", "rules", "related", "alerts", "windows", "rejected")


class Verifier:
    """Applies the output topics as a consumer would, and fails at a repeated or unordered event."""

    def __init__(self, kafka, *workers):
        self.workers = list(workers)
        self.models = defaultdict(oracle.Model)
        self.events = {topic: [] for topic in OUTPUTS}
        self.compacted = {}
        self._ids = set()
        self._seqs = {}
        self._counts = defaultdict(int)
        self._consumer = consumer = KafkaConsumer(
            **kafka.client_options(),
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            max_poll_records=50_000,
            reconnect_backoff_max_ms=500,
            metadata_max_age_ms=2000,
            request_timeout_ms=5000,
        )
        topics = {f"{kafka.name}.{topic}" for topic in OUTPUTS}
        until(lambda: self._check_workers() or topics <= consumer.topics(), "the output topics")
        numbers = {topic: consumer.partitions_for_topic(topic) for topic in topics}
        consumer.assign([TopicPartition(t, n) for t in topics for n in numbers[t]])

    def _check_workers(self):
        for worker in self.workers:
            worker.check()

    def poll(self):
        fetched = self._consumer.poll(timeout_ms=100)
        for partition, records in fetched.items():
            for record in records:
                self._apply(partition.topic.rpartition(".")[2], record)
        return bool(fetched)

    def _apply(self, topic, record):
        if record.value is None:
            left = self.compacted.pop(record.key)
            assert left["type"].endswith(".left")
            self._counts[topic, left["scope"], left["seq"]] += 1
            return
        event = json.loads(record.value)
        scope = event["scope"]
        assert event["id"] not in self._ids, event
        assert event["seq"] >= self._seqs.get((topic, scope), 0), event
        self._ids.add(event["id"])
        self._seqs[topic, scope] = event["seq"]
        if not event["type"].endswith(".left"):  # which has come only when its tombstone has
            self._counts[topic, scope, event["seq"]] += 1
        self.events[topic].append(event)
        self.models[scope].apply(event)
        if topic in ("itemsets", "rules", "related"):
            self.compacted[record.key] = event

    def _is_whole(self, window):
        counts = window["events"].items()
        return all(self._counts[t, window["scope"], window["seq"]] == n for t, n in counts)

    def wait(self, condition):
        """Read until the condition holds and every slide is whole: no topic waits for another."""

        def is_met():
            self._check_workers()
            while self.poll():
                pass
            return condition() and all(map(self._is_whole, self.events["windows"]))

        until(is_met, "the condition, and as many events as each slide announced")

    def window(self, scope="all", **fields):
        """The scope's model, once its newest `window.closed` has those fields."""
        self.wait(lambda: fields.items() <= (self.models[scope].window or {}).items())
        return self.models[scope]

    def close(self):
        self._consumer.close()


def assert_exact(model, baskets, min_count, max_length=3):
    frequent = oracle.itemsets(baskets, min_count, max_length)
    assert model.window["baskets"] == len(baskets)
    assert model.itemsets == frequent
    assert model.rules == oracle.rules(frequent, len(baskets))
