"""Reading the input once, into a database of item numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import Intake
from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.rejections import rejected_events
from stream_fim.events.types import Event
from stream_fim.input.files.reader import RECORDS_A_BATCH, Feed, read_files
from stream_fim.input.files.sources import is_input
from stream_fim.input.messages.objects import read_objects
from stream_fim.native.arrays import Ragged, Words
from stream_fim.oneshot.database import Database
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings

_BIN_SAMPLE = 100_000
_NONE = np.zeros(0, np.uint64)


def feed_of(
    inputs: Any, reading: ReadSettings | None, settings: MineSettings, originals: bool = False
) -> Feed:
    return read_files(
        inputs,
        reading,
        zone=settings.timezone,
        fields=settings.fields,
        case_sensitive=settings.case_sensitive,
        originals=originals,
        ordered=False,
    )


def batches_of(data: Any, reading: ReadSettings, settings: MineSettings) -> Iterator[Batch]:
    """Paths, frames, or the baskets themselves, which may come from a generator of any length."""
    options = reading, settings.timezone, settings.fields, settings.case_sensitive
    if (reading.since or reading.until) and not is_input(data):
        raise UsageError("since and until are for files and frames; leave out the other baskets")
    if isinstance(data, Batch):
        yield data
    elif is_input(data):
        yield from feed_of(data, reading, settings)
    elif isinstance(data, bytes | Mapping) or not isinstance(data, Iterable):
        yield read_objects(data, *options)  # It says what is wrong.
    else:
        baskets = iter(data)
        while some := list(islice(baskets, RECORDS_A_BATCH)):
            yield read_objects(some, *options)


class Loader:
    def __init__(self, settings: MineSettings) -> None:
        self.catalogue = Catalogue(settings)
        self.database = Database(settings.partition_size)
        self.account = Account()

    def load(self, batches: Iterable[Batch], on_rejected: Callable[[list[Event]], None]) -> None:
        intake, fingerprints, waiting = Intake(self.catalogue, self.account), [], []
        for number, batch in enumerate(batches):
            # Blocks this far apart make the intake forget the receipts of earlier batches.
            read, accepted = self.account.read, intake.accept(batch, 2 * number, 2 * number)
            waiting.append(accepted.baskets)
            self._add(waiting, _BIN_SAMPLE)
            fingerprints.append(_NONE if batch.receipts is None else accepted.fingerprints.copy())
            if accepted.rejections:
                on_rejected(rejected_events(batch, accepted.rejections, ALL, first_position=read))
        self._add(waiting, 0)
        if sum(map(np.any, fingerprints)) > 1 and len(repeated := _repeated(fingerprints)):
            self._drop_redeliveries(fingerprints, repeated)

    def _add(self, waiting: list[Ragged], fewest: int) -> None:
        """While there are bins to learn, baskets wait until there are that many."""
        dimensions = self.catalogue.dimensions
        if dimensions.unlearned:
            if sum(baskets.size for baskets in waiting) < fewest:
                return
            dimensions.learn(Ragged.concat(waiting), fewest=1)
        while waiting:
            self.database.add(dimensions.mined(waiting.pop(0)))

    def _drop_redeliveries(self, fingerprints: list[Words], repeated: Words) -> None:
        kept, is_seen = Database(self.database.items_in_memory), np.zeros(len(repeated), np.bool_)
        for block, own in zip(self.database, fingerprints, strict=True):
            places = np.searchsorted(repeated, own) % len(repeated)
            rows = np.flatnonzero(repeated[places] == own)
            kept.add(block.take(np.delete(np.arange(block.size), rows[is_seen[places[rows]]])))
            is_seen[places[rows]] = True
        self.account.tallied["duplicate"] += self.account.counted - kept.baskets
        self.database, self.account.counted = kept, kept.baskets


def _repeated(fingerprints: list[Words]) -> Words:
    """The fingerprints that occur twice, ascending.

    Sorting a range of them at a time takes a fifth of the memory of a hash table of them all.
    """
    repeated = []
    for top in range(8):
        some = np.concatenate([own[own >> np.uint64(61) == top] for own in fingerprints])
        some.sort()
        repeated.append(np.unique(some[1:][(some[1:] == some[:-1]) & (some[1:] != 0)]))
    return np.concatenate(repeated)
