"""Sets with one bit for each member, for kernels."""

import numpy as np

from stream_fim.native.arrays import Ints, Words
from stream_fim.native.intrinsics import lowest_bit, popcount
from stream_fim.native.jit import kernel, step


@step
def common(left: Words, right: Words) -> int:
    """The number of members in both."""
    count = 0
    for word in range(len(left)):
        count += popcount(left[word] & right[word])
    return count


@step
def intersect(left: Words, right: Words, both: Words) -> None:
    for word in range(len(left)):
        both[word] = left[word] & right[word]


@kernel
def members(words: Words) -> Ints:
    """The places of the set bits, ascending."""
    found, size = np.empty(common(words, words), np.int32), 0
    for place, word in enumerate(words):
        while word:
            found[size] = 64 * place + lowest_bit(word)
            word, size = word & (word - np.uint64(1)), size + 1
    return found
