"""The baskets to mine, as item numbers: in memory up to a limit, and past it on disk."""

import weakref
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from stream_fim.errors import StreamFimError
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.native.jit import step

MAX_BASKETS = np.iinfo(np.int32).max


class Database:
    """Blocks of baskets, which can be gone through any number of times."""

    def __init__(self, items_in_memory: int) -> None:
        self.items_in_memory = items_in_memory
        self.baskets = 0
        self.items = 0
        """Summed over the baskets."""
        self.item_counts: Ints = np.zeros(0, np.int64)
        """By item number."""
        self._held: list[Ragged] = []
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []

    @property
    def fits(self) -> bool:
        return self._file is None

    def add(self, baskets: Ragged) -> None:
        """Append baskets, each of which must hold distinct item numbers."""
        self.baskets += baskets.size
        self.items += len(baskets.values)
        if self.baskets > MAX_BASKETS:
            raise StreamFimError(f"there are over {MAX_BASKETS:,} baskets; mine them in parts")
        self.item_counts = grown(self.item_counts, int(baskets.values.max(initial=-1)) + 1)
        _count_items(baskets.values, self.item_counts)
        self._held.append(baskets)
        if self.items > self.items_in_memory:
            self._spill()

    def __iter__(self) -> Iterator[Ragged]:
        yield from self._held
        for start in self._starts:
            assert self._file is not None
            self._file.seek(start)
            yield Ragged(np.load(self._file), np.load(self._file))

    def sample(self, share: float) -> "Database":
        """About that share of the baskets, or as many as fit in memory, chosen at random."""
        share = min(share, self.items_in_memory / max(1, self.items))
        sample, random = Database(self.items), np.random.default_rng(0)
        for block in self:
            sample.add(block.take(np.flatnonzero(random.random(block.size) < share)))
        return sample

    def _spill(self) -> None:
        if self._file is None:
            # The file has no name, so not even a kill leaves baskets behind.
            self._file = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        try:
            for block in self._held:
                self._starts.append(self._file.seek(0, 2))
                for array in block:
                    np.save(self._file, array)
        except OSError as error:
            raise StreamFimError(
                f"cannot write the baskets to a temporary file ({error}); "
                "set TMPDIR to a folder with more room"
            ) from None
        self._held.clear()


@step
def _count_items(items: Ints, counts: Ints) -> None:
    for item in items:
        counts[np.uint32(item)] += 1
