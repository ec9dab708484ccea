"""A table made ready for growing any number of trees on it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.numerics.arrays import Floats, mean_and_sd
from lionworkbench.numerics.tree_growth import Grown, Questions, bin_feature, empty_bins, grow_tree
from lionworkbench.numerics.tree_layout import (
    COMBINATION,
    ENTROPY,
    FEATURE,
    GAIN,
    GINI,
    LEAF,
    SQUARED_ERROR,
    WEIGHT,
    Binned,
    Rules,
)
from lionworkbench.numerics.tree_walk import entries_of

FEWEST_ROWS_FOR_THREADS = 5000
"""Below this, starting threads costs more than a column's or a round's work."""


def bin_features(data: Dataset, ctx: Context) -> Binned:
    features = data.features
    binned = empty_bins(len(data), [len(c.levels) if c.has_levels else None for c in features])
    ctx.map(
        lambda j, _: bin_feature(binned, j, data.values(features[j].name)),
        range(len(features)),
        share=0.0,
        parallel=len(data) >= FEWEST_ROWS_FOR_THREADS,
    )
    return binned


def row_weights(data: Dataset) -> Floats:
    if data.weights is None:
        return np.ones(len(data))
    if not (np.isfinite(data.weights).all() and data.weights.min() >= 0 and data.weights.any()):
        raise FitError("Row weights must be finite and not negative, and at least one must be above 0.")
    return np.ascontiguousarray(data.weights, np.float64)


def target_unit(data: Dataset) -> float:
    """A power of two near the target's size. Dividing by it is exact, and keeps squares finite."""
    return 1.0 if data.classes else math.ldexp(0.5, math.frexp(np.abs(data.y).max())[1])


@dataclass(frozen=True)
class Grower:
    binned: Binned
    y: Floats
    unit: float
    """A numeric target is `unit * y`. Gains and errors stay in the units of `y`."""
    rules: Rules
    questions: Questions | None = None

    @classmethod
    def on(
        cls,
        data: Dataset,
        ctx: Context,
        *,
        criterion: str,
        features: int,
        max_depth: int | None,
        min_leaf: int,
    ) -> "Grower":
        measure = SQUARED_ERROR if not data.classes else ENTROPY if criterion == "entropy" else GINI
        # A leaf of one row is allowed however little that row weighs.
        least = float(min_leaf) if min_leaf > 1 else 0.0
        rules = Rules(len(data.classes), measure, features, max_depth or len(data), least)
        unit = target_unit(data)
        return cls(bin_features(data, ctx), data.y / unit, unit, rules)

    def multiway(self) -> "Grower":
        return replace(self, questions=Questions(multiway=True))

    def combining(self, data: Dataset, ctx: Context, *, random: int = 0, fitted: int = 0) -> "Grower":
        """The grower with linear combinations of this many standardised features."""
        columns, inverse_spreads = np.empty((len(data.features), len(data))), np.zeros(len(data.features))
        for j, column in enumerate(data.features):
            ctx.check()
            columns[j] = data.values(column.name)
            inverse_spreads[j] = 1 / (mean_and_sd(columns[j], data.weights)[1] or np.inf)
        return replace(self, questions=Questions(False, random, fitted, columns, inverse_spreads))

    def grow(self, weights: Floats, ctx: Context) -> Grown:
        seed = int(ctx.rng("questions").integers(2**63))
        grown = grow_tree(self.binned, self.y, weights, self.rules, self.questions, seed, ctx)
        if not self.rules.classes:
            grown.tree.values[grown.tree.links[:, FEATURE] == LEAF] *= self.unit
        return grown

    def impurity_removed(self, grown: Grown) -> Floats:
        """By each feature. A combination's gain is shared by the size of its standardised coefficients."""
        tree, features = grown.tree, len(self.binned.bins)
        asked, removed = tree.links[:, FEATURE], grown.figures[:, WEIGHT] * grown.figures[:, GAIN]
        by_feature = np.bincount(asked - COMBINATION, removed, features - COMBINATION)[-features:]
        if self.questions is not None and (asked == COMBINATION).any():
            owners, terms = entries_of(tree.links, np.flatnonzero(asked == COMBINATION))
            inverse_spreads = self.questions.inverse_spreads[tree.keys[terms]]
            sizes = np.abs(tree.amounts[terms]) / np.where(inverse_spreads > 0, inverse_spreads, np.inf)
            shares = sizes / np.bincount(owners, sizes)[owners]
            by_feature += np.bincount(tree.keys[terms], removed[owners] * shares, features)
        return np.asarray(by_feature, np.float64)
