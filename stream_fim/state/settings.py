"""The tables among the settings, stored in pages, since each entry must fit in a Kafka message."""

import zlib
from typing import Any

import msgspec

from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.settings.catalogue import TABLES
from stream_fim.settings.stream import StreamSettings

SETTINGS_KEY = "settings"
_PAGE_BYTES = 256 << 10


def put_settings(journal: Journal, settings: StreamSettings, former_pages: list[bytes]) -> None:
    """Write the settings, and those pages of their tables that are not stored already."""
    journal.put(SETTINGS_KEY, {n: v for n, v in settings.stored.items() if n not in TABLES})
    tables = {name: settings.stored[name] for name in TABLES if name in settings.stored}
    packed = zlib.compress(msgspec.msgpack.encode(tables), 1) if tables else b""
    pages = [packed[start : start + _PAGE_BYTES] for start in range(0, len(packed), _PAGE_BYTES)]
    for number, page in enumerate(pages):
        if [page] != former_pages[number : number + 1]:
            journal.put(f"tables/{number}", page)
    for number in range(len(pages), len(former_pages)):
        journal.delete(f"tables/{number}")


def take_pages(stored: Stored) -> list[bytes]:
    return [stored.take(f"tables/{number}", bytes) for number in stored.numbered("tables")]


def take_settings(stored: Stored) -> StreamSettings:
    """Format 1 has no pages, and keeps a taxonomy among the other settings."""
    given: dict[str, Any] = stored.take(SETTINGS_KEY)
    if pages := take_pages(stored):
        given |= msgspec.msgpack.decode(zlib.decompress(b"".join(pages)))
    given.setdefault("select", "all")
    return StreamSettings(**given)
