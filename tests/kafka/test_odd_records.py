"""Odd records, spread over partitions, neither stop a worker nor make it differ from `replay`."""

import json

from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT, NOON


def test_a_worker_names_and_bins_as_replay_does(kafka, start, verify):
    messages = feeds.receipts(1501)
    for number, message in enumerate(messages):
        spell = [str.lower, str.upper, str.title][number % 3]
        message["items"] = [
            {"sku": spell(item), "description": f"{item} {number}"} for item in message["items"]
        ]
        message["attributes"] = {"age": 18 + number % 60, "via": spell("web")}
    messages[0]["items"].append({"sku": "cod", "description": "x" * 900_000})
    messages[10]["attributes"]["age"], messages[11]["attributes"]["age"] = 1e308, -1e308
    messages[20]["store"], messages[21]["store"] = "s\0", "s" * 1001
    flags = ("--window", "10m", "--slide", "1m", "--scope", "store", "--max-length", 2, *EXACT)
    flags += ("--attributes", "via", "--bins", "age=frequency:4")
    rig.create_input(kafka, 3)
    for partition in range(3):
        rig.send(kafka, messages[partition::3], partition)
    verifier = verify(start(*flags, "--shards", 2))
    lines = "\n".join(map(json.dumps, messages))
    replayed = map(json.loads, rig.replay("-", *flags, input=lines).splitlines())

    last = verifier.window(end=rig.iso(NOON + 1500)).window["seq"]

    def of_all(events):
        own = (e for e in events if e["scope"] == "all" and e["seq"] <= last)
        return {e["id"]: e for e in own if e["type"].startswith("itemset.")}

    published = of_all(verifier.events["itemsets"])
    assert published == of_all(replayed)
    assert {"cod": "x" * 1000} in [event["names"] for event in published.values()]
    verifier.wait(lambda: verifier.events["rejected"])
    assert [event["reason"] for event in verifier.events["rejected"]] == ["field_too_long"]
