"""Plans say which rows train and which are scored."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.parameters import column_name, flag, integer, real
from lionworkbench.core.schema import Role
from lionworkbench.core.spec import Spec
from lionworkbench.core.wording import count, listing, quoted, suggestion
from lionworkbench.evaluation.splitting import (
    GROUP_REMARK,
    Split,
    deal,
    deal_groups,
    draw_share,
    group_numbers,
    real_rows,
)
from lionworkbench.numerics.arrays import Ints

_MOST_SINGLE_ROW_FOLDS = 10_000
_QUICK_SINGLE_ROW_FOLDS = 200
_STRATIFIED_HELP = "Keeps each class's share the same in every part. It has no effect on a numeric target."


class Plan(Spec):
    family: ClassVar[str] = "plan"

    def objection(self, data: Dataset) -> str | None:
        """Why the plan cannot divide a table of this size and these columns. It reads no values."""
        if len(data) < 2:
            return "Validation needs at least 2 rows with a target: one to learn from and one to score."
        return None

    def caution(self, data: Dataset) -> str | None:
        """Why the plan will be slow on a table of this size."""
        return None

    def usable(self, data: Dataset) -> Dataset:
        """The table as models may see it under this plan."""
        return data

    def splits(self, data: Dataset, ctx: Context) -> list[Split]:
        """Training and test positions, for rows that all have a target."""
        rows = real_rows(data)
        if problem := self.objection(data if len(rows) == len(data) else data.take(rows)):
            raise DataError(problem)
        return self._splits(data, rows, ctx)

    def _splits(self, data: Dataset, rows: Ints, ctx: Context) -> list[Split]:
        """`rows` are the positions that may be tested."""
        raise NotImplementedError


class KFold(Plan, id="kfold", title="Cross-validation"):
    """Shuffles the rows into folds, and scores each fold with a model trained on the others.

    Every row is tested once in each repeat.
    """

    folds: int = integer(10, low=2, high=1000, help="How many parts the rows are divided into.")
    stratified: bool = flag(True, help=_STRATIFIED_HELP)
    repeats: int = integer(1, low=1, high=100, help="How many times to shuffle and start again.")

    def _splits(self, data: Dataset, rows: Ints, ctx: Context) -> list[Split]:
        folds = min(self.folds, len(rows))
        if folds < self.folds:
            ctx.note(f"With only {len(rows)} rows for {self.folds} folds, each row is a fold of its own.")
        counts = np.bincount(data.codes[rows]) if data.classes else ()
        if rare := [label for label, n in zip(data.classes, counts, strict=False) if 0 < n < folds]:
            subject = (
                f"The class {listing(rare)} has" if len(rare) == 1 else f"The classes {listing(rare)} have"
            )
            ctx.note(f"{subject} fewer rows than the {folds} folds, so some folds test none of them.")
        if self.repeats > 1:
            ctx.note(f"Each row is tested {self.repeats} times, and counts of rows include every repeat.")
        splits = []
        for repeat in range(self.repeats):
            ctx.check()
            tests = deal(data, rows, folds, self.stratified, ctx.rng("folds", repeat))
            splits += [Split(data, test, repeat) for test in tests]
        return splits


class Holdout(Plan, id="holdout", title="Hold-out"):
    """Trains once, and scores a random share of the rows that was held out."""

    share: float = real(0.3, above=0.0, below=1.0, help="The share of the rows that is held out for scoring.")
    stratified: bool = flag(True, help=_STRATIFIED_HELP)

    def _splits(self, data: Dataset, rows: Ints, ctx: Context) -> list[Split]:
        test = draw_share(data, rows, self.share, self.stratified, ctx.rng("holdout"))
        if data.classes and len(absent := np.setdiff1d(data.codes[rows], data.codes[test])):
            ctx.note(f"No held-out row has the class {listing(data.classes[code] for code in absent)}.")
        return [Split(data, test)]


class LeaveOneOut(Plan, id="leave_one_out", title="Leave one out"):
    """Scores each row with a model trained on all the others.

    It trains as many models as there are rows, so it suits small tables.
    """

    def objection(self, data: Dataset) -> str | None:
        if len(data) > _MOST_SINGLE_ROW_FOLDS:
            return (
                f"{self.title} would train {len(data):,} models, and its limit is "
                f"{_MOST_SINGLE_ROW_FOLDS:,}. Use cross-validation (kfold), which is as reliable here."
            )
        return super().objection(data)

    def caution(self, data: Dataset) -> str | None:
        if len(data) <= _QUICK_SINGLE_ROW_FOLDS:
            return None
        return f"Each model will be trained {len(data):,} times. Cross-validation is far quicker."

    def _splits(self, data: Dataset, rows: Ints, ctx: Context) -> list[Split]:
        return [Split(data, test) for test in rows[:, None]]


class GroupKFold(Plan, id="group_kfold", title="Grouped cross-validation"):
    """Keeps the rows of each group, such as a patient or a site, together in one fold.

    The score then holds for groups that the model has never met. The group column is not used
    as a feature. Tuners, wrappers and early stopping keep the groups together too.
    """

    column: str = column_name(help="The column whose values name the groups.")
    folds: int = integer(5, low=2, high=1000, help="How many parts the groups are divided into.")

    def objection(self, data: Dataset) -> str | None:
        if not self.column:
            return f"{self.title} needs the column that names the groups, such as a patient or a site."
        if self.column not in data:
            nearest = suggestion(self.column, data.names)
            return f"There is no column called {quoted(self.column)} to group by. {nearest}"
        if data.column(self.column).role is Role.TARGET:
            return f"Rows cannot be grouped by the target, {quoted(self.column)}. Choose another column."
        return super().objection(data)

    def usable(self, data: Dataset) -> Dataset:
        if self.column not in data or (column := data.column(self.column)).role is Role.TARGET:
            return data
        role = Role.IGNORED if column.role is Role.FEATURE else column.role
        return data.with_column(self.column, replace(column, role=role, remark=GROUP_REMARK))

    def _splits(self, data: Dataset, rows: Ints, ctx: Context) -> list[Split]:
        values, name = data.values(self.column)[rows], quoted(self.column)
        groups = group_numbers(values)
        folds = min(self.folds, int(groups.max()) + 1)
        if folds < 2:
            raise DataError(
                f"{name} has a single group, so no group is left to score. Choose another column."
            )
        if folds < self.folds:
            ctx.note(f"{name} has only {folds} groups, so there are {folds} folds, not {self.folds}.")
        if missing := int(np.isnan(values).sum()):
            ctx.note(f"{name} is missing in {count(missing, 'row')}, kept together as one group.")
        return [Split(data, test) for test in deal_groups(rows, groups, folds, ctx)]
