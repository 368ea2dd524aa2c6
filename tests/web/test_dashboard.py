"""The page in a real browser. Any script error, or request to another host, fails a test."""

import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from stream_fim import mine
from stream_fim.events.types import LiftSettled
from stream_fim.web.report import report
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings
from tests.web import events
from tests.web.client import results

SHOP = 6 * [["jam", "tea"]] + 4 * [["egg", "ham", "oil"]] + 3 * [["tea"]] + 2 * [["oil"]]
NAMES = {"tea": "Earl Grey"}
MARKUP = "</script><img src=x onerror=alert(1)><b>{b}</b>"


@pytest.fixture(params=["served", "saved"])
def show(request, page, server, tmp_path):
    """Opens some events as the live dashboard, or as a report."""

    def show(shown):
        server.apply(shown)
        file = tmp_path / "report.html"
        file.write_text(report(shown, MARKUP), "utf-8")
        page.goto(server.url if request.param == "served" else file.as_uri())

    return show


def test_an_alert_arrives_with_no_reload_and_later_settles(page, server):
    server.apply(events.mined(SHOP, names=NAMES))
    with page.expect_response(re.compile("api/events")):
        page.goto(server.url)
    expect(page.locator("#alerts")).to_contain_text("Nothing unusual")
    shift = events.lift_shift(names=NAMES)
    server.apply([shift])
    expect(page.locator(".alert")).to_contain_text("jam and Earl Grey sell together 2.5 times")
    expect(page.locator("#trend canvas")).to_be_visible()
    server.apply([events.lift_shift(kind=LiftSettled, outcome="reverted", shift_id=shift.id)])
    expect(page.locator(".alert")).to_contain_text("Back to normal")


def test_rules_can_be_searched_sorted_unfolded_and_paged(page, show):
    show(events.mined(SHOP, names=NAMES))
    rows = page.locator("tbody tr")
    expect(page.locator("#page")).to_have_text("1–8 of 8")
    page.get_by_label("Fold away 6 redundant rules").uncheck()
    expect(page.locator("#page")).to_have_text("1–10 of 14")
    page.get_by_label("Next page").click()
    expect(rows).to_have_count(4)
    page.get_by_role("searchbox").fill("grey")
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="How often").click()
    expect(rows.first.locator("td")).to_have_text(["jam", "Earl Grey", "100%", "1.7×", "6"])
    page.get_by_role("searchbox").fill("caviar")
    expect(page.locator("#no-rules")).to_have_text("No rule mentions “caviar”.")


def test_negative_rules_are_shown_on_request(page, show):
    show([*events.mined(SHOP), events.negative_rule("tea", "oil")])
    page.get_by_label("Show what they leave out").check()
    expect(page.locator("tbody td:nth-child(2)")).to_have_text(["not oil"])


def test_categories_and_ranges_are_put_in_words_and_not_offered(page, show):
    rule = events.rule(["age=[30,40)", "aisle:tea", "channel=web", "size=(-inf,3)"], ["mix 1:2"])
    window = replace(events.window(), prefixes=("age=", "aisle:", "channel=", "size="))
    lists = mine([["mix 1:2"]], taxonomy=[["product", "aisle"], ["mix 1:2", "tea"]]).events(
        ["related"]
    )
    show([rule, *next(lists), window])
    words = "age 30 to under 40 + any tea (aisle) + channel: web + size under 3"
    expect(page.locator("tbody td").first).to_have_text(words)
    expect(page.locator(".offer strong")).to_have_text(["mix 1:2"])


def test_a_basket_tried_by_keyboard_gets_the_apis_offers(page, server, show):
    show(events.mined(SHOP, names=NAMES))
    page.get_by_label("Add a product").fill("ham")
    page.keyboard.press("Enter")
    offers = [r.get("name", r["item"]) for r in results(server.url, "recommend", item="ham")]
    expect(page.locator(".offer strong")).to_have_text(offers)
    expect(page.locator(".offer").first).to_contain_text("In 100% of baskets with ham")
    expect(page.locator(".offer").last).to_contain_text("Best seller")
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#contents button")).to_have_text(["ham ×", "egg ×"])
    page.get_by_label("Add a product").fill("caviar")
    page.keyboard.press("Enter")
    expect(page.locator("#offers-title")).to_contain_text("Not known: caviar.")


def test_a_product_named_with_markup_is_shown_as_text(page, show):
    show([*events.mined(3 * [[MARKUP, "tea"]] + [["oil"]]), events.lift_shift(MARKUP)])
    expect(page.locator("tbody td").first).to_have_text(MARKUP)
    expect(page.locator(".offer strong").first).to_have_text(MARKUP)
    page.locator("#plot canvas").scroll_into_view_if_needed()
    page.evaluate(
        """async () => (await import("echarts")).getInstanceByDom(document.querySelector(
            "#plot .chart")).dispatchAction({type: "showTip", seriesIndex: 0, dataIndex: 0})"""
    )
    expect(page.locator("#plot .tip")).to_contain_text(MARKUP)
    expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_the_store_picker_changes_every_view(page, server):
    store = {"scope": "store=Quay"}
    server.apply([*events.mined(SHOP), *events.mined([["ale", "nuts"]], **store)])
    server.apply([events.item_shift("ale", **store)])
    page.goto(server.url)
    expect(page.locator("#elsewhere")).to_contain_text("Quay · 1")
    page.get_by_label("Store").select_option(label="Quay")
    expect(page.locator(".alert")).to_contain_text("Sales of ale have stopped")
    expect(page.locator("tbody tr")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert '"ale","nuts"' in download.value.path().read_text("utf-8")


def test_the_page_says_when_it_is_catching_up_empty_or_cut_off_and_recovers(page):
    with Server(WebSettings(http="127.0.0.1:0"), "catching_up") as server:
        page.goto(server.url)
        expect(page.locator("#waiting")).to_contain_text("Catching up")
        server.set_state("live")
        expect(page.locator("#waiting")).to_contain_text("Waiting for baskets")
        server.set_state("disconnected")
        server.apply(events.mined(SHOP))
        expect(page.get_by_role("alert")).to_contain_text("lost its connection to Kafka")
    expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
    with Server(WebSettings(http=server.url)) as server:
        server.apply(events.mined([["ale", "nuts"]]))
        expect(page.locator("tbody tr")).to_have_count(2)
        expect(page.get_by_role("status")).to_have_text("Live")


def test_it_fits_a_phone_and_takes_the_token_as_a_password(browser):
    token, name = "sixteen characters", "unbroken" * 20
    phone = {"viewport": {"width": 360, "height": 740}}
    with (
        Server(WebSettings(http="127.0.0.1:0", token=token)) as server,
        browser.new_page(http_credentials={"username": "me", "password": token}, **phone) as page,
    ):
        server.apply([*events.mined([*SHOP, [name, "ale"]]), events.lift_shift(name)])
        server.apply([events.window(scope=f"store={name}")])
        page.goto(server.url)
        expect(page.get_by_label("Store")).to_be_visible()
        expect(page.locator("canvas")).to_have_count(3)
        expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
