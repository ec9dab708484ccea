"""Finds features that give the target away on their own, as a row number does in a sorted file.

Each feature is judged by what it leaves unexplained when the rows are put in its order.

For classes, that is the exceptions to the rule "one range or one set of levels for each class", as
a share of the errors made by always answering the commonest class. Every further range counts as an
exception, and so does every level with a single row, so a column cannot succeed by memorising.

For a number, it is the variance of the target's ranks between neighbouring rows, as a share of their
whole variance (von Neumann's ratio, halved). A smooth series leaves as little to any column that
merely grows with the date, so such a column is passed over unless the target grows with it too.
"""

import math

import numpy as np
import scipy

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.association import mean_ranks
from lionworkbench.profiling.blocks import blocks

_MOST_EXCEPTIONS = 0.025
_MOST_VARIANCE = 0.01
_IN_STEP, _MOST_DATES = 0.99, 5
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 20, 20_000, 20_000_000
# One table of pure noise in this many may be flagged for separating its classes.
_ODDS = 1000


def giveaways(data: Dataset, ctx: Context) -> list[str]:
    """The names of such features. A sole feature is never named: it is meant to explain the target."""
    if data.target is None or len(data.features) < 2:
        return []
    # Shuffled, so that the file's own order cannot decide ties.
    rows = ctx.rng("giveaways").permutation(np.flatnonzero(~np.isnan(data.y)))
    rows = rows[: min(_MOST_ROWS, _MOST_CELLS // len(data.features))]
    _, groups, sizes = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    if len(rows) < _FEWEST_ROWS or len(sizes) < 2:
        return []
    if data.classes and not _beyond_chance(sizes, len(data.features)):
        return []
    ranks, found = (np.cumsum(sizes) - sizes / 2)[groups], []
    for start, block in blocks([data.values(column.name) for column in data.features], ctx, rows):
        columns, order = data.features[start : start + len(block)], np.argsort(block, axis=1, kind="stable")
        if data.classes:
            hits = _separating(columns, np.take_along_axis(block, order, axis=1), groups[order], sizes, ctx)
        else:
            roughness = np.mean(np.diff(ranks[order], axis=1) ** 2, axis=1) / (2 * ranks.var())
            smooth = np.flatnonzero(roughness <= _MOST_VARIANCE).tolist()
            hits = [j for j in smooth if not _only_tells_time(block[j], data, rows, ctx)]
        found += [columns[j].name for j in hits]
    return found


def _only_tells_time(values: Floats, data: Dataset, rows: Ints, ctx: Context) -> bool:
    ctx.check()
    dates = [column.name for column in data.columns if column.kind is Kind.DATETIME][:_MOST_DATES]
    timed = any(_in_step(values, data.values(name)[rows]) for name in dates)
    return timed and not _in_step(values, data.y[rows])


def _in_step(first: Floats, second: Floats) -> bool:
    """By Spearman's correlation."""
    known = ~np.isnan(first + second)
    first, second = first[known], second[known]
    if len(first) < _FEWEST_ROWS or not np.ptp(first) or not np.ptp(second):
        return False
    return bool(abs(np.corrcoef(mean_ranks(first), mean_ranks(second))[0, 1]) >= _IN_STEP)


def _beyond_chance(sizes: Ints, features: int) -> bool:
    """Whether there are enough rows that no random column would put each class in one range."""
    log_factorial = scipy.special.gammaln
    orders = log_factorial(sizes.sum() + 1) - log_factorial(sizes + 1).sum()
    return bool(orders - log_factorial(len(sizes) + 1) > math.log(_ODDS * features))


def _separating(
    columns: tuple[Column, ...], values: Floats, classes: Ints, sizes: Ints, ctx: Context
) -> list[int]:
    """`values` and `classes` have a row for each column, in the order of that column."""
    allowed = _MOST_EXCEPTIONS * (sizes.sum() - sizes.max())
    # An exception causes at most two changes of class, so most columns are ruled out by counting these.
    changes = np.count_nonzero(classes[:, 1:] != classes[:, :-1], axis=1)
    hits = []
    for j, column in enumerate(columns):
        if changes[j] <= 2 * allowed + len(sizes) + len(column.levels):
            ctx.check()
            if _exceptions(values[j], classes[j], len(sizes), column.has_levels) <= allowed:
                hits.append(j)
    return hits


def _exceptions(values: Floats, classes: Ints, class_count: int, has_levels: bool) -> int:
    distinct, groups, group_sizes = np.unique(values, return_inverse=True, return_counts=True)
    pairs, pair_sizes = np.unique(groups * class_count + classes, return_counts=True)
    by_size = np.lexsort((pair_sizes, pairs // class_count))
    commonest = by_size[np.cumsum(np.bincount(pairs // class_count)) - 1]
    outvoted = len(values) - int(pair_sizes[commonest].sum())
    if has_levels:
        return outvoted + int(np.count_nonzero(group_sizes == 1))
    answers = (pairs[commonest] % class_count)[~np.isnan(distinct)]
    ranges = 1 + int(np.count_nonzero(answers[1:] != answers[:-1]))
    return outvoted + max(0, ranges - class_count)
