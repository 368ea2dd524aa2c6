"""The products, categories and pairs that differ between the sides, as one frame."""

from math import erfc, sqrt

import numpy as np
import polars as pl

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged
from stream_fim.oneshot.comparing import kernels
from stream_fim.oneshot.comparing.sides import Sides
from stream_fim.rules.findings.evidence import MOST_PRODUCTS
from stream_fim.settings.comparing import CompareSettings

KINDS = {"category": "categories", "product": "products", "pair": "pairs"}
_FIGURES = ("this_count", "that_count", "score", "ratio", "ratio_low", "ratio_high", "excess")
_STRATUM_WIDTH = 1.2
"""The largest basket of a stratum over its smallest."""


def corrected(p_values: Floats, tests: int) -> Floats:
    """Benjamini and Hochberg's adjustment, given the smallest p-values of that many tests.

    >>> corrected(np.array([0.04, 0.01, 0.03]), 6).round(2).tolist()
    [0.08, 0.06, 0.08]
    """
    order, adjusted = np.argsort(-p_values), np.empty(len(p_values))
    adjusted[order] = np.minimum.accumulate(p_values[order] * tests / np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


class Differences:
    def __init__(self, sides: Sides, catalogue: Catalogue, settings: CompareSettings) -> None:
        self.tested = dict.fromkeys(KINDS, 0)
        self._sides, self._catalogue, self._settings = sides, catalogue, settings
        self._sizes = sizes = sides.baskets.lengths
        strata = (np.log1p(sizes) / np.log(_STRATUM_WIDTH)).astype(np.int64)
        self._baskets = kernels.Baskets(sides.is_this, sides.groups, strata, sizes <= MOST_PRODUCTS)
        size, codes = catalogue.size, catalogue.category_codes()[: catalogue.size]
        labels = settings.categories.labels if settings.categories else []
        self._items: list[str] = [*catalogue.names[:size].tolist(), *labels]
        subjects = np.column_stack([np.arange(size), np.where(codes < 0, -1, codes + size)])
        self._holders = Ragged(*kernels.holders_of(sides.baskets, subjects, len(self._items)))

    def frame(self) -> pl.DataFrame:
        """Each kind by the strength of its evidence."""
        common = np.flatnonzero(self._holders.lengths >= self._settings.min_count)
        categories = self._settings.categories.codes if self._settings.categories else {}
        is_category = np.array([self._items[n] in categories for n in common.tolist()], np.bool_)
        singles = {"category": common[is_category], "product": common[~is_category]}
        return pl.concat([*(self._singles(*kind) for kind in singles.items()), self._pairs()])

    def _singles(self, kind: str, subjects: Ints) -> pl.DataFrame:
        strata = self._baskets.strata
        sizes = _by_side(strata, self._sides.is_this, strata.max() + 1)
        self.tested[kind] = len(subjects)
        share = self._sizes[self._sides.is_this].sum() / max(self._sizes.sum(), 1)
        figures = kernels.single_figures(self._holders, subjects, self._baskets, sizes, share)
        return self._shown(kind, subjects[:, None], figures)

    def _pairs(self) -> pl.DataFrame:
        baskets, is_this = self._sides.baskets, self._sides.is_this
        is_ordinary = self._baskets.is_ordinary
        min_count, bar = self._settings.min_count, self._settings.significance
        is_common = self._holders.lengths >= min_count
        contents = baskets.where(is_ordinary.repeat(self._sizes) & is_common[baskets.values])
        sales = _by_side(contents.values, is_this.repeat(contents.lengths), self._catalogue.size)
        sizes = [self._sizes[is_ordinary & (is_this == side)] for side in (False, True)]
        # A side whose baskets all have one product is taken to have had a chance of one pair.
        crowds = np.array([[len(s), s.sum(), max(s @ (s - 1), 2)] for s in sizes], np.float64)
        flat, p_values, self.tested["pair"] = kernels.screened_pairs(
            self._holders, contents, self._baskets, sales, crowds, min_count, bar
        )
        # Allowing for customers only raises a p-value, so the other pairs cannot pass.
        pairs = flat.reshape(-1, 2)[corrected(p_values, self.tested["pair"]) <= bar]
        figures = kernels.pair_figures(self._holders, pairs, self._baskets, sales, crowds)
        return self._shown("pair", pairs, figures)

    def _shown(self, kind: str, subjects: Ints, figures: Floats) -> pl.DataFrame:
        p_values = np.array([erfc(abs(score) / sqrt(2)) for score in figures[:, 2].tolist()])
        adjusted = corrected(p_values, self.tested[kind])
        kept = adjusted <= self._settings.significance
        items = [sorted(self._items[n] for n in row) for row in subjects[kept].tolist()]
        names = [[self._catalogue.descriptions.get(item, item) for item in row] for row in items]
        this, texts = int(self._sides.is_this.sum()), pl.List(pl.String)
        frame = pl.DataFrame(dict(zip(_FIGURES, figures[kept].T, strict=True))).fill_nan(None)
        return (
            frame.with_columns(
                items=pl.Series(items, dtype=texts),
                names=pl.Series(names, dtype=texts),
                p_value=p_values[kept],
                corrected_p_value=adjusted[kept],
            )
            .sort(-pl.col("score").abs(), pl.col("items").list.join("\n"))
            .select(
                pl.lit(kind).alias("kind"),
                "items",
                "names",
                pl.col("this_count", "that_count").cast(pl.Int64),
                (pl.col("this_count") / this).alias("this_support"),
                (pl.col("that_count") / (len(self._sizes) - this)).alias("that_support"),
                *_FIGURES[3:],
                "p_value",
                "corrected_p_value",
            )
        )


def _by_side(values: Ints, is_this: Flags, size: int) -> Floats:
    """How often each value occurs on that side, and on this."""
    return np.bincount(2 * values + is_this, minlength=2 * size).reshape(-1, 2).astype(np.float64)
