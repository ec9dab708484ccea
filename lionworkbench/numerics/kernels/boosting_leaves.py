"""Gives a boosting tree's leaves their rows and histograms.

The grower posts each large leaf on a board, as two halves of its rows that write to different places. An
assistant on another thread may claim the second half. The tree is the same whether it does or not.
"""

from typing import Any

from lionworkbench.numerics.arrays import Ints
from lionworkbench.numerics.boosting_layout import (
    END,
    FIRST,
    HEAVIER,
    PLACE,
    REST_END,
    REST_FIRST,
    STRETCH_ENDS,
    SUMS,
    Boosting,
    DescentState,
)
from lionworkbench.numerics.kernels.atomics import add_to_counter, claim_counter, read_counter
from lionworkbench.numerics.kernels.boosting_draws import draw_rows, pack_rows
from lionworkbench.numerics.kernels.boosting_histograms import count_rows
from lionworkbench.numerics.kernels.compiler import helper, stop_requested
from lionworkbench.numerics.kernels.tree_splits import inlined, partition, unsigned, whole

# Posts are numbered, so that a slow assistant cannot claim one that is over.
_POSTED, _CLAIMS, _DONE, _SCORE, _SLOT, _PARENT, _APART, _ENDED = range(8)
BOARD_SIZE = _ENDED + 1
# Handing over a smaller leaf takes longer than counting it.
_FEWEST_CELLS_APART = 60_000
# A helper that does not say otherwise is inlined if its first caller is.
_compiled_once = helper(_nrt=False, forceinline=False)


@inlined
def _part_rows(half: int, small: int, large: int, work: Boosting) -> None:
    """By the question of the leaf in `large`. Its heavier child keeps that slot."""
    leaf, parent, child = work.open_leaves[large], work.stretches[large, half], work.stretches[small, half]
    column = work.by_column[work.drawn[leaf[PLACE]]]
    for at in range(FIRST, STRETCH_ENDS, 2):
        first, end = parent[at], parent[at + 1]
        middle = first + partition(column, work.sides, work.rows[first:end], work.spare[first:end])
        if leaf[HEAVIER]:
            child[at], child[at + 1], parent[at] = first, middle, middle
        else:
            child[at], child[at + 1], parent[at + 1] = middle, end, middle


@_compiled_once
def _fill_halves(first: int, end: int, board: Ints, state: DescentState, work: Boosting, stop: Any) -> None:
    slot, parent, gradients = board[_SLOT], board[_PARENT], state.gradients[board[_SCORE]]
    for half in range(first, end):
        own = work.stretches[slot, half]
        if parent != slot:
            _part_rows(half, slot, parent, work)
        else:
            own[FIRST], own[REST_END] = work.halves[half], work.halves[half + 1]
            own[END] = own[REST_FIRST] = draw_rows(own[FIRST], own[REST_END], gradients, state.fitted, work)
            if work.redrawn:
                pack_rows(work.rows[own[FIRST] : own[END]], work, stop)
        histogram = work.histograms[-1 if half and board[_APART] else slot]
        for i in range(work.offsets[2 * len(work.drawn)] if board[_APART] or not half else 0):
            histogram[unsigned(i)] = 0.0
        count_rows(histogram, work.rows[own[FIRST] : own[END]], work, stop)


@inlined
def fill_leaf(
    slot: int, parent: int, rows: int, score: int, board: Ints, state: DescentState, work: Boosting, stop: Any
) -> None:
    """Moves the lighter child of the leaf in `parent`, which has `rows`, to `slot`. A root is its own parent.

    Only that child is counted. The other keeps its parent's slot, and what is left of the histogram.
    """
    cells, one = work.offsets[2 * len(work.drawn)], whole(1)
    large = rows * len(work.drawn) >= _FEWEST_CELLS_APART and SUMS * rows >= cells
    apart = large and work.halves[1] < work.halves[2]
    board[_SLOT], board[_PARENT], board[_SCORE], board[_APART] = slot, parent, score, apart
    posted = add_to_counter(board, _POSTED, 1) + 1 if apart else 0
    _fill_halves(whole(0), one + (not apart), board, state, work, stop)
    if apart and claim_counter(board, _CLAIMS, posted - 1):
        _fill_halves(one, one + 1, board, state, work, stop)
    elif apart:
        while read_counter(board, _DONE) != posted:
            pass
    counted, second, rest = work.histograms[slot], work.histograms[-1], work.histograms[parent]
    for i in range(cells if apart else 0):
        counted[unsigned(i)] += second[unsigned(i)]
    for i in range(cells if parent != slot else 0):
        rest[unsigned(i)] -= counted[unsigned(i)]


@inlined
def assist(board: Ints, state: DescentState, work: Boosting, stop: Any) -> None:
    """Until the board's last entry is set."""
    seen = 0
    while not (read_counter(board, _ENDED) or stop_requested(stop)):
        posted = read_counter(board, _POSTED)
        if posted != seen and claim_counter(board, _CLAIMS, posted - 1):
            _fill_halves(whole(1), whole(2), board, state, work, stop)
            add_to_counter(board, _DONE, posted - read_counter(board, _DONE))
        seen = posted
