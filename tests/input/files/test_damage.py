"""Good records among a great many damaged ones, in a process with a cap on memory and time."""

import json
import random
import resource
import subprocess
import sys
from collections import Counter

import pytest

DAMAGED = 35_000
MEMORY_BYTES = 2 << 30
_JUNK = [
    b'"',
    b",",
    b"\0",
    b"\xff",
    b"\r",
    b"[",
    b"{",
    b"\\",
    b"-",
    b"9" * 400,
    b"1e999",
    b"null",
    b";",
    b"\xd9\xa1",
]


def message(number, items):
    lines = [{"sku": item, "quantity": 1} for item in items]
    return json.dumps({"id": number, "time": "2026-03-01T09:30:00Z", "items": lines}).encode()


def table_rows(number, items):
    return "\n".join(f"{number},2026-03-01 09:30,1,{item}" for item in items).encode()


def basket_row(_, items):
    return ",".join(items).encode()


def damaged(record, rng):
    start = rng.randrange(len(record))
    junk = rng.choice(
        [
            b"",
            rng.choice(_JUNK),
            rng.choice(_JUNK) * 3,
            rng.randbytes(5),
            b"[" * 2000 * (start == 0),
        ]
    )
    rest = rng.choice([record[start:], record[start + 3 :], b""])
    return (record[:start] + junk + rest).replace(b"\n", b"")


@pytest.mark.parametrize(
    ("name", "header", "write"),
    [
        ("sales.jsonl", b"", message),
        ("lines.csv", b"receipt,time,quantity,item\n", table_rows),
        ("baskets.csv", b"", basket_row),
    ],
)
def test_damaged_records_change_no_count_of_the_good_ones(tmp_path, name, header, write):
    rng = random.Random(0)
    records, counts = [], Counter()
    for number in range(DAMAGED):
        counts.update(items := [f"good{n}" for n in rng.sample(range(40), 2)])
        records += [write(f"g{number}x", items), damaged(write(f"b{number}", ["bad"]), rng)]
    (path := tmp_path / name).write_bytes(header + b"\n".join(records))
    options = ["--window=200000", "--slide=200000", "--min-count=100", "--max-length=1"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "stream_fim",
            "replay",
            path,
            *options,
            "--rejects",
            tmp_path / "rejects",
        ],
        capture_output=True,
        timeout=300,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES)),
    )
    assert done.returncode == 0, done.stderr
    events = [json.loads(line) for line in done.stdout.split(b"\n") if b"itemset.entered" in line]
    found = {event["items"][0]: event["count"] for event in events}
    assert {item: found[item] for item in counts} == counts
    assert len((tmp_path / "rejects").read_bytes().splitlines()) > DAMAGED // 100
