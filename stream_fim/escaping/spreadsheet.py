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
    measures, texts = pl.col(pl.Float64), pl.col(pl.String)
    cells = frame.with_columns(pl.col(pl.List(pl.String)).list.join(" + ")).with_columns(
        pl.when(texts.str.contains(r"^\s*[=+@-]")).then("'" + texts).otherwise(texts).name.keep(),
        pl.when(measures.is_finite()).then(measures),
    )
    text = cells.write_csv(include_header=header, include_bom=marked, quote_style="non_numeric")
    return text.encode()
