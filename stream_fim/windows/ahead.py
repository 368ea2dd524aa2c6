"""Baskets that are ahead of stream time, for scopes that have no window for them yet."""

from stream_fim.baskets.batch import Batch
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored


class Ahead:
    """Baskets wait here so that a scope begins and ends by stream time, however early they came."""

    def __init__(self, journal: Journal) -> None:
        self._store = BlockStore(journal, "ahead", _packed)

    def add(self, block: int, scope: str, records: Batch) -> None:
        self._store.add(block, (scope, records.pack()), waiting=True)

    def due(self, open_block: int) -> list[int]:
        """The blocks up to that one that have baskets, in order."""
        return self._store.due(open_block)

    def pop(self, block: int) -> list[tuple[str, Batch]]:
        return [(scope, Batch.unpack(packed)) for scope, packed in self._store.pop_waiting(block)]

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("ahead"):
            block, scope, packed = stored.take(f"ahead/{number}", tuple[int, str, bytes])
            self._store.note(number, block, (scope, packed), waiting=True)


def _packed(block: int, _: bool, part: tuple[str, bytes]) -> tuple[int, str, bytes]:
    return block, *part
