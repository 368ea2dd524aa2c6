"""Counting many itemsets at once in the whole window."""

import numpy as np

from stream_fim.mining.holders import Holders, count_in
from stream_fim.mining.log import BasketLog, pieces
from stream_fim.mining.packing import unpack
from stream_fim.native.arrays import Ints, Ragged


def count_by_sweep(log: BasketLog, itemsets: Ragged) -> Ints:
    """The counts of itemsets, none of them empty, in the baskets that the engine counts."""
    holders, counts = Holders.of(itemsets), np.zeros(itemsets.size, np.int32)
    for spans in pieces(log.runs()):
        count_in(holders, *unpack(log.packed, spans, 1, True)[1:], counts)
    return counts
