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

    def counts(self, item: str, kind: str | None, slot: int) -> tuple[int, int, int, int]:
        """For an offer in a list: the baskets with both, with each of the two, and all."""
        sources, sample, lists = self
        if kind == "category":
            source = sources.codes[item]
        else:
            source = sources.first_item + sources.catalogue.find(item)
        _, _, start, _ = lists.heads.item(source)
        offered = sample.sales.item(lists.offers.item(start + slot)[0])
        return lists.counts.item(start + slot), sample.sales.item(source), offered, sample.baskets
