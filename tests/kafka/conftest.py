import uuid
from contextlib import ExitStack, closing

import pytest

from stream_fim.kafka.local import LocalKafka
from stream_fim.kafka.settings import KafkaSettings
from tests import needs
from tests.kafka import rig


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    needs.program("java")
    needs.program("mvn")
    broker = LocalKafka(tmp_path_factory.mktemp("kafka"))
    broker.start()
    yield broker
    broker.stop(kill=True)


@pytest.fixture
def kafka(broker):
    """Settings with a name and an input topic that no other test uses."""
    name = f"t{uuid.uuid4().hex[:8]}"
    return KafkaSettings(broker=broker.address, name=name, topic=f"{name}-in")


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
def verify(kafka):
    with ExitStack() as stack:
        yield lambda *workers, kafka=kafka: stack.enter_context(
            closing(rig.Verifier(kafka, *workers))
        )
