"""The baskets that the lists are fitted to: the whole window or, past a limit, an even sample."""

from dataclasses import dataclass

import numpy as np

from stream_fim.native.arrays import Ints, grown
from stream_fim.recommend.sources import SourceBlock

MAX_LINES = 10_000_000
"""The most items, summed over the baskets, that are held. They take about 50 MB."""
_NONE = SourceBlock(*np.zeros((3, 0), np.int32))


@dataclass(slots=True)
class _Held:
    """Basket ``p`` of block ``b`` is held if ``b + p`` is a multiple of `stride`."""

    parts: list[SourceBlock]
    stride: int
    seen: int = 0


class Sample:
    def __init__(self) -> None:
        self.sales: Ints = np.zeros(0, np.int32)
        """By source: how many of the baskets hold it."""
        self.baskets = 0
        self.window_baskets = 0
        """Held or not."""
        self.strides: dict[int, int] = {}
        """Of the blocks that are thinned. Set it before adding the blocks of a stored window."""
        self._window_lines = 0
        """The items of the whole window, as estimated from the sample."""
        self._blocks: dict[int, _Held] = {}

    def add(self, number: int, block: SourceBlock, sources: int) -> SourceBlock:
        """Add baskets to a block, new or not. Returns those that are held."""
        if (held := self._blocks.get(number)) is None:
            held = self._blocks[number] = _Held([], self.strides.get(number, 1))
        first, held.seen = -(number + held.seen) % held.stride, held.seen + len(block.sizes)
        self.window_baskets += len(block.sizes)
        if held.stride > 1:
            block = block.take(np.arange(first, len(block.sizes), held.stride))
        self.sales = grown(self.sales, sources)
        held.parts.append(block)
        self._count(block, held.stride, 1)
        return block

    def size_of(self, number: int) -> int:
        """The baskets of that block, held or not."""
        return self._blocks[number].seen

    def drop(self, number: int) -> list[SourceBlock]:
        """Returns the baskets that were held of that block."""
        held = self._blocks.pop(number)
        self.strides.pop(number, None)
        self.window_baskets -= held.seen
        for part in held.parts:
            self._count(part, held.stride, -1)
        return held.parts

    def thin(self) -> list[SourceBlock]:
        """Keep within the limit, and sample all blocks alike. Returns the baskets let go."""
        stride, gone = 1 << (self._window_lines // MAX_LINES).bit_length(), list[SourceBlock]()
        for number, held in self._blocks.items() if stride > 1 else ():
            if held.stride < stride:
                block = _joined(held.parts)
                places = number + np.arange(-number % held.stride, held.seen, held.stride)
                gone.append(block.take(np.flatnonzero(places % stride)))
                self._count(block, held.stride, -1)
                held.parts = [block.take(np.flatnonzero(places % stride == 0))]
                held.stride = self.strides[number] = stride
                self._count(held.parts[0], stride, 1)
        return gone

    def whole(self) -> SourceBlock:
        return _joined([part for held in self._blocks.values() for part in held.parts])

    def _count(self, block: SourceBlock, stride: int, sign: int) -> None:
        np.add.at(self.sales, block.values, np.int32(sign))
        self.baskets += sign * len(block.sizes)
        self._window_lines += sign * stride * len(block.values)


def _joined(parts: list[SourceBlock]) -> SourceBlock:
    return SourceBlock(*map(np.concatenate, zip(_NONE, *parts, strict=True)))
