"""Reading the tables that settings name: the product table, and a taxonomy."""

from typing import TypeVar

from stream_fim.settings.catalogue import CatalogueSettings

_Settings = TypeVar("_Settings", bound=CatalogueSettings)


def with_tables(settings: _Settings) -> _Settings:
    """The same settings, with rows in place of each table given as a path or a frame."""
    if not (tables := settings.unread_tables):
        return settings
    from stream_fim.input.files.rows_only import read_rows  # Polars takes a while to import.

    return settings.replace(**{name: read_rows(table) for name, table in tables.items()})
