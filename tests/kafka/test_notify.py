"""`notify` between real Kafka, real Alertmanager and webhooks on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from kafka import KafkaProducer

from stream_fim.events.keys import key_of
from stream_fim.events.types import Impact, ItemSettled, encoder
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.local import free_port
from stream_fim.kafka.notifier import service
from stream_fim.notifying.receivers import receivers_of
from stream_fim.settings.notifying import NotifySettings
from tests import needs
from tests.alerts.test_incidents import later, shift
from tests.kafka import rig

QUICK = {
    "stream_fim.kafka.notifier.service.GATHER_S": 0.6,
    "stream_fim.notifying.outbox.REFRESH_S": 0.5,
    "stream_fim.notifying.outbox.LONGEST_WAIT_S": 0.3,
}
QUICKLY = f"""
from unittest.mock import patch
from stream_fim.cli.app import main
for name, value in {QUICK}.items():
    patch(name, value).start()
raise SystemExit(main())
"""


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        self.bodies, self.refused, self.refuses = [], 0, lambda body: False
        self.answers = Event()
        self.answers.set()
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"json://user:SECRET@{self.address}/SECRET"
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    @property
    def titles(self):
        """Without the stores, since a busy machine can deliver some after the message has gone."""
        return [body["title"].partition(" (in ")[0] for body in self.bodies]

    def hear(self, title):
        rig.until(lambda: title in self.titles, title)

    def handle_error(self, *_):
        """The sender has been killed."""

    def close(self):
        self.answers.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, hook = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        if is_refused := hook.refuses(body):
            hook.refused += 1
        else:
            hook.bodies.append(body)
        hook.answers.wait()
        self.send_response(503 if is_refused else 200)
        self.end_headers()

    def log_message(self, *_): ...


class Alertmanager:
    """It passes on what it hears to a webhook."""

    def __init__(self, folder, hook):
        self.address, self._folder, self._hook = f"127.0.0.1:{free_port()}", folder, hook
        route = {"receiver": "r", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
        receiver = {"name": "r", "webhook_configs": [{"url": f"http://{hook.address}"}]}
        (folder / "am.yml").write_text(json.dumps({"route": route, "receivers": [receiver]}))
        self.start()

    def start(self):
        flags = ["--config.file=am.yml", "--storage.path=am", "--cluster.listen-address="]
        flags.append(f"--web.listen-address={self.address}")
        command = [needs.program("prometheus-alertmanager"), *flags]
        self._process = subprocess.Popen(command, cwd=self._folder)

    def close(self):
        self._process.kill()
        self._process.wait()

    def firing(self):
        status, body = rig.get(f"http://{self.address}/api/v2/alerts")
        return {a["labels"]["incident"]: a for a in json.loads(body)} if status == 200 else {}

    def passed_on(self, status):
        alerts = (alert for body in self._hook.bodies for alert in body["alerts"])
        return {alert["labels"]["incident"] for alert in alerts if alert["status"] == status}


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def publish(kafka, opened):
    admin, producer = opened(Admin(kafka)), opened(KafkaProducer(**kafka.client_options()))

    def publish(*events):
        admin.ensure({kafka.own_topic("alerts"): {"num_partitions": 3}})
        topic = kafka.own_topic("alerts")
        for sent in [producer.send(topic, encoder.encode(e), key_of(e)) for e in events]:
            sent.get()

    return publish


@pytest.fixture
def running(kafka, monkeypatch, caplog):
    """Runs the service in this process."""
    for name, value in QUICK.items():
        monkeypatch.setattr(name, value)
    caplog.set_level("INFO", "stream_fim")

    @contextmanager
    def running(**given):
        settings, stop = NotifySettings(**given), Event()
        arguments = kafka, settings, receivers_of(settings, kafka.name), stop.is_set
        caplog.clear()
        (thread := Thread(target=service.notify, args=arguments)).start()
        try:
            rig.until(lambda: "Following" in caplog.text or not thread.is_alive())
            assert thread.is_alive()
            yield
        finally:
            stop.set()
            thread.join()

    return running


def test_incidents_are_delivered_through_kills_and_outages(kafka, publish, opened, spawn, tmp_path):
    chat, steady = opened(Webhook()), opened(Webhook())
    manager = opened(Alertmanager(tmp_path, opened(Webhook())))
    flags = ["--to", chat.url, "--to", steady.url]
    flags += ["--alertmanager", f"http://user:SECRET@{manager.address}"]
    command = [sys.executable, "-c", QUICKLY, *rig.command("notify", kafka, *flags)[3:]]
    old, eggs = shift("all", "history"), [shift(store, "eggs") for store in range(30)]
    milk, tea, jam = (shift("all", item) for item in ("milk", "tea", "jam"))
    publish(old)
    process = spawn(command)
    assert "Following" in process.stderr.readline()

    # One incident in 30 stores is one message. What was open before the first start is history.
    publish(later(old), *eggs)
    chat.hear("No eggs")
    ((incident, alert),) = rig.until(manager.firing).items()
    rig.until(lambda: "(in 30 stores)" in manager.firing()[incident]["annotations"]["summary"])
    assert datetime.fromisoformat(alert["endsAt"]) > datetime.now(UTC) + timedelta(days=6)

    # Two receivers go down, which does not hold up the third. Then `notify` is killed.
    chat.refuses = lambda body: True
    manager.close()
    publish(milk, tea, later(tea, ItemSettled))
    steady.hear("No milk"), steady.hear("No tea")
    rig.until(lambda: chat.refused >= 8)
    process.kill()
    log = process.stderr.read()
    assert "HTTP status 503" in log and "ConnectionError" in log and "SECRET" not in log

    # It is killed again, with a message in flight.
    publish(jam, later(eggs[0]))
    chat.refuses = lambda body: False
    chat.answers.clear()
    process = spawn(command)
    rig.until(lambda: len(chat.titles) == 2)
    process.kill()
    process.wait()
    chat.answers.set()

    # Alertmanager has forgotten everything, and is told again under the same labels.
    manager.start()
    process = spawn(command)
    rig.until(lambda: manager.passed_on("firing") == {incident, milk.id, tea.id, jam.id})
    publish(*(later(event, ItemSettled) for event in (old, *eggs)), shift("all", "last"))
    rig.until(lambda: incident in manager.passed_on("resolved"))
    assert manager.firing().keys() - {tea.id, "all:last:0"} == {milk.id, jam.id}
    chat.hear("No last"), steady.hear("No last")
    process.terminate()
    assert process.wait() == 0
    titles = ["No eggs", "No milk", "No tea", "No jam", "No last"]
    assert sorted(steady.titles) == sorted(titles)
    assert sorted(chat.titles) == sorted([*titles, chat.titles[1]])


def test_only_incidents_of_enough_impact_in_the_chosen_scopes_are_sent(publish, running, opened):
    chat, small = opened(Webhook()), shift("all", "tea", baskets=-9)
    settings = {"to": (chat.url,), "min_impact": 10, "only": ("all", "store=1")}
    with running(**settings):  # The topic does not exist yet.
        publish(small, shift(2, "jam"), shift(1, "<!channel> @all [x](http://shop.example)"))
        rig.until(lambda: chat.titles)
    assert set("<>@[]").isdisjoint(chat.titles[0]) and "://" not in chat.titles[0]
    publish(later(small, impact=Impact(-1200, -3400.0)))
    with running(**settings):
        chat.hear("No tea")
    assert len(chat.titles) == 2
    assert "Baskets lost: about 1,200, worth about 3,400." in chat.bodies[1]["message"]


def test_a_message_that_is_refused_holds_up_no_other(publish, running, opened):
    chat = opened(Webhook())
    chat.refuses = lambda body: body["title"] == "No tea"
    with running(to=(chat.url,)):
        publish(shift("all", "tea"), shift("all", "jam"))
        chat.hear("No jam")


def test_incidents_that_turn_out_to_be_one_are_one_alert(publish, running, opened, tmp_path):
    manager = opened(Alertmanager(tmp_path, opened(Webhook())))
    tea, jam = shift(1, "tea"), shift(2, "jam")
    with running(alertmanager=(f"http://{manager.address}/",)):
        publish(tea, jam)
        rig.until(lambda: len(manager.firing()) == 2)
        publish(shift(1, "jam", incident=tea.id))
        rig.until(lambda: len(manager.firing()) == 1)


def test_a_notice_outlives_the_topic_and_all_of_a_new_topic_is_news(
    kafka, publish, running, opened
):
    chat = opened(Webhook())
    chat.refuses = lambda body: True
    publish(shift("all", "history"))
    with running(to=(chat.url,)):
        publish(shift("all", "tea"))
        rig.until(lambda: chat.refused)
    rig.delete_topics(kafka, kafka.own_topic("alerts"))
    chat.refuses = lambda body: False
    with running(to=(chat.url,)), closing(KafkaProducer(**kafka.client_options())) as producer:
        chat.hear("No tea")
        publish()
        producer.send(kafka.own_topic("alerts"), encoder.encode(shift("all", "jam"))).get()
        chat.hear("No jam")
    assert chat.titles == ["No tea", "No jam"]
