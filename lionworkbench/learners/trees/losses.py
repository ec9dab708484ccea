"""What gradient boosting minimises. Scores are kept as one row for each score, one column for each case."""

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.numerics.arrays import Floats, Ints, softmax

_CELLS_PER_BLOCK = 32_768
_LEAST_PROBABILITY = 1e-300


def class_probabilities(scores: Floats, classes: int) -> Floats:
    """Classes by cases. With two classes, the one score is the log-odds of the second."""
    if classes > 2:
        return softmax(scores.T).T
    if classes == 1:
        return np.ones_like(scores)
    odds = np.exp(np.clip(scores[0], -700, 700))
    first = 1 / (1 + odds)
    return np.array([first, odds * first])


class SquaredError:
    """(F - y)^2 / 2, reported as the RMSE."""

    def __init__(self, y: Floats, weights: Floats) -> None:
        self.present = np.empty(0, np.int64)
        self._y, self._weights, self._ones = y, weights, np.ones(len(y))
        self._residuals = np.empty(len(y))

    def best_constant(self) -> Floats:
        return np.array([np.average(self._y, weights=self._weights)])

    def move_to(self, scores: Floats, scored: Floats, ctx: Context) -> Floats:
        """The loss under each set of weights in `scored`. `derivatives` are taken at these scores."""
        np.subtract(scores[0], self._y, out=self._residuals)
        return np.sqrt(scored @ self._residuals**2 / scored.sum(axis=1))

    def derivatives(self, score: int) -> tuple[Floats, Floats]:
        return self._residuals, self._ones


class LogLoss:
    """-ln p(true class), over the classes that the rows hold."""

    def __init__(self, codes: Ints, weights: Floats) -> None:
        totals = np.bincount(codes, weights)
        self.present = np.flatnonzero(totals)
        self._totals = totals[self.present]
        self._codes = np.maximum(np.cumsum(totals > 0) - 1, 0)[codes]
        self._probabilities = np.empty((len(self.present), len(codes)))
        self._true_cells = self._codes * len(codes) + np.arange(len(codes))

    def best_constant(self) -> Floats:
        logs = np.log(self._totals)
        return logs - logs.mean() if len(logs) > 2 else logs[-1:] - logs[0]

    def move_to(self, scores: Floats, scored: Floats, ctx: Context) -> Floats:
        classes, loss = len(self.present), np.zeros(len(scored))
        size = max(1, _CELLS_PER_BLOCK // classes)
        for first in range(0, len(self._codes), size):
            ctx.check()
            block = slice(first, first + size)
            self._probabilities[:, block] = class_probabilities(scores[:, block], classes)
            right = self._probabilities.take(self._true_cells[block])
            loss -= scored[:, block] @ np.log(np.maximum(right, _LEAST_PROBABILITY))
        return loss / scored.sum(axis=1)

    def derivatives(self, score: int) -> tuple[Floats, Floats]:
        label = score if len(self.present) > 2 else len(self.present) - 1
        p = self._probabilities[label]
        return p - (self._codes == label), p * (1 - p)
