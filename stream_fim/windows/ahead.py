"""Baskets that are ahead of stream time, for scopes that have no window for them yet."""

from collections import defaultdict
from collections.abc import Iterator

from stream_fim.baskets.batch import Batch
from stream_fim.checkpointing.journal import Journal, Stored


class Ahead:
    """They wait here so that a scope begins and ends by stream time, however early they came."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._blocks: dict[int, list[tuple[int, str, bytes]]] = defaultdict(list)
        self._made = 0

    def add(self, block: int, scope: str, records: Batch) -> None:
        self._made += 1
        self._blocks[block].append((self._made, scope, packed := records.pack()))
        if self._journal.kept:
            self._journal.put(f"ahead/{self._made}", (block, scope, packed))

    def due(self, open_block: int) -> list[int]:
        """The blocks up to that one that have baskets, in order."""
        return sorted(block for block in self._blocks if block <= open_block)

    def pop(self, block: int) -> Iterator[tuple[str, Batch]]:
        for number, scope, packed in self._blocks.pop(block):
            if self._journal.kept:
                self._journal.delete(f"ahead/{number}")
            yield scope, Batch.unpack(packed)

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("ahead"):
            block, scope, packed = stored.take(f"ahead/{number}", tuple[int, str, bytes])
            self._blocks[block].append((number, scope, packed))
            self._made = number
