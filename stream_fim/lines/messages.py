"""Decoded lines as one batch, which is how they travel to a `Joiner`."""

from dataclasses import replace

import numpy as np

from stream_fim.baskets.batch import Batch, Mark
from stream_fim.input.messages.lines import Lines


def line_batch(lines: Lines) -> Batch:
    batch, receipts, keys = lines.batch, lines.receipts, lines.keys
    marks = np.zeros(len(batch), np.int8) if batch.marks is None else batch.marks
    if keys is not None:  # A tombstone, or a message that is no JSON, changes no line.
        keys = np.where((receipts == 0) & ~lines.deleted, 0, keys)
    if lines.deleted.any():
        marks = np.where(lines.deleted, Mark.NOT_A_SALE, marks).astype(np.int8)
        if keys is not None:
            marks[lines.deleted & (keys != 0)] = Mark.DELETED
        receipts = np.where(lines.deleted, 0, receipts)
    batch = replace(batch, receipts=receipts, weights=lines.weights, line_keys=keys)
    return replace(batch, marks=marks if marks.any() else None)
