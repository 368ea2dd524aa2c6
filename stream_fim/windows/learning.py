"""Learning the bins of numeric attributes from the first baskets of a stream."""

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Ragged
from stream_fim.windows.window import WindowChange

SAMPLE = 1000


class BinLearner:
    """Bins are learned once: from the first `SAMPLE` numbers, or all that the first window holds.

    Until then it keeps the window's baskets, to hand them in again with their ranges.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.hurried = False
        """Set at the end of the input: whatever numbers there are will have to do."""
        self._dimensions = catalogue.dimensions
        self._blocks: dict[int, Ragged] = {}

    @property
    def has_numbers(self) -> bool:
        """Whether there is something to learn from."""
        return bool(self._blocks) and self._dimensions.can_learn()

    def amended(self, change: WindowChange) -> WindowChange:
        if not self._dimensions.unlearned:
            return change
        blocks, before = self._blocks, list(self._blocks)
        for block in change.expiring:
            del blocks[block]
        for block, baskets in change.entering.items():
            blocks[block] = Ragged.concat([blocks[block], baskets]) if block in blocks else baskets
        self._dimensions.mined(Ragged.concat(list(change.entering.values())))
        has_turned = any(block not in change.entering for block in change.expiring)
        fewest = 1 if has_turned or self.hurried else SAMPLE
        if not (
            self.has_numbers and self._dimensions.learn(Ragged.concat([*blocks.values()]), fewest)
        ):
            return change
        self._blocks = blocks if self._dimensions.unlearned else {}
        return WindowChange(dict(blocks), before)
