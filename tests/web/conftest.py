import pytest

from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings


@pytest.fixture
def server():
    with Server(WebSettings(http="127.0.0.1:0")) as server:
        yield server
