"""Pages in a real browser. Any script error, or request to another host, fails a test."""

import csv
import io
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tests import needs

MARKUP = "</script><img src=x onerror=alert(1)><b>{b}</b>"

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    program = needs.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def watched(browser, **options):
    with browser.new_context(timezone_id="America/Los_Angeles", **options) as context:
        context.set_default_timeout(60_000)
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert not faults
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")) for url in urls)


def view(name, **choices):
    return f"#{urlencode({'view': name, **choices}, doseq=True)}"


def pick(page, label, text):
    page.get_by_role("combobox", name=label, exact=True).fill(text)
    page.keyboard.press("Enter")


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").first.click()
    return rows_of(download.value.path().read_bytes())


def rows_of(file):
    return list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))


def chart(page, selector, call):
    """What a function of the ECharts instance in there returns."""
    expect(page.locator(f"{selector} canvas")).to_be_visible()
    instance = '(await import("echarts")).getInstanceByDom(element)'
    element = page.locator(f"{selector} fim-chart > div")
    return element.evaluate(f"async (element) => ({call})({instance})")
