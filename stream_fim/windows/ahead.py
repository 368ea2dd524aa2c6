"""Baskets that are ahead of stream time, for scopes that have no window for them yet."""

from collections import defaultdict

from stream_fim.baskets.batch import Batch
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored


class Ahead:
    """Baskets wait here so that a scope begins and ends by stream time, however early they came."""

    def __init__(self, journal: Journal) -> None:
        self._store = BlockStore(journal, "ahead", _packed)
        self.blocks: dict[str, set[int]] = defaultdict(set)
        """By scope: its blocks that have baskets here."""

    def add(self, block: int, scope: str, records: Batch) -> None:
        self._store.add(block, (scope, records.pack()), waiting=True)
        self.blocks[scope].add(block)

    def due(self, open_block: int) -> list[int]:
        """The blocks up to that one that have baskets, in order."""
        return self._store.due(open_block)

    def pop(self, block: int) -> list[tuple[str, Batch]]:
        parts = self._store.pop_waiting(block)
        for scope in {scope for scope, _ in parts}:
            self.blocks[scope].remove(block)
            if not self.blocks[scope]:
                del self.blocks[scope]
        return [(scope, Batch.unpack(packed)) for scope, packed in parts]

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("ahead"):
            block, scope, packed = stored.take(f"ahead/{number}", tuple[int, str, bytes])
            self._store.note(number, block, (scope, packed), waiting=True)
            self.blocks[scope].add(block)


def _packed(block: int, _: bool, part: tuple[str, bytes]) -> tuple[int, str, bytes]:
    return block, *part
