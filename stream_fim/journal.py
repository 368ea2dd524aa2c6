"""The changes to stored state since the last checkpoint, kept in memory for a door to write."""

from typing import Any

import msgspec

Changes = dict[bytes, bytes | None]
"""Entries to write. None deletes its key."""

PREFIX = b"m/"


class Journal:
    """Values are MessagePack. A journal that is not `kept` is never written to."""

    def __init__(self, kept: bool, prefix: bytes = PREFIX) -> None:
        self.kept = kept
        self._prefix = prefix
        self._changes: Changes = {}
        self._unwritten: set[bytes] = set()

    def within(self, prefix: bytes) -> "Journal":
        """A view of this journal whose keys all get a further prefix."""
        view = Journal(self.kept, self._prefix + prefix)
        view._changes, view._unwritten = self._changes, self._unwritten
        return view

    def put(self, key: str, value: Any) -> None:
        self._changes[self._prefix + key.encode()] = msgspec.msgpack.encode(value)

    def create(self, key: str, value: Any) -> None:
        """`put` for a new key. If it is deleted before the next checkpoint, it leaves no trace."""
        self.put(key, value)
        self._unwritten.add(self._prefix + key.encode())

    def delete(self, key: str) -> None:
        whole = self._prefix + key.encode()
        if whole in self._unwritten:
            del self._changes[whole]
        else:
            self._changes[whole] = None

    def drain(self) -> Changes:
        changes = self._changes.copy()
        self._changes.clear()
        self._unwritten.clear()
        return changes


class Stored(dict[str, bytes]):
    """One scope's entries as read back, under the keys that its journal was given."""

    def numbered(self, kind: str) -> list[int]:
        """The numbers of the keys ``kind/number``, ascending."""
        return sorted(int(key[len(kind) + 1 :]) for key in self if key.startswith(f"{kind}/"))

    def take(self, key: str, form: Any = Any) -> Any:
        """Decode an entry and let go of its bytes."""
        return msgspec.msgpack.decode(self.pop(key), type=form)
