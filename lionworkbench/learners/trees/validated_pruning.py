"""Chooses how far to prune and smooth a tree by the loss on held-out rows."""

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.learners.trees.grower import Grower
from lionworkbench.learners.trees.held_out import HeldOut
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.tree_growth import Grown
from lionworkbench.numerics.tree_pruning import impurities
from lionworkbench.numerics.tree_smoothing import Smoother

_FOLDS, _ENOUGH_ROWS = 5, 1000
# Stronger smoothing gains next to nothing, and keeps twice the leaves, some answering against their own rows.
_STRENGTHS = np.array([0.25, 1.0, 3.0, 8.0, 20.0])
_PRICES = 24
# A smaller tree is worth this share of the loss.
_TOLERANCE = 0.005
_MOST_CELLS = 1_000_000


def least_leaf(data: Dataset) -> int:
    """Leaves grow with a huge table, so that the figures for every node and class fit in memory."""
    return len(data) * max(len(data.classes), _PRICES) // _MOST_CELLS


class ValidatedPruning:
    def __init__(self, grower: Grower, data: Dataset, ctx: Context) -> None:
        self._grower, self._classes = grower, len(data.classes)
        self._folds = HeldOut(data, _FOLDS, _ENOUGH_ROWS, ctx)
        self._origin = 0.0 if self._classes else float(np.median(grower.y))
        self._y = grower.y - self._origin

    @property
    def trees(self) -> int:
        """How many trees are grown to choose."""
        return len(self._folds)

    def choose(self, grown: Grown, weights: Floats, ctx: Context) -> tuple[float, float]:
        """The impurity that each leaf of `grown` must remove, and the strength of the smoothing."""
        prices = impurities(grown)[0] * np.geomspace(2.0, 0.01 / len(weights), _PRICES)
        losses = np.zeros((_PRICES, len(_STRENGTHS)))
        for fold, (fitted, held) in enumerate(self._folds.divide(weights)):
            trial = self._grower.grow(fitted, ctx.child("fold", fold, share=1 / self.trees))
            losses += Smoother(trial, self._y, self._classes, fitted).losses(held, prices, _STRENGTHS, ctx)
        best = losses.min(axis=1)
        price = int(np.argmax(best <= best.min() + _TOLERANCE * abs(best.min())))
        return float(prices[price]), float(_STRENGTHS[losses[price].argmin()])

    def estimates(self, grown: Grown, weights: Floats, strength: float) -> Floats:
        """Nodes by classes, or by 1 for a number."""
        smoothed = Smoother(grown, self._y, self._classes, weights).estimates(np.array([strength]))[:, 0]
        return (smoothed + self._origin) * self._grower.unit
