"""Incidents, in the API and in a browser."""

from datetime import datetime

from msgspec.structs import asdict, replace
from playwright.sync_api import expect

from stream_fim.events.types import Impact, ItemSettled, ItemUpdated
from tests.web import events
from tests.web.client import get, results
from tests.web.pages import MARKUP, chart, exported, pick, view

DAY_MS = 86_400_000
MARCH_MS = round(datetime.fromisoformat("2026-03-01T00:00:00Z").timestamp() * 1000)


def trend(first_day, *supports):
    return [(MARCH_MS + day * DAY_MS, value) for day, value in enumerate(supports, first_day)]


def later(kind, shift, day, **fields):
    head = events.head(shift.scope, day, f"2026-03-{day:02}T12:00:00Z")
    return kind(**asdict(shift) | head | fields, shift_id=shift.id)


def checked(**where):
    return replace(events.window(**where), checked=True)


def test_an_incident_shows_its_latest_figures_and_then_how_it_ended(page, server):
    server.apply([checked()])
    page.goto(server.url)
    expect(page.locator("#today")).to_contain_text("Nothing unusual")
    shift = events.item_shift(now=0.05, trend=trend(-2, 0.1, 0.1, 0.05), impact=Impact(-50))
    server.apply([shift])
    page.get_by_role("link", name="Sales of oil are 50% lower").click()
    stopped = events.item_shift(trend=trend(-1, 0.1, 0.05, 0, 0), impact=Impact(-300, -900.0))
    fields = {name: getattr(stopped, name) for name in ("now", "ratio", "trend", "impact")}
    server.apply([later(ItemUpdated, shift, 3, **fields)])
    expect(page.locator("h1")).to_have_text("Sales of oil have stopped")
    expect(page.locator("#course")).to_contain_text("As of 3 Mar 2026, 12:00: In 0 of")

    fields |= {"trend": trend(1, 0, 0, 0, 0.1), "headline": "Sales of oil stopped, and are back"}
    end = later(ItemSettled, shift, 5, outcome="reverted", ended="2026-03-04T06:00:00Z", **fields)
    server.apply([end, checked(seq=99, time="2026-12-31T00:00:00Z")])
    facts = "Back to normal", "1 Mar 2026, 06:00", "4 Mar 2026, 06:00", "3 days"
    impact = "\N{MINUS SIGN}900 in sales, \N{MINUS SIGN}300 baskets"
    expect(page.locator("#incident dd")).to_have_text([*facts, impact])
    points = chart(page, "#course", "chart => chart.getOption().series[0].data")
    assert points == list(map(list, trend(-2, 0.1, 0.1, 0.05, 0, 0, 0, 0.1)))


def test_hundreds_of_incidents_are_ranked_searched_and_all_reachable(page, server):
    shifts = [events.item_shift(f"oil {n}.", impact=Impact(-n)) for n in range(1, 351)]
    server.apply([*shifts, events.lift_shift(MARKUP), checked()])
    page.goto(server.url)
    titles = page.locator(".incident .title")
    expect(titles.first).to_have_text("Sales of oil 350. have stopped")
    page.get_by_label("To", exact=True).focus()
    for _ in range(4):  # A date's month, day and year, and its calendar.
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(titles.nth(1)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_label("Previous page")).to_be_focused()
    assert [row["impact_baskets"] for row in exported(page)] == list(map(str, range(350, -1, -1)))

    page.goto(server.url + view("today", page=99))
    expect(page.locator("#page")).to_have_text("346–351 of 351")
    expect(titles.last).to_contain_text(MARKUP)
    page.get_by_role("searchbox").fill("oil 127.")
    expect(titles).to_have_text(["Sales of oil 127. have stopped"])
    page.get_by_label("Kind").select_option("pair")
    expect(page.locator("#today")).to_contain_text("No incident matches")


def test_an_incident_stays_chosen_from_store_to_store(page, server):
    stores = {f"store={name}": size for name, size in (("1547", 5), ("184", 30), ("2", 0))}
    shifts = [events.item_shift(scope=s, impact=Impact(-n)) for s, n in stores.items() if n]
    other = events.item_shift("ale", scope="store=1547", impact=Impact(-9))
    chain = events.item_shift(impact=Impact(-40))
    server.apply([chain, *shifts, other, checked(), *(checked(scope=name) for name in stores)])
    page.goto(server.url)
    page.get_by_role("link", name="Sales of oil have stopped (in 2 stores)").click()
    expect(page.locator("#stores .title")).to_have_text(["All stores", "Store 184", "Store 1547"])
    expect(page.locator("#stores")).to_contain_text("2 stores of 3")
    page.get_by_role("link", name="Store 1547").click()
    expect(page.locator("h1")).to_have_text("Sales of oil have stopped (in store 1547)")
    page.get_by_role("combobox", name="Store").click()
    names = ["All stores", "Store 2", "Store 184", "Store 1547"]
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(names)
    pick(page, "Store", "2")
    expect(page.locator("#incident")).to_contain_text("Store 2 has no alert for this")


def test_the_page_says_when_nothing_was_checked(page, server):
    server.apply([replace(events.window(), checked=False, filled=0.25)])
    page.goto(server.url)
    expect(page.locator("#today .empty")).to_contain_text("Nothing was checked: the miner")
    expect(page.locator("#window")).to_contain_text("the window is 25% filled")
    page.goto(server.url + view("today", scope="store=Quay"))
    expect(page.locator("#today .empty")).to_contain_text("there are no baskets from Quay")


def test_incidents_are_filtered_by_state_kind_category_and_the_shops_dates(server):
    def found(**query):
        return [result["items"][0]["item"] for result in results(server.url, "incidents", **query)]

    oil = events.item_shift(categories={"oil": ("aisle:fats",)}, began="2026-02-27T16:00:00Z")
    end = later(ItemSettled, oil, 5, outcome="reverted", ended="2026-03-02T16:00:00Z")
    ale = events.item_shift("ale", now=0.5, names={"ale": "Pale Ale"}, impact=Impact(9))
    server.apply([oil, end, ale, events.lift_shift(), replace(checked(), timezone="Asia/Tokyo")])
    assert found() == ["ale", "jam", "oil"]
    assert found(status="open") == found(since="2026-03-04") == ["ale", "jam"]
    assert found(status="settled") == found(kind="fall") == found(category="aisle:fats") == ["oil"]
    assert found(since="2026-03-03", until="2026-02-28") == ["oil"]
    assert found(until="2026-02-27") == found(q="pale jam") == []
    assert found(q='"pale ale"') == found(kind="rise") == found(item="ale") == ["ale"]
    assert "a date such as" in get(server.url, "/api/incidents", 400, since="March")["error"]
    assert "no incident" in get(server.url, "/api/incident", 404, id="old")["error"]
