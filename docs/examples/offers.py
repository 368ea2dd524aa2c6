"""A service that makes offers from a key-value store. It needs only kafka-python.

Usage: python offers.py localhost:9092 stream-fim.related tea jam
"""

import json
import sys
from collections import Counter

from kafka import KafkaConsumer

lists = {}  # Any key-value store will do.


def take(key, value):
    event = json.loads(value) if value else {}  # A tombstone follows every `related.left`.
    key = json.loads(key)
    if event.get("type") == "related.updated":
        lists[key["scope"], key["item"]] = event
    else:
        lists.pop((key["scope"], key["item"]), None)


def offers(basket, limit=10):
    scores = Counter()
    for item in set(basket):
        for offer in lists.get(("all", item), {}).get("offers", ()):
            if offer["item"] not in basket:
                scores[offer["item"]] += offer["weight"]
    best = sorted(scores, key=lambda item: (-round(scores[item], 4), item))
    if len(best) < limit:  # Best sellers fill in.
        products = [e for e in lists.values() if e["scope"] == "all" and "kind" not in e]
        products.sort(key=lambda event: (-event["count"] / event["baskets"], event["item"]))
        best += [e["item"] for e in products if e["item"] not in scores and e["item"] not in basket]
    return best[:limit]


if __name__ == "__main__":
    broker, topic, *basket = sys.argv[1:]
    # With no group, every copy of the service reads the whole compacted topic on starting.
    options = {"auto_offset_reset": "earliest", "isolation_level": "read_committed"}
    consumer = KafkaConsumer(topic, bootstrap_servers=broker, **options)
    while True:
        if fetched := consumer.poll(timeout_ms=1000, max_records=10_000):
            for record in (record for records in fetched.values() for record in records):
                take(record.key, record.value)
            print(json.dumps(offers(basket)), flush=True)
