"""Small inputs with known answers: the textbooks', and faults that users of other miners met."""

import pytest

from stream_fim import UsageError, mine
from tests.oneshot.results import itemsets, rules

SIXTY = [[f"p{number}" for number in range(60)]] * 2


def baskets(text):
    return [basket.split() for basket in text.split(",")]


def measures(result, antecedent, consequent, *names):
    frame = result.rules().select("antecedent", "consequent", *names)
    sides = antecedent.split(), consequent.split()
    return next(row[2:] for row in frame.rows() if row[:2] == sides)


def test_the_four_baskets_of_the_apriori_paper(algorithm):
    result = mine(baskets("A C D, B C E, A B C E, B E"), min_count=2, algorithm=algorithm)
    counts = {"".join(items): count for items, count in itemsets(result).items()}
    assert counts == {"A": 2, "B": 3, "C": 3, "E": 3, "AC": 2, "BC": 2, "BE": 3, "CE": 2, "BCE": 2}


def test_milk_counts_in_either_spelling():
    text = (
        "Bread Milk, Bread coffee eggs sugar, Milk coffee coke sugar, "
        "Bread coffee milk sugar, Bread coke milk sugar"
    )
    result = mine(baskets(text), min_count=1, min_confidence=0)
    assert itemsets(result)["Milk",] == 4
    assert itemsets(result)["Bread", "Milk", "sugar"] == 2
    assert measures(result, "Milk sugar", "coffee", "support", "confidence") == (2 / 5, 2 / 3)
    assert measures(result, "Milk coffee", "sugar", "confidence") == (1,)
    assert measures(result, "sugar", "Milk coffee", "confidence") == (1 / 2,)


def test_tea_drinkers_avoid_coffee():
    sales = [["tea", "coffee"]] * 900 + [["tea"]] * 300 + [["coffee"]] * 750 + [["water"]] * 50
    frame = mine(sales, min_count=1, negative=True).rules()
    rows = frame.select(
        "antecedent", "consequent", "negated", "support", "confidence", "lift"
    ).rows()
    assert (["tea"], ["coffee"], False, 0.45, 0.75, 10 / 11) in rows
    assert (["tea"], ["coffee"], True, 0.15, 0.25, 10 / 7) in rows


@pytest.mark.parametrize(("kind", "size"), [("closed", 9), ("maximal", 4)])
def test_the_textbooks_closed_and_maximal_itemsets(algorithm, kind, size):
    sales = baskets("A B C, A B C D, B C E, A C D E, D E")
    assert mine(sales, min_count=2, kind=kind, algorithm=algorithm).count_itemsets() == size


def test_one_basket_of_six_items(algorithm):
    result = mine(baskets("a b c d e f"), algorithm=algorithm)
    assert (result.count_itemsets(), result.count_rules()) == (63, 602)


def test_a_support_equal_to_the_threshold_passes(algorithm):
    result = mine([["tea", "jam"]] * 7 + [["oil"]] * 93, min_support=0.07, algorithm=algorithm)
    assert itemsets(result) == {("tea",): 7, ("jam",): 7, ("jam", "tea"): 7, ("oil",): 93}


def test_a_confidence_equal_to_the_threshold_passes():
    result = mine([["tea", "jam"]] * 4 + baskets("tea, oil"), min_confidence=0.8)
    assert (("tea",), ("jam",)) in rules(result)


def test_a_repeated_item_counts_once():
    result = mine(baskets("tea tea jam, tea jam jam, oil"))
    assert measures(result, "tea", "jam", "count", "confidence", "lift") == (2, 1, 3 / 2)


def test_blanks_are_no_items_and_na_is_one():
    result = mine([["tea", None], ["tea", ""], ["NA", "jam"]], max_length=1)
    assert itemsets(result) == {("tea",): 2, ("jam",): 1, ("NA",): 1}


@pytest.mark.parametrize("sales", [baskets("tea, jam"), []])
def test_nothing_frequent_is_no_error(algorithm, sales):
    result = mine(sales, min_support=0.9, algorithm=algorithm)
    assert result.itemsets().is_empty() and result.rules().is_empty()
    assert result.pandas_itemsets().empty and result.pandas_rules().empty


def test_codes_keep_their_zeros_and_names_their_commas(tmp_path):
    (tmp_path / "codes.csv").write_text("0042,tea\n42,tea\n")
    assert {("0042",), ("42",)} < itemsets(mine(tmp_path / "codes.csv")).keys()
    (tmp_path / "salt.csv").write_text('"salt, fine",tea\n"salt, fine",tea\nsalt,fine\n')
    found = itemsets(mine(tmp_path / "salt.csv"))
    assert (found["salt, fine",], found["fine", "salt"]) == (2, 1)


def test_rules_beside_maximal_itemsets_come_from_the_full_counts():
    sales = baskets("tea jam, tea jam, tea oil, tea oil, oil, oil, jam oil")
    result = mine(sales, min_count=2, kind="maximal")
    assert itemsets(result).keys() == {("jam", "tea"), ("oil", "tea")}
    assert measures(result, "jam", "tea", "confidence", "lift") == (2 / 3, 7 / 6)


def test_a_rule_that_only_ties_a_shorter_one_is_redundant():
    sales = baskets("tea jam oil, tea jam, tea oil, tea, oil, egg")
    kept = rules(mine(sales, drop_redundant=True))
    assert (("tea",), ("jam",)) in kept and (("oil", "tea"), ("jam",)) not in kept


@pytest.mark.parametrize(("max_length", "size"), [(2, 1830), (3, 36_050)])
def test_two_baskets_of_sixty_items_under_a_cap(algorithm, max_length, size):
    result = mine(SIXTY, min_count=2, max_length=max_length, algorithm=algorithm)
    assert result.count_itemsets() == size


@pytest.mark.parametrize("max_length", [0, 60])
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_two_baskets_of_sixty_items_have_one_closed_itemset(kind, max_length):
    result = mine(SIXTY, min_count=2, kind=kind, max_length=max_length)
    assert itemsets(result) == {tuple(sorted(SIXTY[0])): 2}


def test_all_the_itemsets_of_sixty_items_are_refused(algorithm):
    with pytest.raises(UsageError, match=r"over 40,000 itemsets. Try max_length 3 \(36,050 "):
        mine(SIXTY, min_count=2, algorithm=algorithm, max_patterns=40_000)


def test_a_receipt_with_no_purchase_is_no_basket():
    result = mine([["tea", "jam"], ["tea"], [], []])
    assert (result.baskets, result.account.tallied["empty"]) == (2, 2)


def test_text_is_not_taken_for_a_list_of_letters(caplog):
    result = mine([{"items": "tea"}, {"items": ["jam"]}])
    assert itemsets(result) == {("jam",): 1}
    assert "rejected 1 of 2 records" in caplog.text


def test_a_return_cancels_its_sale():
    lines = [("tea", 1), ("tea", -1), ("jam", 1)]
    receipt = {"items": [{"sku": sku, "quantity": quantity} for sku, quantity in lines]}
    assert itemsets(mine([receipt])) == {("jam",): 1}
