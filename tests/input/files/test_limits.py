"""Very wide tables, and files that unpack to far more than they take."""

import gzip
import io
import json
import random
import sys
import tracemalloc
import zipfile
from itertools import chain, islice, repeat

import polars as pl
import pytest
import xlsxwriter

from stream_fim import Miner
from stream_fim.errors import UsageError
from stream_fim.input.files import documents, elements, frames, parquet, parts, widths, workbooks
from stream_fim.input.files import rows_only as plain
from stream_fim.input.files.plans import MAX_COLUMNS, header_of
from stream_fim.input.files.reader import read_files
from stream_fim.input.files.request import ReadRequest
from stream_fim.input.files.sources import sources_of
from stream_fim.settings.reading import ReadSettings
from tests.input.files.helpers import baskets_in, baskets_of, batch_in


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def workbook(cells):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        blank = book.add_format({"bold": True})
        for place, value in cells.items():
            sheet.write(place, value, blank)
    return data.getvalue()


def zipped(name, data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return packed.getvalue()


def tables_of(path):
    request = ReadRequest(ReadSettings(), None, (), False, False)
    return [table.cells for table in parts.Parts(sources_of(path), request, lambda _: None)]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.parquet"])
def test_a_one_hot_table_of_ten_thousand_columns_is_read(saved, name):
    names = [f"a product with the long name {n}" for n in range(10_000)]
    rows = [{name: int(n % 1000 == row) for n, name in enumerate(names)} for row in range(3)]
    pl.DataFrame(rows).write_parquet(data := io.BytesIO())
    content = {
        "a.csv": as_csv([names, *(row.values() for row in rows)]),
        "a.jsonl": "\n".join(map(json.dumps, rows)),
        "a.json": json.dumps(rows),
        "a.parquet": data.getvalue(),
    }
    assert baskets_in(saved(content[name], name)) == [sorted(names[n::1000]) for n in range(3)]


def test_the_names_of_repeated_columns_differ_and_stay_short():
    header = header_of(10_000 * ["0", "*"])
    assert len(set(header)) == 20_000 and "*" not in header
    assert {name.strip() for name in header} == {"0", "*"}
    assert max(map(len, header)) == 15


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_table_of_too_many_columns_is_refused(saved, name):
    row = {f"p{n}": n % 2 for n in range(MAX_COLUMNS + 1)}
    text = as_csv([row, row.values()]) if name == "a.csv" else json.dumps(row)
    with pytest.raises(UsageError, match="100,001 columns, and the limit is 100,000"):
        baskets_in(saved(text, name))


def test_short_rows_under_a_wide_header_are_parsed_a_few_at_a_time(saved, monkeypatch):
    monkeypatch.setattr(widths, "CELLS_A_PART", 1000)
    monkeypatch.setattr(parts, "_GATHERED_BYTES", 1000)
    rows = [["jam", f"tea {n}"] for n in range(100)]
    rows[::3] = 34 * [['"jam\nroll"', "tea", *98 * [""]]]
    path = saved(as_csv([[f"Item {n}" for n in range(1, 101)], *rows]))
    assert max(map(len, tables_of(path))) <= 20
    assert baskets_in(path) == [[jam.strip('"'), tea] for jam, tea, *_ in rows]


WIDE = [f"Item {n}" for n in range(1, 2001)]


def test_short_rows_under_a_wide_header_cost_only_their_own_cells(saved):
    path = saved(as_csv([[*WIDE, "Store"], *[["jam", "tea"], ["oil"]] * 5000]))
    assert sum(cells.height * cells.width for cells in tables_of(path)) < 100_000
    assert baskets_of(batch_in(path, fields=["store"])) == [["jam", "tea"], ["oil"]] * 5000


def test_full_rows_among_very_many_short_ones_are_refused_past_a_limit(saved, monkeypatch):
    monkeypatch.setattr(widths, "MAX_MISSING_CELLS", 1_000_000)
    with pytest.raises(UsageError, match="leave out over 1,000,000 cells"):
        baskets_in(saved(as_csv([WIDE, *[["jam"]] * 2000, ["tea"] * 2000])))


@pytest.mark.parametrize("use_pyarrow", [False, True])
def test_an_enormous_list_in_parquet_is_refused_by_its_footer(tmp_path, monkeypatch, use_pyarrow):
    frame = pl.DataFrame({"paid": [1.5, 2.5], "items": [["tea"] * 5000, ["jam"]]})
    frame.write_parquet(path := tmp_path / "a.parquet", use_pyarrow=use_pyarrow)
    monkeypatch.setattr(parquet, "MAX_FURTHER_ENTRIES", 3001)
    assert baskets_in(path) == [["tea"], ["jam"]]
    monkeypatch.setattr(parquet, "MAX_FURTHER_ENTRIES", 3000)
    with pytest.raises(UsageError, match="lists hold over 3,000 entries"):
        baskets_in(path)


def test_json_rows_that_each_name_new_items_are_parsed_a_few_at_a_time(saved, monkeypatch):
    monkeypatch.setattr(documents, "CELLS_A_PART", 30_000)
    rows = [{f"a{n}": True, f"b{n}": True} for n in range(300)]
    path = saved("\n".join(map(json.dumps, rows)), "a.jsonl")
    assert max(map(len, tables_of(path))) == 50
    assert baskets_in(path, layout="onehot") == list(map(sorted, rows))
    assert batch_in(path, {"layout": "onehot"}).positions.tolist() == list(range(1, 301))


@pytest.fixture
def records_of(monkeypatch):
    """With a limit so small that a short text is a long document."""
    monkeypatch.setattr(elements, "MAX_VALUE_BYTES", 200)

    def read(text):
        data = text.encode()
        chunks = (data[start : start + 37] for start in range(0, len(data), 37))
        return list(map(json.loads, elements.records_of(chunks)))

    return read


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_gives_the_same_records_wherever_it_is_cut(records_of, indent):
    rng = random.Random(0)
    for count in range(2, 60):
        names = ["".join(rng.choices('a"\\,[]{}:é', k=rng.randrange(6))) for _ in range(count)]
        records = [rng.choice([[name], {"items": [name, {name: 1}]}]) for name in names]
        wrapped = {'a"[': {"b": [[1]]}, "tags": ["x"], "orders": records, "next": None}
        for values in [records], [wrapped], [{"orders": records}], records:
            assert records_of("\n".join(json.dumps(v, indent=indent) for v in values)) == records


MANY = json.dumps(100 * [["tea"]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MANY[:-1], "truncated"),
        (MANY[:-1] + "}", "malformed"),
        (MANY + "x", "trailing"),
        (MANY[:-1] + ", [tea]]", "malformed"),
        (f'{{"orders": {MANY}, "returns": [[1]]}}', "one array of records"),
        (f'{{"stores": [[1]], "orders": {MANY}}}', "one array of records"),
        (f'{{"items": {MANY}}}', "one array of records"),
        (f'[["tea"], {MANY}]', "value of over"),
        (f'["tea"] {MANY}', "value of over"),
    ],
    ids=range(9),
)
def test_a_damaged_long_document_is_refused(records_of, text, cause):
    with pytest.raises(UsageError, match=cause):
        records_of(text)


class Endless(io.RawIOBase):
    """A gzip stream with no end, which fails the test if over 100 MiB of it are unpacked."""

    def __init__(self, start, filling):
        mebibyte = gzip.compress(filling * ((1 << 20) // len(filling)), 0)
        self._members, self._rest = chain([gzip.compress(start)], repeat(mebibyte, 100)), b""

    def readable(self):
        return True

    def readinto(self, buffer):
        self._rest = self._rest or next(self._members, None) or pytest.fail("it read on")
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


@pytest.mark.parametrize("start", [b"[\n", b'{\n"orders": ['])
def test_an_endless_compressed_array_gives_its_first_baskets(monkeypatch, start):
    stream = io.BufferedReader(Endless(start, b'["tea", "jam"],\n'))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert list(map(len, islice(read_files("-"), 2))) == [20_000, 20_000]


@pytest.mark.parametrize("filling", [b" ", b"[", b'"a'])
def test_an_endless_record_in_an_array_is_refused(monkeypatch, filling):
    stream = io.BufferedReader(Endless(b'[\n["tea"],\n[', filling))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    with pytest.raises(UsageError, match="value of over 8 MiB"):
        baskets_in("-")


@pytest.mark.parametrize("row", [b"tea,jam\n", b'["tea", "jam"]\n'])
def test_a_huge_compressed_line_is_rejected_without_being_held(saved, row):
    rows, line = gzip.compress(30 * row), 300 * gzip.compress(b"a" * (1 << 20))
    baskets_in(saved(rows, "warm.gz"))
    path = saved(rows + line + gzip.compress(b"\n" + row), "a.gz")
    tracemalloc.start()
    try:
        assert baskets_in(path)[29:] == [["jam", "tea"], "too_large", ["jam", "tea"]]
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["a.parquet.gz", "a.xlsx.gz", "a.zip"])
def test_what_is_loaded_whole_is_refused_past_a_limit(saved, monkeypatch, name):
    monkeypatch.setattr(frames, "MAX_LOADED_BYTES", 2 << 20)
    data = bytes(3 << 20)
    with pytest.raises(UsageError, match="over 2 MiB"):
        baskets_in(saved(zipped("a.parquet", data) if "zip" in name else gzip.compress(data), name))


def as_taxonomy(path):
    return Miner(taxonomy=path)


@pytest.mark.parametrize("use", [baskets_in, as_taxonomy])
def test_a_workbook_that_unpacks_to_too_much_is_refused(saved, monkeypatch, use):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UsageError, match="unpacks to over"):
        use(saved(workbook({"A1": "tea"}), "a.xlsx"))


@pytest.mark.parametrize("use", [baskets_in, as_taxonomy])
def test_a_workbook_with_a_stray_cell_in_the_far_corner_is_refused(saved, use):
    with pytest.raises(UsageError, match="column XFD and row 1,048,576"):
        use(saved(workbook({"A1": "tea", "XFD2": "x", "B1048576": "x"}), "a.xlsx"))


def test_a_far_cell_that_is_only_formatted_does_no_harm(saved):
    data = workbook({"A1": "tea", "B1": "jam", "XFD1048576": None})
    assert baskets_in(saved(data, "a.xlsx")) == [["jam", "tea"]]


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_CELLS"])
@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx"])
def test_a_taxonomy_past_a_limit_is_refused(saved, monkeypatch, name, limit):
    table = pl.DataFrame({"sku": list("abcdef"), "aisle": 6 * ["tea"]})
    write = {"a.csv.gz": table.write_csv, "a.parquet": table.write_parquet}
    write.get(name, table.write_excel)(data := io.BytesIO())
    path = saved(gzip.compress(data.getvalue()) if "gz" in name else data.getvalue(), name)
    assert len(plain.read_rows(path)) == 7
    monkeypatch.setattr(plain, limit, 5)
    if (name, limit) == ("a.parquet", "MAX_BYTES"):  # Only compressed Parquet is loaded whole.
        path = saved(gzip.compress(data.getvalue()), "a.parquet.gz")
    with pytest.raises(UsageError, match=r"the limit|may have"):
        as_taxonomy(path)
