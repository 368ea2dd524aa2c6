import polars as pl

from tests import needs

LINES = """Invoice,Date,SKU,Product,CustomerID
1,2026-03-01 10:00,p1,Printer,90001
2,2026-03-01 11:00,p1,Printer,90002.0
3,2026-03-05 10:00,i7,Ink,90001
4,2026-03-06 10:00,i7,Ink,90002
"""
FLAGS = "--emit", "sequences", "--min-count", 2


def test_replay_shows_sequences_by_name_and_no_customer(command, tmp_path):
    (sales := tmp_path / "sales.csv").write_text(LINES)
    table = command("replay", sales, *FLAGS, "--format", "table")
    assert "+ sequence Printer, then Ink  count 2" in table.out
    assert "Sequences: 1 among 2 customers" in table.err
    lines = command("replay", sales, *FLAGS)
    assert [(e["type"], e["sequence"]) for e in lines.events] == [
        ("sequence.entered", ["p1", "i7"])
    ]
    assert "9000" not in table.out + table.err + lines.out


def test_replay_says_when_the_input_has_no_customers(command, tmp_path):
    (sales := tmp_path / "sales.csv").write_text(LINES.replace("CustomerID", "Card"))
    refused = command("replay", sales, *FLAGS)
    assert (refused.status, "no column is customer" in refused.err) == (2, True)
    assert len(command("replay", sales, *FLAGS, "--customer-column", "Card").events) == 1
    (messages := tmp_path / "sales.jsonl").write_text('{"items": ["tea"]}\n')
    assert "need baskets with a customer" in command("replay", messages, *FLAGS).err


def test_pairs_in_online_retail_equal_a_join_of_its_lines(command):
    folder = needs.public_data("online-retail")
    flags = "--window=30000", "--slide=30000", "--max-length=1", "--max-sequence-length=2"
    gaps = "--min-gap=1d", "--max-gap=30d", "--min-count=25"
    events = command("replay", folder, "--emit=sequences", *flags, *gaps).events
    lines = pl.concat(pl.read_csv(file, infer_schema=False) for file in folder.glob("*.gz"))
    bought = (
        lines.drop_nulls("CustomerID")
        .with_columns(time=pl.col("InvoiceDate").str.to_datetime().min().over("InvoiceNo"))
        .group_by("InvoiceNo", "CustomerID", "time", item=pl.col("StockCode").str.to_uppercase())
        .agg(pl.col("Quantity").cast(int).sum())
        .filter(pl.col("Quantity") > 0)
    )
    wait = (pl.col("time_right") - pl.col("time")).dt.total_seconds()
    pairs = bought.filter(item="22725").join(bought, on="CustomerID")
    pairs = pairs.filter(wait.is_between(86_400, 30 * 86_400)).group_by("item_right")
    expected = {item: n for item, n in pairs.agg(pl.n_unique("CustomerID")).rows() if n >= 25}
    followers = {
        e["sequence"][1].upper(): e["count"] for e in events if e["sequence"][0] == "22725"
    }
    assert followers == expected
    assert followers["22726"] == 39
