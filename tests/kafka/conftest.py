import subprocess
import uuid
from contextlib import ExitStack, closing

import pytest

from stream_fim.kafka.local import LocalKafka, jars
from stream_fim.kafka.settings import KafkaSettings
from tests import needs
from tests.kafka import rig
from tests.kafka.cluster import Cluster
from tests.kafka.verifier import Verifier


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    needs.program("java")
    needs.program("mvn")
    properties = {
        "log.cleaner.backoff.ms": 200,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    }
    broker = LocalKafka(tmp_path_factory.mktemp("kafka"), properties=properties)
    broker.start()
    yield broker
    broker.stop(kill=True)


@pytest.fixture(scope="package")
def three_brokers(tmp_path_factory):
    needs.program("java")
    needs.program("mvn")
    jars()  # Fetched once, and not by each broker.
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(three_brokers):
    """Three brokers, whole again whatever the last test did. `kafka` then points at them."""
    three_brokers.heal()
    return three_brokers


@pytest.fixture
def kafka(request):
    """Settings with a name and an input topic that no other test uses."""
    brokers = request.getfixturevalue("cluster" if "cluster" in request.fixturenames else "broker")
    name = f"t{uuid.uuid4().hex[:8]}"
    return KafkaSettings(broker=brokers.address, name=name, topic=f"{name}-in")


@pytest.fixture
def start(kafka, tmp_path):
    """Starts workers, and kills those that the test leaves running."""
    workers = []

    def start(*flags, state="state", kafka=kafka, **options):
        workers.append(rig.Worker(kafka, tmp_path / state, *flags, **options))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()


@pytest.fixture
def spawn():
    """Starts other commands, with their output in pipes, and kills them after the test."""
    with ExitStack() as stack:

        def spawn(command, **options):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen(command, **pipes, **options))
            stack.callback(process.kill)
            return process

        yield spawn


@pytest.fixture
def serve(spawn, kafka):
    def serve(kafka=kafka):
        process = spawn(rig.command("serve", kafka, "--http", "127.0.0.1:0"))
        return process, next(line for line in process.stderr if "http://" in line).split()[-1]

    return serve


@pytest.fixture
def verify(kafka):
    with ExitStack() as stack:
        yield lambda *workers, kafka=kafka: stack.enter_context(closing(Verifier(kafka, *workers)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.cluster)
