"""The texts that records have for their items: spellings, or descriptions."""

from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Objects, Ragged


class ItemTexts(NamedTuple):
    lines: Ragged
    """Each record's item numbers. A negative one is no item."""
    texts: list[Any]
    codes: Ints | None
    """Each line's index into `texts`. If None, they are one for one."""

    def at(self, places: Ints) -> Objects:
        """The texts of those lines."""
        chosen = (places if self.codes is None else self.codes.take(places)).tolist()
        return np.fromiter(map(self.texts.__getitem__, chosen), object, len(chosen))

    def given_for(self, flagged: Flags) -> Self:
        """A copy that keeps only the lines that have a text and a flagged item."""
        offsets, items = self.lines
        places = np.flatnonzero(flagged.take(items, mode="clip")) if len(flagged) else offsets[:0]
        places, kept = places[self.at(places).astype(bool)], np.full_like(items, -1)
        kept[places] = items[places]
        return self._replace(lines=Ragged(offsets, kept))
