"""Divides rows so that no row, copy of it or offspring of it stands on both sides."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.numerics.arrays import Floats, Ints

# A column with this remark travels with the rows, so that validation inside a fit keeps its groups whole too.
GROUP_REMARK = "names the groups that validation keeps together"


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in `data`. It unpacks as `train, test`."""

    data: Dataset
    test: Ints
    repeat: int = 0

    @property
    def train(self) -> Ints:
        """Every row that is unrelated to the test rows. Made on demand, as there may be a split per row."""
        tested = self.data.row_ids[self.test]
        related = np.isin(self.data.row_ids, tested)
        if self.data.partner_ids is not None:
            related |= np.isin(self.data.partner_ids, tested)
        return np.flatnonzero(~related)

    def __iter__(self) -> Iterator[Ints]:
        return iter((self.train, self.test))


def real_rows(data: Dataset) -> Ints:
    """The position of each real row, once, in the order of the row ids."""
    real = np.arange(len(data)) if data.partner_ids is None else np.flatnonzero(data.partner_ids < 0)
    ids = data.row_ids[real]
    return real if (ids[1:] > ids[:-1]).all() else real[np.unique(ids, return_index=True)[1]]


def shuffled(data: Dataset, rows: Ints, stratified: bool, rng: np.random.Generator) -> Ints:
    """The positions in random order; if stratified, one class after another."""
    order = rng.permutation(rows)
    if not (stratified and data.classes):
        return order
    # NumPy sorts small integers by radix, in linear time.
    codes = data.y[order].astype(np.min_scalar_type(len(data.classes)))
    return order[np.argsort(codes, kind="stable")]


def deal(data: Dataset, rows: Ints, folds: int, stratified: bool, rng: np.random.Generator) -> list[Ints]:
    """Deals the rows out like cards, so that fold sizes, and each class's counts, differ by at most 1."""
    order = shuffled(data, rows, stratified, rng)
    return [np.sort(order[fold::folds]) for fold in range(folds)]


def draw_share(data: Dataset, rows: Ints, share: float, stratified: bool, rng: np.random.Generator) -> Ints:
    """A random share of two or more rows: at least one, and never all."""
    wanted = min(max(round(share * len(rows)), 1), len(rows) - 1)
    order = shuffled(data, rows, stratified, rng)
    if not (stratified and data.classes):
        return np.sort(order[:wanted])
    counts = np.bincount(data.y[rows].astype(np.int64))
    exact = counts * (wanted / len(rows))
    taken = np.floor(exact).astype(np.int64)
    # The largest remainders round up, but a class gives up its last row only if nothing else is left.
    priority = np.where(taken + 1 < counts, exact - taken, taken - counts)
    candidates = np.argsort(-priority, kind="stable")
    taken[candidates[counts[candidates] > 0][: wanted - taken.sum()]] += 1
    starts = np.cumsum(counts) - counts
    return np.sort(np.concatenate([order[start : start + n] for start, n in zip(starts, taken, strict=True)]))


def group_numbers(values: Floats) -> Ints:
    """0, 1, 2, ... for the distinct values. Missing values form one group."""
    return np.unique(values, return_inverse=True)[1]


def marked_groups(data: Dataset, rows: Ints) -> Ints | None:
    """The group of each of these rows, if a plan marked a column and they fall in two groups or more."""
    for column in data.columns:
        if column.remark == GROUP_REMARK and (groups := group_numbers(data.values(column.name)[rows])).any():
            return groups
    return None


def draw_groups(rows: Ints, groups: Ints, share: float, rng: np.random.Generator) -> Ints:
    """About a share of the rows, as whole groups: at least one of them, and never all."""
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    taken = np.abs(np.cumsum(sizes[order])[:-1] - share * len(rows)).argmin() + 1
    return np.sort(rows[np.isin(groups, order[:taken])])


def deal_groups(rows: Ints, groups: Ints, folds: int, ctx: Context) -> list[Ints]:
    """Deals whole groups, the largest first, each to the smallest fold so far. Few groups give few folds."""
    sizes = np.bincount(groups)
    folds = min(folds, len(sizes))
    order = ctx.rng("groups").permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    fold_of_group = np.empty(len(sizes), np.int64)
    loads = [(0, fold) for fold in range(folds)]
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        ctx.check()
        load, fold = loads[0]
        fold_of_group[group] = fold
        heapq.heapreplace(loads, (load + size, fold))
    fold_of_row = fold_of_group[groups]
    return [np.sort(rows[fold_of_row == fold]) for fold in range(folds)]
