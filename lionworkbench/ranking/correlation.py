"""Scores from means and spreads."""

from typing import ClassVar

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column
from lionworkbench.numerics.association import correlation_ratios, correlations
from lionworkbench.ranking.ranker import RankedFeature, Ranker, by_size, map_blocks


class Pearson(Ranker, id="pearson", title="Pearson correlation"):
    """How closely the target follows a straight line in the feature, from -1 to 1.

    r = cov(x, y) / (sd(x) * sd(y)). Features are ranked by its absolute value. A target with two
    classes counts as 0 and 1, with the positive class as 1. Rows without the feature are left out.
    """

    heading: ClassVar[str] = "Pearson"
    measure: ClassVar[str] = "Pearson's r"

    def inapplicable(self, feature: Column, target: Column) -> str | None:
        if len(target.levels) > 2:
            return "Pearson needs a target that is a number or has two classes."
        return "Pearson needs numbers, and a category's levels have no order." if feature.has_levels else None

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        y = (data.y == data.schema.positive_code).astype(np.float64) if data.classes else data.y
        parts = map_blocks(lambda block: correlations(block, y), data, data.features, ctx)
        return by_size(data, np.concatenate(parts))


class CorrelationRatio(Ranker, id="correlation_ratio"):
    """The share of a number's variance that lies between groups, from 0 to 1.

    eta^2 = sum over groups of n_g * (mean_g - mean)^2 / sum over rows of (x - mean)^2.
    It scores a numeric feature against classes, or a category against a numeric target.
    Rows without the feature are left out.
    """

    heading: ClassVar[str] = "Corr. ratio"
    measure: ClassVar[str] = "eta squared"

    def inapplicable(self, feature: Column, target: Column) -> str | None:
        if feature.has_levels != target.has_levels:
            return None
        both = "categories" if feature.has_levels else "numbers"
        return f"The correlation ratio compares a number with a category, not two {both}."

    def _ranked(self, data: Dataset, best: int, ctx: Context) -> list[RankedFeature]:
        def target_by_levels(column: Column, _: Context) -> np.ndarray:
            levels = data.values(column.name)
            present = ~np.isnan(levels)
            return correlation_ratios(data.y[None, present], levels[present].astype(np.int64))

        if data.classes:
            codes = data.codes
            parts = map_blocks(lambda block: correlation_ratios(block, codes), data, data.features, ctx)
        else:
            parts = ctx.map(target_by_levels, data.features)
        return by_size(data, np.concatenate(parts))
