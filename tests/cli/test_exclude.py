import pytest

SALES = b"Receipt,SKU,Product\n1,B1,Bag\n1,P9,Postage\n1,T4,Tea\n2,T4,Tea\n3,T4,Tea\n4,T4,Tea\n"


@pytest.mark.parametrize("name", [("mine",), ("replay", "--window=1")])
def test_an_exclusion_that_matches_nothing_is_named_with_what_may_be_meant(command, name):
    excluded = [f"--exclude={item}" for item in ("b1", "T44", "tea", "caviar")]
    done = command(*name, "-", *excluded, stdin=SALES)
    assert [line for line in done.err.splitlines() if line.startswith("--exclude")] == [
        "--exclude T44 matched no item; did you mean T4?",
        "--exclude tea matched no item; did you mean T4, the code of Tea?",
        "--exclude caviar matched no item.",
    ]
