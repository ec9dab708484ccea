"""Principal component analysis, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.monitor import Monitor

LARGEST_FULL = 1200
"""With more rows and more columns than this, only the leading components can be found."""
MOST_LEADING = 100

_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Components:
    mean: Floats
    axes: Floats
    """Features by components. Each axis has length 1, and its largest loading is positive."""
    variances: Floats
    """Along each axis, dividing by N; largest first."""
    total_variance: float

    @property
    def shares(self) -> Floats:
        return self.variances / (self.total_variance or 1.0)


def principal_components(X: Floats, count: int | None, monitor: Monitor) -> Components:
    """The `count` leading components of complete rows, or all of them.

    Directions in which nothing varies are left out, but one component always remains.
    """
    rows, columns = X.shape
    mean = X.mean(axis=0)
    total = sum(float(np.einsum("ij,ij", block, block)) for block in _centred(X, mean, monitor))
    if total == 0:
        return Components(mean, np.eye(columns, 1), np.zeros(1), 0.0)
    if min(rows, columns) > LARGEST_FULL:
        squares, axes = _leading(X, mean, min(count or MOST_LEADING, MOST_LEADING), monitor)
    elif rows >= columns:
        scatter = np.zeros((columns, columns))
        for done, block in enumerate(_centred(X, mean, monitor)):
            monitor.progress(done * len(block) / rows)
            scatter += block.T @ block
        squares, axes = np.linalg.eigh(scatter)
    else:
        squares, axes = _through_rows(X, mean, count or rows, monitor)
    order = np.argsort(-squares, kind="stable")[:count]
    order = order[squares[order] > squares.max() * min(rows, columns) * 4 * np.finfo(np.float64).eps]
    axes = axes[:, order] / np.linalg.norm(axes[:, order], axis=0)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(order))])
    monitor.progress(1.0)
    return Components(mean, axes, squares[order] / rows, total / rows)


def project(X: Floats, mean: Floats, axes: Floats, monitor: Monitor | None = None) -> Floats:
    """Each row's coordinates along the axes."""
    result, first = np.empty((len(X), axes.shape[1]), order="F"), 0
    for block in _centred(X, mean, monitor):
        result[first : first + len(block)] = block @ axes
        first += len(block)
    return result


def _centred(X: Floats, mean: Floats, monitor: Monitor | None) -> Iterator[Floats]:
    size = max(1, _BLOCK_CELLS // X.shape[1])
    for first in range(0, len(X), size):
        if monitor is not None:
            monitor.check()
        yield X[first : first + size] - mean


def _through_rows(X: Floats, mean: Floats, count: int, monitor: Monitor) -> tuple[Floats, Floats]:
    """For a wide table: the rows' inner products have the same eigenvalues as the columns'."""
    size = max(1, _BLOCK_CELLS // len(X))
    parts = [slice(first, first + size) for first in range(0, X.shape[1], size)]
    inner = np.zeros((len(X), len(X)))
    for part in parts:
        monitor.progress(0.5 * part.start / X.shape[1])
        block = X[:, part] - mean[part]
        inner += block @ block.T
    squares, vectors = np.linalg.eigh(inner)
    squares, vectors = squares[-count:], vectors[:, -count:]
    axes = np.empty((X.shape[1], len(squares)))
    for part in parts:
        monitor.progress(0.5 + 0.5 * part.start / X.shape[1])
        axes[part] = (X[:, part] - mean[part]).T @ vectors
    return squares, axes


def _leading(X: Floats, mean: Floats, count: int, monitor: Monitor) -> tuple[Floats, Floats]:
    """Lanczos iteration, which never forms the covariance matrix."""
    columns = X.shape[1]

    def scatter_times(vector: Floats) -> Floats:
        result = np.zeros(columns)
        for block in _centred(X, mean, monitor):
            result += (block @ vector.ravel()) @ block
        return result

    operator = scipy.sparse.linalg.LinearOperator((columns, columns), scatter_times, dtype=np.float64)
    return scipy.sparse.linalg.eigsh(operator, count, v0=np.cos(np.arange(columns) ** 2.0), tol=1e-10)
