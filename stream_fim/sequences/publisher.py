"""The sequences that consumers were last told of, and the events that bring them up to date."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events import types
from stream_fim.events.patterns import naming_columns
from stream_fim.events.published import FIGURES, Published
from stream_fim.events.stamp import Stamp
from stream_fim.native.arrays import Ints, Objects, Ragged
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.rules.measures import Counts
from stream_fim.sequences.growth import NO_STEP, SequenceCounts

Packed = tuple[bytes, bytes, list[types.Items]]


class SequencePublisher:
    """Published sequences are kept by name, since item numbers can be reused between refreshes.

    A sequence drifts as the rule from its prefix to its last step would, with a lift that is
    just its confidence.
    """

    def __init__(self, catalogue: Catalogue, tolerance: float) -> None:
        self._catalogue = catalogue
        self._published = Published(tolerance)
        self._labels: dict[int, types.Items] = {}
        """The names of each published key's steps."""

    def publish(
        self,
        found: SequenceCounts,
        customers: int,
        recount: Callable[[Ints], SequenceCounts],
        stamp: Stamp,
    ) -> list[types.Event]:
        """Make these the published sequences. The events' order depends on names alone."""
        keys = self._keys(found.steps)
        order = keys.argsort()
        found, keys = found.take(order), keys[order]
        everyone = np.full(len(keys), customers, np.int32)
        changed = self._published.update(keys, Counts(*found[1:], everyone, customers))
        entered, updated = np.split(changed.places, changed.sizes[:1])
        self._labels.update(
            zip(keys[entered].tolist(), self._named(found.steps[entered]), strict=True)
        )
        events = self._events_at(types.SequenceEntered, entered, stamp)
        events += self._events_at(types.SequenceUpdated, updated, stamp)
        if left := list(map(self._labels.pop, changed.keys[len(changed.places) :].tolist())):
            _, counts, prefix_counts = recount(self._numbered(left))
            everyone = np.full(len(left), customers)
            events += self._events(types.SequenceLeft, left, counts, prefix_counts, everyone, stamp)
        return events

    def snapshot(self, stamp: Stamp) -> list[types.Event]:
        return self._events_at(types.SequenceEntered, np.arange(len(self._labels)), stamp)

    def pack(self) -> Packed:
        keys, figures = self._published.keys, self._published.figures
        return keys.astype("<i8").tobytes(), figures.tobytes(), self._labels_of(keys)

    def restore(self, packed: Packed) -> None:
        keys, figures, labels = packed
        self._published.hold(
            np.frombuffer(keys, "<i8").astype(np.int64), np.frombuffer(figures, FIGURES).copy()
        )
        self._labels = dict(zip(self._published.keys.tolist(), labels, strict=True))
        if (edited := self._catalogue.edited).any():
            renamed = set(self._catalogue.names[np.flatnonzero(edited)])
            self._published.figures["count"][[not renamed.isdisjoint(s) for s in labels]] = 0

    def _labels_of(self, keys: Ints) -> list[types.Items]:
        return list(map(self._labels.__getitem__, keys.tolist()))

    def _keys(self, steps: Ints) -> Ints:
        """Hashes of the names as spelt, so a respelt sequence is new, as it is on a topic."""
        names = self._catalogue.names
        hashes = np.zeros(len(names) + 1, np.uint64)  # The last is that of `NO_STEP`.
        hashes[steps] = 1
        used = np.flatnonzero(hashes[:-1])
        hashes[used] = [xxh3_64_intdigest(name.encode()) for name in names[used]]
        hashes[NO_STEP], keys = 0, np.zeros(len(steps), np.uint64)
        for column in steps.T[::-1]:
            keys = (keys ^ keys >> np.uint64(32)) * ODD_FACTOR + hashes[column]
        return keys.view(np.int64)

    def _named(self, steps: Ints) -> Objects:
        labels, lengths = np.empty(len(steps), object), np.count_nonzero(steps != NO_STEP, axis=1)
        for length in range(2, steps.shape[1] + 1):
            rows = np.flatnonzero(lengths == length)
            columns = self._catalogue.names[steps[rows, :length].T].tolist()
            labels[rows] = np.fromiter(zip(*columns, strict=True), object, len(rows))
        return labels

    def _numbered(self, labels: list[types.Items]) -> Ints:
        """The sequences as rows of item numbers. A forgotten item gets one that no basket holds."""
        find, unused = self._catalogue.find, self._catalogue.size
        numbers = Ragged.of([list(map(find, names)) for names in labels])
        taken = np.arange(numbers.lengths.max()) < numbers.lengths[:, None]
        steps = np.full(taken.shape, NO_STEP, np.int32)
        steps[taken] = np.where(numbers.values < 0, unused, numbers.values)
        return steps

    def _events_at(
        self, kind: type[types.SequenceEvent], places: Ints, stamp: Stamp
    ) -> list[types.Event]:
        counts, prefix_counts, customers = (
            self._published.figures[name][places]
            for name in ("count", "antecedent_count", "baskets")
        )
        labels = self._labels_of(self._published.keys[places])
        return self._events(kind, labels, counts, prefix_counts, customers, stamp)

    def _events(
        self,
        kind: type[types.SequenceEvent],
        labels: Sequence[types.Items],
        counts: Ints,
        prefix_counts: Ints,
        customers: Ints,
        stamp: Stamp,
    ) -> list[types.Event]:
        # With nobody to count among, the count is 0 and so is the share.
        shares = (counts / np.maximum(whole, 1) for whole in (customers, prefix_counts))
        figures = (column.tolist() for column in (counts, prefix_counts, customers, *shares))
        columns: list[Iterable[Any]] = [labels, *figures]
        columns += naming_columns(labels, self._catalogue).values()
        return stamp.many(kind, len(labels), *columns)
