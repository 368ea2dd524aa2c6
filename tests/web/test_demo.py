import json
import subprocess
import sys

from tests.web.client import results

DEMO = [sys.executable, "-m", "stream_fim", "demo", "--http=127.0.0.1:0"]


def test_the_demo_serves_the_miners_results_and_stops_cleanly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen([*DEMO, "--format=table", "--speed=10"], **pipes) as demo:
        try:
            url = next(line for line in demo.stdout if line.startswith("Dashboard")).split()[1]
            assert len(results(url, "scopes")) == 5
            assert results(url, "recommend", item="nappies")[0]["item"] == "Baby wipes"
            assert any(line.startswith("Alert: Double cream and Straw") for line in demo.stdout)
            assert results(url, "alerts", item="strawberries")[0]["direction"] == "up"
        finally:
            demo.terminate()
        assert "Traceback" not in demo.communicate()[0]
    assert demo.returncode == 0


def test_the_demos_alerts_are_the_planted_changes_and_no_others():
    output = subprocess.check_output([*DEMO, "--speed=1000", "--days=5"])
    shifts = [json.loads(line) for line in output.splitlines() if b'.shifted"' in line]
    found = {
        tuple(sorted([e["item"]] if "item" in e else e["antecedent"] + e["consequent"]))
        for e in shifts
    }
    assert found == {("Double cream", "Strawberries"), ("Avocados",), ("Cinnamon bun",)}
