from stream_fim.baskets.batch import Batch
from stream_fim.input.files.reader import read_files
from stream_fim.settings.reading import ReadSettings


def baskets_of(batch):
    """Each record's sorted items, or the reason that it is rejected for."""
    rejections = [None] * len(batch) if batch.rejections is None else batch.rejections
    return [
        rejection.reason if rejection else sorted({batch.names[code] for code in codes} - {""})
        for codes, rejection in zip(batch.items.tolist(), rejections, strict=True)
    ]


def batch_in(inputs, reading=None, **keywords):
    feed = read_files(inputs, ReadSettings(**reading or {}), **keywords)
    return Batch.concat(list(feed) or [Batch.of([])])


def baskets_in(inputs, **reading):
    return baskets_of(batch_in(inputs, reading))
