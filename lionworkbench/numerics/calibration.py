"""Rescales class probabilities so that they fit held-out rows."""

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats, Ints, softmax

LEAST_FLOOR = 1e-9
# A tree or a vote says 0 or 1 where it is merely fairly sure. A floor takes that edge off.
_FLOORS = (LEAST_FLOOR, 0.003, 0.03, 0.3)
# Rows keep their order, even if these few gave no sign that it is worth anything.
_LEAST_SLOPE = 0.02
_SLOPE_PENALTY = 1.0
_SHIFT_PENALTY = 0.01
_FLOOR_PENALTY = 1.0
# Few, so that a model which is sure of its training rows, and hardly responds, is not pushed far.
_SCALINGS = 5


def rescaled(probabilities: Floats, floor: float, slope: float, shifts: Floats) -> Floats:
    """Proportional to (p + floor)^slope * exp(shift). A shift of -inf rules a class out."""
    return softmax(slope * np.log(probabilities + floor) + shifts)


def fit_rescaling(
    probabilities: Floats, codes: Ints, weights: Floats, prior_shifts: Floats
) -> tuple[float, float, Floats]:
    """The floor, slope and shifts with the least log-loss. Few rows leave the shifts near the prior's."""
    fits = []
    for floor in _FLOORS:
        loss, slope, shifts = _fit(np.log(probabilities + floor), codes, weights, prior_shifts)
        fits.append((loss + _FLOOR_PENALTY * (floor > LEAST_FLOOR), floor, slope, shifts))
    return min(fits, key=lambda fit: fit[0])[1:]


def shifts_for_means(
    probabilities: Floats, weights: Floats, floor: float, slope: float, shifts: Floats, means: Floats
) -> Floats:
    """The shifts, moved by iterative scaling until the rescaled probabilities have these weighted means."""
    moved = shifts
    for _ in range(_SCALINGS):
        reached = np.average(rescaled(probabilities, floor, slope, moved), axis=0, weights=weights)
        moved = moved + np.log((means + LEAST_FLOOR) / (reached + LEAST_FLOOR))
    return moved


def _fit(logs: Floats, codes: Ints, weights: Floats, prior: Floats) -> tuple[float, float, Floats]:
    rows = np.arange(len(codes))

    def objective(point: Floats) -> tuple[float, Floats]:
        slope, moves = point[0], point[1:] - prior
        scores = slope * logs + point[1:]
        scores -= scipy.special.logsumexp(scores, axis=1, keepdims=True)
        errors = np.exp(scores)
        errors[rows, codes] -= 1.0
        errors *= weights[:, None]
        penalty = _SLOPE_PENALTY * (slope - 1) ** 2 + _SHIFT_PENALTY * moves @ moves
        by_slope = (errors * logs).sum() + _SLOPE_PENALTY * (slope - 1)
        gradient = np.append(by_slope, errors.sum(axis=0) + _SHIFT_PENALTY * moves)
        return penalty / 2 - weights @ scores[rows, codes], gradient

    bounds = [(_LEAST_SLOPE, None), *[(None, None)] * len(prior)]
    found = scipy.optimize.minimize(
        objective, np.append(1.0, prior), jac=True, method="L-BFGS-B", bounds=bounds
    )
    return float(found.fun), float(found.x[0]), found.x[1:]
