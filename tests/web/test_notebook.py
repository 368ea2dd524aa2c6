"""The charts inside a notebook's page."""

from playwright.sync_api import expect

from stream_fim import mine

MARKUP = '"></iframe><img src=x onerror="top.title=1">'


def test_charts_work_in_their_sandbox_and_cannot_reach_the_notebook(page, tmp_path):
    result = mine([["tea", "jam"]] * 5 + [[MARKUP, "ale"]] * 5, min_count=2)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(result._repr_html_() + result.charts()._repr_html_(), encoding="utf-8")
    page.goto(notebook.as_uri())
    charts = page.frames[1]
    expect(charts.locator("canvas").first).to_be_visible()
    expect(charts.get_by_text(MARKUP).first).to_be_visible()
    charts.get_by_role("searchbox").first.fill("tea")
    expect(charts.locator("tbody").get_by_text(MARKUP)).to_have_count(0)
    charts.locator("tbody").get_by_role("link", name="tea").click()
    expect(charts.locator("h1")).to_have_text("tea")
    assert charts.evaluate("origin") == "null"
    assert page.locator("img").count() == charts.locator("img[src=x]").count() == 0
