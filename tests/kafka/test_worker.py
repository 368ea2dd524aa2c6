import json

from tests import needs
from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT, NOON
from tests.kafka.verifier import OUTPUTS, assert_exact


def test_retail_comes_out_exact_also_after_a_restart_in_mid_feed(kafka, start, verify):
    path = needs.public_data("retail.dat")
    baskets = [line.split() for line in path.read_text().splitlines()]
    flags = ("--window", 20_000, "--slide", 500, "--tolerance", 0, "--select", "all")
    flags += ("--emit", "itemsets,rules,windows")
    sent = rig.run("produce", kafka, path)  # Having no times, it goes to one partition.
    assert f"{len(baskets):,}" in sent.stderr

    first = start(*flags, *rig.SOON_MISSED)
    verifier = verify(first)
    rig.until(lambda: first.check() or (verifier.poll() and verifier.events["windows"]))
    first.kill()
    verifier.workers = [start(*flags)]

    slides = len(baskets) // 500
    verifier.wait(lambda: len(verifier.events["windows"]) == slides)
    assert_exact(verifier.models["all"], baskets[: slides * 500][-20_000:], min_count=100)


def test_each_store_has_its_own_window_however_the_input_is_keyed(kafka, start, verify):
    messages = feeds.receipts(3001)
    rig.create_input(kafka, 4)
    flags = ("--window", "20m", "--slide", "1m", "--scope", "store", "--shards", 3, *EXACT)
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        rig.send_quickly(kafka, messages[number::4], number, codec)

    verifier = verify(*(start(*flags, state=name) for name in "ab"))
    for scope in ["all", *(f"store=s{n}" for n in range(5))]:
        model = verifier.window(scope, end=rig.iso(NOON + 3000))
        assert_exact(model, feeds.in_window(messages, model.window), min_count=5)
    held = sum(len(m.itemsets) + len(m.rules) for m in verifier.models.values())
    assert sum(e["type"] != "related.updated" for e in verifier.compacted.values()) == held
    assert not verifier.events["rejected"]


def test_a_worker_gives_the_events_of_replay(kafka, start, verify, tmp_path):
    messages = [
        receipt | {"attributes": {"channel": "web" if n % 3 else "till", "age": 18 + n % 60}}
        for n, receipt in enumerate(feeds.receipts(1201))
    ]
    messages.insert(900, feeds.at(9, "tea", "late but counted"))
    messages.insert(900, feeds.at(1, "tea", "too late"))
    (taxonomy := tmp_path / "aisles.csv").write_text("product,aisle\ntea,drinks\ngin,drinks\n")
    flags = ("--window", "10m", "--slide", "1m", "--min-count", 20, "--taxonomy", taxonomy)
    flags += ("--attributes", "channel,hour,age", "--bins", "age=frequency:3")
    rig.create_input(kafka, 1)
    rig.send(kafka, messages)
    verifier = verify(start(*flags))
    lines = "\n".join(map(json.dumps, messages))
    replayed = [json.loads(line) for line in rig.replay("-", *flags, input=lines).splitlines()]

    last = verifier.window(end=rig.iso(NOON + 1200)).window["seq"]
    published = [e for topic in set(OUTPUTS) - {"rejected"} for e in verifier.events[topic]]
    expected = [e for e in replayed if e["seq"] <= last and e["type"] != "basket.rejected"]
    assert {e["id"]: e for e in published} == {e["id"]: e for e in expected}
    items = {item for event in verifier.events["itemsets"] for item in event["items"]}
    assert {"aisle:drinks", "channel=web", "hour=12"} < items
    assert sum(item.startswith("age=") for item in items) == 3
    verifier.wait(lambda: verifier.events["rejected"])
    [late] = verifier.events["rejected"]
    assert (late["reason"], late["position"]) == ("late", 900)
    assert "too late" in late["original"]


def test_bad_records_are_rejected_and_aborted_ones_are_not_read(kafka, start, verify):
    rig.create_input(kafka, 1)
    with rig.transaction(kafka, commit=False) as till:
        rig.send_with(till, kafka, [["aborted"]])
    naive = {"time": "2011-03-08 12:00", "items": ["tea"]}
    huge = ["x" * 2_000_000]
    records = [["tea", "jam"], b"\xff Ms Secret", {"items": "tea"}, naive, huge, [], ["tea"]]
    rig.send(kafka, records, compression_type="gzip", max_request_size=1 << 22)
    worker = start("--window", 2, "--slide", 2, "--min-count", 1)

    verifier = verify(worker)
    assert verifier.window(baskets=2).itemsets == {("tea",): 2, ("jam",): 1, ("jam", "tea"): 1}
    verifier.wait(lambda: len(verifier.events["rejected"]) == 4)
    garbled, _, zoneless, oversized = verifier.events["rejected"]
    assert (garbled["source"], garbled["position"]) == (f"{kafka.topic}/0", 3)
    assert "Ms Secret" in garbled["original"]
    assert "timezone" in zoneless["detail"]
    assert oversized["reason"] == "too_large"
    rig.until(lambda: worker.metric("stream_fim_records_total") == len(records))
    assert worker.metric("stream_fim_records_total", outcome="counted") == 2

    tailed = rig.run("tail", kafka, "--no-follow").stdout
    assert len(tailed.splitlines()) == sum(map(len, verifier.events.values()))
    assert "Secret" not in tailed + worker.log + rig.get(f"http://{worker.address}/metrics")[1]
    assert rig.get(f"http://{worker.address}/healthz")[0] == 200
    assert rig.get(f"http://{worker.address}/table/")[0] == 404
    worker.stop()
    assert [json.loads(line)["message"] for line in worker.log.splitlines()][-1] == "Stopped"


def test_a_lost_disk_and_new_thresholds_publish_only_differences(kafka, start, verify):
    # Names so long that a block's state is cut into pieces.
    baskets = [[*b, f"{n:04}" * 250] for n, b in enumerate(feeds.baskets(3000))]
    flags = ("--window", 2000, "--slide", 1000, "--tolerance", 0)
    rig.create_input(kafka, 1)
    rig.send(kafka, baskets[:2500])
    worker = start(*flags, "--min-count", 5)
    verifier = verify(worker)
    verifier.window(baskets=2000)
    rig.until(lambda: rig.is_empty(kafka, "batches"), "the internal topic to be trimmed")
    worker.stop()

    verifier.workers = [start(*flags, "--min-count", 20, state="another")]
    assert_exact(verifier.window(min_count=20), baskets[:2000], min_count=20)
    rig.send(kafka, baskets[2500:])
    verifier.wait(lambda: len(verifier.events["windows"]) == 4)
    assert_exact(verifier.models["all"], baskets[1000:], min_count=20)
