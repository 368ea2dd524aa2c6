"""Three brokers with replication 3 and the standard authorizer, on loopback."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)
from kafka.protocol.admin import AlterClientQuotasRequest

from stream_fim.kafka.local import LocalKafka, free_port, new_cluster_id
from stream_fim.kafka.settings import KafkaSettings
from tests.kafka import rig

USER, PASSWORD = "worker", "correct-horse-battery"
# Checking its own bytecode is a good part of a broker's start.
JAVA_OPTIONS = ("-Xmx384m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")
PROPERTIES = {
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.num.partitions": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "leader.imbalance.check.interval.seconds": 2,  # A broker that is back soon leads again.
    # Brokers wait for a frozen one too, 30 s by default, to write a transaction's markers.
    "request.timeout.ms": 5000,
    "socket.connection.setup.timeout.ms": 2000,
    "socket.connection.setup.timeout.max.ms": 4000,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
    "sasl.enabled.mechanisms": "PLAIN",
    "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'user_{USER}="{PASSWORD}";'
    ),
}


class Cluster:
    """A client that does not log in may do anything. USER may do only what `login` grants."""

    def __init__(self, folder):
        ports = {n: {"CONTROLLER": free_port(), "SASL_PLAINTEXT": free_port()} for n in (1, 2, 3)}
        voters = ",".join(f"{n}@127.0.0.1:{p['CONTROLLER']}" for n, p in ports.items())
        shared, cluster_id = PROPERTIES | {"controller.quorum.voters": voters}, new_cluster_id()
        self.brokers = [
            LocalKafka(
                folder / str(n),
                listeners=listeners,
                properties=shared | {"node.id": n},
                cluster_id=cluster_id,
                java_options=JAVA_OPTIONS,
            )
            for n, listeners in ports.items()
        ]
        self.address = ",".join(broker.address for broker in self.brokers)
        self.login_addresses = [f"127.0.0.1:{p['SASL_PLAINTEXT']}" for p in ports.values()]
        self._kafka = KafkaSettings(broker=self.address)
        self._frozen = None

    def start(self):
        """Starts the brokers that are not running, together, since each waits for a quorum."""
        stopped = [broker for broker in self.brokers if not _is_running(broker)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(LocalKafka.start, stopped))

    def stop(self):
        for broker in self.brokers:
            broker.stop(kill=True)

    def answering(self):
        return [b.address for b in self.brokers if _is_running(b) and b is not self._frozen]

    @contextmanager
    def frozen(self, broker):
        self._frozen = broker
        broker.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            broker.process.send_signal(signal.SIGCONT)
            self._frozen = None

    def heal(self):
        """Returns once every partition has all its replicas again."""
        self.start()

        def is_whole():
            with rig.admin(self._kafka) as admin:
                partitions = [p for topic in admin.describe_topics() for p in topic["partitions"]]
            return all(len(p["isr_nodes"]) == len(p["replica_nodes"]) for p in partitions)

        rig.until(lambda: rig.attempt(is_whole), "the replicas to catch up", 0.3)

    def login(self, kafka, brokers=slice(None), without=()):
        """Grants the rights that the operations guide lists. Returns how to `start` a worker."""
        literal, prefixed = ACLResourcePatternType.LITERAL, ACLResourcePatternType.PREFIXED
        rights = [
            ("TOPIC", kafka.topic, literal, "READ"),
            ("GROUP", kafka.name, literal, "READ"),
            ("TRANSACTIONAL_ID", f"{kafka.name}.", prefixed, "WRITE"),
            ("TOPIC", f"{kafka.name}.", prefixed, "CREATE READ WRITE DELETE DESCRIBE_CONFIGS"),
        ]
        acls = [
            ACL(
                f"User:{USER}",
                "*",
                ACLOperation[operation],
                ACLPermissionType.ALLOW,
                ResourcePattern(ResourceType[kind], name, match),
            )
            for kind, name, match, operations in rights
            for operation in operations.split()
            if operation not in without
        ]
        with rig.admin(kafka) as admin:
            assert not admin.create_acls(acls)["failed"]
        login = {"TLS": "false", "SASL_USER": USER, "SASL_PASSWORD": PASSWORD}
        return {
            "kafka": replace(kafka, broker=",".join(self.login_addresses[brokers])),
            "env": os.environ | {f"STREAM_FIM_{name}": value for name, value in login.items()},
        }


def _is_running(broker):
    return broker.process is not None and broker.process.poll() is None


@contextmanager
def quota(kafka, name, bytes_a_second, client_id=None):
    """Limits a client id: by default that of all the product's clients but the group's."""

    def alter(remove):
        entity = [("client-id", client_id or kafka.name)]
        entries = [(entity, [(name, float(bytes_a_second), remove)])]
        request = AlterClientQuotasRequest(entries=entries, validate_only=False)
        with rig.admin(kafka) as admin:  # kafka-python has the request, but no method for it.
            [entry] = admin._manager.run(admin._manager.send, request).entries
        assert not entry.error_code, entry

    alter(remove=False)
    try:
        yield
    finally:
        alter(remove=True)
