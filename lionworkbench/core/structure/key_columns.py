"""Columns as keys: their levels, and pairs of them that lay the rows out in a grid."""

import re
from collections.abc import Iterator

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.core.structure import names
from lionworkbench.numerics.arrays import Floats, Ints

_PERIOD = re.compile(r"((?:1[5-9]|2[01])\d\d)[ /-]?[QWMHqwmh](\d\d?)")
GLANCE = 500
_MOST_PARTNERS = 60
_LEAST_FILL = 0.6
_LEAST_FILL_IN_TIME = 0.2
_LEAST_UNIQUE = 0.98
_FIRST_ROWS_FROM = 2000


def numbered(values: Floats | Ints) -> Ints:
    """0, 1, 2, ... for the distinct values in order. Missing values share the last number."""
    if not len(values):
        return np.zeros(0, np.int64)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if float(high) - float(low) <= 4 * len(values):
        shifted = np.fmin(values - low, np.floor(high - low) + 1)
        if np.array_equal(offsets := shifted.astype(np.int64), shifted):
            present = np.bincount(offsets) > 0
            return offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    if (missing := np.isnan(values)).any() and not missing.all():
        numbers = np.empty(len(values), np.int64)
        numbers[~missing] = known = numbered(values[~missing])
        numbers[missing] = known.max() + 1
        return numbers
    return np.unique(values, return_inverse=True)[1]


def spread_sample(values: Floats) -> Floats:
    sample = values[:: max(1, len(values) // GLANCE)]
    return sample[~np.isnan(sample)]


def values_at_a_glance(data: Dataset, column: Column) -> int:
    """How many different ones a spread sample holds."""
    return data.remembered(
        ("values at a glance", column.name), lambda: len(np.unique(spread_sample(data.values(column.name))))
    )


def is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def side_columns(data: Dataset) -> Iterator[tuple[Column, Floats]]:
    """The features and the ignored columns."""
    for column, values in zip(data.columns, data.arrays, strict=True):
        if column.role in (Role.FEATURE, Role.IGNORED):
            yield column, values


def may_be_time(column: Column) -> bool:
    if column.kind is Kind.DATETIME:
        return not names.names_a_birth(column.name)
    return names.names_a_time(column.name) if column.kind is Kind.NUMERIC else holds_periods(column)


def holds_periods(column: Column) -> bool:
    """Text such as 2024Q1 or 2024-W07."""
    return bool(column.levels) and all(_PERIOD.fullmatch(level) for level in column.levels)


def moments_in(data: Dataset, name: str) -> Floats:
    """A column as numbers that rise with time."""
    column, values = data.column(name), data.values(name)
    if not column.has_levels:
        return values
    parts = (_PERIOD.fullmatch(level) for level in column.levels)
    numbers = [100 * int(part[1]) + int(part[2]) if part else np.nan for part in parts]
    return np.array([*numbers, np.nan])[np.nan_to_num(values, nan=-1).astype(np.int64)]


def grid_partner(data: Dataset, name: str, levels: Ints, ctx: Context) -> Column | None:
    """A column whose values each come once with most levels of this one, as visits do with patients."""
    rows, width = len(levels), int(levels.max()) + 1
    spare = rows - _LEAST_UNIQUE * rows + 1
    for column, values in list(side_columns(data))[:_MOST_PARTNERS]:
        ctx.check()
        # A panel's subjects come and go.
        most = rows / width / (_LEAST_FILL_IN_TIME if may_be_time(column) else _LEAST_FILL)
        if column.name == name or values_at_a_glance(data, column) > most:
            continue
        # Most columns already repeat too many pairs in the first rows.
        if rows > _FIRST_ROWS_FROM and _repeated_pairs(levels[: rows // 8], values[: rows // 8]) > spare:
            continue
        others = numbered(values)
        height = int(others.max()) + 1
        if (
            1 < height <= most
            and np.count_nonzero(np.bincount(levels * height + others)) >= _LEAST_UNIQUE * rows
        ):
            return column
    return None


def _repeated_pairs(levels: Ints, values: Floats) -> int:
    pairs = np.sort(levels * len(values) + numbered(values))
    return int(np.count_nonzero(pairs[1:] == pairs[:-1]))
