"""Sequences as a Polars data frame."""

import numpy as np
import polars as pl

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.forks import check_polars
from stream_fim.results.frames import with_names
from stream_fim.sequences.growth import NO_STEP
from stream_fim.sequences.tracker import MinedSequences


def sequence_frame(mined: MinedSequences, catalogue: Catalogue) -> pl.DataFrame:
    """Most frequent first, and then by name."""
    check_polars()
    steps, counts, prefix_counts = mined.found
    names = pl.Series([*catalogue.names.tolist(), None], dtype=pl.String)
    ranks = names.rank("ordinal").fill_null(0).to_numpy()
    order = np.lexsort((*ranks[steps].T[::-1], -counts))
    counts, prefix_counts = counts[order].astype(np.int64), prefix_counts[order].astype(np.int64)
    padded = names.gather(np.where(steps == NO_STEP, len(names) - 1, steps)[order].ravel())
    columns = {
        "sequence": padded.reshape(steps.shape).arr.to_list().list.drop_nulls(),
        "count": counts,
        "prefix_count": prefix_counts,
        "customers": np.full(len(counts), mined.histories.customers, np.int64),
        "support": counts / max(mined.histories.customers, 1),
        "confidence": counts / prefix_counts,
    }
    return with_names(pl.DataFrame(columns), catalogue, {"names": "sequence"})
