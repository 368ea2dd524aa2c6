"""A journalled store of blocks, for whatever a scope keeps about the baskets of its window."""

from bisect import bisect_left, insort
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from stream_fim.checkpointing.journal import Journal

_Part = TypeVar("_Part")


class BlockStore(Generic[_Part]):
    """A block is made of parts, and each part is the journal entry ``kind/number``.

    A part first waits for the slide that closes its block, and then enters the window. Only
    waiting parts are held in memory here, since the owner has its own form for the others.
    `pack` makes an entry from a block, whether the part waits, and the part.
    """

    def __init__(
        self, journal: Journal, kind: str, pack: Callable[[int, bool, _Part], Any]
    ) -> None:
        self.waiting: dict[int, dict[int, _Part]] = {}
        """By block and then by number, which is the order of arrival."""
        self.blocks: list[int] = []
        """Those in the window, ascending."""
        self.last_number = 0
        self._numbers: dict[int, list[int]] = {}
        """By block in the window: the numbers of its parts."""
        self._journal, self._kind, self._pack = journal, kind, pack

    def add(self, block: int, part: _Part, *, waiting: bool) -> None:
        self.note(self.last_number + 1, block, part, waiting=waiting)
        if self._journal.kept:
            self._journal.put(f"{self._kind}/{self.last_number}", self._pack(block, waiting, part))

    def note(self, number: int, block: int, part: _Part, *, waiting: bool) -> None:
        """Hold a part without writing it, as when it is read back after a restart."""
        self.last_number = max(self.last_number, number)
        if waiting:
            self.waiting.setdefault(block, {})[number] = part
        elif block in self._numbers:
            self._numbers[block].append(number)
        else:
            self._numbers[block] = [number]
            insort(self.blocks, block)

    def due(self, newest: int) -> list[int]:
        """The blocks up to that one that have waiting parts, ascending."""
        return sorted(block for block in self.waiting if block <= newest)

    def pop_waiting(self, block: int) -> list[_Part]:
        parts = self.waiting.pop(block)
        self._delete(list(parts))
        return list(parts.values())

    def expire(self, first: int) -> list[int]:
        """Drop the window's blocks before that one, and return them."""
        expired = self.blocks[: bisect_left(self.blocks, first)]
        del self.blocks[: len(expired)]
        for block in expired:
            self._delete(self._numbers.pop(block))
        return expired

    def _delete(self, numbers: list[int]) -> None:
        if self._journal.kept:
            for number in numbers:
                self._journal.delete(f"{self._kind}/{number}")
