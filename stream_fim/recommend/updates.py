"""From lists in arrays to `related.updated` events."""

from collections.abc import Iterable
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from msgspec import UNSET

from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, Offer, RelatedUpdated
from stream_fim.native.arrays import Ints
from stream_fim.recommend.lists import Lists, Packed
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.weights import UNIT

_WEIGHTS = (np.arange(UNIT + 1) / UNIT).astype(object)
"""Every weight, so that no offer needs a new float."""
_UNSET = repeat(UNSET)


def updates(
    lists: Lists, sources: Sources, updated: Ints, packed: Packed, stamp: Stamp
) -> list[Event]:
    """`packed` has the lists of the `updated` sources."""
    (offsets, offers), heads = packed, lists.heads.take(updated)
    catalogue, names = sources.catalogue, sources.names(updated)
    objects = catalogue.names.take(offers["item"]), _WEIGHTS.take(offers["weight"])
    fields = (column.tolist() for column in (*objects, offers["count"], offers["item_count"]))
    made = list(map(Offer, *fields))
    columns: list[Iterable[Any]] = [
        names,
        [made[start:stop] for start, stop in pairwise(offsets.tolist())],
        heads["count"].tolist(),
        heads["baskets"].tolist(),
        map(catalogue.descriptions.get, names, repeat(UNSET)) if catalogue.descriptions else _UNSET,
        (catalogue.categories_of(name) or UNSET for name in names) if sources.labels else _UNSET,
        sources.kinds(updated) if sources.has_tags else _UNSET,
        repeat(catalogue.settings.case_sensitive or UNSET),
    ]
    return [*stamp.many(RelatedUpdated, len(updated), *columns)]


def every_list(lists: Lists, sources: Sources, stamp: Stamp) -> list[Event]:
    listed = lists.listed()
    listed = listed[np.argsort(sources.keys()[listed])]
    return updates(lists, sources, listed, lists.take(listed), stamp)
