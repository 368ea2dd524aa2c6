import csv
from html.parser import HTMLParser

import polars as pl
import pytest

NAME = "=<script>alert(1)</script>\x1b[2J"


@pytest.fixture
def sales(tmp_path):
    rows = [(n, "<b>" if n % 2 else "south", NAME if n % 4 == 1 else "tea") for n in range(200)]
    with (tmp_path / "sales.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("receipt", "store", "product"), *rows])
    return tmp_path / "sales.csv"


def test_every_format_has_the_same_rows_with_names_as_text(command, sales, tmp_path):
    given = "compare", sales, "--this", "store=<b>"
    done = command(*given, "--report", tmp_path / "report.html")
    rows = [(row["items"], row["this_count"], row["that_count"]) for row in done.events]
    assert rows == [([NAME], 50, 0), (["tea"], 50, 100)]
    assert "2 differences between 100 and 100 baskets" in done.err
    command(*given, "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")[:, [1, 3, 4]].rows() == rows
    assert f'"\'{NAME}",50,0,' in command(*given, "--format", "csv").out
    table = command(*given, "--format", "table").out
    assert "Products: 2 of 2 differ" in table and "\x1b" not in table

    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert NAME in texts and "store=<b> against the rest" in texts
    assert tags.isdisjoint({"script", "b"})


def test_an_unknown_attribute_is_refused_with_the_columns(command, sales):
    done = command("compare", sales, "--this", "region=north")
    assert done.status == 2 and "receipt, store, product" in done.err


def test_it_does_not_write_over_its_input(command, sales):
    done = command("compare", sales, "--this", "store=south", "--report", sales)
    assert done.status == 2 and "is also the input" in done.err
