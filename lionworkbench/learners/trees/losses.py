"""Where boosting starts, and what its scores mean. Scores have a row each, and a column for each case."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from lionworkbench.core.breakdown import Breakdown
from lionworkbench.core.context import Context
from lionworkbench.core.curves import Track
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.prediction import Prediction
from lionworkbench.learners.trees.grower import row_weights, target_unit
from lionworkbench.numerics.arrays import Floats, Ints, softmax
from lionworkbench.numerics.boosting_layout import ROWS_MEASURED_TOGETHER, DescentState


def class_prediction(scores: Floats, present: Ints, classes: int) -> Prediction:
    """With two classes present, the one score is the log-odds of the second. Other classes have no chance."""
    probabilities = np.zeros((scores.shape[1], classes))
    if len(present) == 2:
        odds = np.exp(np.clip(scores[0], -700, 700))
        probabilities[:, present[0]] = first = 1 / (1 + odds)
        probabilities[:, present[1]] = odds * first
    else:
        probabilities[:, present] = softmax(scores.T)
    return Prediction.from_probabilities(probabilities)


def class_breakdown(scores: Breakdown, present: Ints, classes: int) -> Breakdown:
    """The parts of the probabilities that `class_prediction` gives."""
    by_class = scores.affine(np.array([0.0, 1.0])) if len(present) == 2 else scores
    return by_class.softmax().among(present, classes)


class Loss:
    """The squared error for a number, reported as the RMSE, or the log-loss over the classes present."""

    def __init__(self, data: Dataset, held_out: Dataset | None = None) -> None:
        """The rows of `held_out` come last. They judge, unless training lacks their class."""
        self.unit, self.present = target_unit(data), np.empty(0, np.int64)
        y, self.fitted, self.held = data.y, row_weights(data), np.zeros(len(data))
        if held_out is not None:
            y, self.fitted = np.append(y, held_out.y), np.pad(self.fitted, (0, len(held_out)))
            self.held = np.append(
                self.held, np.ones(len(held_out)) if held_out.weights is None else held_out.weights
            )
        self._y, self._name = y / self.unit, "log-loss" if data.classes else "RMSE"
        if data.classes:
            codes = y.astype(np.int64)
            totals = np.bincount(codes, self.fitted)
            self.present, self.held = np.flatnonzero(totals), self.held * (totals > 0)[codes]
            self._y = np.maximum(np.cumsum(totals > 0) - 1.0, 0.0)[codes]
        self.scores = len(self.present) if len(self.present) > 2 else 1

    def best_constant(self, fitted: Floats) -> Floats:
        if not len(self.present):
            return np.array([np.average(self._y, weights=fitted)])
        logs = np.log(np.bincount(self._y.astype(np.int64), self.fitted))
        return logs - logs.mean() if len(logs) > 2 else logs[-1:] - logs[0]

    def recorder(
        self, series: Literal["training", "held out"], ctx: Context
    ) -> Callable[[int, Floats], None]:
        """Records one of the two losses after a round."""
        track, side = Track(self._name, "round", series), int(series == "held out")
        return lambda done, losses: ctx.record(track, done, losses[side])

    def state_at(self, start: Floats, fitted: Floats, held: Floats | None, ctx: Context) -> DescentState:
        scores, seed = np.repeat(start[:, None], len(fitted), axis=1), int(ctx.rng("draws").integers(2**63))
        weights = np.array([fitted, np.zeros(len(fitted)) if held is None else held])
        return DescentState(
            self._y,
            weights[0],
            weights[1],
            held is not None,
            len(self.present),
            seed,
            scores,
            np.empty_like(scores),
            np.empty(ROWS_MEASURED_TOGETHER),
        )

    def reported(self, summed: Floats, weights: Floats) -> Floats:
        """From summed losses, and the weights that they were summed over."""
        mean = summed / np.where(weights > 0, weights, 1.0)
        return mean if len(self.present) else np.sqrt(mean) * self.unit


def take_gradients(state: DescentState, ctx: Context) -> Floats:
    """Returns the summed losses of the fitted and of the held-out rows."""
    from lionworkbench.numerics.kernels.boosting_losses import measure

    measure(state, summed := np.zeros(2), ctx.stop_flag)
    ctx.check()
    return summed
