"""A starting point for a linear support vector machine, from which SMO has little or nothing left to do.

SMO alone needs many steps for each row when the kernel is linear. With the corner of the hinge loss
rounded over a width h, Newton's method finds the weights in a few passes over the rows instead, and
the loss's slope at each row is a beta that violates optimality by at most h.
"""

from collections.abc import Callable

import numpy as np

from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.smo import Dual

MOST_FEATURES = 1000

_MOST_STEPS = 200
_CELLS_A_SLICE = 1_000_000


def linear_start(dual: Dual, tolerance: float, monitor: Monitor) -> tuple[Floats, Floats]:
    """A feasible beta, and its weights. Each width starts from the weights of the one before.

    The weights equal X' beta, but on unscaled features that sum cancels most of its digits.
    """
    X = dual.X
    widths = np.geomspace(2.0, tolerance / 4, max(2, round(np.log10(8 / tolerance)) + 1))
    weights = np.zeros(X.shape[1] + 1)
    # Without rows in the corner, this alone tells Newton's method the scale of each feature.
    damping = 1e-10 * np.r_[np.einsum("ij,ij->j", X, X), len(X)] * (dual.high - dual.low).mean()
    for stage, width in enumerate(widths):
        monitor.progress(0.9 * stage / len(widths))
        loss = _RoundedHinge(dual, width)
        weights, converged = _minimise(loss, X, dual.targets, weights, damping, monitor)
    beta = _balanced(dual, *loss.slope(dual.targets - _apply(X, weights)))
    return beta, weights[:-1] if converged else X.T @ beta


def centred(X: Floats, monitor: Monitor) -> tuple[Floats, Floats]:
    """The rows less their mean, and that mean."""
    centre, result = X.mean(axis=0), np.empty(X.shape)
    step = max(1, _CELLS_A_SLICE // X.shape[1])
    for first in range(0, len(X), step):
        monitor.check()
        np.subtract(X[first : first + step], centre, out=result[first : first + step])
    return result, centre


def _apply(X: Floats, weights: Floats) -> Floats:
    return X @ weights[:-1] + weights[-1]


class _RoundedHinge:
    def __init__(self, dual: Dual, width: float) -> None:
        self._dual = dual
        self.stiffness = np.maximum(dual.high, -dual.low) / width

    def slope(self, residual: Floats) -> tuple[Floats, Mask]:
        """Each row's beta, and whether the row lies in the rounded corner."""
        dual = self._dual
        if dual.epsilon:
            residual = residual - np.clip(residual, -dual.epsilon, dual.epsilon)
        pull = self.stiffness * residual
        beta = np.minimum(np.maximum(pull, dual.low), dual.high)
        return beta, (beta == pull) & (beta != 0)


def _minimise(
    loss: _RoundedHinge, X: Floats, targets: Floats, weights: Floats, damping: Floats, monitor: Monitor
) -> tuple[Floats, bool]:
    """Minimises |w|^2 / 2 + loss, and says if it got there. The last weight is the free intercept."""
    penalised = np.r_[np.ones(len(weights) - 1), 0.0]
    residual = targets - _apply(X, weights)
    beta, corner = loss.slope(residual)
    for _ in range(_MOST_STEPS):
        hessian = np.diag(penalised + damping)
        rows, size = np.flatnonzero(corner), _CELLS_A_SLICE // len(weights)
        for first in range(0, len(rows), size):
            monitor.check()
            part = rows[first : first + size]
            scaled = np.c_[X[part], np.ones(len(part))] * np.sqrt(loss.stiffness[part])[:, None]
            hessian += scaled.T @ scaled
        monitor.check()
        hessian[-1, -1] += 0.0 if len(rows) else loss.stiffness.mean()
        # Keeps the matrix invertible where huge features swamp the penalty.
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-13
        direction = np.linalg.solve(hessian, np.append(X.T @ beta, beta.sum()) - penalised * weights)
        shift = _apply(X, direction)
        penalty = float(weights[:-1] @ direction[:-1]), float(direction[:-1] @ direction[:-1])
        length = _root(_along(loss, residual, shift, *penalty), monitor)
        weights, residual = weights + length * direction, residual - length * shift
        beta, corner = loss.slope(residual)
        if length * np.abs(shift).max() < 1e-10:
            return weights, True
    return weights, False


def _along(
    loss: _RoundedHinge, residual: Floats, shift: Floats, penalty_slope: float, penalty_bend: float
) -> Callable[[float], tuple[float, float]]:
    """The objective's first and second derivatives by the length of a step."""
    bends = loss.stiffness * shift * shift

    def derivatives(length: float) -> tuple[float, float]:
        beta, corner = loss.slope(residual - length * shift)
        return penalty_slope + length * penalty_bend - float(beta @ shift), penalty_bend + float(
            bends @ corner
        )

    return derivatives


def _root(derivatives: Callable[[float], tuple[float, float]], monitor: Monitor) -> float:
    """Where a rising, piecewise linear slope crosses 0, by Newton steps held inside a bracket."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(40):
        monitor.check()
        slope, bend = derivatives(length)
        if abs(slope) <= 1e-3 * length * bend:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / bend if bend else np.inf
        length = guess if low < guess < high else min(2 * length, (low + high) / 2)
    return length


def _balanced(dual: Dual, beta: Floats, corner: Mask) -> Floats:
    """Takes what rounding left of sum(beta) from the rows in the corner, and only then from others."""
    excess = beta.sum()
    order = np.argsort(~corner, kind="stable")
    room = np.maximum(np.sign(excess) * beta[order], 0)
    beta[order] -= np.sign(excess) * np.clip(abs(excess) - (np.cumsum(room) - room), 0, room)
    return np.clip(beta, dual.low, dual.high)
