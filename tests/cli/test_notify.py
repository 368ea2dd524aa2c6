import subprocess
import sys

import pytest

from stream_fim.escaping.chat import inert


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --to or --alertmanager"),
        (["--alertmanager", "http://user:SECRET"], "must be like http://HOST:9093"),
        (["json://127.0.0.1:1/SECRET"], "each address after its own flag"),
        (["--too=json://127.0.0.1:1/SECRET"], "no option --too;"),
        (["--to", "json://127.0.0.1:1/SECRET", "--only", "s12"], "such as all or store=s12"),
    ],
)
def test_a_mistake_is_named_without_the_address(command, arguments, message, monkeypatch):
    monkeypatch.setattr("stream_fim.cli.notify.configure_service_logging", lambda *_: None)
    done = command("notify", "--broker", "127.0.0.1:1", *arguments)
    assert done.status == 2 and message in done.err and "SECRET" not in done.err + done.out


def test_apprise_does_not_log_an_address_that_it_cannot_read():
    """In a process of its own, because pytest listens to every logger."""
    flags = ["--broker", "127.0.0.1:1", "--to", "json://127.0.0.1:1", "--to", "SECRET"]
    command = [sys.executable, "-m", "stream_fim", "notify", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "address 2 of --to is not" in done.stderr
    assert "SECRET" not in done.stderr


@pytest.mark.parametrize(
    "active",
    [
        *("@everyone", "<!channel>", "<at>Ann</at>", "#sales", "[a](b)", "&lt;", "{{ name }}"),
        *("*bold*", "_slanted_", "~gone~", "`code`", "||hidden||", ":tada:", "/start", "a\nb"),
        *("https://", "shop.example", "10.0.0.1", "\u202e"),
    ],
)
def test_what_a_chat_would_act_on_does_not_reach_it(active):
    assert active not in inert(f"Sales of {active} have stopped")
