"""Changes the kind of a column that has been read."""

from dataclasses import replace

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Kind, Task


def retype(data: Dataset, name: str, kind: Kind | str) -> Dataset:
    column, values, kind = data.column(name), data.values(name), Kind(kind)
    if column.has_levels == (kind in (Kind.CATEGORICAL, Kind.TEXT)):
        return data.with_column(name, replace(column, kind=kind))
    if column.has_levels:
        numbers = np.array([*map(float, column.levels), np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
        return data.with_column(name, replace(column, kind=kind, levels=()), numbers)
    distinct = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return data.with_column(
        name, replace(column, kind=kind, levels=tuple(map(column.label, distinct))), codes
    )


def with_task(data: Dataset, task: Task | str) -> Dataset:
    kind = Kind.CATEGORICAL if Task(task) is Task.CLASSIFICATION else Kind.NUMERIC
    return retype(data, data.schema.target.name, kind)
