"""Sets of baskets with one bit for each, for kernels."""

from stream_fim.arrays import Words
from stream_fim.jit import popcount, step


@step
def common(left: Words, right: Words) -> int:
    """The number of baskets in both."""
    count = 0
    for word in range(len(left)):
        count += popcount(left[word] & right[word])
    return count


@step
def intersect(left: Words, right: Words, both: Words) -> None:
    for word in range(len(left)):
        both[word] = left[word] & right[word]
