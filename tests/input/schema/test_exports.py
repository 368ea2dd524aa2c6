"""Small files in the shapes of real exports, each with its right answer."""

from collections import Counter
from pathlib import Path

import pytest

from stream_fim import mine
from stream_fim.errors import UsageError
from tests.input.files.helpers import baskets_in

FOLDER = Path(__file__).parents[1] / "exports"
SOLD = [["jam", "tea"], ["jam", "oil", "tea"], ["tea"], ["egg", "oil"]]
THRICE = {"size-as-id", "quoted-rows", "onehot-index-12", "nan-padding", "r-wide-na"}
OTHERS = {"items-column-one-each", "excel-sci-order", "weka-supermarket", "spmf-sequences"}


def itemsets(data, **options):
    result = mine(data, min_count=1, **options)
    frame = result.itemsets()
    names = dict(zip(["101", "102", "103", "104"], ["tea", "jam", "oil", "egg"], strict=True))
    return {
        frozenset(names.get(item[-3:], item) for item in items): count
        for items, count in zip(frame["items"], frame["count"], strict=True)
    }


@pytest.mark.parametrize("name", sorted(p.name for p in FOLDER.iterdir() if p.stem not in OTHERS))
def test_an_export_needs_no_options(name):
    times = 3 if Path(name).stem in THRICE else 1
    assert itemsets(FOLDER / name) == itemsets(SOLD * times)


def test_names_are_not_split_at_their_spaces():
    counts = Counter(map(tuple, baskets_in(FOLDER / "items-column-one-each.csv")))
    assert counts == {("green tea",): 6, ("plum jam",): 4, ("olive oil",): 4, ("egg",): 2}


def test_ids_lost_in_a_spreadsheet_are_asked_about_and_the_advice_works():
    with pytest.raises(UsageError, match=r"lost in a spreadsheet.*give --basket-column Date"):
        baskets_in(FOLDER / "excel-sci-order.csv")
    assert baskets_in(FOLDER / "excel-sci-order.csv", basket_column="Date") == SOLD


@pytest.mark.parametrize(
    ("name", "form"), [("weka-supermarket.arff", "ARFF"), ("spmf-sequences.txt", "SPMF")]
)
def test_another_miners_format_is_named(name, form):
    with pytest.raises(UsageError, match=form):
        baskets_in(FOLDER / name)
