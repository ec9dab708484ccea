"""What the automatic steps need to ask whether a column says anything about the target."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import MOST_CELLS_AT_ONCE, Dataset
from lionworkbench.core.schema import Column
from lionworkbench.numerics.arrays import Floats, Ints, mean_and_sd

_SWEEPS = 3
_FEWEST_BLANKS = 3


def target_columns(data: Dataset) -> Floats:
    """Rows by outcomes: the standardized number, or 0 and 1 for the commonest classes (for one of two)."""
    if not data.classes:
        return standardized(data.y)[:, None]
    counts = data.class_counts()
    wanted = min(max(1, MOST_CELLS_AT_ONCE // max(1, len(data))), np.count_nonzero(counts))
    codes = np.argsort(-counts, kind="stable")[: wanted if np.count_nonzero(counts) > 2 else 1]
    return (data.y[:, None] == codes).astype(np.float64)


def independent_rows(data: Dataset, codes: Floats) -> Ints:
    """The positions of the rows that have a code, with one row for each unit and code."""
    rows = np.flatnonzero(~np.isnan(codes))
    units = (data.row_ids if data.units is None else data.units)[rows]
    if (units[1:] > units[:-1]).all():
        return rows
    keys = units * (int(codes[rows].max()) + 1) + codes[rows].astype(np.int64)
    return rows[np.unique(keys, return_index=True)[1]]


def distinct_blanks(names: Sequence[str], data: Dataset, ctx: Context) -> dict[str, int]:
    """The columns with a few blanks or more, and how many. Of those with the same blanks, the first."""
    first_with: dict[bytes, tuple[str, int]] = {}
    for name in names:
        ctx.check()
        blank = np.isnan(data.values(name))
        if _FEWEST_BLANKS <= (size := int(np.count_nonzero(blank))) < len(data):
            first_with.setdefault(np.packbits(blank).tobytes(), (name, size))
    return dict(first_with.values())


def telling_blanks(blanks: Mapping[str, int], data: Dataset, z: float, ctx: Context) -> Iterator[str]:
    """The columns whose blank rows have a mean target more than z standard errors from that of all rows."""
    if not blanks or data.target is None:
        return
    targets = target_columns(data)
    means, spreads = targets.mean(axis=0), targets.std(axis=0)
    for name, size in blanks.items():
        ctx.check()
        apart = np.abs(targets[np.isnan(data.values(name))].mean(axis=0) - means)
        if (apart > z * spreads * np.sqrt(1 / size - 1 / len(data))).any():
            yield name


def unexplained(targets: Floats, data: Dataset, features: Sequence[Column], ctx: Context) -> Floats:
    """What is left of the targets after backfitting a slope to each number and a mean to each level."""
    left = np.asfortranarray(targets - targets.mean(axis=0))
    for column in list(features) * _SWEEPS:
        ctx.check()
        values = data.values(column.name)
        if column.has_levels:
            codes = np.where(np.isnan(values), len(column.levels), values).astype(np.int64)
            sizes = np.maximum(np.bincount(codes), 1)
            for outcome in left.T:
                outcome -= (np.bincount(codes, outcome) / sizes)[codes]
        else:
            z = standardized(values)
            left -= np.outer(z, z @ left / (z @ z or 1.0))
    return left


def standardized(values: Floats) -> Floats:
    """With mean 0 and standard deviation 1, and 0 where a value is missing."""
    mean, sd = mean_and_sd(values)
    return np.where(np.isnan(values), 0.0, (values - mean) / sd) if sd > 0 else np.zeros(len(values))
