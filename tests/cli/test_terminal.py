"""Users' text reaches a terminal as text."""

import json
import logging
import sys

import pytest

from stream_fim import read
from stream_fim.cli.logs import configure_logging, configure_service_logging
from stream_fim.errors import UsageError
from tests.terminal import on_a_terminal

HOSTILE = "tea\x1b]0;title\x07\x9b2J\u202ez"
RAW = ["\x1b]", "\x07", "\x9b", "\u202e"]


def assert_is_text(shown):
    assert "]0;title" in shown
    assert [control for control in RAW if control in shown] == []


def shown_by(*arguments, folder):
    return on_a_terminal([sys.executable, "-m", "stream_fim", *arguments], folder)


@pytest.mark.parametrize(
    "arguments",
    [
        ["replay", f"{HOSTILE}.csv", "--min-count=1", "--scope=store", f"--exclude=no {HOSTILE}"],
        ["replay", f"{HOSTILE}.csv", "--item-column=absent"],
        ["replay", f"{HOSTILE}.csv", f"--{HOSTILE}"],
        ["mine", f"{HOSTILE}.csv", "--min-count=1", "--format=csv"],
    ],
    ids=["table and summary", "columns", "unknown option", "csv"],
)
def test_a_command_shows_names_as_text(tmp_path, arguments):
    text = f"order,store,sku,description,{HOSTILE}\n1,{HOSTILE},{HOSTILE},{HOSTILE},x\n,a,b,c,d\n"
    (tmp_path / f"{HOSTILE}.csv").write_text(text)
    assert_is_text(shown_by(*arguments, folder=tmp_path))


def test_json_on_a_terminal_is_text_and_means_the_same(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps([HOSTILE]))
    shown = shown_by("mine", "a.jsonl", "--min-count=1", "--format=jsonl", folder=tmp_path)
    assert_is_text(shown)
    (line,) = (line for line in shown.split("\n") if "itemset.entered" in line)
    assert json.loads(line[line.index("{") :])["items"] == [HOSTILE]


def test_an_error_of_the_library_shows_a_header_as_text(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"order,{HOSTILE}\n1,tea\n")
    with pytest.raises(UsageError, match="The columns are") as error:
        read(path, item_column="absent")
    assert_is_text(str(error.value))


@pytest.mark.parametrize("form", [None, "text", "json"])
def test_a_log_line_and_its_traceback_are_text(capsys, monkeypatch, form):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.getLogger("stream_fim"), "level", logging.NOTSET)
    configure_service_logging(form, "warning") if form else configure_logging()
    logging.getLogger("stream_fim").warning("%s", HOSTILE, exc_info=OSError(HOSTILE))
    assert_is_text(capsys.readouterr().err)
