"""Reading the input once, into a database of item numbers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import Intake
from stream_fim.baskets.objects import read_objects
from stream_fim.baskets.scopes import ALL
from stream_fim.events.rejections import rejected_events
from stream_fim.events.types import Event
from stream_fim.files.reader import RECORDS_A_BATCH, Feed, is_input, read_files
from stream_fim.oneshot.database import Database
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings


def feed_of(
    inputs: Any, reading: ReadSettings | None, settings: MineSettings, originals: bool = False
) -> Feed:
    return read_files(
        inputs,
        reading,
        zone=settings.zone,
        fields=settings.fields,
        case_sensitive=settings.case_sensitive,
        originals=originals,
        ordered=False,
    )


def batches_of(data: Any, reading: ReadSettings, settings: MineSettings) -> Iterator[Batch]:
    """Paths, frames, or the baskets themselves, which may come from a generator of any length."""
    options = reading, settings.zone, settings.fields, settings.case_sensitive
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
        self.catalogue = Catalogue.of(settings)
        self.database = Database(settings.items_in_memory)
        self.account = Account()

    def load(self, batches: Iterable[Batch], on_rejected: Callable[[list[Event]], None]) -> None:
        intake = Intake(self.catalogue, self.account)
        for batch in batches:
            read = self.account.read
            accepted = intake.accept(batch)
            self.database.add(self.catalogue.mined(accepted.baskets))
            if accepted.faults:
                on_rejected(rejected_events(batch, accepted.faults, ALL, first_position=read))
