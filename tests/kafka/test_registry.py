"""Avro and JSON Schema, as Confluent's own serializers write them."""

import asyncio
import json
import os
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stream_fim.errors import UsageError
from stream_fim.kafka.clients.registry import Registry, UnknownSchemas
from stream_fim.kafka.settings import WorkerSettings
from tests.kafka import feeds, rig
from tests.kafka.registry import SECRET, SchemaRegistry
from tests.kafka.verifier import assert_exact

FIELDS = {
    "order_id": "long",
    "store": "string",
    "sku": ["null", "string"],
    "price": {"type": "bytes", "logicalType": "decimal", "precision": 8, "scale": 2},
    "sold_at": {"type": "long", "logicalType": "timestamp-micros"},
}
LINE = {"type": "record", "name": "Line"}
LINE["fields"] = [{"name": name, "type": kind} for name, kind in FIELDS.items()]


@pytest.fixture
def registry():
    with SchemaRegistry() as registry:
        yield registry


def serialized(registry, kind, schema, messages):
    client = SchemaRegistryClient({"url": registry.url, "basic.auth.user.info": SECRET})
    options = {"subject.name.strategy.type": "TOPIC"}
    serialize = kind(schema_registry_client=client, schema_str=json.dumps(schema), conf=options)
    return [serialize(m, SerializationContext("sales", MessageField.VALUE)) for m in messages]


def parsed(registry, values):
    client = Registry(registry.url, SECRET)
    with pytest.raises(UnknownSchemas) as unknown:
        client.parse_all(values)
    return client.parse_all(values, asyncio.run(client.fetch(*unknown.value.args)))


def framed(number, data):
    return b"\0" + number.to_bytes(4) + data


def test_a_worker_waits_for_the_registry_and_then_mines_avro_lines(kafka, start, verify, registry):
    baskets, noon = feeds.baskets(120), datetime.fromtimestamp(feeds.NOON, UTC)
    lines = [
        {"order_id": n, "store": f"s{n % 2}", "sku": sku, "price": Decimal("2.50"), "sold_at": noon}
        for n, items in enumerate(baskets)
        for sku in items
    ]
    values, registry.is_down = serialized(registry, AvroSerializer, LINE, lines), True
    rig.create_input(kafka, 2)
    for partition in (0, 1):
        rig.send(kafka, values[partition::2], partition)
    flags = "--schema-registry", registry.url, "--scope", "store", "--shards", 2, *feeds.EXACT
    variables = os.environ | {"STREAM_FIM_SCHEMA_REGISTRY_SECRET": SECRET}
    worker = start("--window", 120, "--slide", 60, *flags, env=variables)
    rig.until(lambda: "schema registry answers 503" in worker.why_unready())
    registry.is_down = False
    verifier = verify(worker.ready())
    assert_exact(verifier.window(baskets=120), baskets, 5)
    assert_exact(verifier.window("store=s1", baskets=60), baskets[1::2], 5)
    assert verifier.events["rejected"] == []
    assert "a line a message with basket = order_id" in worker.log
    assert "s3cret" not in worker.log


def test_json_schema_is_read_beside_plain_json(registry):
    sale = {"id": 1, "items": ["tea"]}
    values = serialized(registry, JSONSerializer, {"title": "Sale", "type": "object"}, [sale])
    assert parsed(registry, [*values, b'["jam"]', b""]) == ([sale, ["jam"], None], {})


def test_a_schema_can_name_others(registry):
    registry.register("sku", {"schema": json.dumps({"type": "fixed", "name": "Sku", "size": 3})})
    schema = {"type": "record", "name": "Line", "fields": [{"name": "sku", "type": "Sku"}]}
    references = [{"name": "Sku", "subject": "sku", "version": 1}]
    number = registry.register("line", {"schema": json.dumps(schema), "references": references})
    assert parsed(registry, [framed(number, b"tea")]) == ([{"sku": b"tea"}], {})


def test_what_cannot_be_read_is_rejected_with_its_cause(registry):
    protobuf = registry.register("a", {"schemaType": "PROTOBUF", "schema": 'syntax = "proto3";'})
    avro = registry.register("b", {"schema": json.dumps(LINE)})
    values = [framed(protobuf, b"\0\n\3tea"), framed(avro, b"\2\x7f"), framed(99, b"")]
    causes = [rejection.detail for rejection in parsed(registry, values)[1].values()]
    for cause, word in zip(causes, ["Protobuf", "Avro schema", "no schema 99"], strict=True):
        assert word in cause
    assert "--schema-registry" in Registry().parse_all(values)[1][0].detail


@pytest.mark.parametrize(("secret", "why"), [("till:wrong", "401"), (SECRET, "does not answer")])
def test_a_registry_that_refuses_or_is_gone_is_waited_for(secret, why):
    async def problem(client):
        fetch = asyncio.create_task(client.fetch([1]))
        while not client.problems:
            assert not fetch.done()
            await asyncio.sleep(0.01)
        return min(client.problems.values())

    with SchemaRegistry() as registry:
        if secret == SECRET:
            registry.__exit__()
        text = asyncio.run(problem(Registry(registry.url, secret)))
    assert (why in text, secret in text) == (True, False)


def test_a_password_in_the_address_is_refused_and_not_shown():
    with pytest.raises(UsageError, match="SECRET") as refusal:
        WorkerSettings(schema_registry=f"https://{SECRET}@127.0.0.1")
    assert "s3cret" not in str(refusal.value)
