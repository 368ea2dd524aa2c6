"""Rules, products and the trial basket in a browser, both served and in a report."""

from msgspec.structs import replace
from playwright.sync_api import expect

from stream_fim.events.types import RuleLeft, RuleUpdated
from tests.web import events
from tests.web.client import results
from tests.web.pages import MARKUP, chart, exported, pick, view

SHOP = 6 * [["jam", "tea"]] + 4 * [["egg", "ham", "oil"]] + 3 * [["tea"]] + 2 * [["oil"]]
NAMES = {"tea": "Earl Grey"}


def test_rules_are_merged_searched_filtered_and_hidden(page, show):
    shown = [events.negative_rule("tea", "oil"), *events.mined(SHOP, names=NAMES)]
    show(shown, view("together"))
    rows = page.locator("#rules tbody tr")
    expect(rows).to_have_count(4)
    page.get_by_role("searchbox").fill('"earl grey" + jam')
    cells = ["jam", "Earl Grey", "≈ 6", "100%", "67%", "1.7×", "≈ 2"]
    expect(rows.locator("td")).to_have_text(cells)
    page.get_by_role("searchbox").fill("grey")
    page.get_by_label("On side").select_option("left")
    expect(rows.locator("td:nth-child(1)")).to_have_text(["Earl Grey"])
    page.get_by_role("searchbox").fill("")
    pick(page, "Hide a product", "ham")
    expect(rows).to_have_count(2)
    page.get_by_role("combobox", name="Rules").select_option("apart")
    expect(rows.locator("td:nth-child(2)")).to_have_text(["not oil"])


def test_a_name_finds_its_own_rules_and_a_chart_leads_to_one(page, show):
    names = {"1": "RED HEART HOLDER", "2": "RED BAG", "3": "WHITE HEART HOLDER", "4": "RED BAG"}
    rules = [
        events.rule(["2"], ["3"], names=names),
        events.rule(["1"], ["4"], (5, 20, 20, 100), names=names),
    ]
    show([*rules, events.window()], view("together", q="red heart holder"))
    lefts = page.locator("#rules td:nth-child(1)")
    expect(lefts).to_have_text(["RED HEART HOLDER"])
    page.get_by_role("searchbox").fill("")
    labels = ["RED BAG (2)", "WHITE HEART HOLDER", "RED HEART HOLDER", "RED BAG (4)"]
    expect(page.locator("#arcs li")).to_have_text(labels)
    x, y = chart(page, "#plot", "chart => chart.convertToPixel('grid', [10, 0.5])")
    page.locator("#plot canvas").click(position={"x": x, "y": y})
    expect(lefts).to_have_text(["RED BAG (2)"])
    page.go_back()
    expect(lefts).to_have_count(2)
    page.locator("#arcs svg a").last.press("Enter")
    expect(lefts).to_have_text(["RED HEART HOLDER"])
    lefts.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("RED HEART HOLDER")
    expect(page.locator("#partners .row a")).to_have_text(["RED BAG (4)"])


def test_categories_and_ranges_are_put_in_words_and_found_by_them(page, show):
    rule = events.rule(["age=[30,40)", "aisle:tea", "channel=web", "size=(-inf,3)"], ["mix 1:2"])
    window = replace(events.window(), prefixes=("age=", "aisle:", "channel=", "size="))
    other = events.rule(["tea"], ["jam"])
    show([rule, other, window], view("together", q="any tea (aisle) + channel: web"))
    words = "age 30 to under 40 + any tea (aisle) + channel: web + size under 3"
    expect(page.locator("#rules td:nth-child(1)")).to_have_text([words])


def test_a_count_is_the_same_in_the_table_the_export_and_the_api(page, server, show):
    name = f'=1+"{MARKUP}'
    show([events.rule([name], ["tea"]), events.window(300, seq=2)], view("together"))
    expect(page.locator("#rules td").nth(0)).to_have_text(name)
    expect(page.locator("#rules td").nth(2)).to_have_text("≈ 30")
    (row,), (link,) = exported(page), results(server.url, "links")
    assert (row["left"], row["together"], row["exact"]) == (f"'{name}", "30", "false")
    assert (link["together"], link["exact"]) == (30, False)
    tip = "chart => chart.dispatchAction({type: 'showTip', seriesIndex: 0, dataIndex: 0})"
    chart(page, "#plot", tip)
    expect(page.locator("#plot .tip")).to_contain_text(MARKUP)
    expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_the_basket_takes_only_known_products_once_and_lasts(page, server, show):
    show(events.mined(SHOP, names=NAMES), view("basket"))
    held, offers = page.locator(".chip a"), page.locator(".offer a")
    pick(page, "Add a product", "hma")
    expect(page.get_by_text("Not known: “hma”")).to_be_visible()
    pick(page, "Add a product", "ham")
    expected = [r.get("name", r["item"]) for r in results(server.url, "recommend", item="ham")]
    expect(offers).to_have_text(expected)
    expect(page.locator(".offer").first).to_contain_text("100% of baskets with ham")
    page.locator(".offer button").first.click()
    expect(held).to_have_count(2)
    page.locator(".offer button").first.dispatch_event("click", {"detail": 2})
    page.reload()
    expect(held).to_have_text(["ham", expected[0]])


def test_typing_goes_on_during_a_slow_lookup(page, server):
    server.apply(events.mined(SHOP))
    page.goto(server.url + view("basket"))
    waiting = []
    page.route("**/api/products?*q=ham*", lambda route: waiting.append(route))
    pick(page, "Add a product", "ham")
    with page.expect_response("**/api/products?*q=jam*"):
        page.keyboard.type("jam")
    for route in waiting:
        route.continue_()
    expect(page.locator(".chip a")).to_have_text(["ham"])
    expect(page.get_by_label("Add a product")).to_have_value("jam")


def test_the_last_page_gives_way_to_the_nearest(page, server):
    rules = [events.rule([f"a{number:02}"], ["tea"]) for number in range(25)]
    server.apply([*rules, events.window()])
    page.goto(server.url + view("together", page=2))
    page.get_by_label("Next page").click()
    expect(page.locator("#page")).to_have_text("25–25 of 25")
    server.apply([events.rule(["a00"], ["tea"], kind=RuleLeft)])
    expect(page.locator("#page")).to_have_text("13–24 of 24")


def test_a_product_has_its_sales_growing_links_substitutes_incidents_and_offers(page, server):
    now = {"seq": 2, "time": "2026-03-08T12:00:00Z"}
    grown = events.rule(["jam"], ["tea"], (60, 100, 100, 1000), RuleUpdated, NAMES, **now)
    server.apply(events.related(SHOP, NAMES))
    server.apply([events.rule([i], ["tea"], (20, 100, 100, 1000), seq=0) for i in ("jam", "bun")])
    server.apply([grown, events.negative_rule("tea", "oil"), events.item_shift("tea", **now)])
    server.apply([events.window(1000, **now)])
    page.goto(server.url)
    pick(page, "Find a product", "earl")
    expect(page.locator("h1")).to_have_text("Earl Grey")
    expect(page.locator("#product canvas")).to_be_visible()
    expect(page.locator("#partners .row a")).to_have_text(["jam", "bun"])
    expect(page.locator("#partners .row:has(.growing) a")).to_have_text(["jam"])
    expect(page.locator("#substitutes .row")).to_have_text(["oil"])
    expect(page.locator("#alerts .title")).to_have_text(["Sales of tea have stopped"])
    expect(page.locator("#offers .offer a").first).to_have_text("jam")
