"""The changes to stored state since the last checkpoint, held in memory until written."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from stream_fim.checkpointing.seal import SEAL_KEY, Seal

Changes = dict[bytes, bytes | None]
"""Entries to write. None deletes its key."""

Reader = Callable[[bytes], bytes | None]
"""Gives the value that the checkpoints so far have left under a key."""

PREFIX = b"m/"

_encode = msgspec.msgpack.Encoder(enc_hook=str.__str__).encode  # Items can be NumPy's strings.


class Journal:
    """Values are MessagePack. A journal that is not `kept` is never written to."""

    def __init__(
        self,
        kept: bool,
        prefix: bytes = PREFIX,
        is_rarely_drained: bool = False,
        reader: Reader | None = None,
    ) -> None:
        self.kept = kept
        self.reader = reader
        """With one, what has been written need not stay in memory."""
        self.is_rarely_drained = is_rarely_drained
        """If so, writing something whole at a checkpoint costs less than logging its changes."""
        self.seal = Seal()
        self._prefix = prefix
        self._changes: dict[bytes, Changes] = defaultdict(dict)
        """By the prefix of the view that made them."""
        self._deferred: dict[bytes, dict[str, Callable[[], None]]] = defaultdict(dict)

    def within(self, prefix: bytes) -> "Journal":
        """A view of this journal for one scope, whose prefix ends in a zero byte."""
        view = Journal(self.kept, self._prefix + prefix, self.is_rarely_drained, self.reader)
        view.seal, view._changes, view._deferred = self.seal, self._changes, self._deferred
        return view

    def put(self, key: str, value: Any) -> None:
        self._changes[self._prefix][self._prefix + key.encode()] = _encode(value)

    def get(self, key: str, form: Any) -> Any:
        """Read back an entry that an earlier checkpoint wrote."""
        assert self.reader is not None
        whole = self._prefix + key.encode()
        return msgspec.msgpack.decode(self.seal.proven(whole, self.reader(whole)), type=form)

    def defer(self, name: str, write: Callable[[], None]) -> None:
        """Call `write` just before the next checkpoint, in place of an earlier one of that name."""
        if self.kept:
            self._deferred[self._prefix][name] = write

    def delete(self, key: str) -> None:
        """An entry that was put since the last checkpoint leaves no trace."""
        whole = self._prefix + key.encode()
        if whole in self.seal.keys_under(self._prefix):
            self._changes[self._prefix][whole] = None
        else:
            self._changes[self._prefix].pop(whole, None)

    def clear(self) -> None:
        """Delete every entry of this view's scope."""
        self._deferred.pop(self._prefix, None)
        self._changes.pop(self._prefix, None)
        if stored := self.seal.keys_under(self._prefix):
            self._changes[self._prefix] = dict.fromkeys(stored)

    def drain(self, own: Mapping[bytes, bytes | None] = {}) -> Changes:
        """The changes, with the caller's `own` entries and the seal that covers both."""
        for writes in self._deferred.values():
            for write in writes.values():
                write()
        self._deferred.clear()
        changes: Changes = {}
        for some in (*self._changes.values(), own):
            changes.update(some)
        self._changes.clear()
        if changes:
            self.seal.note(changes)
            changes[SEAL_KEY] = self.seal.pack()
        return changes


class Stored(dict[str, bytes]):
    """One scope's entries as read back, under the keys that its journal was given."""

    journal: Journal | None = None
    """It reads the entries that were left on disk, which are empty here."""

    def copy(self) -> "Stored":
        copied = Stored(self)
        copied.journal = self.journal
        return copied

    def numbered(self, kind: str) -> list[int]:
        """The numbers of the keys ``kind/number``, ascending."""
        return sorted(int(key[len(kind) + 1 :]) for key in self if key.startswith(f"{kind}/"))

    def take(self, key: str, form: Any = Any) -> Any:
        """Decode an entry and let go of its bytes."""
        if not (value := self.pop(key)) and self.journal is not None:
            return self.journal.get(key, form)
        return msgspec.msgpack.decode(value, type=form)
