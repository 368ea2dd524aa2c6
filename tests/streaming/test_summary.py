"""What `window.closed` says of the figures that it follows."""

from stream_fim import Miner

HOUR_S = 3600


def test_it_says_how_much_of_a_time_window_is_filled_and_on_whose_clock():
    miner = Miner(window="8h", slide="1h", timezone="Asia/Tokyo", min_count=2)
    baskets = [{"items": ["tea"], "time": 1_700_002_800 + HOUR_S * hour} for hour in range(12)]
    windows = [e for e in miner.add(baskets) + miner.flush() if e.type == "window.closed"]
    assert [window.filled for window in windows] == [min(n / 8, 1) for n in range(1, 13)]
    assert {(w.timezone, w.slide_ms, w.tolerance) for w in windows} == {
        ("Asia/Tokyo", 1000 * HOUR_S, 0.1)
    }


def test_it_says_whether_the_window_was_checked_for_shifts():
    def summaries(**settings):
        events = Miner(window=200, slide=50, min_count=2, **settings).add(150 * [["tea"]])
        return [(e.filled, e.checked) for e in events if e.type == "window.closed"]

    assert summaries() == [(0.25, False), (0.5, True), (0.75, True)]
    assert summaries(emit=["windows"]) == [(0.25, False), (0.5, False), (0.75, False)]
