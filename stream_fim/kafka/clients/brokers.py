"""Which brokers the clients talk to: those that the cluster last said were alive.

`--broker` may name only one of a cluster's brokers, and that one may have stopped since. A
client's own list can be minutes old. So a process keeps one fresh list for all its clients.
"""

from typing import Any

from kafka.net.compat import KafkaNetClient

from stream_fim.kafka.settings import KafkaSettings

_REQUEST_TIMEOUT_MS = 15_000
"""A frozen broker keeps its connections open, so only this ends a wait for it."""
_METADATA_MAX_AGE_MS = 2000
"""kafka-python cannot reach a broker that came back until it next asks which there are."""

_alive: dict[str, list[str]] = {}
"""By the value of `--broker`."""


def kafka_python_options(kafka: KafkaSettings) -> dict[str, Any]:
    """The client also keeps the list of brokers fresh, for as long as it is open."""

    def remember(cluster: Any) -> None:
        _alive[kafka.broker] = [_address(broker.host, broker.port) for broker in cluster.brokers()]

    def listening_client(**config: Any) -> Any:
        client = KafkaNetClient(**config)
        client.cluster.add_listener(remember)
        return client

    return kafka.client_options() | {
        "bootstrap_servers": list({*kafka.servers, *_alive.get(kafka.broker, ())}),
        "client_id": kafka.name,
        "kafka_client": listening_client,
        "metadata_max_age_ms": _METADATA_MAX_AGE_MS,
        "request_timeout_ms": _REQUEST_TIMEOUT_MS,
    }


def aiokafka_options(kafka: KafkaSettings) -> dict[str, Any]:
    """A worker's admin client keeps the list fresh, so no task waits for a broker that is gone."""
    return kafka.client_options() | {
        "bootstrap_servers": _alive.get(kafka.broker, kafka.servers),
        "client_id": kafka.name,
        "request_timeout_ms": _REQUEST_TIMEOUT_MS,
    }


def avoid_lost_brokers(client: Any, kafka: KafkaSettings) -> None:
    """An `AIOKafkaClient` would wait out a timeout at a frozen broker for each kind of request."""
    get_connection = client._get_conn

    async def unless_lost(node_id: Any, **options: Any) -> Any:
        broker, alive = client.cluster.broker_metadata(node_id), _alive.get(kafka.broker)
        if broker and alive and _address(broker.host, broker.port) not in alive:
            client.force_metadata_update()
            return None  # as for a connection that is refused
        return await get_connection(node_id, **options)

    client._get_conn = unless_lost


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
