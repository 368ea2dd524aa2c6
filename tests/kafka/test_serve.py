import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from kafka import KafkaProducer
from playwright.sync_api import expect

from stream_fim.events.keys import key_of
from tests import oracle
from tests.kafka import rig
from tests.web import client, events, pages
from tests.web.client import get, results
from tests.web.test_stream import frames

EXAMPLE = Path(__file__).parents[2] / "docs/examples/own_copy.py"
OFFERS = EXAMPLE.with_name("offers.py")


def rules_at(url, scope="all", limit=100):
    status, body = rig.get(f"{url}api/rules?scope={scope}&limit={limit}")
    rules = json.loads(body)["results"] if status == 200 else []
    return {(tuple(r["antecedent"]), tuple(r["consequent"])): r["count"] for r in rules}


def rules_of(messages):
    baskets = [message["items"] for message in messages]
    rules = oracle.rules(oracle.itemsets(baskets, 2), len(baskets))
    return {sides: counts[0] for sides, counts in rules.items()}


def test_servers_and_the_example_hold_what_a_worker_published(kafka, start, serve, spawn):
    early, url = serve()
    get(url, "/readyz", 503)
    rig.create_input(kafka, 1)
    flags = "--window=6", "--slide=6", "--min-count=2", "--tolerance=0", "--scope=store"
    start(*flags)

    rig.send(kafka, old := 6 * [{"store": "a", "items": ["tea", "jam"]}])
    rig.until(lambda: rules_at(url) == rules_of(old) == rules_at(url, "store=a"), "the first rules")
    sales = 3 * [["tea", "milk"]] + 2 * [["egg", "ham", "tea"]] + [["oil"]]
    rig.send(kafka, new := [{"store": "b", "items": items} for items in sales])
    rig.until(lambda: rules_at(url) == rules_of(new) == rules_at(url, "store=b"), "the next rules")
    rig.until(lambda: results(url, "recommend", item="milk", limit=1)[0]["item"] == "tea")

    _, late_url = serve()
    rig.until(lambda: rig.get(f"{late_url}readyz")[0] == 200, "readiness")
    assert (rules_at(late_url), rules_at(late_url, "store=a")) == (rules_of(new), rules_of(old))

    example = spawn([sys.executable, EXAMPLE, kafka.broker, kafka.own_topic("rules")])
    held = len(rules_of(old)) + 2 * len(rules_of(new))
    assert any(line.startswith(f"{held} rules") for line in example.stdout)

    service = spawn([sys.executable, OFFERS, kafka.broker, kafka.own_topic("related"), "egg"])
    served = [offer["item"] for offer in results(late_url, "recommend", item="egg")]
    assert served == ["ham", "tea", "milk", "oil"]
    assert served in map(json.loads, service.stdout)

    # A reader that lags behind compaction finds a tombstone with no `left` event before it.
    with closing(KafkaProducer(**kafka.client_options())) as producer:
        producer.send(kafka.own_topic("rules"), None, key_of(events.rule(["milk"], ["tea"])))
    rig.until(lambda: len(rules_at(url)) == len(rules_of(new)) - 1, "the tombstone")
    early.terminate()
    assert early.wait(rig.PATIENCE_S) == 0


@pytest.fixture
def page():
    with pages.chromium() as browser, pages.watched(browser) as page:
        yield page


def test_serve_and_its_page_outlive_the_topics_and_the_broker_and_tail_stops(
    kafka, broker, start, serve, spawn, page
):
    def mine(messages, state):
        rig.create_input(kafka, 1)
        rig.send(kafka, messages)
        flags = "--window=6", "--slide=6", "--min-count=2", "--tolerance=0"
        worker = start(*flags, state=state)
        rig.until(lambda: worker.check() or rules_at(url) == rules_of(messages), "just its rules")
        return worker

    _, url = serve()
    tail = spawn(rig.command("tail", kafka, "windows"))
    worker = mine(6 * [{"items": ["tea", "jam"]}], "first")
    assert json.loads(tail.stdout.readline())["itemsets"] == 3
    page.goto(url + pages.view("together", show="pairs"))
    status, lefts = page.get_by_role("status"), page.locator("#rules td:nth-child(1)")
    expect(lefts).to_have_text(["jam"])
    stream = frames(client.request(url, "/api/events", topic="alerts"))
    worker.stop()
    with rig.admin(kafka) as admin:
        rig.delete_topics(kafka, *(t for t in admin.list_topics() if t.startswith(kafka.name)))
    rig.until(lambda: get(url, "/api/status")["state"] == "disconnected")
    assert len(rules_at(url)) == 2
    expect(status).to_have_text("Stale")

    # More events than before, so the old offsets exist in the new topics too.
    mine(6 * [{"items": ["egg", "ham", "oil"]}], "second").stop()
    assert next(stream)[1] == {"type": "reset"}
    assert (tail.wait(rig.PATIENCE_S), tail.stdout.read()) == (1, "")
    assert f"{kafka.name}.windows was deleted and created again" in tail.stderr.read()
    expect(lefts).to_have_text(["egg", "egg", "ham"])
    expect(status).to_have_text("Live")

    broker.stop(kill=True)
    try:
        expect(page.locator("#notice")).to_contain_text("lost its connection to Kafka")
        expect(lefts).to_have_count(3)
    finally:
        broker.start()
    expect(status).to_have_text("Live")


def test_serve_refuses_a_public_address_without_a_token_before_it_listens():
    command = [sys.executable, "-m", "stream_fim", "serve", "--http", "0.0.0.0:6067"]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=rig.PATIENCE_S)
    assert refused.returncode == 2
    assert "STREAM_FIM_TOKEN" in refused.stderr
    assert "Traceback" not in refused.stderr
