"""The page in a browser, on `serve`, fed by a worker through Kafka."""

from playwright.sync_api import expect

from tests.kafka import rig
from tests.web import pages


def test_the_page_outlives_the_broker_and_the_topics(kafka, broker, start, serve):
    def mine(items, state):
        rig.create_input(kafka, 1)
        rig.send(kafka, 6 * [{"items": items}])
        worker = start("--window=6", "--slide=6", "--min-count=2", "--tolerance=0", state=state)
        cells = page.locator("#rules td:nth-child(-n + 3)")
        expect(cells).to_have_text([*items, "6"], timeout=1000 * rig.PATIENCE_S)
        expect(status).to_have_text("Live")
        worker.stop()

    _, url = serve()
    with pages.chromium() as browser, pages.watched(browser) as page:
        page.goto(url + pages.view("together"))
        status = page.get_by_role("status")
        expect(status).to_have_text("Catching up")
        mine(["jam", "tea"], "first")

        broker.stop(kill=True)
        try:
            expect(page.locator("#notice")).to_contain_text("lost its connection to Kafka")
            expect(status).to_have_text("Stale")
            expect(page.locator("#rules tbody tr")).to_have_count(1)
        finally:
            broker.start()
        expect(status).to_have_text("Live")

        with rig.admin(kafka) as admin:
            rig.delete_topics(kafka, *(t for t in admin.list_topics() if t.startswith(kafka.name)))
        expect(status).to_have_text("Stale")
        mine(["egg", "ham"], "second")
