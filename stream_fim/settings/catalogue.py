"""What is known of the products beyond their codes: their names and their categories."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, Table, Words, setting
from stream_fim.settings.categories import Categories
from stream_fim.settings.products import ProductTable
from stream_fim.settings.roles import named
from stream_fim.settings.taxonomy import Taxonomy

TABLES = ("products", "taxonomy")


@dataclass(kw_only=True, eq=False)
class CatalogueSettings(Settings):
    products: Setting[Table | None, ProductTable | None] = setting(None)
    """A table with a row for each product code, which gives its name and its categories."""
    product_name: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """That table's column for the name. Can repeat, to join columns."""
    product_categories: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """That table's columns for the categories. Can repeat, from narrow to wide."""
    level: str | None = None
    """One of those columns. Baskets are mined as sets of its categories, in place of products."""
    taxonomy: Setting[Table | None, Taxonomy | None] = setting(None)
    """A table of categories to mine beside the products. It has a header, and each row is a
    product and then its categories from narrow to wide."""
    case_sensitive: bool = False
    """Treat items that differ only in letter case as different."""

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.given
        for name in ("product_name", "product_categories", "level"):
            if getattr(self, name) and "products" not in given:
                raise UsageError(f"{name} names a column of the product table; give products too")
        if self.level and "taxonomy" in given:
            raise UsageError(
                "level mines categories in place of products, and taxonomy beside them; "
                "give one of the two"
            )
        if self.unread_tables:
            return
        if "taxonomy" in given:
            given["taxonomy"] = Taxonomy(given["taxonomy"], self.case_sensitive)
        options = self.product_name, self.product_categories, self.case_sensitive
        if "products" in given and getattr(given["products"], "options", None) != options:
            given["products"] = ProductTable(given["products"], *options)
        # The tables stand in for the rows that were given, which can then be freed.
        self._use(_given=given, **{name: given.get(name) for name in TABLES})
        self._use(level=self._level())

    @property
    def unread_tables(self) -> dict[str, Any]:
        """Tables given as a path or a frame. `input.products.with_tables` reads them into rows."""
        return {
            name: table
            for name, table in self.given.items()
            if name in TABLES and not isinstance(table, ProductTable)
            if isinstance(table, str | PathLike) or hasattr(table, "columns")
        }

    @property
    def categories(self) -> Categories | None:
        """The product table's, or else the taxonomy."""
        return (self.products and self.products.categories) or self.taxonomy

    def _level(self) -> str | None:
        """As the table spells it."""
        levels = self.categories.levels if self.categories else []
        level = named(str(self.level), levels) if self.level else None
        if self.level and level is None:
            known = ", ".join(levels) or "it has none; give product_categories"
            raise UsageError(
                f"level takes one of the product table's categories ({known}); got {self.level!r}"
            )
        return level
