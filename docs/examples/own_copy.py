"""A service that keeps its own copy of the rules. It needs only kafka-python.

Usage: python own_copy.py localhost:9092 stream-fim.rules
"""

import json
import sys

from kafka import KafkaConsumer

broker, topic = sys.argv[1:]
consumer = KafkaConsumer(
    topic,
    bootstrap_servers=broker,
    # With no group, every copy of the service reads the whole compacted topic on starting.
    auto_offset_reset="earliest",
    isolation_level="read_committed",
)
rules = {}  # The key names the scope, the antecedent and the consequent.

while True:
    fetched = consumer.poll(timeout_ms=1000, max_records=10_000)
    for records in fetched.values():
        for record in records:
            if record.value is None:  # A tombstone follows every `rule.left`.
                rules.pop(record.key, None)
            elif (event := json.loads(record.value))["type"] != "rule.left":
                rules[record.key] = event
    if fetched and rules:
        best = max(rules.values(), key=lambda rule: rule["lift"])
        sides = best["antecedent"], "->", best["consequent"]
        print(len(rules), "rules; the highest lift is", *sides, flush=True)
