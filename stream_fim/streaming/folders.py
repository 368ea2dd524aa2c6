"""What each command keeps in a state folder.

A replay keeps its only copy of one miner's entries there, with its bookmarks. A worker keeps a
copy of each of its shards, under ``shard/N/``.
"""

import re
from collections.abc import Iterator

from stream_fim.errors import DamagedState, StreamFimError, UsageError
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.stream import Stream

MARK = b"k/mark"
"""How much of its topic a shard's copy holds. The seal does not cover it."""
_MARKS = (MARK, b"k/copy")  # The second is that of format 1.
_SHARD = re.compile(rb"shard/(\d+)/")


def shard_prefix(shard: int) -> bytes:
    return b"shard/%d/" % shard


def restore_replay(store: Store, settings: StreamSettings) -> Stream:
    if store.has(b"shard/"):
        raise UsageError(
            f"{store.folder} holds a worker's state, which a replay cannot carry on, as it is a "
            "copy of what Kafka holds; give the replay a folder of its own"
        )
    try:
        return Stream.restore(settings, store.entries(), store.get)
    except DamagedState as damage:
        raise damaged(store, None, damage) from None


def refuse_replays_folder(store: Store) -> None:
    if store.has(b"m/") or store.has(b"replay/"):
        raise UsageError(
            f"{store.folder} holds the window of a replay, which a worker cannot carry on, as its "
            "window is in Kafka; give the worker a folder of its own, and send it the files with "
            "`stream-fim produce`"
        )


class Copy:
    """The entries of one of a worker's shards, or those of a replay under None."""

    def __init__(self, store: Store, shard: int | None) -> None:
        self.shard = shard
        self._store, self._prefix = store, b"" if shard is None else shard_prefix(shard)

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        for key, value in self._store.entries(self._prefix):
            if (own := key.removeprefix(self._prefix)) not in _MARKS:
                yield own, value

    def get(self, key: bytes) -> bytes | None:
        return self._store.get(self._prefix + key)


def copies_in(store: Store) -> Iterator[Copy]:
    if not store.has(b"shard/"):
        yield Copy(store, None)
    after = b"shard/"
    while match := _SHARD.match(store.first_key(after) or b""):
        yield Copy(store, int(match[1]))
        after = match[0] + b"\xff"


def damaged(store: Store, shard: int | None, damage: DamagedState) -> StreamFimError:
    if shard is None:
        return StreamFimError(
            f"the state in {store.folder} is damaged: {damage}. "
            "Put back a backup of the folder, or replay the files into a new one"
        )
    return StreamFimError(
        f"the copy of shard {shard} in {store.folder} is damaged: {damage}. "
        "A worker rebuilds it from Kafka when it next starts"
    )
