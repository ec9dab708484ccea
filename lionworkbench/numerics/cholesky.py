"""Cholesky factors, a panel at a time, so that Stop never waits for one long LAPACK call."""

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.monitor import Monitor

_PANEL = 128


def cholesky_in_place(matrix: Floats, monitor: Monitor) -> Floats:
    """Overwrites a symmetric matrix with the lower triangle L for which LL' is that matrix.

    It reads the lower triangle only, and raises `LinAlgError` unless the matrix is positive definite.
    """
    for first in range(0, len(matrix), _PANEL):
        monitor.check()
        last = first + _PANEL
        panel = matrix[first:, first:last]
        panel -= matrix[first:, :first] @ matrix[first:last, :first].T
        panel[:_PANEL] = np.linalg.cholesky(panel[:_PANEL])
        if last < len(matrix):
            panel[_PANEL:] = _solve_lower(panel[:_PANEL], panel[_PANEL:].T).T
            matrix[first:last, last:] = 0.0
    return matrix


def invert_lower_in_place(lower: Floats, monitor: Monitor) -> Floats:
    for first in range(0, len(lower), _PANEL):
        rows = slice(first, first + _PANEL)
        corner = lower[rows, rows]
        inverse = _solve_lower(corner, np.eye(len(corner)))
        # From left to right, since each piece needs the old values only from its own columns onwards.
        for start in range(0, first, 4 * _PANEL):
            monitor.check()
            columns = slice(start, min(start + 4 * _PANEL, first))
            lower[rows, columns] = -inverse @ (lower[rows, start:first] @ lower[start:first, columns])
        lower[rows, rows] = inverse
    return lower


def solve_factored(lower: Floats, right: Floats) -> Floats:
    """The x for which LL'x = right."""
    return scipy.linalg.cho_solve((lower.T, False), right, check_finite=False)


def _solve_lower(lower: Floats, right: Floats) -> Floats:
    return scipy.linalg.solve_triangular(lower, right, lower=True, check_finite=False)
