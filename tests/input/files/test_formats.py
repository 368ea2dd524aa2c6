import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from xopen import xopen

from stream_fim.errors import UsageError
from stream_fim.input.files import text
from stream_fim.input.files.reader import read, read_files
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.encoding import encode_messages
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import EVERY_FIELD
from tests.baskets.helpers import descriptions_of
from tests.input.files.helpers import baskets_in, baskets_of, batch_in

SOLD = [["42", "crème"], ["jam"]]
LINES = {
    "Invoice": [2, 1, 1],
    "Date": [datetime(2026, 3, 2, 8, 26), *[datetime(2026, 3, 1, 9, 30)] * 2],
    "Item": ["jam", "crème", "42"],
}
CSV = pl.DataFrame(LINES).write_csv()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_makes_no_difference(saved, encoding):
    assert baskets_in(saved(CSV.replace("\n", "\r\n").encode(encoding))) == SOLD


def test_utf8_with_a_damaged_byte_gets_a_note_whose_option_spoils_only_that_item(saved):
    feed = read_files(path := saved(b"t\xffa\n" + "crème\n".encode()))
    list(feed)
    assert "Windows-1252" in feed.notes[0] and "--encoding" in feed.notes[0]
    assert baskets_in(path, encoding="utf-8") == [["t\ufffda"], ["crème"]]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "订单号,商品\n1,绿茶\n1,果酱\n2,鸡蛋\n"),
        ("shift_jis", "伝票番号,商品名\n1,緑茶\n1,ジャム\n2,たまご\n"),
    ],
)
def test_chinese_and_japanese_columns_are_shown_as_written(saved, encoding, text):
    with pytest.raises(UsageError, match=text.split()[0].replace(",", ", ")):
        baskets_in(saved(text.encode(encoding)))


def test_rows_of_a_sheet_can_be_passed_over(tmp_path):
    pl.DataFrame({"Week 9": ["tea", "jam"]}).write_excel(path := tmp_path / "sales.xlsx")
    batch = batch_in(path, {"skip_rows": 1})
    assert (baskets_of(batch), batch.positions.tolist()) == ([["tea"], ["jam"]], [2, 3])


def test_another_code_page_can_be_given(saved):
    assert baskets_in(saved("mąka\n".encode("cp1250")), encoding="cp1250") == [["mąka"]]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_are_read_and_cut_ones_refused(saved, tmp_path, suffix):
    with xopen(path := tmp_path / f"whole.{suffix}", "wb", threads=0) as file:
        file.write(CSV.encode())
    data = path.read_bytes()
    assert baskets_in(saved(data, f"sales.csv.{suffix}")) == SOLD
    with pytest.raises(UsageError, match="cannot read"):
        baskets_in(saved(data[:-12], f"cut.csv.{suffix}"))


@pytest.mark.parametrize(
    "name", ["a.parquet", "a.xlsx", "a.zip", "a.json", "a.csv.gz", "a.csv.zst"]
)
def test_a_file_that_is_not_what_its_name_says_is_named(saved, name):
    with pytest.raises(UsageError, match=name):
        baskets_in(saved("[\n1, 2 3", name))


def test_folders_and_archives_are_read_in_natural_order_without_their_notes(saved, tmp_path):
    files = {"day10.csv": "jam", "day2.csv": "tea", "README.txt": "Our sales", ".x.csv": "oil"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in files.items():
            archive.write(saved(content, f"days/{name}"), name)
    assert baskets_in(tmp_path / "days") == baskets_in(tmp_path / "all.zip") == [["tea"], ["jam"]]


def test_a_workbook_is_read_from_the_sheet_that_holds_the_sales(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "sales.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Monthly report")
        book.add_worksheet("March").write(0, 0, "Sales in March")
        pl.DataFrame(LINES).write_excel(book, "March", position="B3")
    batch = batch_in(path)
    assert baskets_of(batch) == SOLD
    assert batch.times.tolist() == read(pl.DataFrame(LINES)).times.tolist()
    assert batch.positions.tolist() == [5, 4]


MARKS = {"crème": [True, False], "42": [True, False], "jam": [False, True]}
FRAMES = {
    "lines": LINES,
    "marks": MARKS,
    "counts": {"crème": [2.0, None], "42": [1, 0], "jam": [False, True]},
    "lists": {"anything": [["crème", "42", None], ["jam"]]},
    "nested": {"items": [[{"sku": "crème"}, {"sku": "42"}], [{"sku": "jam"}]]},
    "wide": {"0": ["crème", "jam"], "1": [42.0, None]},
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames_and_parquet_are_read_alike(tmp_path, name):
    pl.DataFrame(FRAMES[name]).write_parquet(path := tmp_path / "sales[1].parquet")
    for given in (pl.DataFrame(FRAMES[name]), pd.DataFrame(FRAMES[name]), path):
        assert baskets_in(given) == SOLD


def test_pandas_frames_as_people_build_them():
    lines = pd.DataFrame(LINES | {"Item": ["jam", "crème", 42]})
    assert baskets_in(lines) == SOLD
    assert baskets_in(pd.crosstab(lines.Invoice, lines.Item.astype(str))) == SOLD
    assert baskets_in(pd.DataFrame(MARKS).astype(pd.SparseDtype(bool, False))) == SOLD
    assert baskets_in(lines.groupby("Invoice").Item.agg(set).to_frame()) == SOLD
    aware = lines.assign(Date=lines.Date.dt.tz_localize("Asia/Tokyo"))
    assert read(aware).times.tolist() == read(lines, timezone="Asia/Tokyo").times.tolist()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_line_over_the_limit_is_rejected_and_its_neighbours_count(saved, name):
    row = "tea\n" if name == "a.csv" else '["tea"]\n'
    batch = batch_in(saved(row * 30 + "x" * (9 << 20) + "\n" + row, name))
    assert baskets_of(batch)[29:] == [["tea"], "too_large", ["tea"]]
    assert batch.positions[-2:].tolist() == [31, 32]


def test_where_reads_end_makes_no_difference(saved, monkeypatch):
    path = saved("order,item\n" + "".join(f'{n},"thé\nvert"\n' for n in range(200)))
    monkeypatch.setattr(text, "READ_BYTES", 101)
    assert baskets_in(path) == [["thé\nvert"]] * 200


@pytest.mark.parametrize("step", [1, 7])
def test_messages_read_on_every_core_keep_their_lines_and_come_in_time_order(
    saved, monkeypatch, step
):
    times = [n * step % 9000 for n in range(9000)]
    lines = [f'{{"time": {time}, "items": ["p{time}"]}}\n' for time in times]
    lines[5000] = lines[5000].replace("{", '{"note": [], ')  # Its block is not scanned.
    monkeypatch.setattr(text, "READ_BYTES", 40_000)
    batch = batch_in(saved("".join(lines), "a.jsonl"))
    assert baskets_of(batch) == [[f"p{time}"] for time in range(9000)]
    assert [times[line - 1] for line in batch.positions] == list(range(9000))


def test_a_feed_can_be_read_again(saved):
    feed = read_files(saved(CSV))
    assert [baskets_of(b) for b in feed] == [baskets_of(b) for b in feed] == [SOLD]
    assert feed.progress == 1


def test_a_table_sent_as_messages_decodes_to_the_same_batch(saved):
    path = saved(
        "Invoice,SKU,Description,Qty,Price,Date,Store,Customer,Country\n"
        "1,007,Tea,2,1.5,2026-03-01 09:30,s1,17850.0,France\n"
        "1,008,Jam,1,2,2026-03-01 09:31,s1,,France\n"
        "C2,007,Tea,-1,1.5,2026-03-01 10:00,s2,,Spain\n"
    )
    fields = ["store", "customer", "country", "basket_value"]
    messages = encode_messages(batch_in(path, fields=[EVERY_FIELD]))
    direct, sent = (
        batch_in(path, fields=fields),
        MessageDecoder(ReadSettings(), None, fields).decode(messages),
    )
    assert baskets_of(sent) == baskets_of(direct) == [["007", "008"], []]
    assert descriptions_of(sent) == descriptions_of(direct) == {"007": "Tea", "008": "Jam"}
    assert (sent.times.tolist(), sent.receipts.tolist()) == (
        direct.times.tolist(),
        direct.receipts.tolist(),
    )
    for batch in (direct, sent):
        assert [batch.fields[name][0] for name in fields] == ["s1", "17850", "France", 5.0]
