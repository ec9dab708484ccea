"""Makes rounds of gradient boosting: measures the loss, and grows a tree on its gradients for each score."""

from typing import Any

from numba import types

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.boosting_layout import (
    CURVATURE,
    END,
    FIRST,
    GRADIENT,
    HEAVIER,
    LEAST_CURVATURE,
    NODE,
    REST_END,
    REST_FIRST,
    SUMS,
    WEIGHT,
    Batch,
    Boosting,
    DescentState,
    TreeRules,
)
from lionworkbench.numerics.kernels.boosting_draws import draw_columns, mixed, slope_of
from lionworkbench.numerics.kernels.boosting_leaves import assist, fill_leaf
from lionworkbench.numerics.kernels.boosting_losses import DESCENT_STATE, measure
from lionworkbench.numerics.kernels.boosting_splits import (
    find_shared_split,
    find_split,
    rows_drawn,
    write_question,
)
from lionworkbench.numerics.kernels.compiler import (
    STOP_FLAG,
    helper,
    kernel,
    stop_requested,
    writes,
)
from lionworkbench.numerics.kernels.tree_splits import inlined, unsigned, whole
from lionworkbench.numerics.tree_layout import CHILD, COUNT, FALLBACK, FEATURE, LEAF, START


@inlined
def _open(slot: int, node: int, parent: float, trees: Batch, work: Boosting) -> None:
    totals, histogram = work.totals[slot], work.histograms[slot]
    work.open_leaves[slot, NODE], link = node, trees.links[node]
    link[FEATURE], link[CHILD], link[FALLBACK], link[START], link[COUNT] = LEAF, 0, 0, 0, 0
    gradient, curvature, weight = 0.0, 0.0, 0.0
    for at in range(0, work.offsets[1], SUMS):
        gradient += histogram[unsigned(at + GRADIENT)]
        curvature += histogram[unsigned(at + CURVATURE)]
        weight += histogram[unsigned(at + WEIGHT)]
    totals[GRADIENT], totals[CURVATURE], totals[WEIGHT], rules = gradient, curvature, weight, work.rules
    pull = rules.smoothing * curvature / weight if weight > 0 else 0.0
    trees.values[node] = (pull * parent - rules.rate * gradient) / max(
        curvature + rules.penalty + pull, LEAST_CURVATURE
    )
    trees.gains[node] = work.gains[slot] = 0.0


@inlined
def _best_leaf(leaves: int, gains: Floats) -> int:
    slot = whole(0)
    for other in range(leaves):
        slot = other if gains[other] > gains[slot] else slot
    return slot


@inlined
def _take_steps(leaves: int, root: int, k: int, trees: Batch, work: Boosting, state: DescentState) -> None:
    """Adds each leaf's step to its rows' scores, and notes its sums on both kinds of rows."""
    scores, gradients, held = state.scores[k], state.gradients[k], state.held
    for slot in range(leaves):
        leaf = work.open_leaves[slot]
        step, held_weight, held_gradient = trees.values[leaf[NODE]], 0.0, 0.0
        for half in range(2):
            own = work.stretches[slot, half]
            for i in range(own[FIRST], own[END]):
                scores[work.rows[unsigned(i)]] += step
            for i in range(own[REST_FIRST], own[REST_END]):
                row = work.rows[unsigned(i)]
                scores[row] += step
                held_weight += held[row]
                held_gradient += held[row] * gradients[row]
        sums = work.node_sums[leaf[NODE] - root]
        sums[0], sums[1] = work.totals[slot, WEIGHT], work.totals[slot, GRADIENT]
        sums[2], sums[3] = held_weight, held_gradient


@inlined
def _confirm_gains(root: int, end: int, trees: Batch, sums: Floats) -> None:
    """Replaces each question's gain by what `confirmed_gains` gives for the gradients."""
    for node in range(end - 1, root - 1, -1):
        if trees.links[node, FEATURE] != LEAF:
            left, right = sums[trees.links[node, CHILD] - root], sums[trees.links[node, CHILD] - root + 1]
            for i in range(4):
                sums[node - root, i] = left[i] + right[i]
            claimed = left[1] / left[0] - right[1] / right[0]
            found = (left[3] * right[2] - right[3] * left[2]) / (left[2] + right[2])
            trees.gains[node] = claimed * found if left[2] > 0 and right[2] > 0 else 0.0


# As a function of its own, all that it calls would be optimised once more, which slows the first launch.
@helper(_nrt=False, inline="always")
def _grow(
    number: int,
    root: int,
    entries: int,
    trees: Batch,
    work: Boosting,
    state: DescentState,
    board: Ints,
    stop: Any,
) -> tuple[int, int]:
    """Grows a descent's tree of this number, from node `root` on. Returns the batch's nodes and entries."""
    (done, k), rules, none = divmod(number, len(state.scores)), work.rules, whole(0)
    symmetric = rules.symmetric_leaves > 0 and (rules.best_first_leaves == 0 or done % 2 == 1)
    most = min(len(work.gains), rules.symmetric_leaves if symmetric else rules.best_first_leaves)
    gradients, work.seed[0] = state.gradients[k], mixed(state.seed, number)
    work.slope[0] = slope_of(gradients, state.fitted) if rules.row_share < 1 else 0.0
    if work.redrawn:
        draw_columns(rules.symmetric_thresholds if symmetric else rules.best_first_thresholds, work)
    fill_leaf(none, none, len(gradients), k, board, state, work, stop)
    _open(none, root, 0.0, trees, work)
    leaves, nodes, widest = whole(1), root + 1, whole(1)
    if not symmetric:
        find_split(none, gradients, work)
    while leaves < most and not stop_requested(stop):
        slot = _best_leaf(leaves, work.gains)
        if symmetric and not work.gains[slot] > 0 and widest < most:
            find_shared_split(leaves, gradients, work)
            slot, widest = _best_leaf(leaves, work.gains), 2 * widest
        if not work.gains[slot] > 0:
            break
        node, heavier = work.open_leaves[slot, NODE], work.open_leaves[slot, HEAVIER]
        parent = trees.values[node]
        entries += write_question(slot, entries, trees, work)
        trees.links[node, CHILD], trees.gains[node] = nodes, work.gains[slot]
        fill_leaf(leaves, slot, rows_drawn(slot, work), k, board, state, work, stop)
        for place, child in ((leaves, nodes + 1 - heavier), (slot, nodes + heavier)):
            _open(place, child, parent, trees, work)
            if not symmetric and leaves + 1 < most:
                find_split(place, gradients, work)
        leaves, nodes = leaves + 1, nodes + 2
    _take_steps(leaves, root, k, trees, work, state)
    if state.judged:
        _confirm_gains(root, nodes, trees, work.node_sums)
    return nodes, entries


_F8, _I8, _U4, _I4 = writes(types.float64), writes(types.int64), writes(types.uint32), writes(types.int32)
_MATRIX, _CODES, _LINKS = writes(types.float64, 2), writes(types.uint8, 2), writes(types.int32, 2)
_FLAGS, _TABLE = writes(types.boolean), writes(types.uint32, 2)
_RULES = types.NamedTuple([types.float64] * 6 + [types.int64] * 4, TreeRules)
_BOOSTING = types.NamedTuple(
    (
        *(_CODES, _I8, _FLAGS, _LINKS, _I8, _MATRIX, _MATRIX, _FLAGS, _FLAGS, _U4, _U4, _I8),
        *(_RULES, types.boolean, types.boolean),
        *(_I8, _CODES, _LINKS, _CODES, _TABLE, _I8, _I8, _MATRIX, writes(types.uint64), _F8),
        *(_MATRIX, _MATRIX, _F8, writes(types.int64, 2), writes(types.int64, 3), _TABLE, _MATRIX),
        *(_F8, _F8, _U4, _U4, _U4, _F8, writes(types.uint8)),
    ),
    Boosting,
)
_BATCH = types.NamedTuple((_LINKS, _F8, _I4, _F8, _F8, _I8), Batch)


@kernel(DESCENT_STATE, _BOOSTING, types.int64, _BATCH, _MATRIX, _I8, types.boolean, STOP_FLAG, _nrt=False)
def add_trees(
    state: DescentState,
    work: Boosting,
    first: int,
    trees: Batch,
    losses: Floats,
    board: Ints,
    assisting: bool,
    stop: Any,
) -> tuple[int, int]:
    """Grows the descent's trees from number `first` on, and returns their nodes and entries.

    `losses` gets a row after each round, unless it has none. An assistant returns once the
    board's last entry is set.
    """
    nodes, entries, scores = whole(0), whole(0), len(state.scores)
    if assisting:
        assist(board, state, work, stop)
        return nodes, entries
    for i in range(len(trees.roots)):
        if stop_requested(stop):
            break
        trees.roots[i] = nodes
        nodes, entries = _grow(first + i, nodes, entries, trees, work, state, board, stop)
        if (i + 1) % scores == 0 and len(losses):
            measure(state, losses[i // scores], stop)
    return nodes, entries
