import pytest

from stream_fim.errors import UsageError
from stream_fim.input.files.reader import read_files
from tests.baskets.helpers import descriptions_of
from tests.input.files.helpers import baskets_in, batch_in

SOLD = [["jam", "tea"], ["tea"], ["egg", "jam", "oil"]]
FORMS = {
    "rows.csv": "tea,jam\ntea\noil,egg,jam\n",
    "padded.csv": "tea , jam,\ntea,,\noil,egg,jam",
    "semicolons.csv": "tea;jam\r\ntea\r\noil;egg;jam\r\n",
    "tabs.txt": "tea\tjam\ntea\noil\tegg\tjam\n",
    "returns.csv": "tea,jam\rtea\roil,egg,jam\r",
    "spaces.dat": "# one basket a line\ntea jam \ntea\noil  egg jam\n",
    "wide.csv": "Item 1,Item 2,Item 3\ntea,jam,\ntea,,\noil,egg,jam\n",
    "pandas.csv": ",0,1,2\n0,tea,jam,\n1,tea,,\n2,oil,egg,jam\n",
    "uncoded.csv": "Order,SKU,Item,*\n1,,tea\n1,,jam\n2,,tea\n3,,oil\n3,,egg\n3,,jam\n",
    "counted.csv": "Item(s),Item 1,Item 2,Item 3\n2,tea,jam,\n1,tea,,\n3,oil,egg,jam\n",
    "cell.csv": 'id,items\n1,"tea, jam"\n2,tea\n3,"oil, egg, jam"\n',
    "only-cell.csv": 'Products\n"tea,jam"\ntea\n"oil,egg,jam"\n',
    "unquoted.csv": "items\ntea,jam\ntea\noil,egg,jam\n",
    "bars.csv": "id,basket\n1,tea|jam\n2,tea\n3,oil|egg|jam\n",
    "cell-spaces.csv": "tid,items\n1,tea jam\n2,tea\n3,oil egg jam\n",
    "python.csv": "Order,Product\n1,\"['tea', 'jam']\"\n2,['tea']\n3,\"['oil', 'egg', 'jam']\"\n",
    "overflow.csv": "id,items\n1,tea,jam\n2,tea\n3,oil,egg,jam\n",
    "lines.csv": "Receipt No,ITEM\n1,tea\n1,jam\n2,tea\n3,oil\n3,egg\n3,jam\n",
    "plural.csv": "TransactionNo,Items\n1,tea\n1,jam\n2,tea\n3,oil\n3,egg\n3,jam\n",
    "scattered.csv": "order_id,sku\n1,tea\n2,tea\n3,oil\n1,jam\n3,egg\n3,jam\n",
    "titled.csv": "Sales,\nStore,12\n\nOrder;Item\n1;tea\n1;jam\n;\n2;tea\n3;oil\n3;egg\n3;jam\n",
    "joined.csv": "order,item\n1,tea\n1,jam\norder,item\n2,tea\n3,oil\n3,egg\n3,jam\n",
    "spaced.csv": 'order, item\n1, "tea"\n1, "jam"\n2, tea\n3, oil\n3, egg\n3, jam\n',
    "marks.csv": "tea,jam,oil,egg\n1,1,0,0\n1,0,0,0\n0,1,1,1\n",
    "indexed.csv": ",tea,jam,oil,egg\n0,True,True,False,False\n1,True,,,\n2,False,True,True,True\n",
    "pivot.csv": "Sales\nInvoice,tea,jam,oil,egg\n7,6,2,,\n8,1,,-1,\n9,,12,3,1\nTotal,7,14,2,1\n",
    "totals.csv": "tea,jam,oil,egg,Grand Total\n1,1,0,0,2\n1,0,0,0,1\n0,1,1,1,3\n",
    "crosses.csv": "tea,jam,oil,egg\nx,x,,\nx,,,\n,x,x,x\n",
    "messages.jsonl": '{"items": ["tea", "jam"]}\n\n["tea"]\n{"Items": ["oil", "egg", "jam"]}',
    "array.json": '[\n ["tea", "jam"],\n {"items": ["tea"]},\n ["oil", "egg", "jam"]\n]',
    "wrapped.json": '{"count": 3, "orders": [["tea", "jam"], ["tea"], ["oil", "egg", "jam"]]}',
    "marks.jsonl": '{"tea": 1, "jam": 1}\n{"tea": true}\n{"oil": 1, "egg": 1, "jam": 1, "tea": 0}',
    "lines.json": "[{}]".format(
        ",".join(f'{{"order": {n}, "sku": "{i}"}}' for n, items in enumerate(SOLD) for i in items)
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_baskets(saved, name):
    assert baskets_in(saved(FORMS[name], name)) == SOLD


@pytest.mark.parametrize(
    "rows",
    [
        [["0042", "tea"], ["42", "tea"]] * 3,
        [["NA", "null"], ["NA"]],
        [["1", "2", "3"], ["1"], ["1"]],
        [["0", "1"], ["0", "1"], ["1"]],
        [["a", "b"], ["x", "y"], ["x", "y"]],
        [["x", "y"], ["x"], ["x"]],
        [["date", "fig"], ["fig"], ["date", "tea"]],
        [["whole milk"], ["brown bread"]],
        [["x^2", "z"]],
        [["item1", "item2"], ["item2", "item4"], ["item1"]],
        [["% milk", "tea"], ["# 10 nails", "tea"]],
    ],
)
def test_items_are_text_and_are_not_taken_for_a_header_or_marks(saved, rows):
    assert baskets_in(saved("\n".join(map(",".join, rows)))) == rows


def test_a_large_catalogue_keeps_every_item_apart(saved):
    rows = [[f"{n:x}", f"é{n}"] for n in range(40_000)]
    assert baskets_in(saved("\n".join(map(" ".join, rows)), "many.dat")) == rows


@pytest.mark.parametrize(
    "title", ["March sales,\n,\n", "Baskets\n\n\n", "\nSales\nStore 12, March 2026\n\n"]
)
def test_a_title_above_bare_baskets_is_no_basket(saved, title):
    assert baskets_in(saved(title + FORMS["rows.csv"] * 5)) == SOLD * 5


@pytest.mark.parametrize("first", ["tea", "4711"])
def test_a_basket_above_an_empty_one_is_no_title(saved, first):
    assert baskets_in(saved(f"{first}\n\n" + FORMS["rows.csv"] * 5)) == [[first], [], *SOLD * 5]


def test_a_heading_above_bare_baskets_is_asked_about_and_can_be_passed_over(saved):
    path = saved("first,second,third\n" + FORMS["rows.csv"] * 5)
    with pytest.raises(UsageError, match=r"first, second, third.*--skip-rows"):
        baskets_in(path)
    assert baskets_in(path, skip_rows=1) == SOLD * 5


def test_a_table_of_nothing_but_words_is_asked_about(saved):
    people = ["anna", "bob", "cy", "di", "ed", "flo"]
    path = saved("Kunde,Zeug\n" + "".join(f"{who},tea\n{who},jam\n" for who in people))
    with pytest.raises(UsageError, match="The columns are: Kunde, Zeug"):
        baskets_in(path)
    assert baskets_in(path, basket_column="1", item_column="2") == [["jam", "tea"]] * 6


def test_a_quoted_comma_stays_in_its_item(saved):
    path = saved('"salt, fine",tea\nsalt,fine\n12" pizza,tea\n')
    assert baskets_in(path) == [["salt, fine", "tea"], ["fine", "salt"], ['12" pizza', "tea"]]


def test_a_product_called_date_is_an_item_in_a_one_hot_table(saved):
    assert baskets_in(saved("date,fig,store\n1,0,1\n0,1,0\n")) == [["date", "store"], ["fig"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Zettel,Zeug\n1,tea\n1,jam\n2,tea\n",
            "Zettel, Zeug. Give --basket-column and --item-column",
        ),
        ("Member,Date,itemDescription\n18,21-07-2015,tea\n", "Give --basket-column a name"),
        ("Invoice,Zeug\nA,tea\nA,jam\n", "Give --item-column a name"),
        ("1,tea\n1,jam\n2,tea\n3,oil\n4,oil\n", "The columns are: 1, tea"),
        ("2024-01-02,tea\n2024-01-02,jam\n", "--layout baskets"),
        ('Order,Product\n1,"a,b"\n2,"a,c"\n3,"b,c"\n', "--layout lines if each is one name"),
        ("id,item\n" + "".join(f"{n},tea\n" for n in range(20)), "id differs on every line"),
        ("1,0,1\n0,1,1\n1,1,0\n", "The columns are"),
        ("".join(f"{n // 2},{500 + n % 7}\n" for n in range(40)), "The columns are: 0, 500"),
        ("Item 1,Item 2,Item 3\n", "The columns are: Item 1"),
        ("Report\n\nZettel,Zeug,Qty\n", "The columns are: Zettel"),
        (
            "Zettel,Zeug,Wieviel,Rabatt\n7,tea,1,0\n7,jam,1,0\n8,tea,1,0\n",
            "The columns are: Zettel",
        ),
    ],
)
def test_a_table_that_is_not_understood_gets_its_columns_and_the_option(saved, text, message):
    with pytest.raises(UsageError, match=message):
        baskets_in(saved(text))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Zettel,Zeug\n1,tea\n1,jam\n2,oil\n", {"basket_column": "zettel", "item_column": "ZEUG"}),
        ("Zettel,Zeug\n1,tea\n1,jam\n2,oil\n", {"basket_column": "1", "item_column": "2"}),
        ("tea,1\njam,1\noil,2\n", {"basket_column": "2", "item_column": "1"}),
        ("1,tea,jam\n2,oil\n", {"basket_column": "1"}),
        ("who,on,item\n1,a,tea\n1,a,jam\n1,b,oil\n", {"basket_column": ("who", "on")}),
        ("order,a,b\n1,tea,jam\n2,oil,\n", {"layout": "baskets"}),
        ("tea:jam\noil\n", {"delimiter": ":"}),
    ],
)
def test_options_settle_what_names_do_not(saved, text, options):
    assert baskets_in(saved(text), **options) == [["jam", "tea"], ["oil"]]


def test_a_column_that_is_not_there_is_named(saved):
    with pytest.raises(UsageError, match=r"--item-column plu is not there.*order, item"):
        baskets_in(saved("order,item\n1,tea\n"), item_column="plu")


def test_the_code_is_mined_and_its_usual_name_is_shown(saved):
    path = saved("Invoice,Product,SKU,Qty\n1,Found,007,1\n2, Green tea ,007,1\n3,Green tea,007,1\n")
    feed = read_files(path)
    (batch,) = feed
    assert descriptions_of(batch) == {"007": "Green tea"}
    assert "item = SKU, description = Product" in feed.notes[0]


def test_fields_answer_to_their_role_or_to_their_own_name(saved):
    path = saved(
        "Order;Branch;Pay type;Item;Qty;Price\n1;s1;card;tea;2;1,50\n1;s1;;jam;1;1.000,25\n"
    )
    fields = batch_in(path, fields=["store", "pay_type", "basket_value"]).fields
    assert {name: list(column) for name, column in fields.items()} == {
        "store": ["s1"],
        "pay_type": ["card"],
        "basket_value": [1003.25],
    }
    with pytest.raises(UsageError, match="no column is region"):
        batch_in(path, fields=["region"])


@pytest.mark.parametrize("header", ["id,tea,jam", ",tea,jam", "Invoice No;tea;jam"])
def test_the_header_of_a_one_hot_table_with_no_rows_is_no_basket(saved, header):
    assert baskets_in(saved(f"{header}\n")) == []


def test_a_document_is_not_mined_for_its_words(saved):
    with pytest.raises(UsageError, match="export it as CSV"):
        baskets_in(saved("<sale><item>tea</item></sale>", "sales.xml"))


@pytest.mark.parametrize("option", ["quantity_column", "time_column"])
def test_a_path_that_no_message_has_is_refused(saved, option):
    path = saved('{"items": ["tea"]}\n{"n": 1, "items": [{"sku": "jam", "n": 1}]}\n', "a.jsonl")
    assert baskets_in(path, **{option: "n"}) == [["tea"], ["jam"]]
    with pytest.raises(UsageError, match="-column m is in no message"):
        baskets_in(path, **{option: "m"})
