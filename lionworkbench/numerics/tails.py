"""How far a column's values can honestly go, judged from the spacing of its most extreme ones.

Distances run from the column's far end, which is its 2nd percentile for the upper tail. A value is
beyond reach when its distance exceeds that of the next value by a factor. For a long tail the factor
grows to exp(c * g * (1 + g)), where g is Hill's estimate of the tail's index from the next 10 to 30
values. The largest of a Pareto sample would exceed that with a probability of exp(-c * (1 + g)) if g
were exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints

FEWEST_VALUES = 20
_WINDOWS = 10, 30
_ROWS_A_WINDOW_PLACE = 15
_MOST_STRAYS = 50
_ROWS_A_STRAY = 50
_DEPTH = _MOST_STRAYS + _WINDOWS[1] + 1
_SORTED_WHOLE = 8192
# A count that has only been 0 or 1 may well be 3 next time.
_LEAST_WHOLE_SPAN = 3.0


@dataclass(frozen=True)
class Reach:
    least_factor: float
    tail_weight: float


WILD = Reach(3.0, 4.0)
"""Beyond this, a slip of the hand is likelier than a real value."""
UNKNOWN = Reach(2.0, 3.0)
"""Beyond this, the training rows say nothing about a value."""


class Tail:
    """The upper ends of some columns. Negate the values for the lower ends."""

    def __init__(self, ends: Floats, other_ends: Floats, counts: Ints) -> None:
        """Columns by ranks: the largest values, falling, and the smallest, rising."""
        self._ends, self._columns = ends, np.arange(len(ends))
        self._allowed = np.clip(counts // _ROWS_A_STRAY, 2, _MOST_STRAYS) * (counts >= FEWEST_VALUES)
        self._base = other_ends[self._columns, self._allowed][:, None]
        ranks = np.arange(self._allowed.max(initial=0) + 1)
        windows = np.clip(counts // _ROWS_A_WINDOW_PLACE, *_WINDOWS)[:, None]
        depth = len(ranks) + int(windows.max())
        with np.errstate(all="ignore"):
            distances = ends[:, :depth] - self._base
            logs = np.log(distances)
            before = np.cumsum(logs, axis=1) - logs
            past = self._columns[:, None], ranks + windows
            index = (before[past] - before[:, : len(ranks)]) / windows - logs[past]
        self._measured = np.isfinite(index) & (counts >= FEWEST_VALUES)[:, None]
        # Few values show no tail. Many that are nearly all one number, such as claims, have a long one.
        self._index = np.where(self._measured, index, np.where(counts < FEWEST_VALUES, 0.25, 0.7)[:, None])
        spans = distances[:, : index.shape[1]]
        whole = (ends[:, :depth] == np.round(ends[:, :depth])).all(axis=1, keepdims=True)
        spans = np.where(spans > 0, spans, np.maximum(np.abs(self._base), 1.0))
        self._spans = np.where(whole, np.maximum(spans, _LEAST_WHOLE_SPAN), spans)

    def strays(self) -> Ints:
        """For each column, how many of its largest values are wild beside all the others."""
        ranks = np.arange(1, self._index.shape[1])
        apart = self._ends[:, : len(ranks)] > self._fences(WILD)[:, 1:]
        apart &= self._measured[:, 1:] & (ranks <= self._allowed[:, None])
        return (apart * ranks).max(axis=1, initial=0)

    def edge(self, strays: Ints) -> Floats:
        """The largest value but for the strays."""
        return self._ends[self._columns, strays]

    def fence(self, strays: Ints, reach: Reach) -> Floats:
        return self._fences(reach)[self._columns, strays]

    def _fences(self, reach: Reach) -> Floats:
        with np.errstate(all="ignore"):
            factors = np.maximum(
                reach.least_factor, np.exp(reach.tail_weight * self._index * (1 + self._index))
            )
            return self._base + self._spans * factors


def tails(columns: Sequence[Floats]) -> tuple[Tail, Tail, Floats, Ints]:
    """The lower tails, negated; the upper tails; the medians; and how many values each column has."""
    if len(columns[0]) > _SORTED_WHOLE:
        lows, highs, medians, counts = map(np.concatenate, zip(*map(_long_ends, columns), strict=True))
    else:
        lows, highs, medians, counts = _ends(np.array(columns))
    return Tail(-lows, -highs, counts), Tail(highs, lows, counts), medians, counts


def _ends(rows: Floats) -> tuple[Floats, Floats, Floats, Ints]:
    """Each row's smallest values, rising; its largest, falling; its lower median; and its size.

    A row with few values repeats its last.
    """
    rows = np.sort(rows, axis=1) if rows.size else np.full((len(rows), 1), np.nan)
    counts = rows.shape[1] - np.count_nonzero(np.isnan(rows), axis=1)
    each, last = np.arange(len(rows))[:, None], np.maximum(counts - 1, 0)[:, None]
    ranks = np.minimum(np.arange(_DEPTH), last)
    return rows[each, ranks], rows[each, last - ranks], rows[each, last // 2][:, 0], counts


def _long_ends(values: Floats) -> tuple[Floats, Floats, Floats, Ints]:
    """`_ends` of one column, whose ends lie beyond those of a sample. The median is the sample's."""
    values = np.ascontiguousarray(values)
    lows, highs, median, counts = _ends(values[None, :: len(values) // (_SORTED_WHOLE // 2)])
    if counts[0] < _DEPTH:
        return _ends(values[None])
    low, high = lows[0, -1], highs[0, -1]
    outer = np.append(values[(values < low) | (values > high)], np.repeat([low, high], _DEPTH))
    lows, highs, _, _ = _ends(outer[None])
    return lows, highs, median, np.array([len(values) - np.count_nonzero(np.isnan(values))])
