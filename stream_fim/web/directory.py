"""A scope's products and categories as people know them: by name, by category and by sales."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct

from stream_fim.events.types import Items
from stream_fim.recommend.shelf import Shelf
from stream_fim.settings.values import fold
from stream_fim.web.scope import ScopeModel
from stream_fim.web.vocabulary import in_words, search_terms, search_text, searchable

Kind = Literal["product", "category", "attribute"]


class Named(Struct, gc=False):
    item: str
    name: str


class Category(Named):
    short: str
    """The name without its level."""


class Product(Named):
    kind: Kind
    count: int
    """Its baskets in the window as it is now, or 0 if that is not known."""
    exact: bool
    categories: list[Category]
    """Narrowest first."""


class Directory:
    """Holds while the scope does not change. `shelf` has products too rare to be in a pattern."""

    def __init__(self, scope: ScopeModel, shelf: Shelf | None) -> None:
        lists = list(shelf.lists.values()) if shelf else []
        self._scope = scope
        self._names = {one.item: one.name for one in lists if one.name} | scope.vocabulary.names
        self._categories = {one.item: one.categories for one in lists if one.categories}
        self._categories |= scope.vocabulary.categories
        self._supports = {one.item: one.count / one.baskets for one in lists}
        self._exact = scope.supports()
        self._supports |= self._exact
        self._uses = Counter(self._names.values())
        self._wider = {
            label: above[place + 1 :]
            for above in set(self._categories.values())
            for place, label in enumerate(above)
        }

    def kind(self, item: str) -> Kind:
        if item in self._wider:
            return "category"
        if not item.startswith(prefixes := self._scope.prefixes):
            return "product"
        return "category" if next(filter(item.startswith, prefixes)).endswith(":") else "attribute"

    def named(self, item: str, names: Mapping[str, str] | None = None) -> Named:
        """`names` are an old event's, whose products the window may no longer hold."""
        if (kind := self.kind(item)) != "product":
            return Named(item, in_words(item, kind == "category"))
        name = self._names.get(item) or (names or {}).get(item, item)
        return Named(item, f"{name} ({item})" if self._uses[name] > 1 else name)

    def categories(self, item: str) -> Items:
        return self._categories.get(item) or self._wider.get(item, ())

    def product(self, item: str) -> Product:
        above = [
            Category(label, in_words(label, True), label.partition(":")[2])
            for label in self.categories(item)
        ]
        count = round(self._supports.get(item, 0) * self._scope.baskets)
        is_exact = self._scope.is_exact and item in self._exact
        return Product(item, self.named(item).name, self.kind(item), count, is_exact, above)

    def text(self, item: str) -> str:
        """What a search looks through."""
        if item in self._wider or item.startswith(self._scope.prefixes):
            return search_text(item, self.named(item).name)
        return search_text(item, self._names.get(item, ""))

    def having(self, words: list[str]) -> list[str]:
        """The items that have all these words, best sellers first."""
        found = list(self._supports.keys() | self._wider.keys())
        for word in words:
            found = [item for item in found if word in self.text(item)]
        return sorted(sorted(found), key=lambda item: -self._supports.get(item, 0))

    def spelled(self, items: Iterable[str]) -> list[str]:
        """Those that are known, as events name them."""
        known = self._supports, self._wider
        found = (i if any(i in k for k in known) else self._folded.get(fold(i)) for i in items)
        return list(dict.fromkeys(filter(None, found)))

    def search(self, kind: Kind, q: str, category: str | None) -> list[str]:
        """A product whose name or code is just what was typed comes first."""
        words = [word for term in search_terms(q) for word in term]
        found = [item for item in self.having(words) if self.kind(item) == kind]
        if category:
            found = [item for item in found if category in self.categories(item)]
        if words:
            typed = searchable(re.sub(r'^\s*["“]|["”]\s*$', "", q))
            found.sort(key=lambda i: typed not in (searchable(i), searchable(self.named(i).name)))
        return found

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(item): item for item in sorted({*self._supports, *self._wider})}
