"""Short rows under a very wide header, which must not cost rows times columns."""

from collections.abc import Iterator

import numpy as np

from stream_fim.errors import UsageError
from stream_fim.input.files.plans import CELLS_A_PART
from stream_fim.input.files.text import MAX_ROW_LINES, Block, shortened

MAX_MISSING_CELLS = 200_000_000
"""Those that a file's short rows leave out, beyond `_NARROW` for each of its bytes."""
_NARROW = 64


class Widths:
    """Cuts a file's blocks so that short rows under a wide header cost only the cells they have."""

    def __init__(self, separator: str, columns: int) -> None:
        self._separator, self._columns = separator, columns
        self._blanks = 0

    def pieces(self, block: Block) -> Iterator[tuple[Block, int]]:
        """Blocks of a bounded number of cells, each with the columns that its rows reach."""
        for piece in shortened(block, CELLS_A_PART // self._reach(block)):
            width = self._reach(piece)
            self._blanks += piece.lines * width - _NARROW * len(piece.data or b"")
            if self._blanks > MAX_MISSING_CELLS:
                raise UsageError(
                    f"its short rows leave out over {MAX_MISSING_CELLS:,} cells that other rows "
                    "have; export it as receipt lines, with a row for each item bought"
                )
            yield piece, width

    def _reach(self, block: Block) -> int:
        if self._columns <= _NARROW:
            return self._columns
        text = np.frombuffer(block.data or b"", np.uint8)
        ends = np.flatnonzero(text == ord("\n"))
        before = np.searchsorted(np.flatnonzero(text == ord(self._separator)), ends)
        most = int(np.diff(before, prepend=0).max()) + 1
        # A row with quotes can go on over several lines.
        return min(self._columns, most * MAX_ROW_LINES if ord('"') in text else most)
