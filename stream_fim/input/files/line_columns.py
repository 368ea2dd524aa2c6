"""What each row of a table of receipt lines says was bought, and for how much."""

import numpy as np
import polars as pl

from stream_fim.input.files.cells import as_text
from stream_fim.input.files.lists import without_counts
from stream_fim.input.files.tables import Table, figures_of
from stream_fim.input.schema import sales
from stream_fim.input.schema.checks import unused_quantities
from stream_fim.native.arrays import Floats, Ints


def products_of(table: Table) -> tuple[pl.Series, pl.Series | None]:
    """Each line's item and its description. A line with no code goes by its name."""
    plan, cells = table
    items = as_text(cells[plan.columns("item")[0]])
    if plan.list_form == "counted":
        items = without_counts(items)
    if not plan.columns("description"):
        return items.fill_null(""), None
    texts = as_text(cells[plan.columns("description")[0]])
    if plan.goes_by_name and (items.has_nulls() or str(items.min()) < "!"):
        is_coded = items.str.contains(r"\S").fill_null(False)
        items, texts = items.zip_with(is_coded, texts), texts.set(~is_coded, None)
    return items.fill_null(""), texts


def weights_and_amounts(
    table: Table, verdicts: Ints | None
) -> tuple[Floats, Floats | None, Floats | None]:
    """What each line is netted by, its amount, and its part of `basket_value`."""
    plan, cells = table
    for name in plan.like_quantities:
        if as_text(cells[name]).str.contains(r"^\s*-[1-9]").any():
            raise unused_quantities(name)
    weights = figures_of(table, "quantity", 1)
    amounts, values = sales.line_totals(
        1.0 if weights is None else weights,
        figures_of(table, "price"),
        figures_of(table, "amount"),
        verdicts,
    )
    if weights is None:
        money = figures_of(table, "total") if amounts is None else amounts
        weights = np.ones(len(cells))
        if money is not None and plan.reads_signs:
            weights = sales.money_as_weights(money)
    return sales.signed(weights, verdicts), amounts, values
