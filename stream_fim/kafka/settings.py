"""Where Kafka is and how to log in to it, and how a worker runs."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from stream_fim.errors import UsageError
from stream_fim.settings import values

OUTPUT_TOPICS = ("itemsets", "rules", "sequences", "related", "alerts", "windows", "rejected")
REPLICAS = 3
_PORT = 6066


@dataclass(frozen=True, kw_only=True)
class KafkaSettings:
    broker: str = "localhost:9092"
    """HOST:PORT, or several with commas between them."""
    topic: str = "baskets"
    """The input topic."""
    name: str = "stream-fim"
    """The consumer group, and the prefix of the output topics."""
    tls: bool | None = None
    """Encrypt. This is the default when any other TLS or SASL setting is given."""
    tls_ca: Path | None = None
    """A PEM file of the authorities to trust, in place of the system's."""
    tls_cert: Path | None = None
    """This client's PEM certificate, for mutual TLS."""
    tls_key: Path | None = None
    """The certificate's private key, if that is a file of its own."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """How to log in."""
    sasl_user: str | None = None
    """Whom to log in as."""
    sasl_password: str | None = field(default=None, repr=False)
    """Give it as STREAM_FIM_SASL_PASSWORD: other users of a machine can read flags."""

    def __post_init__(self) -> None:
        for setting, text in (("topic", self.topic), ("name", self.name)):
            if not re.fullmatch(r"\w[\w.-]{0,199}", text, re.ASCII):
                raise UsageError(
                    f"{setting} takes up to 200 letters, digits, '.', '_' and '-'; got {text!r}"
                )
        if (self.sasl_user is None) != (self.sasl_password is None):
            raise UsageError("sasl_user and sasl_password must be given together")
        if self.tls_key and not self.tls_cert:
            raise UsageError("tls_key needs tls_cert")
        address = r"(\[[\da-fA-F:]+\]|[\w.-]+)(:\d{1,5})?"
        if not self.servers or not all(re.fullmatch(address, s) for s in self.servers):
            # Not quoted, because a URL can hold a password.
            raise UsageError("broker must be HOST:PORT, or several with commas between them")

    @property
    def servers(self) -> list[str]:
        return values.words(self.broker)

    def own_topic(self, suffix: str) -> str:
        return f"{self.name}.{suffix}"

    def client_options(self) -> dict[str, Any]:
        """The keywords that connect a client. kafka-python and aiokafka spell them alike."""
        secured = any((self.tls_ca, self.tls_cert, self.sasl_user))
        encrypted = secured if self.tls is None else self.tls
        protocol = "SSL" if encrypted else "PLAINTEXT"
        options: dict[str, Any] = {"bootstrap_servers": self.servers, "security_protocol": protocol}
        if encrypted:
            options["ssl_context"] = self._ssl_context()
        if self.sasl_user is not None:
            options["security_protocol"] = f"SASL_{protocol}"
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.sasl_user
            options["sasl_plain_password"] = self.sasl_password
        return options

    def _ssl_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
            if self.tls_cert:
                context.load_cert_chain(self.tls_cert, self.tls_key)
        except OSError as error:
            files = ", ".join(str(f) for f in (self.tls_ca, self.tls_cert, self.tls_key) if f)
            raise UsageError(f"cannot use the TLS files ({files}): {error}") from None
        return context


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    state: Path | None = None
    """The folder for this worker's RocksDB. The default is in the user's data directory."""
    http: str = f"127.0.0.1:{_PORT}"
    """Where to serve /metrics, /healthz and /readyz."""
    partitions: int = 6
    """The partitions of the input topic, if it has to be created."""
    shards: int = 12
    """How many groups the scopes are dealt into, and so the most workers that can share them.
    The first worker fixes it."""
    replicas: int = REPLICAS
    """The replicas of each topic that the worker creates, up to the number of brokers."""
    session_timeout: int = 20
    """The seconds without a heartbeat after which the others take over a worker's partitions."""
    accept_losses: bool = False
    """Carry on past a recreated topic, input lost to retention,
    or input that starts with a hundred rejected records."""
    schema_registry: str | None = None
    """The URL of a Confluent-compatible registry, for Avro and JSON Schema messages."""
    schema_registry_secret: str | None = field(default=None, repr=False)
    """USER:PASSWORD, or a bearer token. Give it as STREAM_FIM_SCHEMA_REGISTRY_SECRET."""

    def __post_init__(self) -> None:
        for name in ("partitions", "shards", "replicas", "session_timeout"):
            values.whole(name, getattr(self, name), 1)
        # Neither is quoted, because a URL can hold a password.
        url = r"https?://(\[[\da-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~/-]*)?"
        if self.schema_registry is not None and not re.fullmatch(url, self.schema_registry):
            raise UsageError(
                "schema_registry must be http(s)://HOST[:PORT][/PATH]; "
                "a login goes in STREAM_FIM_SCHEMA_REGISTRY_SECRET"
            )
        if not (self.schema_registry_secret or "").isprintable():
            raise UsageError("schema_registry_secret must be one line of text")

    @property
    def address(self) -> tuple[str, int]:
        return values.address(self.http, _PORT)
