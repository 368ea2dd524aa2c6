"""The items that a server has heard of, and the ways that a user may ask for one."""

import re
import unicodedata
from functools import lru_cache

from stream_fim.events.types import Items
from stream_fim.settings.values import fold


@lru_cache(maxsize=1 << 16)
def searchable(text: str) -> str:
    """Without the accents that people do not type.

    >>> searchable("Crème Brûlée")
    'creme brulee'
    """
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text)))


@lru_cache(maxsize=1 << 16)
def search_text(label: str, name: str) -> str:
    """What a search looks through."""
    return searchable(f"{label} {name}")


def search_terms(q: str) -> list[list[str]]:
    """The words of each product that is asked for.

    >>> search_terms('"Earl Grey" + jam')
    [['earl', 'grey'], ['jam']]
    """
    terms = (re.findall(r'[^\s"“”()]+', term) for term in re.split("[+→]", searchable(q)))
    return list(filter(None, terms))


def in_words(label: str, is_category: bool) -> str:
    """A category or an attribute, as people read it.

    >>> in_words("aisle:tea", True), in_words("age=[30,40)", False), in_words("via=web", False)
    ('any tea (aisle)', 'age 30 to under 40', 'via: web')
    """
    field, _, value = label.partition(":" if is_category else "=")
    if is_category:
        return f"any {value} ({field})"
    if not (edges := re.fullmatch(r"[\[(]([^,]+),([^,]+)\)", value)):
        return f"{field}: {value}"
    low, high = edges.groups()
    if high == "inf":
        return f"any {field}" if low == "-inf" else f"{field} {low} or more"
    return f"{field} under {high}" if low == "-inf" else f"{field} {low} to under {high}"


class Vocabulary:
    """Numbers for the items that one scope's events have named."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.names: dict[str, str] = {}
        self.categories: dict[str, Items] = {}
        self._numbers: dict[str, int] = {}
        self._folded: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.labels) + max(len(self.names), len(self.categories))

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
        texts = (search_text(label, self.names.get(label, "")) for label in self.labels)
        return [number for number, text in enumerate(texts) if word in text]
