"""The items that a server has heard of, and the ways that a user may ask for one."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from stream_fim.arrays import Flags
from stream_fim.settings.values import fold

_SPELLINGS_KEPT = 50_000


def searchable(text: str) -> str:
    """Without the accents that people do not type.

    >>> searchable("Crème Brûlée")
    'creme brulee'
    """
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text)))


class Vocabulary:
    """Numbers for the items that one scope's events have named."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.names: dict[str, str] = {}
        self._numbers: dict[str, int] = {}
        self._folded: dict[str, int] = {}
        self.find = lru_cache(maxsize=_SPELLINGS_KEPT)(self._find)

    def number(self, label: str) -> int:
        if (number := self._numbers.get(label)) is None:
            number = self._numbers[label] = self._folded[fold(label)] = len(self.labels)
            self.labels.append(label)
            self.find.cache_clear()
        return number

    def _find(self, label: str) -> int:
        """The item's number, however it is spelled, or -1."""
        return self._numbers.get(label, self._folded.get(fold(label), -1))

    def text(self, label: str) -> str:
        """What a search looks through."""
        return searchable(f"{label} {self.names.get(label, '')}")

    def containing(self, word: str) -> Flags:
        return np.array([word in self.text(label) for label in self.labels], np.bool_)
