"""k-means with k-means++ starts, and the silhouette that guides the choice of k."""

from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats, Ints, take_rows
from lionworkbench.numerics.monitor import Monitor

_BLOCK_CELLS = 250_000
_START_ROWS = 20_000
_MOST_ROUNDS = 300
_MOST_REFINING_ROUNDS = 20
# The rounds end when the centres' squared moves are this small beside a feature's variance.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Clustering:
    centres: Floats
    """One row for each cluster, the largest first."""
    labels: Ints
    inertia: float
    """The sum of squared distances from the rows to their centres."""


def k_means(
    X: Floats, clusters: int, rng: np.random.Generator, monitor: Monitor, restarts: int = 5
) -> Clustering:
    """The best of several starts on complete rows. Too few distinct rows give fewer clusters.

    On a large table the starts compete on a sample, and the winner is refined on all rows.
    """
    sample = _sample(X, _sample_rows(len(X), _START_ROWS, rng))
    tolerance = _TOLERANCE * float(sample.var(axis=0).mean())
    trials = []
    for done in range(restarts):
        starts = _spread_starts(sample, clusters, rng, monitor)
        trials.append(_lloyd(sample, starts, tolerance, _MOST_ROUNDS, monitor))
        monitor.progress((done + 1) / restarts * (1.0 if len(sample) == len(X) else 0.3))
    best = min(trials, key=lambda trial: trial.inertia)
    if len(sample) < len(X):
        # A rare kind of row may be absent from the sample.
        short = len(best.centres) < clusters
        starts = _spread_starts(X, clusters, rng, monitor) if short else best.centres
        best = _lloyd(X, starts, tolerance, _MOST_REFINING_ROUNDS, monitor)
    sizes = np.bincount(best.labels, minlength=len(best.centres))
    order = np.argsort(-sizes, kind="stable")
    monitor.progress(1.0)
    return Clustering(best.centres[order[sizes[order] > 0]], np.argsort(order)[best.labels], best.inertia)


def nearest_centres(X: Floats, centres: Floats, monitor: Monitor | None = None) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and its squared distance from it."""
    labels, squares = np.empty(len(X), np.int64), np.empty(len(X))
    # Measuring from among the centres keeps the expanded square accurate far from zero.
    origin = centres.mean(axis=0)
    shifted = centres - origin
    norms = np.einsum("ij,ij->i", shifted, shifted)
    size = max(1, _BLOCK_CELLS // max(centres.shape))
    for first in range(0, len(X), size):
        if monitor is not None:
            monitor.check()
        block = X[first : first + size] - origin
        distances = block @ (-2 * shifted.T)
        distances += norms
        labels[first : first + size] = nearest = distances.argmin(axis=1)
        block -= shifted[nearest]
        squares[first : first + size] = np.einsum("ij,ij->i", block, block)
    return labels, squares


def silhouette(
    X: Floats, labels: Ints, rng: np.random.Generator, monitor: Monitor, most_rows: int = 2000
) -> float:
    """The mean of (b - a) / max(a, b) over a sample of the rows; NaN for a single cluster.

    a is a row's mean distance to the rest of its cluster, and b that to the nearest other cluster.
    """
    rows = _sample_rows(len(X), most_rows, rng)
    points, groups = _sample(X, rows), np.unique(labels[rows], return_inverse=True)[1]
    members = np.eye(groups.max() + 1)[groups]
    if members.shape[1] < 2:
        return np.nan
    sums, size = np.empty_like(members), max(1, 20_000_000 // points.size)
    for first in range(0, len(points), size):
        monitor.progress(first / len(points))
        part = slice(first, first + size)
        sums[part] = scipy.spatial.distance.cdist(points[part], points) @ members
    sizes, own = members.sum(axis=0), members > 0
    within = sums[own] / np.maximum(sizes[groups] - 1, 1)
    between = np.where(own, np.inf, sums / sizes).min(axis=1)
    larger = np.maximum(within, between)
    counted = (sizes[groups] > 1) & (larger > 0)
    return float(np.sum((between - within)[counted] / larger[counted]) / len(points))


def _sample_rows(rows: int, most: int, rng: np.random.Generator) -> Ints:
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


def _sample(X: Floats, rows: Ints) -> Floats:
    return np.ascontiguousarray(take_rows(X, rows))


def _spread_starts(X: Floats, clusters: int, rng: np.random.Generator, monitor: Monitor) -> Floats:
    """k-means++: rows are drawn by squared distance from the centres so far; the best draw stays."""
    chosen = [int(rng.integers(len(X)))]
    squares = nearest_centres(X, X[chosen], monitor)[1]
    while len(chosen) < clusters and (total := squares.sum()) > 0:
        draws = rng.choice(len(X), 2 + int(np.log(clusters)), p=squares / total)
        after = [np.minimum(squares, nearest_centres(X, X[[row]], monitor)[1]) for row in draws]
        best = int(np.argmin([option.sum() for option in after]))
        chosen.append(int(draws[best]))
        squares = after[best]
    return X[chosen]


def _lloyd(X: Floats, centres: Floats, tolerance: float, rounds: int, monitor: Monitor) -> Clustering:
    labels, squares = nearest_centres(X, centres, monitor)
    for _ in range(rounds):
        moved = _means(X, labels, squares, len(centres), monitor)
        settled = np.sum((moved - centres) ** 2) <= tolerance
        centres = moved
        labels, squares = nearest_centres(X, centres, monitor)
        if settled:
            break
    return Clustering(centres, labels, float(squares.sum()))


def _means(X: Floats, labels: Ints, squares: Floats, clusters: int, monitor: Monitor) -> Floats:
    sums = np.zeros((clusters, X.shape[1]))
    size = max(1, _BLOCK_CELLS // max(sums.shape))
    for first in range(0, len(X), size):
        monitor.check()
        members = labels[first : first + size] == np.arange(clusters)[:, None]
        sums += members.astype(np.float64) @ X[first : first + size]
    sizes = np.bincount(labels, minlength=clusters)
    means = sums / np.maximum(sizes, 1)[:, None]
    if empty := np.count_nonzero(sizes == 0):
        # An emptied cluster starts again at a row that is badly served.
        means[sizes == 0] = X[np.argpartition(squares, -empty)[-empty:]]
    return means
