"""The steps that a pipeline adds when a learner needs complete, scaled numbers."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from lionworkbench.core.automatic.relevance import distinct_blanks, telling_blanks
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table, View
from lionworkbench.core.errors import require
from lionworkbench.core.parameters import choice, flag, integer
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.step import (
    MISSING_LEVEL,
    Condition,
    Transform,
    Transformer,
    blank_mark,
    marked_among,
    replace_features,
    unused_level,
)
from lionworkbench.core.unseen import is_unseen
from lionworkbench.core.wording import count, listing, quoted
from lionworkbench.numerics.arrays import Floats, Ints, mean_and_sd, read_only

_UNKNOWN_LEVEL = "(unknown)"
_BLANKS_FOR_A_FREE_MARK = 10
_FREE_MARKS = 5
_ROWS_A_FREE_MARK = 100
_TELLING_Z = 2.6


def _level_counts(values: Floats, column: Column) -> Ints:
    return np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=len(column.levels))


class Filling(Transform, id="filling"):
    columns: tuple[Column, ...]
    fills: Floats
    marked: tuple[str, ...] = ()
    """The numbers that get a second column, which is 1 where they were missing."""
    unknown: tuple[str, ...] = ()
    """The categories whose last level stands for any that training never saw."""

    def apply(self, data: Dataset) -> Dataset:
        made, marked, unknown = {}, set(self.marked), set(self.unknown)
        for column, fill in zip(self.columns, self.fills, strict=True):
            values = data.values(column.name)
            missing = np.isnan(values)
            if missing.any() or column.name in marked or column != data.column(column.name):
                filled = np.where(missing, fill, values)
                if column.name in unknown:
                    filled[is_unseen(values)] = len(column.levels) - 1
                made[column.name] = [(column, filled)]
                if column.name in marked:
                    made[column.name].append((blank_mark(column), missing.astype(np.float64)))
        return replace_features(data, made)

    def views(self) -> tuple[View, ...]:
        rows = tuple(
            (c.name, c.cell(fill), blank_mark(c).name if c.name in self.marked else None)
            for c, fill in zip(self.columns, self.fills, strict=True)
        )
        return (Table("Fill values", ("Feature", "A missing value becomes", "and is marked in"), rows),)

    def verify(self) -> None:
        require(self.fills.shape == (len(self.columns),))
        for column, fill in zip(self.columns, self.fills.tolist(), strict=True):
            require(not column.has_levels or (fill.is_integer() and 0 <= fill < len(column.levels)))

    def landmarks(self) -> dict[str, Floats]:
        pairs = zip(self.columns, self.fills.tolist(), strict=True)
        return {c.name: np.array([c.in_file_units(fill)]) for c, fill in pairs if not c.has_levels}

    def sources(self, made: Collection[str]) -> Collection[str]:
        return {*made, *marked_among(self.marked, made)}


class Impute(Transformer, id="impute", title="Impute missing values"):
    """Fills each missing value, and keeps the fact that it was missing, since a blank may mean something.

    A number becomes the training rows' mean or median, and the column `age=(missing)` is 1 where age
    was filled. Columns with the same blanks share one mark. Since an idle mark costs accuracy, a column
    with 3 to 9 blanks gets one only if they go with the target (z > 2.6), and so does any column once
    there are 5 marks and one for every 100 rows.

    A blank in a category becomes the level `(missing)`. A level that training never saw, or a blank
    where it had none, becomes `(unknown)`, which gives no evidence.
    """

    purpose = MethodPurpose.CLEANING
    method: str = choice("mean", ("mean", "median"), help="What fills a missing number.")
    mark: bool = flag(
        True, help="Without this, blanks leave no trace, and a category gets its commonest level."
    )

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, missing=False)

    def fit(self, data: Dataset, ctx: Context) -> Filling:
        columns, fills, empty, unknown = [], [], [], []
        gappy: list[Column] = []
        for column in self.chosen(data):
            ctx.check()
            values = data.values(column.name)
            present = values[~np.isnan(values)]
            if not len(present):
                empty.append(column.name)
            elif self.mark and len(present) < len(values):
                gappy.append(column)
            if column.has_levels and (self.mark or not len(present)):
                fills.append(float(len(column.levels)))
                added = (MISSING_LEVEL, _UNKNOWN_LEVEL) if len(present) < len(values) else (_UNKNOWN_LEVEL,)
                column = replace(column, levels=(*column.levels, *(unused_level(a, column) for a in added)))
                unknown.append(column.name)
            elif column.has_levels:
                fills.append(float(_level_counts(present, column).argmax()))
            elif len(present) and self.method == "median":
                fills.append(float(np.median(present)))
            elif len(present):
                fills.append(
                    float(present.mean()) if data.weights is None else mean_and_sd(values, data.weights)[0]
                )
            else:
                fills.append(0.0)
            columns.append(column)
        if empty:
            ctx.note(f"No training row has a value for {listing(empty)}, so nothing is learned from there.")
        return Filling(tuple(columns), np.array(fills), _worth_marking(gappy, data, ctx), tuple(unknown))


def _worth_marking(gappy: list[Column], data: Dataset, ctx: Context) -> tuple[str, ...]:
    """The numbers to mark. A mark that tells nothing costs as much as any column of noise."""
    # Categories come first, since their blanks have a level anyway.
    blanks = distinct_blanks([c.name for c in sorted(gappy, key=lambda c: not c.has_levels)], data, ctx)
    numbers = sorted((name for name in blanks if not data.column(name).has_levels), key=lambda n: -blanks[n])
    room = max(_FREE_MARKS, len(data) // _ROWS_A_FREE_MARK)
    free = [name for name in numbers[:room] if blanks[name] >= _BLANKS_FOR_A_FREE_MARK]
    others = {name: blanks[name] for name in numbers[len(free) :]}
    return (*free, *telling_blanks(others, data, _TELLING_Z, ctx))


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

    purpose = MethodPurpose.RESCALING

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, scaled=True)

    def fit(self, data: Dataset, ctx: Context) -> Rescaling:
        names = tuple(column.name for column in self.chosen_numbers(data, ctx))
        means, deviations = np.empty(len(names)), np.empty(len(names))
        for j, name in enumerate(names):
            ctx.check()
            means[j], deviations[j] = mean_and_sd(data.values(name), data.weights)
        return Rescaling(names, means, deviations)


class Indicators(Transform, id="indicators"):
    columns: tuple[Column, ...]
    codes: tuple[Ints, ...]
    """For each column, the levels that get an indicator."""
    unknown: tuple[str, ...] = ()
    """The columns whose last level stands for any that training never saw."""
    means: tuple[Floats, ...] = ()
    """For each of those, its indicators' means in the training rows."""

    @cached_property
    def _made(self) -> dict[str, list[Column]]:
        return {
            column.name: [Column(f"{column.name}={column.levels[c]}", origin=column.source) for c in codes]
            for column, codes in zip(self.columns, self.codes, strict=True)
        }

    def apply(self, data: Dataset) -> Dataset:
        if not self.columns:
            return data
        encoded = {c.name: (c, codes) for c, codes in zip(self.columns, self.codes, strict=True)}
        means = dict(zip(self.unknown, self.means, strict=True))
        # Written straight into one matrix, which the learner then uses without a copy.
        width = sum(len(encoded[c.name][1]) if c.name in encoded else 1 for c in data.features)
        matrix = np.empty((width, len(data)))
        made, first = {}, 0
        for feature in data.features:
            values = data.values(feature.name)
            if feature.name in encoded:
                column, codes = encoded[feature.name]
                columns = self._made[feature.name]
                rows = matrix[first : first + len(codes)]
                np.equal(values, codes[:, None].astype(np.float64), out=rows)
                rows[:, np.flatnonzero(np.isnan(values))] = np.nan
                if feature.name in means:
                    rows[:, np.flatnonzero(values == len(column.levels) - 1)] = means[feature.name][:, None]
            else:
                columns, rows = [feature], matrix[first : first + 1]
                rows[:] = values
            made[feature.name] = list(zip(columns, rows, strict=True))
            first += len(columns)
        return replace_features(data, made).holding(read_only(matrix.T))

    def verify(self) -> None:
        require(len(self.codes) == len(self.columns))
        sizes = {column.name: codes.shape for column, codes in zip(self.columns, self.codes, strict=True)}
        require([sizes.get(name) for name in self.unknown] == [means.shape for means in self.means])
        for column, codes in zip(self.columns, self.codes, strict=True):
            require(codes.ndim == 1 and ((codes >= 0) & (codes < len(column.levels))).all())

    def sources(self, made: Collection[str]) -> Collection[str]:
        encoded = [c.name for c in self.columns if any(name.startswith(f"{c.name}=") for name in made)]
        return {*made, *encoded}


class OneHot(Transformer, id="one_hot", title="One-hot encode categories"):
    """Turns each category into columns of 0 and 1, one for each level.

    The column `colour=red` is 1 where colour is red and 0 elsewhere. A missing value stays missing.
    The level `(unknown)` that impute adds gives no evidence: each column gets its mean over those rows.
    """

    purpose = MethodPurpose.ENCODING
    drop_first: bool = flag(False, help="Leaves out the first level, which the others then imply.")
    max_levels: int = integer(
        100, low=1, high=1000, help="Only this many of the commonest levels get a column."
    )

    def leaves(self, condition: Condition) -> Condition:
        return condition if self.columns else replace(condition, categorical=False)

    def fit(self, data: Dataset, ctx: Context) -> Indicators:
        columns = tuple(column for column in self.chosen(data) if column.has_levels)
        codes, means = [], {}
        for column in columns:
            ctx.check()
            counts = _level_counts(data.values(column.name), column)
            codes.append(self._encoded_levels(counts, column, ctx))
            if column.levels and column.levels[-1].startswith(_UNKNOWN_LEVEL) and not counts[-1]:
                means[column.name] = counts[codes[-1]] / max(1, counts.sum())
        return Indicators(columns, tuple(codes), tuple(means), tuple(means.values()))

    def _encoded_levels(self, counts: Ints, column: Column, ctx: Context) -> Ints:
        codes = np.flatnonzero(counts)
        if len(codes) > self.max_levels:
            kept = count(self.max_levels, "commonest level")
            ctx.note(f"{quoted(column.name)} has many levels: one_hot gave a column only to the {kept}.")
            return np.sort(np.argsort(-counts, kind="stable")[: self.max_levels])
        return codes[1:] if self.drop_first and len(codes) > 1 else codes
