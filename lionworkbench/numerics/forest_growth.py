"""Grows the trees of a random forest a batch at a time, each batch without the interpreter lock."""

import functools
import itertools
import queue

import numpy as np
from numpy.typing import NDArray

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.forest_layout import (
    CANDIDATES_ABREAST,
    LISTS,
    MOST_CLASSES,
    MOST_ROWS,
    MOST_TASKS,
    MOVE_FIGURES,
    PLACES,
    ROWS_MOVED_ABREAST,
    SMALL_NODE,
    STRETCH,
    TASK_FIGURES,
    ForestScratch,
    ForestTable,
    TreeBatch,
)
from lionworkbench.numerics.monitor import Monitor
from lionworkbench.numerics.tree_layout import BINS, ENTROPY, LEVEL_FIGURES, Binned, Links, NodeArrays, Rules

_ROWS_PER_BATCH, _MOST_TREES_PER_BATCH = 120_000, 10
_CELLS_PER_BLOCK = 200_000


class ForestGrower:
    """Serves any number of threads. All rows weigh the same, and each question is about one feature."""

    @staticmethod
    def suits(binned: Binned, rules: Rules) -> bool:
        small = binned.codes.shape[1] <= MOST_ROWS and rules.classes <= MOST_CLASSES
        return small and rules.criterion != ENTROPY and not (binned.kinds >= 0).any()

    def __init__(
        self, binned: Binned, y: Floats, unit: float, rules: Rules, groups: Ints | None, monitor: Monitor
    ) -> None:
        """A leaf predicts `unit * y`. `groups`, numbered from 0, are drawn whole."""
        codes, step = np.empty(binned.codes.shape[::-1], np.uint8), 1 + _CELLS_PER_BLOCK // len(binned.bins)
        for first in range(0, len(y), step):
            monitor.check()
            codes[first : first + step] = binned.codes[:, first : first + step].T
        drawn_whole = np.array([] if groups is None else groups, np.int64)
        self._table, self._unit, self._rules = ForestTable(codes, *binned[2:], y, drawn_whole), unit, rules
        self._idle: queue.SimpleQueue[tuple[ForestScratch, TreeBatch]] = queue.SimpleQueue()
        self.trees_per_batch = min(max(1, _ROWS_PER_BATCH // len(y)), _MOST_TREES_PER_BATCH)

    def grow(self, seeds: NDArray[np.uint64], monitor: Monitor) -> TreeBatch:
        """A tree for each of at most `trees_per_batch` seeds."""
        from lionworkbench.numerics.kernels.forest_growth import grow_trees

        try:
            work, room = self._idle.get_nowait()
        except queue.Empty:
            work, room = self._scratch(), self._room()
        while not grow_trees(seeds, self._unit, self._rules, self._table, work, room, monitor.stop_flag):
            monitor.check()
            entries = 2 * len(room.keys)
            room = room._replace(keys=np.empty(entries, np.int32), amounts=np.empty(entries))
        nodes, entries, left_out = room.ends[len(seeds)].tolist()
        ends = nodes, nodes, entries, entries, len(seeds) + 1, left_out, left_out, len(seeds)
        batch = TreeBatch._make(np.array(array[:end]) for array, end in zip(room, ends, strict=True))  # type: ignore[index]
        self._idle.put((work, room))
        return batch

    def _room(self) -> TreeBatch:
        trees, (rows, features) = self.trees_per_batch, self._table.codes.shape
        nodes = 2 * rows * trees
        return TreeBatch(
            links=np.empty((nodes, 5), np.int32),
            values=np.empty(nodes),
            keys=np.empty(nodes + 2 * BINS, np.int32),
            amounts=np.empty(nodes + 2 * BINS),
            ends=np.zeros((trees + 1, 3), np.int64),
            left_out=np.empty(rows * trees, np.uint32),
            leaves=np.empty(rows * trees, np.int32),
            gains=np.empty((trees, features)),
        )

    def _scratch(self) -> ForestScratch:
        (rows, features), lists = self._table.codes.shape, np.zeros(LISTS, np.float32)
        lists[PLACES : PLACES + STRETCH] = np.arange(STRETCH)
        return ForestScratch(
            random=np.empty(1, np.uint64),
            candidates=np.empty(features, np.int64),
            live=np.zeros(CANDIDATES_ABREAST, np.int64),
            drawn=np.empty(rows, np.int32),
            rows=np.empty(2 * rows, np.uint32),
            amounts=np.empty(2 * rows, np.int64),
            moves=_moves(),
            tasks=np.empty(MOST_TASKS * TASK_FIGURES, np.int64),
            histograms=np.zeros(CANDIDATES_ABREAST * BINS, np.int64),
            sums=np.empty(2 * STRETCH, np.int64),
            lists=lists,
            offsets=np.empty(SMALL_NODE, np.int64),
            weights=np.empty(SMALL_NODE, np.float32),
            residuals=np.empty(SMALL_NODE, np.float32),
            votes=np.empty(BINS * MOST_CLASSES, np.float32),
            shares=np.zeros(MOST_CLASSES, np.float32),
            left=np.empty(MOST_CLASSES, np.float32),
            tally=np.empty(MOST_CLASSES),
            level_sets=np.empty(8, np.int64),
            evidence=np.zeros(BINS * (LEVEL_FIGURES + self._rules.classes)),
        )


@functools.cache
def _moves() -> Links:
    moves = np.zeros((2**ROWS_MOVED_ABREAST, MOVE_FIGURES), np.int32)
    for move, sides in zip(moves, itertools.product((0, 1), repeat=ROWS_MOVED_ABREAST), strict=True):
        rows = sorted(range(ROWS_MOVED_ABREAST), key=lambda row: (sides[row], -row if sides[row] else row))
        move[: 3 * len(rows)] = *(2 * row + half for row in rows for half in (0, 1)), *rows
        move[-1] = sum(sides)
    return moves.ravel()


def trees_of(batch: TreeBatch) -> list[NodeArrays]:
    links, values, keys, amounts = batch[:4]
    ends = batch.ends.tolist()
    return [
        NodeArrays(links[node:last], values[node:last], keys[entry:end], amounts[entry:end])
        for (node, entry, _), (last, end, _) in itertools.pairwise(ends)
    ]
