"""What a miner knows better than its events do: the counts of the window as it is now."""

from typing import NamedTuple

from stream_fim.recommend.lists import Lists
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import Sources


class LiveCounts(NamedTuple):
    sources: Sources
    sample: Sample
    lists: Lists

    def sales(self, item: str) -> int:
        """How many of the baskets hold that product."""
        number = self.sources.catalogue.find(item)
        source, sales = number + self.sources.first_item, self.sample.sales
        return sales.item(source) if number >= 0 and source < len(sales) else 0

    def source(self, item: str, is_category: bool) -> int:
        sources = self.sources
        return (
            sources.codes[item]
            if is_category
            else sources.first_item + sources.catalogue.find(item)
        )

    def counts(self, source: int, slot: int) -> tuple[int, int, int, int]:
        """For an offer in a list: the baskets with both, with each of the two, and all."""
        _, sample, lists = self
        place, sales = lists.heads["start"].item(source) + slot, sample.sales.item
        offered = lists.offers["item"].item(place)
        return lists.counts.item(place), sales(source), sales(offered), sample.baskets
