import json
import random
import re
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

import pytest

from stream_fim.cli.output import Printer
from stream_fim.events.types import ItemsetEntered
from tests import needs, oracle
from tests.kafka.rig import until
from tests.web import client

COMMAND = [sys.executable, "-m", "stream_fim", "replay"]
pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")
EXACT = ["--tolerance", 0, "--min-count", 3]


def applied(events):
    model = oracle.Model()
    for event in events:
        model.apply(event)
    return model


@pytest.fixture
def replay(command):
    return partial(command, "replay")


def shopping(count, seed=0):
    rng = random.Random(seed)
    return [
        [f"i{int(rng.expovariate(0.1))}" for _ in range(rng.randint(1, 6))] for _ in range(count)
    ]


def written(path, baskets, timed=False):
    """As JSON Lines, and if timed, a minute apart give or take ten."""
    rng = random.Random(0)
    times = [{"time": 1_700_000_000 + 60 * (n + rng.randint(-10, 10))} for n in range(len(baskets))]
    messages = (
        {"items": items} | (time if timed else {})
        for items, time in zip(baskets, times, strict=True)
    )
    path.write_text("".join(f"{json.dumps(message)}\n" for message in messages))
    return path


def assert_is_model_of(events, baskets, min_count):
    model, frequent = applied(events), oracle.itemsets(baskets, min_count, max_length=3)
    assert model.itemsets == frequent
    assert model.rules == oracle.rules(frequent, len(baskets))


def test_the_events_of_retail_give_exactly_its_last_window(replay):
    path = needs.public_data("retail.dat")
    result = replay(
        path,
        "--window",
        20000,
        "--slide",
        500,
        "--tolerance",
        0,
        "--select",
        "all",
        "--emit",
        "itemsets,rules,windows",
    )
    baskets = [line.split() for line in path.read_text().splitlines()]
    window = baskets[-19_500 - len(baskets) % 500 :]
    assert_is_model_of(result.events, window, min_count=99)
    assert "Read 88,162 records: 88,162 counted, 0 rejected." in result.err
    assert "max_length 3" in result.err


@pytest.mark.parametrize(("timed", "window"), [(False, "400"), (True, "10h")])
def test_after_kills_no_event_is_lost_and_a_repeated_one_is_the_same(
    replay, tmp_path, timed, window
):
    path = written(tmp_path / "sales.jsonl", shopping(2500), timed)
    arguments = list(map(str, [path, "--window", window, *EXACT]))
    expected = replay(*arguments).out.splitlines()
    seen = []
    for wanted in (len(expected) // 5, len(expected) // 3, None):
        command = [*COMMAND, *arguments, "--state", tmp_path / "state"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            lines = list(islice(process.stdout, wanted))
            if wanted:
                process.kill()
            lines += process.stdout
        assert process.returncode == (-9 if wanted else 0)
        seen += [line[:-1] for line in lines if line.endswith("\n")]
    assert list(dict.fromkeys(seen)) == expected
    assert len(seen) < 1.2 * len(expected)


def test_a_state_takes_each_record_once_as_files_come_grow_and_are_replaced(replay, tmp_path):
    baskets, days = shopping(400), tmp_path / "days"
    days.mkdir()
    arguments = [days, "--window", 1000, "--slide", 50, "--state", tmp_path / "state", *EXACT]
    events = []
    for name, start, stop in [("a", 0, 100), ("b", 100, 200), ("b", 100, 300), ("a", 300, 400)]:
        written(days / f"{name}.jsonl", baskets[start:stop])
        events += replay(*arguments).events
        assert_is_model_of(events, baskets[:stop], min_count=3)
    again = replay(*arguments)
    assert (again.status, again.out) == (0, "")
    assert "Passed over 300 records" in again.err


def test_a_resaved_export_gives_the_very_same_events(replay, tmp_path):
    start = datetime(2024, 3, 10)
    lines = [
        (n, start + timedelta(hours=n // 3), f"{item}é", 1.5)
        for n, basket in enumerate(shopping(300))
        for item in basket
    ]
    clean = "order,time,item,qty\n" + "".join(f"{n},{t},{i},{q}\n" for n, t, i, q in lines)
    random.Random(0).shuffle(lines)
    rows = (f"{t:%H:%M};{t:%d.%m.%Y}; {i} ;1,5;{n}\r\n" for n, t, i, _ in lines)
    resaved = "Sales\r\n;;;;\r\nTIME;DATE;Product;Quantity;Receipt No.\r\n" + "".join(rows)
    (tmp_path / "clean.csv").write_bytes(clean.encode())
    (tmp_path / "resaved.csv").write_bytes(resaved.encode("cp1252"))
    for window in ("1d", "80"):
        first, second = (replay(path, "--window", window, *EXACT) for path in tmp_path.iterdir())
        assert first.out == second.out
        assert "rule.entered" in first.out


def test_standard_input_is_taken_as_it_arrives_and_a_file_in_time_order(replay, tmp_path):
    times = ["12:00", "12:20", "12:20", "12:05", "12:15"]
    text = "".join(f'{{"items": ["tea"], "time": "2026-03-01T{time}Z"}}\n' for time in times)
    (path := tmp_path / "sales.jsonl").write_text(text)
    window = ["--window", "10m", "--slide", "1m"]
    assert "1 late, first at standard input:4" in replay("-", *window, stdin=text.encode()).err
    assert "5 counted, 0 rejected" in replay(path, *window).err


def test_a_pipe_gives_events_before_it_ends_and_can_be_interrupted():
    command = [*COMMAND, "-", "--window", "2", "--slide", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'["tea"]\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["baskets"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130


def test_only_the_rejects_file_has_the_originals(replay, tmp_path):
    good, bad = '{"id": 1, "items": ["tea"]}', '{"customer": "Ms Secret", "items": "tea"}'
    (path := tmp_path / "sales.jsonl").write_text("\n".join([good, good, "[]", bad]))
    for form in ("jsonl", "table"):
        result = replay(path, "--rejects", rejects := tmp_path / f"{form}.out", "--format", form)
        assert "bad_items" in result.out
        assert "Secret" not in result.out + result.err
    assert "Read 4 records: 1 counted, 1 empty, 1 duplicate, 1 rejected." in result.err
    kept = json.loads(rejects.read_text())
    assert (kept["original"], kept["position"]) == (bad, 4)
    assert stat.S_IMODE(rejects.stat().st_mode) == 0o600
    assert replay(path, "--rejects", path).status == 2


@pytest.mark.parametrize(
    ("text", "options", "status", "advice"),
    [
        ("", [], 2, "no baskets: the input has no records"),
        ("order,item,qty\n1,tea,-1\n", [], 2, "check --item-column and --quantity-column"),
        ("tea,jam\n", ["--window", "7d"], 2, "give --time-column"),
        ("order,item\n1,tea\n", ["--scope", "store"], 2, "no column is store"),
        ("tea,jam\n", ["--scope", "store"], 0, "no record has a store"),
        ('{"items": ["tea"]}\n', ["--attributes", "chanel"], 0, "no record has a chanel"),
        ("tea,jam\n", [], 0, "Nothing sells together beyond chance"),
        ("tea,jam\n", ["--select", "all"], 0, "No item is in 10 baskets. Try a lower --min-count"),
        ("tea\njam\n", ["--min-count", 1], 0, "No rule passes"),
    ],
)
def test_finding_nothing_comes_with_a_reason(
    replay, caplog, tmp_path, text, options, status, advice
):
    (path := tmp_path / "sales.csv").write_text(text)
    result = replay(path, *options)
    assert (result.status, advice in result.err + caplog.text) == (status, True), result.err


def test_a_table_shows_names_as_text_and_only_the_top_of_a_large_slide(capsys):
    names = {"i1999": "[red]Tea\x1b[2J\n"}
    events = [
        ItemsetEntered("", "all", 1, None, (f"i{n}",), n, 2000, n / 2000, names)
        for n in range(2000)
    ]
    Printer("table", rows=2).print(events)
    _, first, _, rest = capsys.readouterr().out.splitlines()
    assert first.startswith(r"  + itemset  [red]Tea\x1b[2J\n  count 1,999")
    assert rest == "  and 1,998 itemset.entered"


@contextmanager
def served(*arguments):
    """The address of a replay's dashboard, once its files have ended."""
    command = [*COMMAND, *map(str, arguments), "--serve", "--http", "127.0.0.1:0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            url = next(filter(None, (re.search(r"http://\S+", line) for line in process.stderr)))[0]
            next(line for line in process.stderr if line.startswith("Sent"))
            until(lambda: client.get(url, "/api/status")["state"] == "ended")
            yield url
        finally:
            process.terminate()
        assert (process.wait(timeout=60), process.stderr.read()) == (0, "")


def test_the_dashboard_of_a_resumed_state_has_the_whole_model(replay, tmp_path):
    path = written(tmp_path / "a.jsonl", shopping(200))
    arguments = [path, "--state", tmp_path / "state", *EXACT]
    model = applied(replay(*arguments).events)
    with served(*arguments) as url:
        itemsets = client.results(url, "itemsets", limit=1000)
    assert {tuple(itemset["items"]): itemset["count"] for itemset in itemsets} == model.itemsets


def page_of(*arguments):
    with served(*arguments) as url:
        return {
            "alerts": client.results(url, "alerts"),
            "rejected": client.get(url, "/api/status")["rejected"],
            "chart": client.results(url, "history", item="i0"),
        }


def test_a_dashboard_that_is_run_again_shows_the_same_past(replay, tmp_path):
    baskets = shopping(12_000)
    for start, stop, item in (5000, 5600, "i0"), (11_400, 12_000, "i1"):  # sold out
        baskets[start:stop] = [[i for i in basket if i != item] for basket in baskets[start:stop]]
    baskets[7] = "no list"
    arguments = [path := tmp_path / "a.jsonl", "--window", 4000, "--max-length", 1, "--state"]
    written(path, baskets)
    page = page_of(*arguments, tmp_path / "served")
    assert {"open", "reverted"} <= {alert["status"] for alert in page["alerts"]}
    assert page["rejected"] == {"bad_items": 1} and len(page["chart"]) > 3
    assert page_of(*arguments, tmp_path / "served") == page

    # Runs with no dashboard keep the alerts too, also one that is open between two of them.
    for stop in 5600, len(baskets):
        written(path, baskets[:stop])
        events = replay(*arguments, tmp_path / "unserved").events
    ended = {event["shift_id"] for event in events if event["type"] == "item.settled"}
    assert ended - {event["id"] for event in events}
    later = page_of(*arguments, tmp_path / "unserved")
    assert later["rejected"] == page["rejected"]
    assert ended <= {alert["id"] for alert in later["alerts"] if alert["status"] != "open"}
