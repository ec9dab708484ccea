"""Grows the trees of gradient boosting, and adds up what they say."""

import math
import queue
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.boosting_layout import (
    COLUMNS_ABREAST,
    LEAF_FIGURES,
    STRETCH_ENDS,
    SUMS,
    Batch,
    Boosting,
    DescentState,
    TreeRules,
)
from lionworkbench.numerics.design_matrix import Workers
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.tree_layout import (
    BINS,
    CHILD,
    COUNT,
    FEATURE,
    LEAF,
    LEVEL_FIGURES,
    NUMBER,
    START,
    Binned,
    Bytes,
    NodeArrays,
)
from lionworkbench.numerics.tree_walk import walk_scratch

_MOST_COLUMNS_PER_CATEGORY = 16
MOST_LEVELS = _MOST_COLUMNS_PER_CATEGORY * (BINS - 1)
"""Beyond this many of a category's commonest levels, the rest count as missing."""
BYTES_PER_BIN = 32

_ROWS_PER_BLOCK = 4096
# In a smaller table, passing histograms between two cores takes what the second one saves.
_FEWEST_CELLS_TO_ASSIST = 400_000
_BATCHES_ALONE = 3


class StepGrower:
    """Grows trees of Newton steps on one table, from any number of threads."""

    def __init__(
        self, binned: Binned, rules: TreeRules, curved: bool, weighted: bool, monitor: Monitor
    ) -> None:
        features, codes, levels = zip(*_byte_columns(binned, monitor), strict=True)
        by_column = np.array(codes) if (binned.kinds >= 0).any() else binned.codes
        sources, table = np.array(features, np.int64), np.array(levels, np.int32)
        numeric, self._bins = binned.kinds[sources] == NUMBER, np.minimum(binned.bins[sources], BINS)
        self._table = by_column, sources, numeric, table, self._bins, binned.low, binned.high
        many_levels = binned.many_levels[sources]
        self._with_moments = many_levels & (weighted or rules.row_share < 1)
        self._rows, self._places = by_column.shape[1], math.ceil(rules.column_share * len(sources))
        middle = self._rows // 2 if self._rows * self._places >= _FEWEST_CELLS_TO_ASSIST else self._rows
        self._ties = (
            many_levels,
            self._with_moments,
            binned.units,
            binned.by_unit,
            np.array([0, middle, self._rows], np.int64),
        )
        fewest, most = sorted((rules.best_first_thresholds, rules.symmetric_thresholds))
        sizes = np.where(numeric, np.minimum(self._bins, most + 2), self._bins)
        redrawn = self._places < len(sources) or bool((self._bins[numeric] > fewest + 2).any())
        self._rules, self._by_row = (rules, curved, redrawn), None if redrawn else _packed(by_column, monitor)
        self._cells = SUMS * int(np.sort(sizes * (1 + self._with_moments))[-self._places :].sum())
        self._leaves = min(max(rules.best_first_leaves, rules.symmetric_leaves), self._rows)
        self._most_entries = int(sizes[~numeric].max(initial=0))
        self._idle: queue.SimpleQueue[Boosting] = queue.SimpleQueue()
        self._batches_alone, self._seconds_alone, self._pause = 1, 0.0, _BATCHES_ALONE

    def grow(self, state: DescentState, first: int, count: int, losses: Floats, workers: Workers) -> Batch:
        """A descent's trees from number `first` on. Their steps are added to its scores.

        After each round the gradients are taken anew and `losses` gets a row, unless it has none.
        """
        from lionworkbench.numerics.kernels.boosting import add_trees
        from lionworkbench.numerics.kernels.boosting_leaves import BOARD_SIZE

        try:
            work = self._idle.get_nowait()
        except queue.Empty:
            work = self._workspace()
        nodes, entries = 2 * self._leaves * count, self._most_entries * self._leaves * count
        links, keys, roots = (
            np.empty((nodes, 5), np.int32),
            np.empty(entries, np.int32),
            np.empty(count, np.int64),
        )
        trees = Batch(links, np.empty(nodes), keys, np.empty(entries), np.empty(nodes), roots)
        board = np.zeros(BOARD_SIZE, np.int64)

        def take_part(assisting: bool, _: Any) -> tuple[int, int]:
            try:
                return add_trees(state, work, first, trees, losses, board, assisting, workers.stop_flag)
            finally:
                board[-1] = 1

        large = self._rows * self._places >= _FEWEST_CELLS_TO_ASSIST
        assisted, started = large and workers.threads > 1 and not self._batches_alone, time.perf_counter()
        nodes, entries = workers.map(take_part, [False, True] if assisted else [False])[0]
        self._note_time((time.perf_counter() - started) / count, assisted)
        self._idle.put(work)
        workers.check()
        return _cut_off(trees, count, nodes, entries)

    def _note_time(self, seconds: float, assisted: bool) -> None:
        """On a busy machine, two threads only wait for each other. Then ever more trees grow alone."""
        if not assisted:
            self._batches_alone, self._seconds_alone = max(0, self._batches_alone - 1), seconds
        elif seconds > self._seconds_alone:
            self._batches_alone, self._pause = self._pause, 3 * self._pause
        else:
            self._pause = _BATCHES_ALONE

    def _workspace(self) -> Boosting:
        leaves, rows, places = self._leaves, self._rows, self._places
        width = -(-places // COLUMNS_ABREAST) * COLUMNS_ABREAST
        by_row = np.zeros((rows, width), np.uint8) if self._by_row is None else self._by_row
        sizes, many = self._bins[:places], self._with_moments[:places]
        return Boosting(
            *self._table,
            *self._ties,
            *self._rules,
            drawn=np.arange(places),
            merged=np.zeros((width, BINS), np.uint8),
            firsts=np.tile(np.arange(BINS + 1, dtype=np.int32), (places, 1)),
            by_row=by_row,
            by_row_words=by_row.view("<u4"),
            offsets=SUMS * np.cumsum([0, *sizes, *sizes * many, *[0] * COLUMNS_ABREAST]),
            weighed=np.append(np.argsort(~many, kind="stable"), many.sum()),
            row_sums=_aligned(rows, SUMS),
            seed=np.empty(1, np.uint64),
            slope=np.empty(1),
            histograms=_aligned(leaves + 1, self._cells),
            totals=np.empty((leaves, 3)),
            gains=np.empty(leaves),
            open_leaves=np.zeros((leaves, LEAF_FIGURES), np.int64),
            stretches=np.zeros((leaves, 2, STRETCH_ENDS), np.int64),
            best_orders=np.empty((leaves, BINS), np.uint32),
            node_sums=np.empty((2 * leaves, 4)),
            pooled=np.empty(SUMS * BINS),
            evidence=np.zeros(BINS * LEVEL_FIGURES),
            rows=np.empty(rows, np.uint32),
            spare=np.empty(rows, np.uint32),
            order=np.empty(BINS, np.uint32),
            ranks=np.empty(BINS),
            sides=np.empty(BINS, np.uint8),
        )


def with_new_rows(binned: Binned, X: Floats, monitor: Monitor) -> Binned:
    """The table with these rows at its end, each number in the nearest bin. No tree may train on them."""
    room = (0, 0), (0, len(X))
    codes, wide = np.pad(binned.codes, room), np.pad(binned.wide, room)
    old = binned.codes.shape[1]
    for feature, kind in enumerate(binned.kinds):
        monitor.check()
        values = X[:, feature]
        if kind == NUMBER:
            values = np.where(np.isnan(values), np.nan, np.searchsorted(bin_edges(binned, feature), values))
        own = codes[feature] if kind < 0 else wide[kind]
        own[old:] = np.minimum(np.fmax(values + 1, 0), binned.bins[feature] - 1)
    by_unit = np.append(binned.by_unit, np.arange(old, old + len(X), dtype=np.uint32))
    return binned._replace(codes=codes, wide=wide, by_unit=by_unit)


def bin_edges(binned: Binned, feature: int) -> Floats:
    """The middles of the gaps between a number's bins. A value on an edge belongs to the lower bin."""
    last = max(1, binned.bins[feature] - 1)
    below, above = binned.high[feature, 1:last], binned.low[feature, 2 : last + 1]
    middles = below / 2 + above / 2
    return np.where((below <= middles) & (middles < above), middles, below)


def _packed(by_column: Bytes, monitor: Monitor) -> Bytes:
    columns, rows = by_column.shape
    by_row = np.zeros((rows, -(-columns // COLUMNS_ABREAST) * COLUMNS_ABREAST), np.uint8)
    for first in range(0, rows, _ROWS_PER_BLOCK):
        monitor.check()
        by_row[first : first + _ROWS_PER_BLOCK, :columns] = by_column[:, first : first + _ROWS_PER_BLOCK].T
    return by_row


def _aligned(rows: int, columns: int) -> Floats:
    """An empty matrix in which no bin's sums straddle two cache lines."""
    padded = np.empty(rows * columns + SUMS)
    first = -padded.ctypes.data % BYTES_PER_BIN // padded.itemsize
    return padded[first : first + rows * columns].reshape(rows, columns)


def _byte_columns(binned: Binned, monitor: Monitor) -> Iterator[tuple[int, Bytes, Ints]]:
    """Each column's feature, codes and levels. In a part of a wide category, other levels are bin 0."""
    for feature, kind in enumerate(binned.kinds):
        if kind < 0:
            yield feature, binned.codes[feature], np.arange(BINS) - 1
            continue
        counts = np.bincount(binned.wide[kind], minlength=binned.bins[feature])[1:]
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        for first in range(0, len(commonest), BINS - 1):
            monitor.check()
            levels, recoded = (
                np.sort(commonest[first : first + BINS - 1]),
                np.zeros(len(counts) + 1, np.uint8),
            )
            recoded[levels + 1] = np.arange(1, len(levels) + 1)
            yield feature, recoded[binned.wide[kind]], np.pad(levels, (1, BINS - 1 - len(levels)))


def _cut_off(trees: Batch, count: int, nodes: int, entries: int) -> Batch:
    arrays: tuple[Any, ...] = trees
    ends = nodes, nodes, entries, entries, nodes, count
    return Batch(*(array[:end].copy() for array, end in zip(arrays, ends, strict=True)))


def first_trees(trees: Batch, count: int) -> Batch:
    if count == len(trees.roots):
        return trees
    links = trees.links[: trees.roots[count]]
    return _cut_off(trees, count, len(links), (links[:, START] + links[:, COUNT]).max(initial=0))


def join_trees(batches: Sequence[Batch]) -> Batch:
    nodes, entries, trees = np.array([(len(b.links), len(b.keys), len(b.roots)) for b in batches], np.int64).T
    joined, firsts = Batch(*map(np.concatenate, zip(*batches, strict=True))), np.cumsum(nodes) - nodes
    joined.links[:, CHILD] += np.repeat(firsts, nodes) * (joined.links[:, FEATURE] != LEAF)
    joined.links[:, START] += np.repeat(np.cumsum(entries) - entries, nodes) * (joined.links[:, COUNT] > 0)
    return joined._replace(roots=joined.roots + np.repeat(firsts, trees))


def summed_scores(nodes: NodeArrays, roots: Ints, start: Floats, X: Floats, monitor: Monitor) -> Floats:
    """Scores by rows: `start`, plus the leaves of the trees, which take the scores in turn."""
    from lionworkbench.numerics.kernels.boosted_scores import add_leaves

    scores = np.repeat(start[:, None], len(X), axis=1)
    rows = max(1, min(len(X), _ROWS_PER_BLOCK))
    leaves = np.empty(rows, np.int32)
    add_leaves(X, *nodes, walk_scratch(rows), np.ravel(roots), leaves, scores, monitor.stop_flag)
    monitor.check()
    return scores
