"""What boosting minimises: (F - y)^2 / 2 for a number, and -ln p(true class) for classes."""

from typing import Any

import numpy as np
from numba import types

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.boosting_layout import DescentState
from lionworkbench.numerics.kernels.compiler import STOP_FLAG, helper, kernel, stop_requested, writes
from lionworkbench.numerics.kernels.exponential import bounded_exp
from lionworkbench.numerics.kernels.tree_splits import inlined, unsigned

_LEAST_PROBABILITY = 1e-150

_F8, _MATRIX = writes(types.float64), writes(types.float64, 2)
DESCENT_STATE = types.NamedTuple(
    (_F8, _F8, _F8, types.boolean, types.int64, types.int64, _MATRIX, _MATRIX, _F8), DescentState
)


@inlined
def _take_odds(y: Floats, scores: Floats, odds: Floats) -> None:
    """Against the true class. The one score is the log-odds of the second class."""
    for i in range(len(y)):
        odds[i] = bounded_exp((1 - 2 * y[i]) * scores[i], 345.0)


@inlined
def _logistic(y: Floats, gradients: Floats, right: Floats) -> None:
    """The odds in `gradients` become the gradients. `right` gets the probabilities of the true classes."""
    for i in range(len(y)):
        right[i] = 1 / (1 + gradients[i])
        gradients[i] *= (1 - 2 * y[i]) * right[i]


@helper(_nrt=False, fastmath={"reassoc"})
def _log_loss(right: Floats, weights: Floats) -> float:
    """Where the weights are 0 or 1, the probabilities are multiplied, which saves most of the logarithms."""
    chance, other_weights = 1.0, 0.0
    for i in range(len(weights)):
        chance *= right[i] if weights[i] != 0 else 1.0
        other_weights += abs(weights[i] * (1 - weights[i]))
    if other_weights == 0 and chance >= _LEAST_PROBABILITY:
        return -np.log(chance)
    summed = 0.0
    for i in range(len(weights)):
        summed -= weights[i] * np.log(right[i]) if weights[i] else 0.0
    return summed


@inlined
def _take_errors(y: Floats, scores: Floats, errors: Floats) -> None:
    for i in range(len(y)):
        errors[i] = scores[i] - y[i]


@helper(_nrt=False, fastmath={"reassoc"})
def _summed_squares(errors: Floats, weights: Floats) -> float:
    summed = 0.0
    for i in range(len(errors)):
        summed += weights[i] * errors[i] * errors[i]
    return summed


@inlined
def _softmax(row: Any, y: float, scores: Floats, gradients: Floats) -> float:
    largest, total = scores[0, row], 0.0
    for k in range(1, len(scores)):
        largest = max(largest, scores[k, row])
    for k in range(len(scores)):
        gradients[k, row] = np.exp(scores[k, row] - largest)
        total += gradients[k, row]
    for k in range(len(scores)):
        gradients[k, row] *= 1 / total
    right = gradients[unsigned(y), row]
    gradients[unsigned(y), row] -= 1
    return max(right, _LEAST_PROBABILITY)


@kernel(DESCENT_STATE, _F8, STOP_FLAG, _nrt=False)
def measure(state: DescentState, losses: Floats, stop: Any) -> None:
    """Takes the gradients, F - y or p - y. `losses` gets the summed loss of the fitted and the held-out rows.

    For a number that is the summed squared error.
    """
    y, scores, gradients, fitted, held = state.y, state.scores, state.gradients, 0.0, 0.0
    right = state.chances
    for first in range(0, len(y), len(right)):
        if stop_requested(stop):
            return
        block = slice(first, first + len(right))
        if state.classes == 0:
            _take_errors(y[block], scores[0][block], gradients[0][block])
            fitted += _summed_squares(gradients[0][block], state.fitted[block])
            held += _summed_squares(gradients[0][block], state.held[block])
            continue
        if state.classes == 2:
            _take_odds(y[block], scores[0][block], gradients[0][block])
            _logistic(y[block], gradients[0][block], right)
        else:
            for i in range(len(y[block])):
                right[i] = _softmax(unsigned(first + i), y[first + i], scores, gradients)
        fitted += _log_loss(right, state.fitted[block])
        held += _log_loss(right, state.held[block]) if state.judged else 0.0
    losses[0], losses[1] = fitted, held
