from base64 import b64encode

import pytest

from stream_fim.errors import StreamFimError, UsageError
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings
from tests.web.client import get, request

TOKEN = "a long enough sécret"


def test_the_default_address_is_loopback():
    assert WebSettings().address == ("127.0.0.1", 6067)
    assert WebSettings(http="80").address == WebSettings(http=":80").address == ("127.0.0.1", 80)
    assert WebSettings(http="[::1]:80").address == ("::1", 80)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"http": "0.0.0.0:6067"}, "needs a token"),
        ({"http": "[::]:6067"}, "needs a token"),
        ({"http": "shop.example"}, "needs a token"),
        ({"http": "0.0.0.0:6067", "token": ""}, "16 characters"),
        ({"http": "localhost:web"}, "HOST:PORT"),
    ],
)
def test_unsafe_or_unreadable_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        WebSettings(**settings)


def test_the_token_is_not_printed_with_the_settings():
    assert TOKEN not in repr(WebSettings(token=TOKEN))


@pytest.mark.parametrize("path", ["/", "/api/rules", "/metrics", "/static/styles.css"])
def test_without_a_token_only_loopback_names_are_served(server, path):
    for host in "shop.example", "localhost.shop.example:6067", "127.0.0.1.example", "[":
        get(server.url, path, 403, {"Host": host})
    for host in "localhost:8000", "127.0.0.1", "[::1]:6067":
        assert request(server.url, path, {"Host": host}).status == 200


def test_with_a_token_everything_but_the_probes_needs_it():
    basic = "Basic " + b64encode(f"anyone:{TOKEN}".encode()).decode()
    with Server(WebSettings(http="127.0.0.1:0", token=TOKEN)) as server:
        for path in "/", "/api/rules", "/api/events", "/metrics":
            for wrong in "", "Bearer", f"Bearer {TOKEN[:-1]}", "Basic ???":
                get(server.url, path, 401, {"Authorization": wrong})
        for right in f"Bearer {TOKEN}".encode(), basic:
            get(server.url, "/api/rules", 200, {"Authorization": right, "Host": "shop.example"})
        get(server.url, "/healthz")
        get(server.url, "/readyz")


def test_an_overlong_request_is_refused_and_not_logged(server, caplog):
    assert request(server.url, "/api/recommend", item=10_000 * ["tea"]).status == 400
    assert not [line for line in caplog.records if line.threadName == "http"]


def test_a_port_in_use_is_named(server):
    with pytest.raises(StreamFimError, match=r"cannot listen on 127.*in use.*--http"):
        Server(WebSettings(http=server.url)).__enter__()
