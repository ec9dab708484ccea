"""The training and test tables that every compared model and every diagnosis shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset, require_dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.learner import labelled_rows
from lionworkbench.core.matching import true_answers
from lionworkbench.core.spec_text import as_spec
from lionworkbench.core.wording import count, quoted
from lionworkbench.evaluation.plans import KFold, Plan
from lionworkbench.evaluation.splitting import Split
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.memory import release_free_memory

_Result = TypeVar("_Result")

# Each running fold holds a few copies of the table, so past this size they take turns.
_MOST_CELLS_IN_PARALLEL = 20_000_000


@dataclass(frozen=True)
class Division:
    """One fold's tables."""

    index: int
    train: Dataset
    test: Dataset
    truth: Floats
    repeat: int = 0


class Design:
    """The folds of a plan, or else one division into the data and a separate test table."""

    def __init__(self, data: Dataset, plan: Plan | str | None, test: Dataset | None, ctx: Context) -> None:
        for table in (data,) if test is None else (data, test):
            require_dataset(table)
        plan = KFold() if plan is None else as_spec(plan, Plan)
        self.data = labelled_rows(plan.usable(data), ctx)
        self.plan = plan if test is None else None
        if self.data.classes and np.count_nonzero(self.data.class_counts()) < 2:
            name, only = self.data.schema.target.name, self.data.classes[int(self.data.y[0])]
            raise DataError(
                f"Every row has the class {quoted(only)} in {quoted(name)}, so there is nothing to tell "
                "apart. Choose another target."
            )
        self._parts: list[Split | Division] = (
            [*plan.splits(self.data, ctx.child("plan"))] if test is None else [self._separate(test, ctx)]
        )

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def parallel(self) -> bool:
        return len(self.data) * len(self.data.columns) <= _MOST_CELLS_IN_PARALLEL

    def map(self, work: Callable[[Division, Context], _Result], ctx: Context) -> list[_Result]:
        """`work` for each fold, whose tables exist only meanwhile and whose notes and curves stay its own."""
        return ctx.map(
            lambda index, fold_ctx: work(self._division(index, fold_ctx), fold_ctx),
            range(len(self)),
            name="fold",
            quiet=True,
            parallel=self.parallel,
        )

    def _division(self, index: int, ctx: Context) -> Division:
        part = self._parts[index]
        if isinstance(part, Division):
            return part
        if not self.parallel:
            release_free_memory()
        train, test = (self.data.take(rows, ctx) for rows in part)
        return Division(index, train, test, test.y, part.repeat)

    def _separate(self, test: Dataset, ctx: Context) -> Division:
        schema = self.data.schema
        truth = true_answers(test, schema, ctx)
        if truth is None:
            raise DataError(
                f"The test data lacks the target, {quoted(schema.target.name)}, to score against."
            )
        known = ~np.isnan(truth)
        if not known.any():
            raise DataError(f"No test row has a value for the target, {quoted(schema.target.name)}.")
        if not known.all():
            ctx.note(f"Left out of scoring: {count(int((~known).sum()), 'test row')} with no known target.")
            test, truth = test.take(known), truth[known]
        return Division(0, self.data, test, truth)
