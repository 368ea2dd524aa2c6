"""Hit rates at ten, by `backtest`'s code, beside three baselines fitted to the same window.

Every week, each model is fitted to the last 28 days and tried on the next seven. The method was
chosen on the early months of each feed, so only the weeks after those are reported.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg, sparse

from benchmarks.harness import Comparison, public_file
from stream_fim.input.files.reader import read_files
from stream_fim.native.arrays import Ragged
from stream_fim.oneshot.backtest import OFFERS, Backtest, Rival, Score
from stream_fim.recommend.fitted import FittedLists
from stream_fim.recommend.related import Related
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import DAY_MS

FEEDS = {  # The path, how many early days are left out, and the field of the stores.
    "Complete Journey": ("complete-journey/transactions.parquet", 84, "store"),
    "Online Retail": ("online-retail", 175, None),
    "Bread Basket": ("BreadBasket_DMS.csv", 84, None),
}
SHRINKAGE, EASE_PRODUCTS, EASE_PENALTY = 20, 4000, 200

Weights = Callable[[np.ndarray], np.ndarray]
"""From a basket's products to a score for every product."""


def damped_confidence(baskets: sparse.csr_array) -> Weights:
    joint = baskets.T @ sparse.diags_array(1 / baskets.sum(1).clip(1)) @ baskets
    weights = (sparse.diags_array(1 / (baskets.sum(0) + SHRINKAGE)) @ joint).tocsr()
    return lambda basket: weights[basket].sum(0)


def shrunk_cosine(baskets: sparse.csr_array) -> Weights:
    joint, sales = (baskets.T @ baskets).tocoo(), baskets.sum(0)
    joint.data /= np.sqrt(sales[joint.row] * sales[joint.col]) + SHRINKAGE
    weights = joint.tocsr()
    return lambda basket: weights[basket].sum(0)


def ease(baskets: sparse.csr_array) -> Weights:
    """Steck, "Embarrassingly Shallow Autoencoders for Sparse Data" (2019)."""
    top = np.argsort(-baskets.sum(0))[:EASE_PRODUCTS]
    gram = (baskets[:, top].T @ baskets[:, top]).toarray()
    inverse = linalg.inv(gram + EASE_PENALTY * np.eye(len(top), dtype=np.float32))
    weights, places = (
        np.ascontiguousarray(-inverse / inverse.diagonal()),
        np.full(baskets.shape[1], -1),
    )
    places[top] = np.arange(len(top))

    def scores(basket: np.ndarray) -> np.ndarray:
        found, rows = np.zeros(len(places)), places[basket]
        found[top] = weights[rows[rows >= 0]].sum(0)
        return found

    return scores


def window_of(related: Related) -> Ragged:
    return related.sample()[0].block.products


def baseline(model: Callable[[sparse.csr_array], Weights]) -> Rival:
    """Best sellers break its ties, and so fill in when it has too few offers."""

    def fit(related: Related) -> Callable[[list[str], int], list[str]]:
        (offsets, values), catalogue = window_of(related), related.sources.catalogue
        sold, columns = np.unique(values, return_inverse=True)
        baskets = sparse.csr_array((np.ones(len(values), np.float32), columns, offsets))
        scores, ties, names = model(baskets), 1e-12 * baskets.sum(0, float), catalogue.names[sold]
        numbers = {catalogue.fold(name): number for number, name in enumerate(names)}

        def offers(basket: list[str], limit: int) -> list[str]:
            known = [numbers[name] for name in map(catalogue.fold, basket) if name in numbers]
            found = scores(np.array(known, np.int64)) + ties
            found[known] = -np.inf
            return list(names[np.argpartition(-found, limit)[:limit]])

        return offers

    return fit


def exact(related: Related) -> Callable[[list[str], int], list[str]]:
    """Our lists as `mine` gives them, or a miner at the end of its input."""
    window = window_of(related)
    recommender = FittedLists(related.sources.catalogue, [window], len(window.values)).recommender()
    return lambda basket, limit: [offer.item for offer in recommender.recommend(basket, limit)]


def hit_rates(path: str, early_days: int, stores: str | None) -> Score:
    fields = ("store", "customer") if stores else ()
    reading = ReadSettings(customer_column="household_id" if stores else None)
    rivals: dict[str, Rival] = {}
    test = Backtest(
        StreamSettings(scope=stores, exclude="NONE"),
        history=bool(stores),
        stretches=4,
        rivals=rivals,
    )
    late_ms = None
    for batch in read_files(public_file(path), reading, fields=fields):
        week = 7 * DAY_MS
        late_ms = late_ms or -(-(batch.times[0] + early_days * DAY_MS) // week) * week
        split = int(np.searchsorted(batch.times, late_ms))
        for part in batch.slice(0, split), batch.slice(split, len(batch)):
            if len(part) and part.times[0] >= late_ms and not rivals:
                models = damped_confidence, shrunk_cosine, ease
                rivals |= {"exact lists": exact} | {m.__name__: baseline(m) for m in models}
                test.full = Score()
            for _ in test.add(part):
                pass
    return test.full


def run() -> Iterator[Comparison]:
    for name, feed in FEEDS.items():
        if public_file(feed[0]):
            rates = (score := hit_rates(*feed)).rates()
            ours = rates.pop(OFFERS)
            case = f"{name}, {score.tried:,} baskets, {ours:.2%}"
            for model, rate in rates.items():
                other = f"{model.replace('_', ' ')}, {rate:.2%}"
                yield Comparison(case, 1 / ours, other, 1 / rate, "baskets a hit")
