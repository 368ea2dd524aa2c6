import uuid

import pytest

from stream_fim.kafka.local import LocalKafka
from stream_fim.kafka.settings import KafkaSettings
from tests import needs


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
