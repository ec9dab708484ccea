"""Moves the edges of a number's bins to where the target jumps, so that a cut there is exact."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.tree_layout import BINS, Bytes

# The squared difference between the bins on either side of one, in squared standard errors.
_JUMP = 30.0
_MOST_JUMPS = 4
_MOST_CLASSES = 16


class Jumps:
    """Finds them in one target: class codes, or numbers if `classes` is 0."""

    def __init__(self, y: Floats, classes: int, weights: Floats) -> None:
        self._weights, self._width = weights, min(classes, _MOST_CLASSES) or 1
        self._labels: Ints | None = None
        if classes:
            # Beyond a few classes, several share a label. A jump between two of them still shows, mostly.
            self._labels, self._amounts = y.astype(np.int64) % self._width, weights
            shares = np.bincount(self._labels, weights) / weights.sum()
            self._variance = float(1 - shares @ shares)
        else:
            centred = y - np.average(y, weights=weights)
            self._amounts, self._variance = weights * centred, float(np.average(centred**2, weights=weights))

    def sharpen(self, values: Floats, codes: Bytes, low: Floats, high: Floats) -> None:
        """Changes the codes and the ends of a full set of bins, in place."""
        bins = codes.astype(np.int64)
        cells = bins if self._labels is None else bins * self._width + self._labels
        sums = np.bincount(cells, self._amounts, BINS * self._width).astype(np.float64).reshape(BINS, -1)
        weights = (
            np.bincount(bins, self._weights, BINS).astype(np.float64)
            if self._labels is None
            else sums.sum(axis=1)
        )
        contrasts = np.zeros(BINS)
        contrasts[2:-1] = _contrast(sums[1:-2], weights[1:-2], sums[3:], weights[3:])
        for _ in range(_MOST_JUMPS):
            middle = int(contrasts.argmax())
            if contrasts[middle] <= _JUMP * self._variance:
                return
            contrasts[middle - 2 : middle + 3] = 0.0
            self._move_edge(middle, values, codes, low, high)

    def _move_edge(self, middle: int, values: Floats, codes: Bytes, low: Floats, high: Floats) -> None:
        """Puts one of the two edges of bin `middle` at the best cut of it and its neighbours."""
        rows = np.flatnonzero((codes >= middle - 1) & (codes <= middle + 1))
        rows = rows[np.argsort(values[rows], kind="stable")]
        amounts, ordered = self._amounts[rows, None], values[rows]
        if self._labels is not None:
            amounts = amounts * (self._labels[rows, None] == np.arange(self._width))
        sums, weights = amounts.cumsum(axis=0), self._weights[rows].cumsum()
        gains = _contrast(sums[:-1], weights[:-1], sums[-1] - sums[:-1], weights[-1] - weights[:-1])
        cut = 1 + int(np.where(ordered[1:] > ordered[:-1], gains, -1.0).argmax())
        if codes[rows[cut - 1]] != codes[rows[cut]]:
            return
        below = min(int(codes[rows[cut]]), middle)
        pair = (codes[rows] == below) | (codes[rows] == below + 1)
        codes[rows[pair]] = below + (np.flatnonzero(pair) >= cut)
        high[below], low[below + 1] = ordered[cut - 1], ordered[cut]


def _contrast(sums: Floats, weights: Floats, other_sums: Floats, other_weights: Floats) -> Floats:
    """The squared error, or Gini impurity, that parting each pair of groups removes."""
    squares = np.square(sums * other_weights[:, None] - other_sums * weights[:, None]).sum(axis=1)
    sizes = weights * other_weights * (weights + other_weights)
    return np.divide(squares, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
