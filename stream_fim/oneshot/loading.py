"""Reading the input once, into a database of item numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import Intake
from stream_fim.baskets.receipts import doubted
from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.rejections import rejected_events
from stream_fim.events.types import Event
from stream_fim.input.files.reader import RECORDS_A_BATCH, Feed, read_files
from stream_fim.input.files.sources import is_input
from stream_fim.input.messages.objects import read_objects
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.oneshot.database import Database
from stream_fim.oneshot.repeats import Repeats
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings

_BIN_SAMPLE = 100_000
_AMOUNTS_IN_MEMORY = 64 << 20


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
        with SpooledTemporaryFile(_AMOUNTS_IN_MEMORY) as spool:
            self._read(batches, on_rejected, repeats := Repeats(spool))
            if fallen := repeats.resolve(self.account):
                self._drop(fallen)
                for baskets, amounts in repeats.spent_in(fallen):
                    self.catalogue.spending.add(None, baskets, amounts, sign=-1)

    def _read(
        self, batches: Iterable[Batch], on_rejected: Callable[[list[Event]], None], repeats: Repeats
    ) -> None:
        intake, waiting = Intake(self.catalogue, self.account), []
        is_doubtful = True
        for batch in batches:
            if is_doubtful:
                batch, is_doubtful = doubted(batch)
            read, accepted = self.account.read, intake.accept(batch)
            waiting.append(accepted.baskets)
            self._add(waiting, _BIN_SAMPLE)
            self.catalogue.spending.add(None, accepted.baskets, accepted.amounts)
            repeats.add(accepted)
            if accepted.rejections:
                on_rejected(rejected_events(batch, accepted.rejections, ALL, first_position=read))
        self._add(waiting, 0)

    def _add(self, waiting: list[Ragged], fewest: int) -> None:
        """While there are bins to learn, baskets wait until there are that many."""
        dimensions = self.catalogue.dimensions
        if dimensions.unlearned:
            if sum(baskets.size for baskets in waiting) < fewest:
                return
            dimensions.learn(Ragged.concat(waiting), fewest=1)
        while waiting:
            self.database.add(dimensions.mined(waiting.pop(0)))

    def _drop(self, fallen: dict[int, Ints]) -> None:
        """Leave those baskets out. Each batch has made one block of the database."""
        kept = Database(self.database.items_in_memory)
        for number, block in enumerate(self.database):
            if number in fallen:
                block = block.take(np.delete(np.arange(block.size), fallen[number]))
            kept.add(block)
        self.database = kept
