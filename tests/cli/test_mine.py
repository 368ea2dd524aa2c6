import csv
import json
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests import oracle
from tests.streams import shop

BASKETS = shop(seed=7, size=300, products=10)
FREQUENT = oracle.itemsets(BASKETS, 9)
RULES = oracle.rules(FREQUENT, len(BASKETS))
SIXTY = (" ".join(map(str, range(60))) + "\n").encode() * 2


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("".join(f"{','.join(basket)}\n" for basket in BASKETS))
    return path


def test_it_prints_entered_records_and_a_summary(command, sales):
    done, model = command("mine", sales, "--min-support", "3%"), oracle.Model()
    for event in done.events:
        model.apply(event)
    assert (done.status, model.itemsets, model.rules) == (0, FREQUENT, RULES)
    assert len({event["id"] for event in done.events}) == len(FREQUENT) + len(RULES)
    for part in ("300 counted", "max_length none", "eclat: 1 pass", "candidates", "at count 9"):
        assert part in done.err


def test_standard_input_can_be_mined_in_two_passes(command, sales):
    given = ["--min-count", 9, "--emit", "itemsets", "--partition-size", 200]
    done = command("mine", "-", *given, stdin=sales.read_bytes())
    assert {tuple(event["items"]): event["count"] for event in done.events} == FREQUENT
    assert "partition: 2 passes" in done.err


def test_an_unbounded_measure_is_null_and_an_empty_cell(command):
    sales = b"tea,jam\ntea,jam\njam\noil\n"
    rule = command("mine", "-", "--emit", "rules", "--min-confidence", 1, stdin=sales).events[0]
    assert (rule["antecedent"], rule["conviction"]) == (["tea"], None)
    text = command("mine", "-", "--format", "csv", "--min-confidence", 1, stdin=sales).out
    assert list(csv.DictReader(text.splitlines()))[-1]["conviction"] == ""


@pytest.mark.parametrize("name", ["found.parquet", "found.csv", "found.jsonl"])
def test_the_name_of_the_output_chooses_its_format(command, sales, tmp_path, name):
    path = tmp_path / name
    assert command("mine", sales, "--min-count", 9, "-o", path).out == ""
    read = {".parquet": pl.read_parquet, ".csv": pl.read_csv, ".jsonl": pl.read_ndjson}[path.suffix]
    frame = read(path)
    rows = frame.filter(type="itemset.entered").select("items", "count").rows()
    assert {tuple(i.split(" + ") if isinstance(i, str) else i): n for i, n in rows} == FREQUENT
    assert frame.filter(type="rule.entered").height == len(RULES)


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(command):
    sales = json.dumps(["=1+1", "tea\x1b[2J"]).encode()
    assert '"\'=1+1"' in command("mine", "-", "--format", "csv", stdin=sales).out
    table = command("mine", "-", "--format", "table", stdin=sales).out
    assert "\x1b" not in table and "=1+1 -> tea" in table


def test_the_report_is_one_page_with_the_rules(command, sales, tmp_path):
    path = tmp_path / "report.html"
    done = command("mine", sales, "--min-count", 9, "--emit", "itemsets", "--report", path)
    assert len(done.events) == len(FREQUENT)
    data = json.loads(path.read_text().partition('id="data">')[2].partition("</script>")[0])
    assert len(data["positive"]["lift"]) == len(RULES) and "sales.csv" in path.read_text()


def test_thresholds_are_shown_instead_of_a_result(command, sales):
    rows = {row["min_count"]: row for row in command("mine", sales, "--thresholds").events}
    assert rows[15]["itemsets"] == len(oracle.itemsets(BASKETS, 15))
    table = command("mine", sales, "--thresholds", "--format", "table", "--max-patterns", 99).out
    assert "10%" in table and "over 99" in table


def test_too_large_a_result_is_refused_before_anything_is_written(command, tmp_path):
    done = command("mine", "-", "--min-count", 2, "-o", tmp_path / "found.csv", stdin=SIXTY)
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert "max_length 3 (36,050 itemsets and 208,860 rules)" in done.err
    done = command("mine", "-", "--max-length", 4, stdin=SIXTY)
    assert (done.status, done.out) == (2, "") and "--emit itemsets" in done.err


def test_closed_itemsets_are_given_where_rules_cannot_be(command):
    done = command("mine", "-", "--kind", "closed", stdin=SIXTY)
    assert [len(event["items"]) for event in done.events] == [60]
    assert "Rules are left out" in done.err
    assert command("mine", "-", "--kind", "closed", "--emit", "rules", stdin=SIXTY).status == 2


def test_rejected_records_are_told_and_kept_apart(command, tmp_path):
    sales, kept = b'["tea"]\n{"items": "secret"}\n', tmp_path / "rejects.jsonl"
    done = command("mine", "-", "--rejects", kept, stdin=sales)
    assert "1 rejected" in done.err and "standard input:2" in done.err
    assert "secret" in kept.read_text() and "secret" not in done.out + done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "sales.csv"], "is also the input"),
        (["-o", "a.csv", "--report", "a.csv"], "is also --output"),
        (["-o", "nowhere/a.csv"], "a folder that exists"),
        (["-o", "a.xlsx"], "must end in"),
        (["--emit", "alerts"], "itemsets and rules only"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(command, sales, monkeypatch, arguments, message):
    monkeypatch.chdir(sales.parent)
    before = sales.read_bytes()
    done = command("mine", sales, *arguments)
    assert (done.status, done.out, sales.read_bytes()) == (2, "", before)
    assert message in done.err


def test_input_without_baskets_is_refused(command):
    done = command("mine", "-", stdin=b"[]\n[]\n")
    assert done.status == 2 and "no baskets" in done.err


def test_a_terminal_shows_progress_and_ctrl_c_ends_an_endless_search(tmp_path):
    held = np.random.default_rng(0).random((300, 150)) < 0.9
    path = tmp_path / "dense.dat"
    path.write_text("".join(f"{' '.join(map(str, np.flatnonzero(row)))}\n" for row in held))
    endless = ["--kind", "maximal", "--min-count", "30", "--max-patterns", "1000000000"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "stream_fim", "mine", path, *endless],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        try:
            os.close(terminal)
            shown = b""
            while shown.count(b"pass 1") < 3:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
            os.close(screen)
