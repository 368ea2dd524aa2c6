"""A journalled store of blocks, for whatever a scope keeps about the baskets of its window."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from stream_fim.checkpointing.journal import Journal

_Part = TypeVar("_Part")


class BlockStore(Generic[_Part]):
    """A block is made of parts, and each part is the journal entry ``kind/number``.

    A part first waits for the slide that closes its block, and then enters the window. `pack`
    makes an entry from a block, whether the part waits, and the part. It is called only for the
    parts that last until a checkpoint. Given `unpack`, and a journal that can be read, the window's
    parts leave memory once they are written.
    """

    def __init__(
        self,
        journal: Journal,
        kind: str,
        pack: Callable[[int, bool, _Part], Any],
        unpack: Callable[[Any], _Part] | None = None,
    ) -> None:
        self.waiting: dict[int, dict[int, _Part]] = {}
        """By block and then by number, which is the order of arrival."""
        self.inside: dict[int, dict[int, _Part | None]] = {}
        """The parts in the window, likewise. None stands for one that is on disk."""
        self.blocks: list[int] = []
        """Those in the window, ascending."""
        self.last_number = 0
        self._unwritten: dict[int, tuple[int, bool, _Part]] = {}
        self._journal, self._kind, self._pack = journal, kind, pack
        self._unpack = unpack if journal.reader else None

    def add(self, block: int, part: _Part, *, waiting: bool) -> None:
        self._hold(self.last_number + 1, block, part, waiting)
        if self._journal.kept:
            self._unwritten[self.last_number] = block, waiting, part
            self._journal.defer(self._kind, self._write)

    def note(self, number: int, block: int, part: _Part, *, waiting: bool) -> None:
        """Know of a part that has been read back after a restart."""
        self._hold(number, block, part, waiting)
        self._let_go(number, block, waiting)

    def due(self, newest: int) -> list[int]:
        """The blocks up to that one that have waiting parts, ascending."""
        return sorted(block for block in self.waiting if block <= newest)

    def parts(self, block: int) -> list[_Part]:
        """Those of a block that are in the window."""
        held = self.inside.get(block, {}).items()
        return [self._read(number) if part is None else part for number, part in held]

    def pop_waiting(self, block: int) -> list[_Part]:
        parts = self.waiting.pop(block)
        self._delete(parts)
        return list(parts.values())

    def drop(self, block: int) -> None:
        """Take one block out of the window."""
        self.blocks.remove(block)
        self._delete(self.inside.pop(block))

    def expire(self, first: int) -> list[int]:
        """Drop the window's blocks before that one, and return them."""
        expired = self.blocks[: bisect_left(self.blocks, first)]
        del self.blocks[: len(expired)]
        for block in expired:
            self._delete(self.inside.pop(block))
        return expired

    def _hold(self, number: int, block: int, part: _Part, waiting: bool) -> None:
        self.last_number = max(self.last_number, number)
        if waiting:
            self.waiting.setdefault(block, {})[number] = part
        elif block in self.inside:
            self.inside[block][number] = part
        else:
            insort(self.blocks, block)
            self.inside[block] = {number: part}

    def _let_go(self, number: int, block: int, waiting: bool) -> None:
        if self._unpack and not waiting:
            self.inside[block][number] = None

    def _read(self, number: int) -> _Part:
        assert self._unpack is not None
        return self._unpack(self._journal.get(f"{self._kind}/{number}", Any))

    def _write(self) -> None:
        for number, (block, waiting, part) in self._unwritten.items():
            self._journal.put(f"{self._kind}/{number}", self._pack(block, waiting, part))
            self._let_go(number, block, waiting)
        self._unwritten.clear()

    def _delete(self, numbers: Iterable[int]) -> None:
        if self._journal.kept:
            for number in numbers:
                if self._unwritten.pop(number, None) is None:
                    self._journal.delete(f"{self._kind}/{number}")
