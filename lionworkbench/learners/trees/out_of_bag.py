"""Bootstrap samples, and the error on the rows that each of them leaves out."""

import threading
from collections.abc import Callable

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.curves import Track
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import number
from lionworkbench.learners.trees.grower import row_weights, target_unit
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.tree_layout import Links, NodeArrays
from lionworkbench.numerics.tree_walk import add_shares


def bootstrap(weights: Floats, ctx: Context) -> Ints:
    """How often each row is drawn, in as many draws as there are rows that weigh anything."""
    usable = None if weights.all() else np.flatnonzero(weights)
    size = len(weights if usable is None else usable)
    drawn = ctx.rng("bootstrap").integers(size, size=size)
    return np.bincount(drawn if usable is None else usable[drawn], minlength=len(weights))


def error_sentence(error: float | None, classes: bool) -> str:
    if error is None:
        return "There is no out-of-bag error: no row was left out, or resampling made copies of rows."
    return f"Out-of-bag error: {error:.1%}." if classes else f"Out-of-bag RMSE: {number(error)}."


class OutOfBag:
    """Scores each row by the members that did not train on it.

    Members may report from any thread. They are counted in order, so the sums never vary.
    """

    def __init__(self, data: Dataset, noun: str, ctx: Context) -> None:
        self.error: float | None = None
        """The share of wrong classes, or the RMSE."""
        self.errors: dict[int, float] = {}
        """The error so far, by the number of members."""
        # A copy of a row in the sample would give the row away.
        self.possible = data.partner_ids is None or bool((data.partner_ids < 0).all())
        self.possible &= bool(np.diff(np.sort(data.row_ids)).all())
        self._ctx, self._classes, self._unit = ctx, len(data.classes), target_unit(data)
        self._track = Track("out-of-bag error" if data.classes else "out-of-bag RMSE", noun, "out of bag")
        self._y, self._weights = data.y / self._unit, row_weights(data)
        self._sums = np.zeros((len(data), self._classes or 2))
        """Votes for each class; or the sum of the predictions, and their count."""
        self._leaders, self._scored_weights = np.zeros(len(data), np.int64), np.zeros(len(data))
        self._lock, self._counted = threading.Lock(), 0
        self._waiting: dict[int, tuple[Ints, Callable[[], None]]] = {}

    def add_tree(self, member: int, rows: Ints, tree: NodeArrays, leaves: Links) -> None:
        if self._classes:
            self._add(member, rows, lambda: add_shares(tree, leaves, rows, self._sums, self._leaders))
        else:
            self.add_numbers(member, rows, tree.values[leaves])

    def add_votes(self, member: int, rows: Ints, votes: Floats) -> None:
        def count() -> None:
            self._sums[rows] += votes
            self._leaders[rows] = self._sums[rows].argmax(axis=1)

        self._add(member, rows[votes.any(axis=1)], count)

    def add_numbers(self, member: int, rows: Ints, numbers: Floats) -> None:
        answered = ~np.isnan(numbers)
        rows, numbers = rows[answered], numbers[answered] / self._unit

        def count() -> None:
            self._sums[:, 0][rows] += numbers
            self._sums[:, 1][rows] += 1

        self._add(member, rows, count)

    def _add(self, member: int, rows: Ints, count: Callable[[], None]) -> None:
        if not self.possible:
            return
        with self._lock:
            self._waiting[member] = rows, count
            while self._counted in self._waiting:
                self._ctx.check()
                rows, count = self._waiting.pop(self._counted)
                count()
                self._scored_weights[rows] = self._weights[rows]
                self._counted += 1
                self._measure()

    def _measure(self) -> None:
        weight = self._scored_weights.sum()
        if not weight:
            return
        if self._classes:
            self.error = float(self._scored_weights @ (self._leaders != self._y) / weight)
        else:
            residuals = self._sums[:, 0] / np.maximum(self._sums[:, 1], 1) - self._y
            self.error = float(np.sqrt(self._scored_weights @ residuals**2 / weight) * self._unit)
        self.errors[self._counted] = self.error
        self._ctx.record(self._track, self._counted, self.error)
