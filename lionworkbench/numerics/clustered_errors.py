"""Standard errors that hold however the rows within a cluster depend on each other."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import scipy

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.groups import group_means
from lionworkbench.numerics.least_squares import upper_triangle
from lionworkbench.numerics.monitor import Monitor

Whitened = Callable[[Ints], Floats]
"""[Z | e] for some rows, as rows by outputs by columns. Over all rows Z'Z = I, and e are the residuals."""

_BLOCK_CELLS = 500_000
_SLIGHT_LEVERAGE = 0.05
_FEWEST_CLUSTERS = 2.5


def clustered_variances(
    whitened: Whitened, clusters: Ints, directions: Floats, monitor: Monitor
) -> tuple[Floats, Floats]:
    """The variance of each entry of `directions @ Z'y`, and its degrees of freedom. Each has length 1 or 0.

    The sandwich sums each cluster's squared influence, with residuals enlarged by (I - H)^-1/2 since
    the fit leans towards every cluster (CR2; Bell and McCaffrey, 2002). The degrees of freedom are one
    less than the effective number of clusters (Carter, Schnepel and Steigerwald, 2017). A variance is
    NaN where it would rest on one or two clusters.
    """
    variances, concentration = np.zeros((2, len(directions)))
    _, outputs, width = whitened(np.arange(1)).shape
    for rows, starts in _whole_clusters(whitened, clusters, outputs, width, monitor):
        Z, e = rows[:, :-1], rows[:, -1]
        # A cluster's pull spreads over the free outputs, of which softmax has one less than its classes.
        leverages = np.add.reduceat(np.square(Z).sum(axis=1), starts) / max(1, outputs - 1)
        scores = np.add.reduceat(Z * e[:, None], starts)
        scores /= np.sqrt(1 - np.minimum(leverages, _SLIGHT_LEVERAGE))[:, None]
        ends = np.append(starts[1:], len(rows))
        for g in np.flatnonzero(leverages > _SLIGHT_LEVERAGE):
            monitor.check()
            scores[g] = _enlarged_score(Z[starts[g] : ends[g]], e[starts[g] : ends[g]])
        variances += np.square(scores @ directions.T).sum(axis=0)
        concentration += np.square(np.add.reduceat(np.square(Z @ directions.T), starts)).sum(axis=0)
    effective = 1 / np.where(concentration > 0, concentration, 1.0)
    return np.where(effective >= _FEWEST_CLUSTERS, variances, np.nan), effective - 1


def _enlarged_score(Z: Floats, e: Floats) -> Floats:
    U, singular, Vt = np.linalg.svd(Z, full_matrices=False)
    # A direction that this cluster alone settles leaves no residual to enlarge.
    free = np.where(singular**2 < 1 - 1e-8, 1 - singular**2, np.inf)
    return (singular / np.sqrt(free) * (e @ U)) @ Vt


def _whole_clusters(
    whitened: Whitened, clusters: Ints, outputs: int, width: int, monitor: Monitor
) -> Iterator[tuple[Floats, Ints]]:
    """Blocks of [Z | e] that split no cluster, each with its clusters' first rows."""
    order = np.argsort(clusters, kind="stable")
    edges = np.append(np.unique(clusters[order], return_index=True)[1], len(order))
    size, first = max(1, _BLOCK_CELLS // (outputs * width)), 0
    while first < len(edges) - 1:
        monitor.check()
        last = max(first + 1, int(np.searchsorted(edges, edges[first] + size, "right")) - 1)
        rows = np.empty((0, width))
        for start, end in pairwise([*range(edges[first], edges[last], size), edges[last]]):
            monitor.check()
            # A cluster too large for a block shrinks to a triangle with the same products.
            earlier = upper_triangle(rows) if len(rows) else rows
            rows = np.vstack([earlier, whitened(order[start:end]).reshape(-1, width)])
        yield rows, (edges[first:last] - edges[first]) * outputs
        first = last


def chance_of_differences(residuals: Floats, groups: Ints) -> float:
    """The F test's p-value for groups that differ in their mean residual; the least over the outputs."""
    sizes, means = np.bincount(groups), group_means(residuals, groups)
    between, within = len(sizes) - 1, len(groups) - len(sizes)
    if not between or not within:
        return 1.0
    explained = sizes @ np.square(means - residuals.mean(axis=0)) / between
    left = np.square(residuals - means[groups]).sum(axis=0) / within
    return float(scipy.special.fdtrc(between, within, explained / np.maximum(left, 1e-100)).min())


def persistence(series: Floats) -> float:
    """The correlation of each value with the next, pooled over the columns."""
    centred = series - series.mean(axis=0)
    return float(np.vdot(centred[1:], centred[:-1]) / (np.vdot(centred, centred) or 1.0))
