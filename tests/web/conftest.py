import pytest
from playwright.sync_api import expect, sync_playwright

from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings
from tests import needs

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = needs.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """It closes before the server does, which would fail the requests that are under way."""
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert not faults
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in urls)


@pytest.fixture
def server():
    with Server(WebSettings(http="127.0.0.1:0")) as server:
        yield server
