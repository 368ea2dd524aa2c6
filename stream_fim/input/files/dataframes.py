"""pandas frames and Arrow tables as Polars frames."""

from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from stream_fim.input.files.plans import check_width, header_of
from stream_fim.input.messages.receipts import all_text
from stream_fim.input.schema.flatten import text_of
from stream_fim.input.schema.sample import SAMPLE_ROWS

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def as_polars(frame: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame
    if not hasattr(frame, "index"):  # an Arrow table
        return pl.DataFrame(frame)
    check_width(len(frame.columns))
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = header_of([str(n[-1] if isinstance(n, tuple) else n) for n in frame.columns])
    columns = (_series(column) for _, column in frame.items())
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _series(column: Any) -> pl.Series:
    """`pl.from_pandas` needs PyArrow, and refuses sparse columns and those of mixed types."""
    if column.dtype.kind in "biuf" and (values := np.asarray(column)).dtype != object:
        return pl.Series(values)
    if column.dtype.kind == "M":
        timestamps = pl.Series(column.to_numpy("datetime64[ms]"))
        return timestamps.dt.replace_time_zone("UTC") if column.dt.tz else timestamps
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    cells = column.astype(object).where(column.notna(), None).tolist()
    if not any(isinstance(cell, _COLLECTIONS) for cell in cells[:SAMPLE_ROWS]):
        return pl.Series(cells if all_text(cells) else list(map(text_of, cells)), dtype=pl.String)
    lists = list(map(_as_list, cells))
    items = list(chain.from_iterable(lists))
    if any(isinstance(item, dict) for item in items[:SAMPLE_ROWS]):
        return pl.Series(lists, strict=False)
    texts = pl.Series(items if all_text(items) else list(map(text_of, items)), dtype=pl.String)
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    grouped = pl.DataFrame({"row": rows, "item": texts}).group_by("row", maintain_order=True)
    return grouped.agg("item")["item"]


def _as_list(cell: Any) -> list[Any]:
    """Never empty: a null stands for no item."""
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    return (list(cell) or [None]) if isinstance(cell, _COLLECTIONS) else [cell]
