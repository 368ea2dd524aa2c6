"""A stream whose stored form stays in memory until it is saved to a folder."""

from pathlib import Path
from typing import Self

from stream_fim.checkpointing.journal import PREFIX
from stream_fim.errors import DamagedState, UsageError
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.format import stored_settings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.folders import damaged
from stream_fim.streaming.stream import Stream


class SavableStream(Stream):
    """It journals as a replay does, so a part that survives a restart also survives `save`."""

    _CHECKPOINTS_ARE_RARE = True
    _entries: dict[bytes, bytes]
    """As of the last save or load. A replay's bookmarks are carried along."""

    @classmethod
    def new(cls, settings: StreamSettings, entries: dict[bytes, bytes] | None = None) -> Self:
        entries = entries or {}
        stream = cls.restore(settings, entries.items(), entries.get)
        stream._entries = entries
        return stream

    @classmethod
    def load(cls, folder: Path) -> Self:
        with Store(folder, read_only=True) as store:
            if store.has(b"shard/"):
                raise UsageError(
                    f"{folder} holds a worker's state, which is a copy of what Kafka holds; "
                    "load a folder that `save` or `replay --state` wrote"
                )
            entries = dict(store.entries())
        try:
            if (settings := stored_settings(entries.items())) is None:
                raise UsageError(f"{folder} holds no stored window")
            return cls.new(settings, entries)
        except DamagedState as damage:
            raise damaged(store, None, damage) from None

    def entries(self) -> dict[bytes, bytes]:
        """The whole stored form, as of now."""
        self._save_settings()  # A checkpoint leaves them out until there has been a basket.
        for key, value in self.checkpoint().items():
            if value is None:
                self._entries.pop(key, None)
            else:
                self._entries[key] = value
        return dict(self._entries)


def save(entries: dict[bytes, bytes], folder: Path) -> None:
    """Replace the window in the folder, in one atomic write."""
    with Store(folder) as store:
        changes: dict[bytes, bytes | None] = dict(entries)
        for key, value in store.entries():
            if entries.get(key) == value:
                del changes[key]
            elif key.startswith(PREFIX):
                changes.setdefault(key, None)
            else:
                raise UsageError(
                    f"{folder} holds the state of a replay or a worker, which saving would "
                    "destroy; save to another folder"
                )
        store.write(changes)
