from stream_fim.baskets.batch import Batch
from stream_fim.input.files.reader import read_files
from stream_fim.settings.reading import ReadSettings


def baskets_of(batch):
    """Each record's sorted items, or the reason that it is rejected for."""
    faults = [None] * len(batch) if batch.faults is None else batch.faults
    return [
        fault.reason if fault else sorted({batch.names[code] for code in codes} - {""})
        for codes, fault in zip(batch.items.tolist(), faults, strict=True)
    ]


def batch_in(inputs, reading=None, **keywords):
    feed = read_files(inputs, ReadSettings(**reading or {}), **keywords)
    return Batch.concat(list(feed) or [Batch.of([])])


def baskets_in(inputs, **reading):
    return baskets_of(batch_in(inputs, reading))
