import pytest
from rich.cells import cell_len

from stream_fim.cli import ranking, table
from stream_fim.cli.first_screen import chosen
from stream_fim.cli.wording import Wording
from stream_fim.events.types import RuleEntered

NAMES = {
    "1": "SOFT DRINKS 12/18&15PK CAN CARRIERS 12 OZ",
    "2": "緑茶" * 40,
    "3": "Bag",
    "4": "BAG",
}


def rule(antecedent, consequent):
    figures = 1443, 1930, 2200, 55_000, 0.03, 0.75, 18.7
    sides = tuple(antecedent), tuple(consequent)
    return RuleEntered("", "all", 1, None, *sides, *figures, names=NAMES, excess=9.0, value=4321.0)


@pytest.mark.parametrize("width", [80, 100, 120])
@pytest.mark.parametrize("layout", [table, ranking])
def test_long_names_are_wrapped_to_the_terminal_and_lose_nothing(width, layout, monkeypatch):
    monkeypatch.setattr(layout, "terminal_width", lambda: width)
    rules, wording = [rule("13", "2"), rule("3", "4")], Wording()
    wording.learn([NAMES])
    lines = list(
        table.EventTable(None).lines(rules)
        if layout is table
        else ranking.ranking_lines(rules, wording)
    )
    text = "\n".join(lines)
    assert max(map(cell_len, lines)) <= width
    assert text.count("緑") == 40 and set(NAMES["1"].split()) <= set(text.split())
    assert "Bag (3) -> BAG (4)" in text and text.count("4,321") == 2


def test_a_screen_has_each_pair_once_and_weak_rules_only_to_fill_it():
    rules = [rule(*sides) for sides in ("1P", "12", "34", "43", "56")]
    rules[1].count = 8
    assert chosen(rules, 2, {"P"}) == [rules[2], rules[4]]
    assert chosen(rules, 3, {"P"}) == [rules[1], rules[2], rules[4]]
    assert chosen(rules, 9, {"P"}) == [*rules[:3], rules[4]]


def test_the_summary_counts_the_codes_that_the_table_lacks_and_names_a_charge(command, tmp_path):
    (tmp_path / "p.csv").write_text("sku,name\n1,Tea\n2,Web postage\n3,Postage stamp album\n")
    lines = "receipt,time,sku\n1,2026-01-01,1\n1,2026-01-01,2\n2,2026-01-01,3\n2,2026-01-01,8\n"
    flags = "--products", tmp_path / "p.csv", "--until=2026-01-02", "--format=csv"
    result = command("mine", "-", *flags, stdin=f"{lines}3,2026-01-02,9\n".encode())
    assert "3 records (from 5 lines): 2 counted, 1 outside the period, 0 rejected" in result.err
    assert "The table lacks 1 code, still mined: 8\n" in result.err
    assert "add --exclude 2\n" in result.err and "album" not in result.err
    assert "Web postage" in result.out
