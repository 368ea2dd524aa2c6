"""A real Apache Kafka on loopback, from Apache's own jars, for trials and tests.

Run it with ``python -m stream_fim.kafka.local``. It needs Java 17 or later, and Maven once.
"""

import argparse
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from platformdirs import user_cache_path

from stream_fim.errors import StreamFimError

VERSION = "4.4.0"
_ARTIFACTS = (
    ("org.apache.kafka", "kafka_2.13", VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
)
_JVM_OPTIONS = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
_START_TIMEOUT_S = 120


def jars() -> Path:
    """The folder of the broker's jars, which Maven fills on first use."""
    folder = user_cache_path("stream-fim", ensure_exists=True) / f"kafka-{VERSION}"
    if folder.exists():
        return folder
    print(f"Fetching Apache Kafka {VERSION} with Maven, once.", file=sys.stderr)
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, artifact, version in _ARTIFACTS
    )
    with TemporaryDirectory(dir=folder.parent) as work:
        Path(work, "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId>"
            "<artifactId>broker</artifactId><version>1</version>"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        _run([_program("mvn"), "-B", "-q", "dependency:copy-dependencies"], Path(work))
        if not folder.exists():
            Path(work, "target", "dependency").rename(folder)
    return folder


def free_port() -> int:
    """A free port, left in TIME_WAIT: a server can bind it, but the system gives it to no other."""
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(address := server.getsockname()),
    ):
        server.accept()[0].close()
    return int(address[1])


def new_cluster_id() -> str:
    return urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class LocalKafka:
    """One node, broker and controller both, that keeps its logs in `folder`."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        listeners: Mapping[str, int] = {},
        properties: Mapping[str, object] = {},
        cluster_id: str | None = None,
        java_options: Sequence[str] = (),
    ) -> None:
        """`listeners` gives ports by protocol, such as SASL_SSL, or for the CONTROLLER.

        The nodes of one cluster share a `cluster_id`, and list each other in `properties`.
        """
        self._cluster_id = cluster_id or new_cluster_id()
        self.java_options = java_options
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        ports = {"PLAINTEXT": self.port, "CONTROLLER": free_port(), **listeners}
        self._properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": ",".join(f"{name}://127.0.0.1:{p}" for name, p in ports.items()),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in ports
            ),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@127.0.0.1:{ports['CONTROLLER']}",
            "log.dirs": (self.folder / "data").as_posix(),
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            **properties,
        }
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once the broker serves. A stopped broker starts again with its topics."""
        java = [_program("java"), *_JVM_OPTIONS, *self.java_options, "-cp", str(jars() / "*")]
        self.folder.mkdir(parents=True, exist_ok=True)
        config, log = self.folder / "server.properties", self.folder / "server.log"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._properties.items()))
        if not (self.folder / "data").exists():
            options = [f"--cluster-id={self._cluster_id}", f"--config={config}"]
            _run([*java, "kafka.tools.StorageTool", "format", *options], self.folder)
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*java, "kafka.Kafka", config], stdout=output, stderr=output, cwd=self.folder
            )
        deadline = time.monotonic() + _START_TIMEOUT_S
        while "Kafka Server started" not in (text := log.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop(kill=True)
                causes = [line for line in text.splitlines() if "Exception" in line]
                cause = causes[-1] if causes else text[-500:]
                raise StreamFimError(f"Kafka did not start on {self.address}: {cause}")
            time.sleep(0.1)

    def stop(self, kill: bool = False) -> None:
        if self.process is not None:
            self.process.kill() if kill else self.process.terminate()
            self.process.wait()

    def wait(self) -> None:
        if self.process is not None:
            self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise StreamFimError(f"a local Kafka needs Java 17 or later and Maven; {name} is not on PATH")


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise StreamFimError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run Apache Kafka on loopback until Ctrl-C.")
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--data", type=Path, help="keep the topics here, not in a temporary folder")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="stream-fim-kafka-") as temporary:
        broker = LocalKafka(options.data or Path(temporary), options.port)
        try:
            broker.start()
            print(f"Apache Kafka {VERSION} is on {broker.address}. Ctrl-C stops it.", flush=True)
            broker.wait()
            sys.exit("Kafka has stopped by itself")
        except KeyboardInterrupt:
            pass
        except StreamFimError as error:
            sys.exit(str(error))
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
