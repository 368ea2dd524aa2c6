"""Files of Debezium's changes: only the last state of each line counts."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from stream_fim.input.files.plans import Plan
from stream_fim.input.files.runs import LINE, Runs
from stream_fim.input.files.spool import Keyed, Spool
from stream_fim.input.files.tables import DELETED, POSITION, SOURCE, Table
from stream_fim.native.arrays import Ragged

_KEY, _PLAN = "\0key", "\0plan"


class Changes:
    """Gathers changes by their line's key, on disk if they are many."""

    def __init__(self) -> None:
        self._spool: Spool[Runs] = Spool()
        self._plans: list[Plan] = []

    def add(self, table: Table) -> None:
        plan, cells = table
        if plan not in self._plans:
            self._plans.append(plan)
        names = plan.columns("line") or (*plan.columns("basket"), *plan.columns("item"))
        # A row with no key is nobody's change, and stays to be rejected.
        key = pl.concat_str(names, separator="\0").fill_null(pl.format("\0{}:{}", SOURCE, POSITION))
        cells = cells.with_columns(key.alias(_KEY), pl.lit(self._plans.index(plan)).alias(_PLAN))
        keys = np.zeros((len(cells), 2), np.int64)
        keys[:, 0] = cells[_KEY].hash().to_numpy().view(np.int64)
        rows = Runs(cells, Ragged(np.zeros(len(cells) + 1, np.int64), np.empty(0, LINE)))
        self._spool.add(Keyed(keys, rows, rows.weight))

    def remaining(self) -> Iterator[Table]:
        for _, rows, _ in self._spool.ranges():
            in_order = rows.heads.sort(SOURCE, POSITION, maintain_order=True)
            latest = in_order.filter(pl.col(_KEY).is_last_distinct() & pl.col(DELETED).is_null())
            for (number,), cells in latest.group_by(_PLAN, maintain_order=True):
                yield Table(self._plans[number], cells.drop(_KEY, _PLAN))
