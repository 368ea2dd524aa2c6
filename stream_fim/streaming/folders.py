"""What each command keeps in a state folder.

A replay keeps its only copy of one miner's entries there, with its bookmarks. A worker keeps a
copy of each of its shards, under ``shard/N/``.
"""

import re
from collections import defaultdict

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
        return Stream.restore(settings, store.entries())
    except DamagedState as damage:
        raise damaged(store, None, damage) from None


def refuse_replays_folder(store: Store) -> None:
    if store.has(b"m/") or store.has(b"replay/"):
        raise UsageError(
            f"{store.folder} holds the window of a replay, which a worker cannot carry on, as its "
            "window is in Kafka; give the worker a folder of its own, and send it the files with "
            "`stream-fim produce`"
        )


def entries_by_shard(store: Store) -> dict[int | None, dict[bytes, bytes]]:
    """The entries of each of a worker's shards, or those of a replay under None."""
    shards: dict[int | None, dict[bytes, bytes]] = defaultdict(dict)
    for key, value in store.entries():
        if not (match := _SHARD.match(key)):
            shards[None][key] = value
        elif key[match.end() :] not in _MARKS:
            shards[int(match[1])][key[match.end() :]] = value
    return shards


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
