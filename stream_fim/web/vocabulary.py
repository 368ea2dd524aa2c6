"""The items that a server has heard of, and the ways that a user may ask for one."""

import re
import unicodedata

from stream_fim.settings.values import fold


def searchable(text: str) -> str:
    """Without the accents that people do not type.

    >>> searchable("Crème Brûlée")
    'creme brulee'
    """
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text)))


def search_text(label: str, names: dict[str, str]) -> str:
    """What a search looks through."""
    return searchable(f"{label} {names.get(label, '')}")


class Vocabulary:
    """Numbers for the items that one scope's events have named."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.names: dict[str, str] = {}
        self._numbers: dict[str, int] = {}
        self._folded: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.labels) + len(self.names)

    def number(self, label: str) -> int:
        if (number := self._numbers.get(label)) is None:
            number = self._numbers[label] = self._folded[fold(label)] = len(self.labels)
            self.labels.append(label)
        return number

    def find(self, label: str) -> int:
        """The item's number, however it is spelled, or -1."""
        number = self._numbers.get(label)
        return self._folded.get(fold(label), -1) if number is None else number

    def containing(self, word: str) -> list[int]:
        """The numbers of the items with that word in their code or name."""
        texts = (search_text(label, self.names) for label in self.labels)
        return [number for number, text in enumerate(texts) if word in text]
