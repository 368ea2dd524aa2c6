"""Exports that write a receipt's own cells only on its first line."""

import polars as pl

from stream_fim.input.files.plans import Plan
from stream_fim.input.files.tables import SOURCE, Table


class Filler:
    """Fills blank receipt numbers, stores, tills and statuses from the receipt's other lines."""

    def __init__(self) -> None:
        self._above: tuple[Plan, pl.DataFrame] | None = None
        """The last row of the previous table, since a receipt can lie across two."""

    def filled(self, table: Table) -> Table:
        plan, cells = table
        ids, day = plan.columns("basket"), plan.columns("time")[:1]
        others = [*plan.columns("store"), *plan.columns("till"), *plan.first_line_only]
        if not others and not plan.continues:
            return table
        own = cells[list(dict.fromkeys([SOURCE, *ids, *day, *others]))]
        spaced = [n for n in own.columns if own.schema[n] == pl.String and str(own[n].min()) < "!"]
        own = own.with_columns(pl.col(spaced).str.strip_chars().replace("", None))
        above, self._above = self._above, (plan, own[-1])
        if not any(own[name].has_nulls() for name in (*ids, *others)):
            return table
        own = pl.concat([above[1] if above and above[0] == plan else own.clear(), own])
        if plan.continues:
            is_later = pl.all_horizontal(pl.col(ids).is_null())
            for name in day:  # A line with a time of its own is not the same receipt.
                time = pl.col(name)
                is_later &= time.is_null() | (time == time.forward_fill().shift())
            receipt = (~is_later.fill_null(False)).cum_sum()
            own = own.with_columns(pl.col(*ids, *day).forward_fill().over(SOURCE, receipt))
        if others:
            receipt = pl.struct(SOURCE, *ids).rle_id()
            cell = pl.col(set(others) - set(ids))
            own = own.with_columns(cell.forward_fill().backward_fill().over(receipt))
        self._above = plan, own[-1]
        return Table(plan, cells.with_columns(own[-len(cells) :]))
