"""What alerts can be about, as codes: 0 for any basket, then the categories, then the products."""

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Flags, Ints

Codes = tuple[int, ...]
_NO_CATEGORIES = np.zeros((0, 0), np.int32)


class Subjects:
    def __init__(self, catalogue: Catalogue) -> None:
        self.first = 2
        """The code of item number 0. Code 1 is in no basket, and stands for what is unknown."""
        self._catalogue = catalogue

    @property
    def size(self) -> int:
        return self.first + self._catalogue.size

    def coding(self, items: Ints) -> tuple[int, Flags, Ints]:
        return self.first, self._catalogue.products, _NO_CATEGORIES

    def code(self, name: str) -> int:
        number = self._catalogue.find(name)
        return self.first + number if number >= 0 else 1

    def name(self, code: int) -> str:
        return str(self._catalogue.names[code - self.first])

    def categories(self, items: tuple[str, ...]) -> tuple[str, ...]:
        return ()

    def members(self, code: int) -> tuple[Ints, Ints]:
        raise NotImplementedError

    def rank(self, codes: Codes) -> tuple[int, int]:
        return len(codes), 0

    def descriptions(self, names: tuple[str, ...]) -> dict[str, str]:
        known = self._catalogue.descriptions
        return {name: known[name] for name in names if name in known}
