"""Reading the tables that settings name, such as a taxonomy."""

from typing import TypeVar

from stream_fim.settings.dimensions import DimensionSettings

_Settings = TypeVar("_Settings", bound=DimensionSettings)


def with_tables(settings: _Settings) -> _Settings:
    """The same settings, with rows in place of each table given as a path or a frame."""
    if not (tables := settings.unread_tables):
        return settings
    from stream_fim.input.files.rows_only import read_rows  # Polars takes a while to import.

    return settings.replace(**{name: read_rows(table) for name, table in tables.items()})
