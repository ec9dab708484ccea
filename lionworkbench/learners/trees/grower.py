"""A table made ready for growing any number of trees on it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.numerics.arrays import Floats, Ints, Mask, mean_and_sd
from lionworkbench.numerics.sharp_edges import Jumps
from lionworkbench.numerics.tree_growth import (
    Grown,
    Questions,
    bin_feature,
    empty_bins,
    grow_tree,
    prove_levels,
)
from lionworkbench.numerics.tree_layout import (
    BINS,
    COMBINATION,
    ENTROPY,
    ERROR,
    FEATURE,
    GAIN,
    GINI,
    LEAF,
    SQUARED_ERROR,
    WEIGHT,
    Binned,
    NodeArrays,
    Rules,
)
from lionworkbench.numerics.tree_walk import confirmed_gains, entries_of

SMALL_TREE = 16
"""Up to this many leaves, every question counts towards importance, as when it is worked by hand."""
FEWEST_ROWS_FOR_THREADS = 5000
"""Below this, starting threads costs more than a column's or a round's work."""


def bin_features(data: Dataset, ctx: Context) -> Binned:
    features = data.features
    binned = empty_bins(len(data), [len(c.levels) if c.has_levels else None for c in features], _units(data))
    jumps = Jumps(data.y / target_unit(data), len(data.classes), row_weights(data))
    ctx.map(
        lambda j, _: bin_feature(binned, j, data.values(features[j].name), jumps),
        range(len(features)),
        share=0.0,
        parallel=len(data) >= FEWEST_ROWS_FOR_THREADS,
    )
    return binned


def _units(data: Dataset) -> Ints | None:
    """The table's units; without any, its copies of rows."""
    if data.units is not None:
        return data.units
    return data.row_ids if np.bincount(data.row_ids).max() > 1 else None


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
        binned, y = bin_features(data, ctx), data.y / unit
        for feature in np.flatnonzero(binned.many_levels).tolist():
            ctx.check()
            prove_levels(binned, feature, y, rules.classes, row_weights(data))
        return cls(binned, y, unit, rules)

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
        """From the training rows, by each feature. In a large tree, only by questions that beat chance."""
        removed = grown.figures[:, WEIGHT] * grown.figures[:, GAIN]
        if np.count_nonzero(grown.tree.links[:, FEATURE] == LEAF) > SMALL_TREE:
            removed = removed * self._beats_chance(grown.figures)
        return self._by_feature(grown.tree, removed)

    def _beats_chance(self, figures: Floats) -> Mask:
        """Whether each gain, as a chi-square statistic, is beyond what the best cut of noise reaches."""
        weights, gains, errors = figures[:, WEIGHT], figures[:, GAIN], figures[:, ERROR]
        cuts = len(self.binned.bins) * np.clip(weights, 1, BINS)
        bar = 2 * np.log(cuts) + max(1, self.rules.classes - 1)
        if self.rules.criterion == ENTROPY:
            return 2 * math.log(2) * weights * gains > bar
        if self.rules.criterion == GINI:
            errors = 2 * errors * (1 - errors / weights) / max(1, self.rules.classes - 1)
        return weights**2 * gains > bar * errors

    def impurity_confirmed(self, grown: Grown, fitted: Floats, held: Floats) -> Floats:
        """From held-out rows, by each feature of a binary tree. It is Gini's, or the squared error."""
        gains = confirmed_gains(grown.tree.links, grown.leaves, self.y, self.rules.classes, fitted, held)
        return self._by_feature(grown.tree, gains)

    def _by_feature(self, tree: NodeArrays, removed: Floats) -> Floats:
        """A combination's gain is shared by the size of its standardised coefficients."""
        asked, features = tree.links[:, FEATURE], len(self.binned.bins)
        by_feature = np.bincount(asked - COMBINATION, removed, features - COMBINATION)[-features:]
        if self.questions is not None and (asked == COMBINATION).any():
            owners, terms = entries_of(tree.links, np.flatnonzero(asked == COMBINATION))
            inverse_spreads = self.questions.inverse_spreads[tree.keys[terms]]
            sizes = np.abs(tree.amounts[terms]) / np.where(inverse_spreads > 0, inverse_spreads, np.inf)
            shares = sizes / np.bincount(owners, sizes)[owners]
            by_feature += np.bincount(tree.keys[terms], removed[owners] * shares, features)
        return np.asarray(by_feature, np.float64)
