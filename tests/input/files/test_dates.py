from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from stream_fim.errors import UsageError
from tests.input.files.helpers import baskets_in, batch_in


def ms(*parts):
    return round(datetime(*parts, tzinfo=UTC).timestamp() * 1000)


def table(*times, header="date"):
    return f"order;item;{header}\n" + "".join(f"{n};tea;{t}\n" for n, t in enumerate(times))


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 21:30:00",
        "2026-03-14T21:30",
        "2026-03-14T21:30:00.000Z",
        "2026-03-14 23:30:00+02:00",
        "2026-03-14 16:30 -0500",
        "2026-03-14 21:30:00 UTC",
        "2026/3/14 21:30",
        "14/03/2026 21:30",
        "14.03.26, 21:30:00",
        "3/14/2026 9:30 PM",
        "3/14/26 9:30:00 p.m.",
        "14-Mar-26 21:30",
        "March 14, 2026 9:30pm",
        "Sat, 14 Mar 2026 21:30:00 GMT",
        "Sat Mar 14 21:30:00 2026",
        "20260314213000",
        "20260314T2130Z",
        "1773523800",
        "1773523800000",
        "46095.895833333",
    ],
)
def test_usual_spellings_give_one_time(saved, text):
    assert batch_in(saved(table(text))).times.tolist() == [ms(2026, 3, 14, 21, 30)]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14;21:30:00",
        "14.03.2026;21.30",
        "20260314;2130",
        "3/14/2026;9:30 PM",
        "2026-03-14 00:00:00;1899-12-31 21:30:00",
        "46095;0,895833333",
        "2026-03-14;2026-03-14 21:30",
    ],
)
def test_date_and_time_can_be_in_two_columns(saved, text):
    path = saved(table(text, header="Date;Time"))
    assert batch_in(path).times.tolist() == [ms(2026, 3, 14, 21, 30)]


@pytest.mark.parametrize(
    "text", ["soon", "March 2026", "2026-13-01", "2026-03-14 25:00", "7", "1/1/0001"]
)
def test_what_is_no_whole_date_is_rejected(saved, text):
    assert "bad_time" in baskets_in(saved(table("2026-03-14", text)))


def test_day_and_month_are_not_guessed(saved):
    path = saved(table("01/02/2026", "03/04/2026"))
    with pytest.raises(UsageError, match=r"01/02/2026 could be .* --date-order"):
        batch_in(path)
    assert batch_in(path, {"date_order": "mdy"}).times[0] == ms(2026, 1, 2)


def test_a_later_file_settles_the_order(saved):
    paths = [
        saved(table("01/02/2026"), "a.csv"),
        saved(table("13/02/2026", header="Date"), "b.csv"),
    ]
    assert batch_in(paths).times.tolist() == [ms(2026, 2, 1), ms(2026, 2, 13)]


def test_both_orders_in_one_file_get_a_message(saved):
    with pytest.raises(UsageError, match="some dates are day first and some month first"):
        batch_in(saved(table("13/02/2026", "02/14/2026")))


def test_the_zone_places_only_times_without_an_offset(saved):
    path = saved(table("2026-01-10 12:00", "2026-07-10 12:00", "2026-07-11 12:00Z"))
    times = batch_in(path, zone=ZoneInfo("Europe/Berlin")).times.tolist()
    assert times == [ms(2026, 1, 10, 11), ms(2026, 7, 10, 10), ms(2026, 7, 11, 12)]
