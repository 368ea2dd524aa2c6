import pytest

from stream_fim.web.report import report
from stream_fim.web.server import Server
from stream_fim.web.settings import WebSettings
from tests.web import pages


@pytest.fixture(scope="package")
def browser():
    with pages.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    """It closes before the server does, which would fail the requests that are under way."""
    with pages.watched(browser) as page:
        yield page


@pytest.fixture
def server():
    with Server(WebSettings(http="127.0.0.1:0")) as server:
        yield server


@pytest.fixture(params=["served", "saved"])
def show(request, page, server, tmp_path):
    """Opens a view of some events in the live dashboard, or in a report."""

    def show(shown, view):
        server.apply(shown)
        file = tmp_path / "report.html"
        file.write_text(report(shown, pages.MARKUP), "utf-8")
        page.goto((server.url if request.param == "served" else file.as_uri()) + view)

    return show
