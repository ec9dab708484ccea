"""Rows that a learner sets aside, to see how far it should fit the others and how wrong it will be."""

from collections.abc import Iterator

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.core.pipeline import steps_behind
from lionworkbench.evaluation.splits.inner import inner_splits
from lionworkbench.evaluation.splits.splitting import real_rows
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.whole_numbers import distinct_ids

# A table with a rare class tells about as much as a balanced one with this many rows for each rare one.
_ROWS_PER_RARE_ROW = 4


class HeldOut:
    """As few of the folds as hold out `enough` rows, the latest first. They obey the ties between rows.

    There are none if no row can be spared.
    """

    def __init__(self, data: Dataset, folds: int, enough: int, ctx: Context) -> None:
        self._data, self._folds, held = data, [], 0
        try:
            splits = inner_splits(data, folds, ctx.child("held out", quiet=True))
        except FitError:
            return
        for train, test in reversed(splits[-folds:]):
            self._folds.append((train, test))
            held += _worth(data, test)
            if held >= enough:
                break

    def __len__(self) -> int:
        return len(self._folds)

    def tables(self, ctx: Context) -> list[tuple[Dataset, Dataset]]:
        return [(self._data.take(train, ctx), self._data.take(test, ctx)) for train, test in self._folds]

    def divide(self, weights: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each fold with weight on both sides: its training rows' weights, and its held-out rows'."""
        scored = self._in_training_shares(weights)
        for train, test in self._folds:
            fitted, held = np.zeros((2, len(weights)))
            fitted[train], held[test] = weights[train], scored[test]
            if fitted.any() and held.any():
                yield fitted, held

    def _in_training_shares(self, weights: Floats) -> Floats:
        """Only real rows are held out, so after oversampling each stands for its class's added rows too."""
        data = self._data
        if not data.classes or len(real := real_rows(data)) == len(data):
            return weights
        codes, classes = data.codes, len(data.classes)
        own = np.bincount(codes[real], weights[real], classes)
        return weights * (np.bincount(codes, weights, classes) / np.where(own > 0, own, 1.0))[codes]


def steps_saw_the_target(data: Dataset) -> bool:
    """Whether every row's target helped to prepare the table, so that no row of it is new to a model."""
    return any(step.reads_target for step in steps_behind(data))


def _worth(data: Dataset, rows: Ints) -> int:
    """How many independent and telling rows these are."""
    worth = len(rows) if data.units is None else len(distinct_ids(data.units[rows]))
    if data.classes:
        worth = min(worth, _ROWS_PER_RARE_ROW * (len(rows) - int(np.bincount(data.codes[rows]).max())))
    return worth
