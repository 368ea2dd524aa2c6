import os
import socketserver
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Thread

import pytest
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from stream_fim.kafka.clients.consumer import Follower
from stream_fim.kafka.local import LocalKafka, free_port
from stream_fim.kafka.settings import KafkaSettings
from tests import needs
from tests.kafka import rig

PASSWORD = "correct-horse-battery"
LOGIN = "org.apache.kafka.common.security.{}LoginModule required{};"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A broker with a mutual TLS port and a SASL one. One certificate serves every role."""
    needs.program("java")
    needs.program("mvn")
    folder = tmp_path_factory.mktemp("secured")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([needs.program("openssl"), *request.split(), *names], cwd=folder, check=True)
    (folder / "both.pem").write_text(
        "".join((folder / f).read_text() for f in ("key.pem", "cert.pem"))
    )
    ports = {"SSL": free_port(), "SASL_SSL": free_port()}
    listener = "listener.name.sasl_ssl"
    properties = {
        "transaction.max.timeout.ms": 60_000,  # Workers must make do with less than they ask for.
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "cert.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        f"{listener}.plain.sasl.jaas.config": LOGIN.format(
            "plain.Plain", f' user_ann="{PASSWORD}"'
        ),
        f"{listener}.scram-sha-512.sasl.jaas.config": LOGIN.format("scram.Scram", ""),
    }
    broker = LocalKafka(folder, listeners=ports, properties=properties)
    broker.start()
    broker.mutual, broker.sasl = (KafkaSettings(broker=f"127.0.0.1:{p}") for p in ports.values())
    yield broker
    broker.stop(kill=True)


def environment(password=PASSWORD):
    return os.environ | {"STREAM_FIM_SASL_PASSWORD": password}


def test_tls_and_sasl_carry_a_basket_through_and_no_log_shows_the_password(secured, start, verify):
    plain = KafkaSettings(broker=secured.address)
    with rig.admin(plain) as admin:
        user = UserScramCredentialUpsertion("ann", ScramMechanism.SCRAM_SHA_512, PASSWORD)
        admin.alter_user_scram_credentials([user])
    cert, key = secured.folder / "cert.pem", secured.folder / "key.pem"
    login = ("--tls-ca", cert, "--sasl-user", "ann")

    mutual = ("--tls-ca", cert, "--tls-cert", cert, "--tls-key", key)
    sent = rig.run("produce", secured.mutual, "-", *mutual, input='["tea"]\n')
    assert sent.returncode == 0, sent.stderr
    worker = start(
        *("--window", 1, "--min-count", 1, "--log-level", "debug"),
        *(*login, "--sasl-mechanism", "SCRAM-SHA-512"),
        kafka=secured.sasl,
        env=environment(),
    )
    verify(worker, kafka=plain).window(baskets=1)
    tailed = rig.run("tail", secured.sasl, "itemsets", "--no-follow", *login, env=environment())
    worker.stop()

    assert '"items":["tea"]' in tailed.stdout
    assert PASSWORD not in worker.log + tailed.stderr


@pytest.fixture
def hanging_up():
    """A server that takes a request and closes: how a refused login looks if the answer is lost."""

    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)

    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield KafkaSettings(broker=f"127.0.0.1:{server.server_address[1]}")
        server.shutdown()


def test_a_refused_connection_names_its_cause(secured, hanging_up):
    trusting = ("--tls-ca", secured.folder / "cert.pem")
    attempts = {
        "username or password": (secured.sasl, *trusting),
        "hung up, as it does on a wrong username or password": (hanging_up, "--no-tls"),
        "certificate verify failed": (secured.sasl,),
        "IP address mismatch|Hostname mismatch": (
            replace(secured.sasl, broker=secured.sasl.broker.replace("127.0.0.1", "localhost")),
            *trusting,
        ),
    }

    def attempt(how):
        return rig.run("tail", *how, "--sasl-user", "ann", env=environment("wrong-secret"))

    with ThreadPoolExecutor() as pool:
        for causes, done in zip(attempts, pool.map(attempt, attempts.values()), strict=True):
            [line] = done.stderr.splitlines()
            assert done.returncode == 1
            assert any(cause in line for cause in causes.split("|")), line
            assert "wrong-secret" not in line


def test_an_outage_is_noticed_and_a_worker_still_stops_cleanly(secured, start):
    kafka = KafkaSettings(broker=secured.address, name="outage")
    worker = start(kafka=kafka).ready()
    with Follower(kafka, ["rules"]) as follower:
        secured.stop(kill=True)
        rig.until(lambda: follower.poll() or not follower.connected)
        rig.until(lambda: rig.get(f"http://{worker.address}/readyz")[0] == 503)
        worker.stop()
        assert "Waiting for Kafka" in worker.log
        assert "Traceback" not in worker.log
        secured.start()
        rig.until(lambda: follower.poll() or follower.connected)
        assert follower.caught_up
