"""How alike the rows of a group, or neighbours in time, are: 0 is as alike as any two, and 1 the same."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.core.schema import Column
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.groups import group_means

_MOST_LEVELS = 6
# Fewer rows of a rare level can fall together by luck far more often than the F test allows.
_FEWEST_ROWS_ALIKE = 4

_Powers = tuple[float, float]
"""The sums of the rows' squared lengths, and of the squares of those."""


@dataclass(frozen=True)
class Likeness:
    share: float = 0.0
    p_value: float = 1.0

    def reaches(self, share: float, p_value: float) -> bool:
        return self.share >= share and self.p_value < p_value


def scores(column: Column, values: Floats) -> Floats:
    """Rows by one or more centred columns: ranks for numbers, and indicators for the commonest levels."""
    by_code, codes = _scores_by_code(column, numbered(values))
    # Column by column, since NumPy is slow along rows as short as these.
    return by_code.T[:, codes].T


def _scores_by_code(column: Column, codes: Ints) -> tuple[Floats, Ints]:
    """The scores of each code, and the rows' codes. Rare levels share one."""
    counts = np.bincount(codes)
    if column.has_levels:
        places = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MOST_LEVELS)
        counts, codes = np.bincount(places, counts), places[codes]
        table = np.eye(len(counts))[:, :_MOST_LEVELS]
    else:
        table = (np.cumsum(counts) - counts / 2)[:, None] / len(codes)
    return table - counts @ table / len(codes), codes


class Scored:
    """A column's `scores`, kept by code, which is quicker to compare with many groupings."""

    def __init__(self, column: Column, codes: Ints) -> None:
        self._table, self._codes = _scores_by_code(column, codes)
        counts, squares = np.bincount(self._codes), np.square(self._table).sum(axis=1)
        self._powers = float(counts @ squares), float(counts @ np.square(squares))

    def within_groups(self, groups: Ints, sizes: Ints, *, beyond_trend: bool) -> Likeness:
        if self._table.shape[1] == 1:
            means = (np.bincount(groups, self._table[:, 0][self._codes]) / sizes)[None]
        else:
            cells = self._codes * len(sizes) + groups
            counts = np.bincount(cells, minlength=len(self._table) * len(sizes)).reshape(-1, len(sizes))
            means = counts[: self._table.shape[1]] / sizes
            # The first code's own score is 1 less its share, and every other is minus a share.
            means += (self._table[0] - np.eye(len(means))[0])[:, None]
        return _between_means(means.T, sizes, self._powers, beyond_trend)


def within_groups(matrix: Floats, groups: Ints) -> Likeness:
    return _between_means(group_means(matrix, groups), np.bincount(groups), _powers_of(matrix), False)


def _squared_lengths(matrix: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))


def _powers_of(matrix: Floats) -> _Powers:
    squares = _squared_lengths(matrix)
    return float(squares.sum()), float(np.square(squares).sum())


def _between_means(means: Floats, sizes: Ints, powers: _Powers, beyond_trend: bool) -> Likeness:
    """The intraclass correlation, with the F test of a one-way analysis of variance.

    `beyond_trend` compares each group with the next only. An identifier keeps its likeness then,
    while a measurement, whose neighbouring values mean nearly the same, loses it.
    """
    rows = int(sizes.sum())
    total = powers[0] / max(1, rows - 1)
    if not 1 < len(sizes) < rows or total < 1e-12:
        return Likeness()
    explained = float(sizes @ _squared_lengths(means))
    within = max(0.0, total * (rows - 1) - explained) / (rows - len(sizes))
    if beyond_trend:
        weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
        between = float(weights @ _squared_lengths(np.diff(means, axis=0))) / len(weights)
        typical, degrees = 2 * float(weights.mean()), len(weights) * 2 / 3
    else:
        degrees = len(sizes) - 1
        between = explained / degrees
        typical = float(rows - sizes @ sizes / rows) / degrees
    share = min(1.0, (between - within) / typical / total)
    p_value = float(scipy.special.fdtrc(degrees, rows - len(sizes), between / max(within, 1e-300)))
    return _if_enough_rows(Likeness(share, p_value), powers)


def between_neighbours(matrix: Floats, series: Ints | None = None) -> Likeness:
    """One minus half von Neumann's ratio, for rows in order. With `series`, within each of those."""
    steps, degrees = np.diff(matrix, axis=0), len(matrix) - 1
    if series is not None:
        steps = steps[series[1:] == series[:-1]]
        matrix, degrees = matrix - group_means(matrix, series)[series], len(steps)
    powers = _powers_of(matrix)
    if degrees < 2 or (spread := powers[0]) < 1e-9:
        return Likeness()
    share = 1 - float(np.square(steps).sum()) / (2 * spread)
    return _if_enough_rows(Likeness(share, math.erfc(share * math.sqrt(degrees / 2)) / 2), powers)


def _if_enough_rows(found: Likeness, powers: _Powers) -> Likeness:
    varying_rows = powers[0] ** 2 / powers[1]
    return found if found.share * varying_rows >= _FEWEST_ROWS_ALIKE else Likeness(found.share)
