"""Frames as CSV that a spreadsheet opens with every name still text."""

import polars as pl


def as_csv(frame: pl.DataFrame, header: bool = True, marked: bool = False) -> bytes:
    """Unless it is `marked`, Excel reads a file in the local code page.

    An apostrophe keeps a cell from being run as a formula. Text is quoted, so that a spreadsheet
    that splits at semicolons cannot start a cell inside a name.

    >>> print(as_csv(pl.DataFrame({"items": [["=1+1", "tea"]], "lift": [float("inf")]})).decode())
    "items","lift"
    "'=1+1 + tea",
    <BLANKLINE>
    """
    measures = pl.col(pl.Float64)
    cells = frame.with_columns(pl.col(pl.List(pl.String)).list.join(" + ")).with_columns(
        pl.col(pl.String).str.replace(r"^(\s*[=+@-])", "'$1"),
        pl.when(measures.is_finite()).then(measures),
    )
    text = cells.write_csv(include_header=header, include_bom=marked, quote_style="non_numeric")
    return text.encode()
