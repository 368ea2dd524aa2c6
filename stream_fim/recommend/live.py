"""What a miner knows better than its events do: the counts of the window as it is now."""

from stream_fim.native.arrays import Ragged, grown
from stream_fim.recommend.lists import Lists
from stream_fim.recommend.sample import Sample, add_sales, thinned
from stream_fim.recommend.sources import Sources


class LiveCounts:
    """They are those of the baskets that a sample with this `stride` has."""

    def __init__(self, sources: Sources, lists: Lists, sample: Sample, stride: int) -> None:
        self.sources, self._lists = sources, lists
        self.recount(sample, stride)

    def recount(self, sample: Sample, stride: int) -> None:
        self.baskets, self.stride, self._sales = sample.baskets, stride, sample.sales.copy()
        self._lists.make_room(len(self.sources))
        self._lists.counts.fill(0)
        self._lists.tally(sample.block, sample.first_item, 1)

    def follow(self, baskets: Ragged, first: int, sign: int) -> None:
        """Count baskets in or out. `first` is as for `thinned`."""
        sources = self.sources
        block = sources.block(thinned(baskets, first, self.stride))
        self.baskets += sign * block.products.size
        self._sales = grown(self._sales, len(sources))
        add_sales(self._sales, block, sources.first_item, sign)
        self._lists.make_room(len(sources))
        self._lists.tally(block, sources.first_item, sign)

    def sales(self, item: str) -> int:
        """How many of the baskets hold that product."""
        number = self.sources.catalogue.find(item)
        source = number + self.sources.first_item
        return self._sales.item(source) if number >= 0 and source < len(self._sales) else 0

    def source(self, item: str, is_category: bool) -> int:
        sources = self.sources
        return (
            sources.codes[item]
            if is_category
            else sources.first_item + sources.catalogue.find(item)
        )

    def counts(self, source: int, slot: int) -> tuple[int, int, int, int]:
        """For an offer in a list: the baskets with both, with each of the two, and all."""
        lists, sales = self._lists, self._sales.item
        place = lists.heads["start"].item(source) + slot
        offered = self.sources.first_item + lists.offers["item"].item(place)
        return lists.counts.item(place), sales(source), sales(offered), self.baskets
