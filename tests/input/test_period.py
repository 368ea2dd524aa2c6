from datetime import UTC, date, datetime

import polars as pl
import pytest

from stream_fim import mine, read
from stream_fim.errors import UsageError
from stream_fim.input.files.reader import read_files
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.replay import Replay

# Out of order, and the second receipt's lines straddle midnight.
LINES = pl.DataFrame(
    [
        (1, "2026-03-03 00:00", "c"),
        (2, "2026-03-01 23:59", "a"),
        (2, "2026-03-02 00:01", "b"),
        (3, "2026-03-02 00:00", "d"),
        (4, "2026-03-02 23:59", "e"),
    ],
    ["receipt", "time", "product"],
    orient="row",
)


@pytest.mark.parametrize(
    ("given", "items"),
    [
        ({"since": "2026-03-02"}, "cde"),
        ({"until": date(2026, 3, 2)}, "ab"),
        ({"since": "2026-03-02", "until": "2026-03-03", "timezone": "Asia/Tokyo"}, "de"),
        ({"since": datetime(2026, 3, 2, tzinfo=UTC), "timezone": "Asia/Tokyo"}, "ce"),
    ],
)
def test_whole_baskets_are_read_from_since_and_before_until(given, items):
    batch = read(LINES, **given)
    assert sorted(batch.names[code] for code in batch.items.values) == list(items)
    assert mine(LINES, min_count=1, **given).baskets == len(batch)


def test_a_period_that_cannot_be_applied_is_refused():
    for data, given, message in [
        (LINES, {"since": "1/3/2026"}, "since must be a date"),
        (LINES, {"since": "2026-03-02", "until": "2026-03-02"}, "must be before"),
        (LINES.drop("time"), {"until": "2026-03-02"}, "need times"),
        ([["tea"]], {"until": "2026-03-02"}, "for files and frames"),
    ]:
        with pytest.raises(UsageError, match=message):
            mine(data, **given)


def test_replays_of_other_periods_into_one_state_take_each_record_once(tmp_path):
    LINES.write_csv(path := tmp_path / "sales.csv")
    for given, taken, left_out in [
        ({"until": "2026-03-02"}, 1, 3),
        ({"until": "2026-03-03"}, 2, 1),
        ({}, 1, 0),
        ({"since": "2026-03-02"}, 0, 1),
    ]:
        feed = read_files(path, ReadSettings(**given))
        with Store(tmp_path / "state") as store:
            (run := Replay(feed, StreamSettings(emit="windows"), store, [])).run()
        assert run.stream.account.read == run.stream.account.counted == taken
        assert (feed.period.left_out, run.bookmarks.skipped) == (left_out, 4 - left_out - taken)
