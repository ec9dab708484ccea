"""Pearson's r between columns, each pair on the rows that have both values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table
from lionworkbench.core.schema import Column, Role
from lionworkbench.core.wording import count, listing
from lionworkbench.numerics.arrays import Floats, Ints, mean_and_sd
from lionworkbench.numerics.association import correlations, varies
from lionworkbench.numerics.blas import single_blas_thread

MOST_COMPARED = 2000
MOST_SHOWN = 100
MOST_PAIRS = 200

_MOST_PRODUCTS = 20_000_000_000
_BLOCK_PRODUCTS = 400_000_000
_BLOCK_CELLS = 500_000
# Two points always lie on a line.
_FEWEST_ROWS = 3
_MOST_RECOMPUTED = 5000


@dataclass(frozen=True)
class Pair:
    first: Column
    second: Column
    r: float
    rows: int


@dataclass(frozen=True)
class Correlations:
    columns: tuple[Column, ...]
    """Those of the map."""
    r: Floats
    """NaN where a pair shares too few rows, or one of the two is constant on them."""
    rows: Ints
    pairs: tuple[Pair, ...]
    """The strongest among all the columns that were compared."""
    caption: str

    def table(self) -> Table:
        rows = tuple((pair.r, heading(pair.first), heading(pair.second)) for pair in self.pairs)
        return Table("Strongest pairs", ("r", "Column", "With"), rows)


def heading(column: Column) -> str:
    """A category of two levels counts as 1 for its second level and 0 for its first."""
    return f"{column.name}={column.levels[1]}" if column.has_levels else column.name


def correlate(data: Dataset, ctx: Context, *, similar_together: bool = False) -> Correlations:
    """Compares the features and the target that are numbers, dates or categories of two levels."""
    used = [column for column in data.columns if column.role in (Role.FEATURE, Role.TARGET)]
    columns = [column for column in used if not column.has_levels or len(column.levels) == 2]
    notes = []
    if len(columns) < len(used):
        left_out = count(len(used) - len(columns), "categorical column")
        notes.append(f"Left out: {left_out}. A correlation needs numbers, or exactly two levels.")
    if len(columns) > MOST_COMPARED:
        notes.append(f"Only the first {MOST_COMPARED:,} of {len(columns):,} columns were compared.")
        columns = sorted(columns, key=lambda column: column.role is not Role.TARGET)[:MOST_COMPARED]
    rows: Ints | slice = slice(None)
    if len(data) > (most := _MOST_PRODUCTS // max(len(columns), 1) ** 2):
        rows = np.sort(ctx.rng("rows").choice(len(data), most, replace=False))
        notes.append(f"From {most:,} random rows of the {len(data):,}.")
    r, shared = pairwise_pearson([data.values(column.name)[rows] for column in columns], ctx)
    if len(constant := np.flatnonzero(np.isnan(r.diagonal()))):
        notes.append(f"Too few distinct values: {listing((columns[j].name for j in constant), 2)}.")
    strength = np.nan_to_num(np.abs(r), nan=-1.0)
    np.fill_diagonal(strength, -1.0)
    pairs = tuple(
        Pair(columns[i], columns[j], float(r[i, j]), int(shared[i, j])) for i, j in _strongest(strength)
    )
    shown = np.flatnonzero(~np.isnan(r.diagonal()))
    if len(shown) > MOST_SHOWN:
        notes.append(f"The map has the {MOST_SHOWN} columns with the strongest partners.")
        best = np.where([column.role is Role.TARGET for column in columns], 2.0, strength.max(axis=1))
        shown = np.sort(shown[np.argsort(-best[shown], kind="stable")[:MOST_SHOWN]])
    if similar_together and len(shown) > 2:
        shown = shown[_similar_order(strength[np.ix_(shown, shown)])]
    cells = np.ix_(shown, shown)
    return Correlations(tuple(columns[j] for j in shown), r[cells], shared[cells], pairs, " ".join(notes))


def pairwise_pearson(arrays: Sequence[Floats], ctx: Context) -> tuple[Floats, Ints]:
    """The matrix of r, and how many rows each pair shares."""
    if not arrays:
        return np.empty((0, 0)), np.empty((0, 0), np.int64)
    shared, sums, squares, products = _shared_sums(arrays, ctx)
    divisor = np.maximum(shared, 1)
    spreads = squares - sums * sums / divisor
    # Where the shared rows vary far less than the whole column, the subtraction has lost its digits.
    sound = spreads > 1e-6 * squares
    sound &= sound.T
    enough = shared >= _FEWEST_ROWS
    ctx.check()
    r = np.full(shared.shape, np.nan)
    scale = np.sqrt(np.abs(spreads * spreads.T))
    np.divide(products - sums * sums.T / divisor, scale, out=r, where=sound & enough)
    doubtful = np.triu(enough & ~sound & (squares > 0) & (squares.T > 0), 1)
    for i, j in np.argwhere(doubtful)[:_MOST_RECOMPUTED]:
        ctx.check()
        pair = np.stack([arrays[i], arrays[j]])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        if varies(pair).all():
            r[i, j] = r[j, i] = correlations(pair[:1], pair[1])[0]
    return np.clip(r, -1.0, 1.0), shared.astype(np.int64)


def _shared_sums(arrays: Sequence[Floats], ctx: Context) -> Floats:
    """For standardized values z: the sums of 1, z_i, z_i² and z_i z_j over the rows that i and j share."""
    width, rows = len(arrays), len(arrays[0])
    means, deviations = np.empty((2, width, 1))
    for j, values in enumerate(arrays):
        ctx.progress(0.2 * j / width)
        means[j], deviations[j] = mean_and_sd(values)
    totals = np.zeros((4, width, width))
    size = min(_BLOCK_CELLS // width, _BLOCK_PRODUCTS // width**2)
    with single_blas_thread():
        for first in range(0, rows, size):
            z = np.array([values[first : first + size] for values in arrays]) - means
            z /= np.where(deviations > 0, deviations, np.inf)
            gaps = np.isnan(z)
            z[gaps] = 0.0
            present, complete = 1.0 - gaps, not gaps.any()
            for total, terms in zip(totals, (present, z, z * z), strict=False):
                ctx.progress(0.2 + 0.8 * first / rows)
                total += terms.sum(axis=1, keepdims=True) if complete else terms @ present.T
            totals[3] += z @ z.T
    return totals


def _strongest(strength: Floats) -> list[tuple[int, int]]:
    first, second = np.nonzero(np.triu(strength >= 0, 1))
    weakness = -strength[first, second]
    best = np.arange(len(first))
    if len(best) > MOST_PAIRS:
        best = np.sort(np.argpartition(weakness, MOST_PAIRS)[:MOST_PAIRS])
    best = best[np.argsort(weakness[best], kind="stable")]
    return list(zip(first[best].tolist(), second[best].tolist(), strict=True))


def _similar_order(strength: Floats) -> Ints:
    """The leaves of average-linkage clustering, with 1 - |r| as the distance."""
    distances = (1 - np.maximum(strength, 0))[np.triu_indices(len(strength), 1)]
    hierarchy = scipy.cluster.hierarchy
    return hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True))
