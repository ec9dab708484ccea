"""Finds the column that puts the rows in time order, if rows near in time are alike."""

from collections.abc import Iterable

import numpy as np

from lionworkbench.core.accepts import plain_features
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.core.structure.hashing import row_hashes
from lionworkbench.core.structure.key_columns import (
    grid_partner,
    may_be_time,
    moments_in,
    numbered,
    side_columns,
)
from lionworkbench.core.structure.likeness import between_neighbours, scores, within_groups
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.groups import group_means, stretches
from lionworkbench.numerics.whole_numbers import distinct_ids

_CHANCE = 1e-4
_LEAST_LIKENESS = 0.05
_LEAST_DRIFT = 0.02
_DRIFT_PERIODS = 10
_FEWEST_MOMENTS = 4
_MOST_COMPARED_FEATURES = 12
_LEAST_DISTINCT = 0.6
_MOST_MISSING = 0.2
# A count that goes further is no day of the month, hour or number of a visit.
_LONGEST_CYCLE = 31
_YEARS = (1500, 2200)


def clocks_of(data: Dataset, columns: Iterable[Column]) -> list[str]:
    """The names of the times along which these columns look back, as lags and moving averages do."""
    clocks = {column.clock for column in columns if column.clock}
    return [column.name for column in data.columns if (column.identity or column.name) in clocks]


def clock_in_use(data: Dataset) -> str | None:
    """Shuffled folds would let a test row's values stand among a later training row's features."""
    used = (column for column in data.columns if column.role is not Role.IGNORED)
    return next(iter(clocks_of(data, used)), None)


def find_time(data: Dataset, subject: str | None, ctx: Context) -> str | None:
    """The rows all have a target, and none is a copy. Among several, the most telling is taken."""
    found = {}
    for column, values in side_columns(data):
        if column.name != subject and may_be_time(column):
            known = ~np.isnan(values)
            if np.count_nonzero(known) >= max(_FEWEST_MOMENTS, (1 - _MOST_MISSING) * len(values)):
                dated = data if known.all() else data.take(known, ctx)
                if strength := _dependence(dated, column, subject, ctx):
                    found[column.name] = (column.kind is not Kind.NUMERIC, strength)
    return max(found, key=found.__getitem__) if found else None


def _dependence(data: Dataset, column: Column, subject: str | None, ctx: Context) -> float:
    """How alike the target is near in time; 0 if chance explains that, or the column is no clock."""
    moments = numbered(moments_in(data, column.name))
    if moments.max() + 1 < _FEWEST_MOMENTS:
        return 0.0
    partner = grid_partner(data, column.name, moments, ctx) if moments.max() + 1 < len(moments) else None
    doubtful = column.kind is Kind.NUMERIC and not _is_a_clock(data, column, moments, subject, bool(partner))
    if doubtful and moments.max() + 1 < _LEAST_DISTINCT * len(moments):
        return 0.0
    features = plain_features(data) or data.features
    features = features[:: max(1, len(features) // _MOST_COMPARED_FEATURES)]
    # Rows of one moment go by their content, so that neither the file's order nor the target sorts them.
    order = np.lexsort((row_hashes([data.values(each.name) for each in features] + [data.y], ctx), moments))
    if doubtful and not _features_form_series(data, features, column, order, ctx):
        return 0.0
    target, moments = scores(data.schema.target, data.y)[order], moments[order]
    found = []
    if (series_name := subject or (partner.name if partner else None)) is not None:
        series = numbered(data.values(series_name))[order]
        by_series, means = np.argsort(series, kind="stable"), group_means(target, series)
        found.append(_significant(target[by_series], series[by_series]))
        found.append(_in_time(target - means[series], moments))
    if subject is None:
        found.append(_in_time(target, moments))
    else:
        arrivals = numbered(moments[np.unique(series, return_index=True)[1]])
        by_arrival = np.argsort(arrivals, kind="stable")
        found.append(_drift(means[by_arrival] - means.mean(axis=0), arrivals[by_arrival]))
    if not any(found) and moments[-1] + 1 == len(moments):
        return _LEAST_DRIFT * _features_form_series(data, features, column, order, ctx)
    return max(found)


def _is_a_clock(data: Dataset, column: Column, moments: Ints, subject: str | None, in_grid: bool) -> bool:
    """A plain number is one only if it counts the rows off, unlike a model year or a survival time."""
    values, sizes = np.unique(data.values(column.name)), np.bincount(moments)
    steps = np.diff(values)
    regular = np.mean(np.abs(steps / np.median(steps) - 1) < 0.2) >= 0.75
    in_years = _YEARS[0] <= values[0] and values[-1] <= _YEARS[1]
    is_stamp = values[0] >= _YEARS[0] * 100
    if is_stamp or not (in_years or (regular and len(values) > _LONGEST_CYCLE)):
        return bool(is_stamp)
    if in_grid or np.mean(sizes == np.median(sizes)) >= 0.8:
        return True
    if subject is None:
        return False
    pairs = numbered(data.values(subject)) * len(values) + moments
    return len(distinct_ids(pairs)) >= 0.98 * len(pairs)


def _in_time(matrix: Floats, moments: Ints) -> float:
    return max(_significant(matrix), _drift(matrix, moments))


def _significant(matrix: Floats, series: Ints | None = None) -> float:
    found = between_neighbours(matrix, series)
    return found.share if found.reaches(_LEAST_LIKENESS, _CHANCE) else 0.0


def _drift(matrix: Floats, moments: Ints) -> float:
    """A slow change hardly shows between neighbours, but it does between long periods."""
    found = within_groups(matrix, stretches(moments, _DRIFT_PERIODS))
    return found.share if found.reaches(_LEAST_DRIFT, _CHANCE) else 0.0


def _features_form_series(
    data: Dataset, features: tuple[Column, ...], clock: Column, order: Ints, ctx: Context
) -> bool:
    """A target such as a daily change can look random, while the rows are still one series."""
    alike = []
    for column in features:
        ctx.check()
        if column.name != clock.name:
            alike.append(_significant(scores(column, data.values(column.name))[order]) >= 0.5)
    return 2 * sum(alike) > len(alike)
