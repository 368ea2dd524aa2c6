"""The command as a whole: its help, where settings come from, and its exit statuses."""

import subprocess
import sys

import pytest

from stream_fim.cli.app import COMMANDS


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_answers_without_the_heavy_libraries(name):
    arguments = [sys.executable, "-X", "importtime", "-m", "stream_fim", *name.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"numba", "faust", "numpy", "polars"}
    assert f"stream-fim {name}" in done.stdout


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "sales.jsonl").write_text('["whole milk", "tea"]\n' * 9)
    return tmp_path / "sales.jsonl"


def test_a_flag_beats_a_variable_which_beats_the_file(command, sales, tmp_path, monkeypatch):
    def min_count(*flags):
        return command("replay", sales, "--config", config, *flags).events[-1]["min_count"]

    config = tmp_path / "settings.toml"
    config.write_text('min_count = 2\nbroker = "for-another-command:9092"\n')
    assert min_count() == 2
    monkeypatch.setenv("STREAM_FIM_MIN_COUNT", "3")
    assert (min_count(), min_count("--min-count", 4)) == (3, 4)


def test_a_variable_keeps_the_spaces_in_a_product_name(command, sales, monkeypatch):
    monkeypatch.setenv("STREAM_FIM_EXCLUDE", "whole milk")
    monkeypatch.setenv("STREAM_FIM_EMIT", "itemsets,rules")
    events = command("replay", sales, "--min-count", 2).events
    assert [event["items"] for event in events] == [["tea"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("min_suport = 0.1", "did you mean min_support"), ("window = [", "cannot read the settings")],
)
def test_a_mistake_in_the_file_is_named(command, sales, tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    status, _, errors = command("replay", sales, "--config", tmp_path / "settings.toml")
    assert (status, message in errors) == (2, True)


@pytest.mark.parametrize("flags", [["--window", "soon"], ["--no-such-flag"], ["--min-count", "x"]])
def test_bad_usage_is_status_2_with_no_traceback(sales, flags):
    arguments = [sys.executable, "-m", "stream_fim", "replay", sales, *flags]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    assert flags[0].strip("-") in done.stderr


def test_help_groups_the_flags_by_subject(command):
    text = command("replay", "--help").out
    marks = ["─ Window", "--slide", "─ Itemsets", "--min-count", "─ Rules", "--top", "─ Alerts"]
    assert sorted(marks, key=text.index) == marks
    assert "()" not in text
