import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest

from stream_fim.kafka.local import free_port
from tests import needs
from tests.kafka import rig

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def output(program, *arguments, **options):
    return subprocess.check_output([needs.program(program), *arguments], text=True, **options)


@pytest.fixture(scope="module")
def services():
    environment = os.environ | {"STREAM_FIM_TOKEN": "a-token-for-this-test"}
    config = output(
        "docker-compose", "--profile=notify", "config", "--format=json", cwd=ROOT, env=environment
    )
    return json.loads(config)["services"]


@pytest.fixture
def prometheus(tmp_path):
    """Starts one that scrapes an address, and returns a function that queries it."""
    address, started = f"127.0.0.1:{free_port()}", []

    def query(expression):
        status, body = rig.get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        assert status != 400, body
        return status == 200 and json.loads(body)["data"]["result"]

    def start(target):
        job = {"job_name": "stream-fim", "static_configs": [{"targets": [target]}]}
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        command = [needs.program("prometheus"), *flags, f"--web.listen-address={address}"]
        started.append(subprocess.Popen(command, cwd=tmp_path))
        return query

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_each_alert_fires_when_it_should_and_not_before():
    output("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    output("promtool", "test", "rules", DEPLOY / "prometheus/rules.test.yml")
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/rules.yml").read_text())
    for page in (DEPLOY / "prometheus/rules.test.yml", ROOT / "docs/guides/operations.md"):
        assert set(alerts) == set(re.findall(r"StreamFim\w+", page.read_text()))


def test_compose_publishes_ports_on_loopback_only_and_mounts_files_that_exist(services):
    hosts = {port["host_ip"] for s in services.values() for port in s.get("ports", ())}
    mounts = [v for s in services.values() for v in s.get("volumes", ()) if v["type"] == "bind"]
    assert hosts == {"127.0.0.1"}
    assert mounts and all(Path(mount["source"]).exists() for mount in mounts)


def test_the_kubernetes_manifests_build_with_no_pod_as_root():
    built = output("kubectl", "kustomize", DEPLOY / "kubernetes")
    assert built.count("image: registry.example.com") == built.count("runAsNonRoot: true") == 3


def test_every_panel_and_rule_finds_data_from_the_worker_of_compose(
    kafka, start, services, prometheus
):
    worker = start(
        "--window", "10m", "--slide", "1s", env=os.environ | services["worker"]["environment"]
    )
    query = prometheus(worker.address)
    simulation = [sys.executable, "-m", "stream_fim.simulation", "--rate=500", "--baskets=1000"]
    with subprocess.Popen(simulation, stdout=subprocess.PIPE) as feed:
        assert "1,000" in rig.run("produce", kafka, "-", stdin=feed.stdout).stderr

    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    names = re.findall(r"stream_fim_\w+", (DEPLOY / "prometheus/rules.yml").read_text())
    for expression in expressions + names:
        runnable = expression.replace("$__rate_interval", "1m")
        rig.until(lambda q=runnable: worker.check() or query(q), expression)
    rig.until(lambda: query('sum(stream_fim_records_total{outcome="counted"}) == 1000'))
    page = rig.get(f"http://{worker.address}/metrics")[1]
    output("promtool", "check", "metrics", input=page)
