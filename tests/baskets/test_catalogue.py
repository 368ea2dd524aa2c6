"""Nothing that is known about a forgotten item outlives it."""

import numpy as np
import pytest

from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.settings.patterns import PatternSettings
from tests.streams import as_json, run


@pytest.mark.parametrize("is_coded", [False, True])
def test_a_reused_number_answers_to_no_spelling_of_its_former_item(is_coded):
    catalogue, both = Catalogue(PatternSettings()), Batch.of([["ham", " HAM"]])
    both = both.take(np.arange(1)) if is_coded else both
    assert catalogue.encode(both).tolist() == [[0, 0]]
    catalogue.describe({0: "Smoked ham"})
    catalogue.keep(np.array([False]))
    assert catalogue.encode(Batch.of([["brie"]])).tolist() == [[0]]
    assert catalogue.encode(both).tolist() == [[1, 1]]
    assert (catalogue.descriptions, catalogue.described.any()) == ({}, False)


def test_the_spellings_of_an_item_that_stays_do_not_pile_up():
    catalogue = Catalogue(PatternSettings())
    catalogue.encode(Batch.of([["tea" + " " * n for n in range(100)]]))
    catalogue.keep(np.array([True]))
    assert len(catalogue._spellings) == 0


def test_an_item_that_takes_a_forgotten_number_has_its_own_name_and_description():
    def line(code):
        return [{"sku": code, "description": code.upper()}]

    baskets = [line("ham"), *[["tea"]] * 70, line("brie"), ["HAM"]]
    events = as_json(run(baskets, window=2, slide=1, min_count=1, emit="itemsets"))
    assert [(e["items"], e["names"]) for e in events if e["type"] == "itemset.entered"][-2:] == [
        (["brie"], {"brie": "BRIE"}),
        (["HAM"], {}),
    ]
