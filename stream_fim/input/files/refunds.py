"""Refunds that a table marks otherwise than by a negative quantity."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from stream_fim.input.files.cells import YES, coded, numbers
from stream_fim.native.arrays import Flags, Floats
from stream_fim.settings.roles import joined, plain

_WORDS = {
    *("return", "returned", "refund", "refunded", "void", "voided"),
    *("cancel", "canceled", "cancelled", "cancellation"),
}
_FLAGS = {*_WORDS, *(f"is{word}" for word in _WORDS), *(f"{word}flag" for word in _WORDS)}
# Not a ticket's type, which can be single or return.
_TYPED = "transaction trans txn receipt invoice order sale sales line record document"
_TYPES = {"type", "status", *joined(_TYPED, "type status").split()}
# The likeliest to be a line's own comes first.
_AMOUNTS = [
    *joined("line net gross sale sales", "amount total value price").split(),
    *("amount", "price", "sales", "revenue", "totalamount", "totalprice", "total"),
]
_FREE = 1e-6
"""The weight of a line with no amount: bought, but less than any refund."""


class Refunds(NamedTuple):
    """The columns that tell refunds from sales."""

    marks: tuple[str, ...] = ()
    """Each says what kind of row it is, or is named for refunds and says yes or no."""
    amount: str | None = None

    @classmethod
    def among(cls, names: Sequence[str]) -> Self:
        """
        >>> Refunds.among(["Colour", "Total", "Txn type", "Amount (EUR)"])
        Refunds(marks=('Txn type',), amount='Amount (EUR)')
        """
        by_plain = {plain(name): name for name in names}
        amounts = (by_plain[name] for name in _AMOUNTS if name in by_plain)
        return cls(tuple(n for n in names if plain(n) in _TYPES | _FLAGS), next(amounts, None))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.marks, self.amount) if self.amount else self.marks

    def signed(self, cells: pl.DataFrame, values: Floats | float) -> Floats | float:
        """The values, made negative in the rows that are marked."""
        return np.where(self._marked(cells), -np.abs(values), values) if self.marks else values

    def weights(
        self, cells: pl.DataFrame, quantities: Floats | float, decimal_comma: bool
    ) -> Floats | float:
        """What is added up to tell whether an item was bought.

        With no quantities that is money, so a discount leaves its item bought and a refund not.
        """
        if self.amount is not None:
            amounts = np.nan_to_num(numbers(cells[self.amount], decimal_comma, 0))
            quantities = np.where(amounts == 0, _FREE, amounts)
        return self.signed(cells, quantities)

    def _marked(self, cells: pl.DataFrame) -> Flags:
        marked = np.zeros(len(cells), np.bool_)
        for name in self.marks:
            words = _WORDS if plain(name) in _TYPES else {*_WORDS, *YES, "1"}
            codes, texts = coded(cells[name])
            marked |= np.array([plain(text) in words for text in texts], np.bool_)[codes]
        return marked
