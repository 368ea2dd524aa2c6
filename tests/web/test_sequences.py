from playwright.sync_api import expect

from stream_fim import Miner
from stream_fim.events.keys import Key
from tests.web import events
from tests.web.client import request, results
from tests.web.pages import MARKUP, view

HISTORIES = 3 * [["tea", "jam"]] + 3 * [["tea"]] + 2 * [["=pen", MARKUP]]


def mined():
    baskets = [{"customer": n, "items": [i]} for n, items in enumerate(HISTORIES) for i in items]
    miner = Miner(window=20, slide=20, min_count=2, emit=["sequences"])
    return miner.add(baskets) + miner.flush()


def test_sequences_can_be_sorted_searched_exported_and_withdrawn(server):
    def listed(**query):
        return [result["sequence"] for result in results(server.url, "sequences", **query)]

    server.apply(mined())
    assert listed() == [["tea", "jam"], ["=pen", MARKUP]]
    assert listed(sort="confidence", limit=1) == listed(min_confidence=0.6) == [["=pen", MARKUP]]
    assert listed(q="JA") == listed(item="Tea") == [["tea", "jam"]]
    with request(server.url, "/api/sequences", format="csv") as response:
        _, first, second = response.read().decode().splitlines()
    assert first == '"tea, then jam",3,6,8,0.375,0.5'
    assert second.startswith("\"'=pen, then")
    server.apply([Key("all", sequence=("tea", "jam"))])
    assert listed() == [["=pen", MARKUP]]


def test_the_dashboard_shows_sequences_only_when_there_are_any(page, server):
    server.apply(published := mined())
    page.goto(server.url + view("together"))
    first = page.locator("#sequences tbody tr").first.locator("td")
    expect(first).to_have_text(["tea", "jam", "50%", "38%", "3"])
    page.locator("#sequences").get_by_role("link", name="How often").click()
    expect(first).to_have_text(["=pen", MARKUP, "100%", "25%", "2"])
    page.get_by_role("searchbox").fill("caviar")
    expect(page.locator("#sequences")).to_contain_text("No sequence matches")
    gone = [Key("all", sequence=event.sequence) for event in published]
    server.apply([*gone, *events.mined(6 * [["jam", "tea"]])])
    expect(page.locator("#sequences")).to_be_hidden()
    expect(page.locator("#rules")).to_be_visible()
