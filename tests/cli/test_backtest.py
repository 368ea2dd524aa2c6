import json
from datetime import date, timedelta


def sales(tmp_path, days, basket):
    """Twenty baskets a day, from a function of the day and the customer."""
    lines = [
        json.dumps(
            {"time": f"{date(2026, 1, 1) + timedelta(day)}T12:00:00Z", "items": basket(day, n)}
            | {"customer": f"c{n}", "store": f"s{n % 2}"}
        )
        for day in range(days)
        for n in range(20)
    ]
    (path := tmp_path / "sales.jsonl").write_text("\n".join(lines))
    return path


def rates(outcome):
    return {row["model"]: row["hit_rate"] for row in outcome.events}


def test_steady_pairs_are_always_offered_and_best_sellers_seldom(command, tmp_path):
    path = sales(tmp_path, 12, lambda _, n: [f"a{n}", f"b{n}"])
    outcome = command("backtest", path, "--window=7d", "--offers=1", "--history", "--scope=store")
    found = rates(outcome)
    assert found.pop("best sellers") < 0.1
    assert list(found.values()) == [1, 1, 1]
    assert "each of 100 baskets after the first window" in outcome.err


def test_no_basket_is_predicted_from_its_own_day(command, tmp_path):
    path = sales(tmp_path, 12, lambda day, _: [f"a{day}", f"b{day}"])
    assert set(rates(command("backtest", path, "--window=7d", "--history")).values()) == {0}


def test_sales_shorter_than_the_window_are_tried_as_it_fills(command, tmp_path):
    outcome = command("backtest", sales(tmp_path, 5, lambda *_: ["tea", "jam"]), "--format=table")
    assert outcome.out.split()[:2] == ["offers", "100.0%"]
    assert "while the first window filled" in outcome.err


def test_sales_with_nothing_to_try_are_refused(command, tmp_path):
    outcome = command("backtest", sales(tmp_path, 5, lambda *_: ["tea"]))
    assert outcome.status == 2 and "nothing to try" in outcome.err
