"""Running a command in this process."""

import io
import json
import sys
from typing import NamedTuple

import pytest

from stream_fim.cli.app import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def events(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def command(capsys, caplog, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["stream-fim", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        caplog.clear()  # Under pytest, logs do not reach standard error.
        status, (out, err) = main(), capsys.readouterr()
        return Outcome(status, out, err + caplog.text)

    return run
