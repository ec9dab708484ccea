"""Draws each node's estimate towards its parent's, and scores pruned, smoothed trees on held-out rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.tree_growth import Grown
from lionworkbench.numerics.tree_layout import FEATURE, LEAF, WEIGHT
from lionworkbench.numerics.tree_pruning import by_depth, impurities
from lionworkbench.numerics.tree_walk import parents_of

_LEAST_PROBABILITY = 1e-15


class Smoother:
    """One grown tree, with the targets of the rows that `grown.leaves` places in it."""

    def __init__(self, grown: Grown, y: Floats, classes: int, weights: Floats) -> None:
        self._grown, self._y, self._classes = grown, y, classes
        self._parents = parents_of(grown.tree.links)
        self._levels = by_depth(self._parents)
        self._sums = self._sums_of(weights)

    def estimates(self, strengths: Floats) -> Floats:
        """Nodes by strengths by classes (or 1). Each node gets `strength` rows like its parent's estimate."""
        weights = self._grown.figures[:, WEIGHT, None, None]
        trust = weights / (weights + strengths[:, None])
        trust[0] = 1.0
        estimates = trust * (self._sums[:, None] / weights)
        for level in self._levels[1:]:
            estimates[level] += (1 - trust[level]) * estimates[self._parents[level]]
        return estimates

    def losses(self, held: Floats, prices: Floats, strengths: Floats, monitor: Monitor) -> Floats:
        """Prices of a leaf by strengths: the summed log-loss or squared error of rows with `held` weights."""
        sums, estimates = self._sums_of(held), self.estimates(strengths)
        monitor.check()
        if self._classes:
            as_leaf = -np.einsum("nk,nsk->ns", sums, np.log(np.maximum(estimates, _LEAST_PROBABILITY)))
            constant = 0.0
        else:
            weights = self._summed_up(np.bincount(self._grown.leaves, held, len(sums)))
            as_leaf = estimates[:, :, 0] * (estimates[:, :, 0] * weights[:, None] - 2 * sums)
            constant = float(held @ self._y**2)
        monitor.check()
        return self._leaves_at(prices).T @ as_leaf + constant

    def _leaves_at(self, prices: Floats) -> Floats:
        """Nodes by prices: 1 for the leaves that cost-complexity pruning leaves."""
        parents, inner = self._parents, self._grown.tree.links[:, FEATURE, None] != LEAF
        costs = impurities(self._grown)[:, None] + prices
        asks, below = np.zeros(costs.shape, bool), np.zeros(costs.shape)
        for level in reversed(self._levels):
            asks[level] = inner[level] & (below[level] < costs[level] * (1 - 1e-12))
            _add_rows(below, parents[level], np.where(asks[level], below[level], costs[level]))
        kept = np.ones(costs.shape, bool)
        for level in self._levels[1:]:
            kept[level] = kept[parents[level]] & asks[parents[level]]
        return (kept & ~asks).astype(np.float64)

    def _sums_of(self, weights: Floats) -> Floats:
        """Nodes by classes: the weight of each class. For a number, one column of weighted sums."""
        leaves, nodes = self._grown.leaves.astype(np.int64), len(self._parents)
        if not self._classes:
            return self._summed_up(np.bincount(leaves, weights * self._y, nodes)[:, None])
        cells = leaves * self._classes + self._y.astype(np.int64)
        return self._summed_up(np.bincount(cells, weights, nodes * self._classes).reshape(nodes, -1))

    def _summed_up(self, at_leaves: NDArray[Any]) -> Floats:
        for level in reversed(self._levels[1:]):
            _add_rows(at_leaves, self._parents[level], at_leaves[level])
        return at_leaves


def _add_rows(totals: Floats, parents: Ints, amounts: Floats) -> None:
    """`np.add.at`, made quick by siblings lying side by side."""
    firsts = np.append(0, np.flatnonzero(parents[1:] != parents[:-1]) + 1)
    totals[parents[firsts]] += np.add.reduceat(amounts, firsts)
