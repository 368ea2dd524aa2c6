"""The page as a whole: its address, its state, its clock and its width."""

from threading import Event

from msgspec.structs import replace
from playwright.sync_api import expect

from stream_fim.web import feed
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings
from tests.web import events
from tests.web.pages import pick, view, watched
from tests.web.test_together import SHOP

STORES = [*events.mined(SHOP), *events.mined([["ale", "nuts"]], scope="store=Quay")]


def test_the_address_holds_the_view_and_back_works(page, server):
    server.apply(STORES)
    page.goto(server.url + view("together"))
    rows = page.locator("#rules tbody tr")
    page.get_by_role("searchbox").press_sequentially("tea")
    expect(rows).to_have_count(1)
    page.go_back()
    expect(rows).to_have_count(4)
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.goto(server.url + view("together", scope="store=Quay"))
    expect(rows.locator("td").first).to_have_text("ale")
    page.goto(server.url + view("together", scope="store=Atlantis"))
    expect(page.locator("h1")).to_have_text("Nothing from Atlantis")
    pick(page, "Store", "all")
    expect(rows).to_have_count(4)
    page.goto(server.url + view("together", sort="colour"))
    expect(page.locator("#waiting")).to_contain_text("sort must be one of")


def test_it_says_when_it_is_catching_up_empty_or_cut_off_and_recovers(page):
    with Server(WebSettings(http="127.0.0.1:0"), "catching_up") as server:
        page.goto(server.url + view("together"))
        expect(page.locator("#waiting")).to_contain_text("Catching up")
        server.set_state("live")
        expect(page.locator("#waiting")).to_contain_text("Waiting for baskets")
        server.apply(STORES)
        expect(page.locator("#rules tbody tr")).to_have_count(4)
    expect(page.locator("#notice")).to_contain_text("The server is not answering")
    expect(page.get_by_role("status")).to_have_text("Stale")
    page.goto(server.url + view("together", scope="store=Quay"))
    expect(page.locator("h1")).to_have_text("Nothing to show")
    with Server(WebSettings(http=server.url)) as server:
        server.apply(STORES)
        expect(page.locator("#rules tbody tr")).to_have_count(1)
        expect(page.get_by_role("status")).to_have_text("Live")


def test_a_stalled_server_is_stale_until_it_answers(page, server):
    server.apply(STORES)
    page.goto(server.url)
    expect(page.get_by_role("status")).to_have_text("Live")
    server._loop.call_soon_threadsafe((stall := Event()).wait)
    try:
        expect(page.get_by_role("status")).to_have_text("Stale")
    finally:
        stall.set()
    expect(page.get_by_role("status")).to_have_text("Live")


def test_old_results_are_stale_and_on_the_shops_clock(page, server, monkeypatch):
    monkeypatch.setattr(feed, "_PATIENCE_S", 0)
    window = events.window(time="2011-03-01T02:00:00Z")
    server.apply([replace(window, start="2011-02-01T02:00:00Z", slide_ms=3_600_000)])
    page.goto(server.url + view("trust"))
    expect(page.locator("#notice")).to_contain_text("No results have come")
    expect(page.locator("#window")).to_contain_text("28 days to 1 Mar 2011, 02:00")
    server.apply([replace(window, timezone="Asia/Tokyo")])
    expect(page.locator("#trust")).to_contain_text("to 1 Mar 2011, 11:00")


def test_every_view_fits_a_phone_and_takes_the_token_as_a_password(browser):
    token, name = "sixteen characters", "unbroken" * 20
    phone = {"viewport": {"width": 375, "height": 740}}
    with (
        Server(WebSettings(http="127.0.0.1:0", token=token)) as server,
        watched(browser, http_credentials={"username": "me", "password": token}, **phone) as page,
    ):
        server.apply([*events.mined([*SHOP, [name, "ale"]]), shift := events.lift_shift(name)])
        server.apply([events.window(scope=f"store={name}")])
        for card in "today", "incident", "together", "products", "product", "basket", "trust":
            item = name if card == "product" else ()
            page.goto(server.url + view(card, id=shift.id, item=item, basket=name))
            expect(page.locator("#rules" if card == "together" else f"#{card}")).to_be_visible()
            expect(page.locator("html")).to_have_js_property("scrollWidth", 375)
