import signal

import pytest
from hypothesis import HealthCheck, Phase, settings

# A run in the background ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[*HealthCheck],
    phases=[Phase.explicit, Phase.generate],
    report_multiple_bugs=False,
)
settings.load_profile("seeded")


@pytest.fixture
def as_if_large(monkeypatch):
    """Small windows then take the ways of large ones: two threads, and work in pieces."""
    monkeypatch.setattr("stream_fim.native.threads.CORES", 2)
    monkeypatch.setattr("stream_fim.mining.counting._WORTH_SHARING", 0)
    monkeypatch.setattr("stream_fim.mining.growth._WORTH_SHARING", 0)
    monkeypatch.setattr("stream_fim.events.published._WORTH_SHARING", 0)
    monkeypatch.setattr("stream_fim.mining.log._RUN", 32)
    monkeypatch.setattr("stream_fim.mining.log._FEWEST_TO_TIDY", 1)
    monkeypatch.setattr("stream_fim.mining.blocks._FEWEST_TO_RERANK", 0)
