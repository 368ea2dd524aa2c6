"""Partition: two passes, with one part of the baskets in memory at a time.

An itemset that is frequent in all the baskets is frequent, in proportion, in at least one part.
So the first pass mines each part by itself, and the second counts whatever any part found.
"""

from collections.abc import Iterable, Iterator

from stream_fim.native.arrays import Ragged
from stream_fim.oneshot.algorithms.border import complete, guess, recount
from stream_fim.oneshot.algorithms.candidates import Candidates
from stream_fim.oneshot.algorithms.job import Found, Job


def partition(job: Job) -> Found:
    candidates, database = Candidates(job), job.database
    parts = -(-database.items // database.items_in_memory)
    unseen = 0
    """The most baskets that can hold an itemset that no part has found."""
    for part in _parts(job.scan(), database.baskets, max(1, parts)):
        in_proportion = -(-job.threshold * part.size // database.baskets)
        unseen += guess(job, candidates, part, in_proportion) - 1
    if unseen < job.threshold:
        recount(job, candidates)
    else:  # Some part was so unlike the others that its threshold had to be raised.
        complete(job, candidates)
    return candidates.found()


def _parts(blocks: Iterable[Ragged], baskets: int, parts: int) -> Iterator[Ragged]:
    """The baskets in parts of equal size. In a short last part, nearly all would be frequent."""
    held: list[Ragged] = []
    taken, number = 0, 1
    for block in blocks:
        while block.size:
            end = -(-baskets * number // min(parts, baskets))
            size = min(block.size, end - taken)
            held.append(block.slice(0, size))
            block, taken = block.slice(size, block.size), taken + size
            if taken == end:
                part, held, number = Ragged.concat(held), [], number + 1
                yield part
