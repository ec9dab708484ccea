"""The three steps that a pipeline adds when a learner needs them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table, View
from lionworkbench.core.errors import require
from lionworkbench.core.parameters import choice, flag, integer
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.step import Condition, Transform, Transformer, replace_features
from lionworkbench.core.wording import count, listing, quoted
from lionworkbench.numerics.arrays import Floats, Ints, mean_and_sd, read_only


def _level_counts(values: Floats, column: Column) -> Ints:
    return np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=len(column.levels))


class Filling(Transform, id="filling"):
    columns: tuple[Column, ...]
    fills: Floats

    def apply(self, data: Dataset) -> Dataset:
        made = {}
        for column, fill in zip(self.columns, self.fills, strict=True):
            values = data.values(column.name)
            if (missing := np.isnan(values)).any() or column != data.column(column.name):
                made[column.name] = [(column, np.where(missing, fill, values))]
        return replace_features(data, made)

    def views(self) -> tuple[View, ...]:
        rows = tuple((c.name, c.cell(fill)) for c, fill in zip(self.columns, self.fills, strict=True))
        return (Table("Fill values", ("Feature", "A missing value becomes"), rows),)

    def verify(self) -> None:
        require(self.fills.shape == (len(self.columns),))
        for column, fill in zip(self.columns, self.fills.tolist(), strict=True):
            require(not column.has_levels or (fill.is_integer() and 0 <= fill < len(column.levels)))

    def sources(self, made: Collection[str]) -> Collection[str]:
        return made


class Impute(Transformer, id="impute", title="Impute missing values"):
    """Fills each missing value with what is typical of its column in the training rows.

    A number becomes the mean or the median, and a category its commonest level.
    """

    method: str = choice("mean", ("mean", "median"), help="What fills a missing number.")

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, missing=False)

    def fit(self, data: Dataset, ctx: Context) -> Filling:
        columns, fills, empty = [], [], []
        for column in self.chosen(data):
            ctx.check()
            values = data.values(column.name)
            present = values[~np.isnan(values)]
            if not len(present):
                empty.append(column.name)
                column = (
                    replace(column, levels=column.levels or ("missing",)) if column.has_levels else column
                )
                fills.append(0.0)
            elif column.has_levels:
                fills.append(float(_level_counts(present, column).argmax()))
            else:
                fills.append(float(np.median(present) if self.method == "median" else present.mean()))
            columns.append(column)
        if empty:
            ctx.note(f"No training row has a value for {listing(empty)}, so nothing is learned from there.")
        return Filling(tuple(columns), np.array(fills))


class Rescaling(Transform, id="rescaling"):
    """(x - offset) / scale for each named feature; 0 where the scale is 0."""

    names: tuple[str, ...]
    offsets: Floats
    scales: Floats

    def apply(self, data: Dataset) -> Dataset:
        # Written straight into one matrix, which the learner then uses without a copy.
        matrix = np.empty((len(data), len(data.features)), order="F")
        features = list(data.features)
        changes = dict(
            zip(self.names, zip(self.offsets.tolist(), self.scales.tolist(), strict=True), strict=True)
        )
        for j, column in enumerate(features):
            values, result = data.values(column.name), matrix[:, j]
            if column.name not in changes:
                result[:] = values
                continue
            offset, scale = changes[column.name]
            np.divide(np.subtract(values, offset, out=result), scale or np.inf, out=result)
            features[j] = replace(
                column,
                kind=Kind.NUMERIC,
                written=(),
                offset=column.in_file_units(offset),
                scale=column.scale * (scale or 1.0),
            )
        return data.with_features(features, matrix)

    def views(self) -> tuple[View, ...]:
        rows = tuple(zip(self.names, self.offsets.tolist(), self.scales.tolist(), strict=True))
        return (Table("Scaling", ("Feature", "Subtract", "Divide by"), rows),)

    def verify(self) -> None:
        require(self.offsets.shape == self.scales.shape == (len(self.names),))

    def sources(self, made: Collection[str]) -> Collection[str]:
        return made


class Standardize(Transformer, id="standardize"):
    """Puts numeric features on one scale, with mean 0 and standard deviation 1.

    z = (x - mean) / sd, where sd divides by N. A column that is constant up to rounding becomes 0.
    """

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, scaled=True)

    def fit(self, data: Dataset, ctx: Context) -> Rescaling:
        names = tuple(column.name for column in self.chosen_numbers(data, ctx))
        means, deviations = np.empty(len(names)), np.empty(len(names))
        for j, name in enumerate(names):
            ctx.check()
            means[j], deviations[j] = mean_and_sd(data.values(name))
        return Rescaling(names, means, deviations)


class Indicators(Transform, id="indicators"):
    columns: tuple[Column, ...]
    codes: tuple[Ints, ...]
    """For each column, the levels that get an indicator."""

    def apply(self, data: Dataset) -> Dataset:
        if not self.columns:
            return data
        encoded = {c.name: (c, codes) for c, codes in zip(self.columns, self.codes, strict=True)}
        # Written straight into one matrix, which the learner then uses without a copy.
        width = sum(len(encoded[c.name][1]) if c.name in encoded else 1 for c in data.features)
        matrix = np.empty((width, len(data)))
        made, first = {}, 0
        for feature in data.features:
            values = data.values(feature.name)
            if feature.name in encoded:
                column, codes = encoded[feature.name]
                columns = [Column(f"{column.name}={column.levels[c]}", origin=column.source) for c in codes]
                rows = matrix[first : first + len(codes)]
                rows[:] = values == codes[:, None]
                rows[:, np.isnan(values)] = np.nan
            else:
                columns, rows = [feature], matrix[first : first + 1]
                rows[:] = values
            made[feature.name] = list(zip(columns, rows, strict=True))
            first += len(columns)
        return replace_features(data, made).holding(read_only(matrix.T))

    def verify(self) -> None:
        require(len(self.codes) == len(self.columns))
        for column, codes in zip(self.columns, self.codes, strict=True):
            require(codes.ndim == 1 and ((codes >= 0) & (codes < len(column.levels))).all())

    def sources(self, made: Collection[str]) -> Collection[str]:
        encoded = [c.name for c in self.columns if any(name.startswith(f"{c.name}=") for name in made)]
        return {*made, *encoded}


class OneHot(Transformer, id="one_hot", title="One-hot encode categories"):
    """Turns each category into columns of 0 and 1, one for each level.

    The column `colour=red` is 1 where colour is red and 0 elsewhere. A missing value stays missing.
    """

    drop_first: bool = flag(False, help="Leaves out the first level, which the others then imply.")
    max_levels: int = integer(
        100, low=1, high=1000, help="Only this many of the commonest levels get a column."
    )

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, categorical=False)

    def fit(self, data: Dataset, ctx: Context) -> Indicators:
        columns = tuple(column for column in self.chosen(data) if column.has_levels)
        return Indicators(columns, tuple(self._encoded_levels(data, column, ctx) for column in columns))

    def _encoded_levels(self, data: Dataset, column: Column, ctx: Context) -> Ints:
        ctx.check()
        counts = _level_counts(data.values(column.name), column)
        codes = np.flatnonzero(counts)
        if len(codes) > self.max_levels:
            kept = count(self.max_levels, "commonest level")
            ctx.note(f"{quoted(column.name)} has many levels: one_hot gave a column only to the {kept}.")
            return np.sort(np.argsort(-counts, kind="stable")[: self.max_levels])
        return codes[1:] if self.drop_first and len(codes) > 1 else codes
