import polars as pl
import pytest

from stream_fim.input.files.reader import read_files
from tests.input.files.helpers import baskets_in, batch_in

KEPT = [["jam", "tea"], [], ["oil"]]
"""A sale; a refund of its tea; and a sale of oil, with an egg rung up and taken off."""
LINES = [(1, "tea"), (1, "jam"), (2, "tea"), (3, "egg"), (3, "oil"), (3, "egg")]
MARKS = {
    "Type": ["Sale", "Sale", "RETURN", "Sale", "Sale", " void "],
    "Transaction type,Qty": ["sale,1", "sale,2", "refund,1", "sale,2", ",1", "refund,2"],
    "Line status,Qty": [",1", ",1", "Returned,-1", ",1", ",1", "Voided,-1"],
    "is_return": ["false", "false", "true", "false", "false", "true"],
    "Voided,Qty": ["0,1", "0,1", "1,1", "1,1", ",1", "1,1"],
    "Amount": ["3.00", "0", "-3.00", "£1.10", "", "(£1.10)"],
    "Unit price": ["3", "2", "-3", "1.1", "4", "-1.1"],
    "Price,Line total": ["3,3", "2,2", "3,-3", "1,2", "4,4", "1,-2"],
    "Type,Amount": ["sale,3", "sale,2", "refund,3", "sale,1", "sale,4", "void,-1"],
}


@pytest.mark.parametrize("header", MARKS)
def test_a_refund_is_no_sale_however_it_is_marked(saved, header):
    rows = [f"{n},{item},{mark}" for (n, item), mark in zip(LINES, MARKS[header], strict=True)]
    path = saved("\n".join([f"Receipt,Item,{header}", *rows]))
    frame = pl.read_csv(path)
    assert baskets_in(path) == baskets_in(frame) == KEPT
    assert baskets_in(saved(frame.write_ndjson(), "sales.jsonl")) == KEPT


def test_a_discount_leaves_its_item_bought_and_is_no_item_itself(saved):
    path = saved("Receipt;Item;Amount\n1;tea;3,00\n1;tea;-0,50\n1;jam;2,00\n1;Coupon;-1,00\n")
    assert baskets_in(path) == [["jam", "tea"]]


def test_quantities_outrank_amounts(saved):
    assert baskets_in(saved("Receipt,Item,Qty,Amount\n1,tea,1,3\n1,tea,0,-3\n")) == [["tea"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,type,items\n1,sale,tea|jam\n2,refund,tea\n3,sale,oil\n",
        "id,total,items\n1,5,tea|jam\n2,-3,tea\n3,4,oil\n",
        "id,type,tea,jam,oil\n1,sale,1,1,0\n2,refund,1,0,0\n3,sale,0,0,1\n",
    ],
)
def test_a_whole_basket_can_be_a_refund(saved, text):
    assert baskets_in(saved(text)) == KEPT


def test_a_refund_lowers_the_value_of_its_receipt_once(saved):
    path = saved("Receipt,Item,Type,Price\n1,tea,sale,9\n1,jam,refund,2\n1,oil,refund,-3\n")
    assert batch_in(path, fields=["basket_value"]).fields["basket_value"].tolist() == [4]


def test_the_columns_are_named_and_can_be_overruled(saved):
    feed = read_files(path := saved("Order,Item,Type,Price\n1,Leeds,Return,9\n"))
    list(feed)
    assert "refunds and voids by Type" in feed.notes[0]
    assert baskets_in(path, refunds=False) == [["Leeds"]]
