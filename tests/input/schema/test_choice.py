"""Names propose, the data decides, and a doubt is a question whose options settle it."""

import json

import pytest

from stream_fim.errors import UsageError
from stream_fim.input.files import text
from tests.input.files.helpers import baskets_in, baskets_of, batch_in

SOLD = [["jam", "tea"], ["jam", "oil", "tea"], ["tea"], ["egg", "oil"]]


def table(header, row, extra=""):
    """A row for each line, from its receipt `n`, its place `k` on that, and its `item`."""
    lines = [(n, k, item) for n, items in enumerate(SOLD, 1) for k, item in enumerate(items, 1)]
    rows = [row(*line) if callable(row) else row.format(*line) for line in lines]
    return "\n".join([header, *rows, *extra.split("|")])


def sales_in(path, **reading):
    return list(filter(None, baskets_in(path, **reading)))


def first_only(head, rest):
    return lambda n, k, item: (head if k == 1 else rest).format(n, k, item)


TABLES = {
    "french": table("N° de ticket;Libellé article;Qté", "{0};{2};1", "4;tea;-1"),
    "spanish": table("Número de factura,Código del producto,Cantidad", "{0},{2},1", "4,tea,-1"),
    "portuguese": table("Nº do Pedido,Produto,Qtde", "{0},{2},1", "4,tea,-1"),
    "italian": table("Scontrino,Codice articolo,Quantità", "{0},{2},1", "4,tea,-1"),
    "dutch": table("Bonnummer,Artikel,Aantal", "{0},{2},1", "4,tea,-1"),
    "a line's own number": table("Transaction ID,Order No,Product", "{0}{1},{0},{2}"),
    "a line's own id": table("Order ID,Item ID,Item Name", "{0},{0}{1},{2}"),
    "a line's place": table("Order Number,Item #,Item Name", "{0},{1},{2}"),
    "a kind for a number": table("Transaction,Order,Product", "Sale,{0},{2}"),
    "rounded barcodes": table("Order,Barcode,Product", "{0},5.01E+12,{2}"),
    "a shelf": table("Order,Location,Product", "{0},shelf of {2},{2}"),
    "two cases of a store": table(
        "Order,Store,Product", first_only("{0},North,{2}", "{0},NORTH,{2}")
    ),
    "units of measure": table("Order,Product,Units", "{0},{2},each"),
    "a ledger's credits": table("Order,Product,Qty,Amount", "{0},{2},1,-2.50"),
    "a negative amount": table("Order,Product,Qty,Amount", "{0},{2},1,3", "5,tea,1,-3|1,tea,1,-1"),
    "a status on the first line": table(
        "Order,Status,Product", first_only("{0},paid,{2}", "{0},,{2}"), "5,Cancelled,tea|5,,jam"
    ),
    "a cancellation's date": table(
        "Order,Cancelled at,Product", "{0},,{2}", "5,2024-03-14 10:00,tea|5,,jam"
    ),
    "quoted blanks": table("Order,Store,Product", first_only("{0},s1,{2}", '"","",{2}')),
    "counts before names": table("Order,Product", "{0},{1} x {2}"),
    "a total below": table("Order,Product", first_only("{0},{2}", ",{2}"), ",Total"),
    "page views": table("event,order_id,sku", "purchase,{0},{2}", "|".join(["view,,egg"] * 20)),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read_by_what_its_columns_hold(saved, name):
    assert sales_in(saved(TABLES[name])) == SOLD


@pytest.mark.parametrize(
    "write",
    [
        lambda items: str(tuple(items)),
        lambda items: "c({})".format(", ".join(map(json.dumps, items))),
        lambda items: str([{"name": item, "qty": 2} for item in items]),
        lambda items: json.dumps(dict.fromkeys(items, 2)),
        lambda items: "; ".join(f"{item} x {n}" for n, item in enumerate(items, 1)),
    ],
)
def test_a_list_in_a_cell_is_read_however_it_was_written(saved, write):
    cells = (write(items).replace('"', '""') for items in SOLD)
    assert (
        baskets_in(saved("id,items\n" + "".join(f'{n},"{c}"\n' for n, c in enumerate(cells))))
        == SOLD
    )


QUESTIONS = {
    "--item-column Vare": table("Order,Description,Vare", "{0},Web order,{2}"),
    "--quantity-column Hvor_mange": table("Order,Product,Hvor_mange", "{0},{2},1", "4,tea,-1"),
    "--store-column Butik": table(
        "Order,Time,Butik,Product",
        lambda n, _, item: f"{(n + 1) // 2},2024-03-14 10:0{n},{'AB'[n % 2]},{item}",
    ),
    "--basket-column Sag": table(
        "Receipt,Sag,Product", lambda n, _, i: f"{'7' * (n == 2)},{n},{i}"
    ),
    "--time-column Solgt": table("Order,Solgt,Pakket,Product", "{0},2024-03-14,2024-03-2{0},{2}"),
}


@pytest.mark.parametrize("advice", QUESTIONS)
def test_a_doubt_is_a_question_and_its_option_gives_the_right_answer(saved, advice):
    option, column = advice.split()
    with pytest.raises(UsageError, match=option):
        baskets_in(path := saved(QUESTIONS[advice]))
    assert sales_in(path, **{option[2:].replace("-", "_"): column}) == SOLD


def test_none_says_that_a_column_is_not_what_it_seems(saved):
    path = saved(table("Order,Product,Rating", "{0},{2},1", "1,tea,-1"))
    assert baskets_in(path, quantity_column="none") == SOLD


@pytest.mark.parametrize(
    ("name", "day"), [("TRANSACTION_DT", "2024-03-14"), ("TXN_DT", "20240314")]
)
def test_dates_are_found_under_an_unknown_name(saved, name, day):
    batch = batch_in(saved(table(f"{name},Order,Product,Birthday", day + ",{0},{2},1980-01-0{0}")))
    assert set(batch.times.tolist()) == {1710374400_000}


def test_a_receipt_whose_number_stands_once_can_lie_across_two_reads(saved, monkeypatch):
    monkeypatch.setattr(text, "READ_BYTES", 100)
    monkeypatch.setattr("stream_fim.input.files.parts._GATHERED_BYTES", 0)
    path = saved("Order,Store,Item\n" + "".join(f"{n},s1,tea\n,,jam\n,,oil\n" for n in range(60)))
    assert baskets_in(path) == [["jam", "oil", "tea"]] * 60


def test_a_title_right_above_bare_baskets_is_passed_over_or_asked_about(saved):
    rows = "".join(",".join(items) + "\n" for items in SOLD * 3)
    assert baskets_in(saved("March sales\n" + rows)) == SOLD * 3
    with pytest.raises(UsageError, match="--skip-rows 1 if it is a title"):
        baskets_in(path := saved("Corner shop\n" + rows))
    assert baskets_in(path, skip_rows=1) == SOLD * 3


@pytest.mark.parametrize(
    ("header", "row", "amounts"),
    [
        ("Qty,Price", "2,1.5", 3),
        ("Qty,Price,Net sales", "2,1.5,2.75", 2.75),
        ("Qty,Price,Total", "2,1.5,9{0}", 3),  # the whole receipt's
    ],
)
def test_each_line_has_its_amount(saved, header, row, amounts):
    batch = batch_in(saved(table(f"Order,Item,{header}", "{0},{2}," + row)))
    assert (baskets_of(batch), batch.amounts.tolist()) == (SOLD, [amounts] * 8)
