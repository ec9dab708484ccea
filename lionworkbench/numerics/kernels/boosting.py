"""Grows one boosting tree best leaf first, from histograms of gradients.

The grower posts each step on a board, in two halves that write to different places. An assistant
on another thread may claim the second half. The tree is the same whether it does or not.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.kernels.atomics import add_to_counter, claim_counter, read_counter
from lionworkbench.numerics.kernels.compiler import STOP_FLAG, kernel, reads, stop_requested, writes
from lionworkbench.numerics.kernels.level_evidence import credible_share
from lionworkbench.numerics.kernels.tree_splits import (
    beats,
    called,
    inlined,
    number_sides,
    number_threshold,
    partition,
    sort_by_rank,
    unsigned,
    whole,
)
from lionworkbench.numerics.tree_layout import (
    BINS,
    CHILD,
    COLUMNS_ABREAST,
    COUNT,
    FALLBACK,
    FEATURE,
    LEAF,
    LEVEL_FIGURES,
    START,
    Boosting,
    Indices,
    Links,
    NodeArrays,
)

# What is summed for each row and bin. A fourth, unused, makes one vector instruction of it.
_GRADIENT, _CURVATURE, _WEIGHT, _SUMS = 0, 1, 2, 4
# What is kept for each open leaf.
_NODE, _FIRST, _END, _COLUMN, _BINS_SEEN, _CUT, _HEAVIER = range(7)

# The board. Steps are numbered, so that a slow assistant cannot claim one that is over.
_POSTED, _CLAIMS, _DONE, _STEP, _SLOT, _OTHER, _FROM, _TO, _ASSISTED, _ENDED = range(10)
BOARD_SIZE = _ENDED + 1
_COUNT_ROWS, _FIND_SPLITS = range(2)

_LEAST_CURVATURE = 1e-3
# Draws a rare level's gradient ratio towards 0, so that luck does not decide the order of levels.
_LEVEL_PRIOR = 10.0


@intrinsic
def _add_sums(typing_context: Any, target: Any, index: Any, sums: Any) -> Any:
    """`target[index : index + 4] += sums`, as one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), _SUMS)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        added = ir.Constant(vector, [0.0] * _SUMS)
        for lane in range(len(signature.args[2])):
            added = builder.insert_element(
                added, builder.extract_value(arguments[2], lane), ir.IntType(32)(lane)
            )
        builder.store(builder.fadd(builder.load(pointer, align=8, typ=vector), added), pointer, align=8)

    return types.void(target, index, sums), generate


@called
def _fill(
    histogram: Floats, rows: Indices, groups: tuple[int, int], inputs: Any, work: Boosting, stop: Any
) -> None:
    """Counts a block of rows at a time, into as few columns at a time as stay in the fastest cache."""
    gradients, curvatures, weights = inputs
    codes, offsets, sums, packed = work.by_row, work.offsets, work.sums, work.spare
    for i in range(offsets[COLUMNS_ABREAST * groups[0]], offsets[COLUMNS_ABREAST * groups[1]]):
        histogram[unsigned(i)] = 0.0
    for first in range(0, len(rows), len(sums)):
        if stop_requested(stop):
            return
        block = rows[first : first + len(sums)]
        for i in range(len(block)):
            row, weight = block[i], weights[block[i]]
            sums[i, _GRADIENT], sums[i, _CURVATURE] = gradients[row] * weight, curvatures[row] * weight
            sums[i, _WEIGHT] = weight
        for group in range(groups[0], groups[1]):
            at = offsets[COLUMNS_ABREAST * group :]
            starts = (at[0], at[1], at[2], at[3])
            for i in range(len(block)):
                packed[i] = codes[block[i], group]
            for i in range(len(block)):
                added, bins = (sums[i, 0], sums[i, 1], sums[i, 2], sums[i, 3]), whole(packed[i])
                for k in range(COLUMNS_ABREAST):
                    _add_sums(histogram, starts[k] + _SUMS * (bins >> 8 * k & 255), added)


@inlined
def _scan(
    histogram: Floats, order: Indices, count: int, totals: Floats, least: float, penalty: float
) -> tuple[float, int, float]:
    """The best cut of the bins in this order: the score of its two sides, its place and the weight left."""
    gradient, curvature, weight, best, cut, cut_weight = 0.0, 0.0, 0.0, 0.0, 0, 0.0
    all_gradient, all_curvature, all_weight = totals[_GRADIENT], totals[_CURVATURE], totals[_WEIGHT]
    for i in range(count - 1):
        at = unsigned(_SUMS * order[i])
        gradient += histogram[at]
        curvature += histogram[at + unsigned(_CURVATURE)]
        weight += histogram[at + unsigned(_WEIGHT)]
        left, right = curvature + penalty, all_curvature - curvature + penalty
        score = (gradient**2 * right + (all_gradient - gradient) ** 2 * left) / (left * right)
        if (
            score > best
            and min(weight, all_weight - weight) >= least
            and min(left, right) >= _LEAST_CURVATURE
        ):
            best, cut, cut_weight = score, i + 1, weight
    return best, cut, cut_weight


@inlined
def _weigh_levels(
    histogram: Floats, count: int, column: int, slot: int, inputs: Any, work: Boosting
) -> float:
    """`credible_share` of a category for an open leaf's gradients."""
    mean = work.totals[slot, _GRADIENT] / work.totals[slot, _WEIGHT]
    for i in range(count):
        at = _SUMS * work.order[i]
        work.evidence[work.order[i] * (LEVEL_FIGURES + 1)] = (
            histogram[at] - mean * histogram[at + _WEIGHT]
        ) ** 2
    rows, work.centres[0] = work.rows[work.open_leaves[slot, _FIRST] : work.open_leaves[slot, _END]], mean
    return credible_share(
        False,
        work.by_column[column],
        rows,
        inputs[0],
        inputs[2],
        work.units,
        whole(0),
        work.centres,
        work.evidence,
    )


@called
def _find_split(slot: int, inputs: Any, work: Boosting) -> None:
    """Notes the best question for an open leaf, and its gain."""
    leaf, totals, order, ranks = work.open_leaves[slot], work.totals[slot], work.order, work.ranks
    unsplit = totals[_GRADIENT] ** 2 / (totals[_CURVATURE] + work.penalty)
    # Subtracted histograms leave a trace in bins that are empty.
    trace = 1e-10 * totals[_WEIGHT]
    best, least = unsplit, max(work.min_leaf, trace)
    for column in range(len(work.features) if totals[_WEIGHT] >= 2 * least else 0):
        histogram = work.histograms[slot, work.offsets[column] : work.offsets[column + 1]]
        count = 0
        for b in range(len(histogram) // _SUMS):
            order[unsigned(count)] = b
            count += histogram[_SUMS * b + _WEIGHT] > trace
        numeric = work.numeric[column]
        if not numeric:
            for i in range(count):
                at = _SUMS * order[i]
                prior = _LEVEL_PRIOR * totals[_CURVATURE] / totals[_WEIGHT]
                expected = totals[_GRADIENT] / totals[_CURVATURE]
                ranks[order[i]] = (histogram[at] + prior * expected) / (histogram[at + _CURVATURE] + prior)
            sort_by_rank(order, ranks, count)
        gaps = numeric and count > 1 and order[0] == 0
        for attempt in range(1 + gaps):
            if attempt:
                for i in range(count):
                    order[i] = order[i + 1] if i + 1 < count else 0
            score, cut, weight = _scan(histogram, order, count, totals, least, work.penalty)
            if work.many_levels[column] and beats(score, best):
                score = unsplit + (score - unsplit) * _weigh_levels(
                    histogram, count, column, slot, inputs, work
                )
            # Missing values alone on one side are tried as the last bin.
            if beats(score, best) and not (gaps and attempt == 0 and cut == 1):
                best, leaf[_COLUMN], leaf[_BINS_SEEN], leaf[_CUT] = score, column, count, cut
                leaf[_HEAVIER] = 2 * weight < totals[_WEIGHT]
                for i in range(count):
                    work.best_orders[slot, i] = order[i]
    work.gains[slot] = best - unsplit if best > unsplit else 0.0


@called
def _do_halves(first: int, end: int, board: Ints, inputs: Any, work: Boosting, stop: Any) -> None:
    """Counts rows into SLOT and takes them from OTHER, if that is another; or finds the splits of both."""
    slot, other = board[_SLOT], board[_OTHER]
    if board[_STEP] == _FIND_SPLITS:
        for half in range(first, end):
            _find_split(other if half else slot, inputs, work)
        return
    groups = first * work.by_row.shape[1] // 2, end * work.by_row.shape[1] // 2
    counted, rest = work.histograms[slot], work.histograms[other]
    _fill(counted, work.rows[board[_FROM] : board[_TO]], groups, inputs, work, stop)
    if other != slot:
        for i in range(work.offsets[COLUMNS_ABREAST * groups[0]], work.offsets[COLUMNS_ABREAST * groups[1]]):
            rest[unsigned(i)] -= counted[unsigned(i)]


@called
def _take_step(board: Ints, inputs: Any, work: Boosting, stop: Any) -> None:
    """Does the step on the board: its first half, and the second unless the assistant has claimed it."""
    none, one, two = whole(0), whole(1), whole(2)
    if not read_counter(board, _ASSISTED):
        _do_halves(none, two, board, inputs, work, stop)
        return
    posted = add_to_counter(board, _POSTED, 1) + 1
    _do_halves(none, one, board, inputs, work, stop)
    if claim_counter(board, _CLAIMS, posted - 1):
        _do_halves(one, two, board, inputs, work, stop)
        return
    while read_counter(board, _DONE) != posted:
        pass


@inlined
def _assist(board: Ints, inputs: Any, work: Boosting, stop: Any) -> None:
    add_to_counter(board, _ASSISTED, 1)
    seen = 0
    while not (read_counter(board, _ENDED) or stop_requested(stop)):
        posted = read_counter(board, _POSTED)
        if posted != seen and claim_counter(board, _CLAIMS, posted - 1):
            _do_halves(whole(1), whole(2), board, inputs, work, stop)
            add_to_counter(board, _DONE, posted - read_counter(board, _DONE))
        seen = posted


@inlined
def _write_question(slot: int, entries: int, tree: NodeArrays, work: Boosting) -> int:
    """Writes a leaf's best question into the tree and `sides`. Returns the entries that it takes."""
    leaf, order, sides = work.open_leaves[slot], work.best_orders[slot], work.sides
    column, count, cut, link = leaf[_COLUMN], leaf[_BINS_SEEN], leaf[_CUT], tree.links[leaf[_NODE]]
    link[FEATURE] = work.features[column]
    if work.numeric[column]:
        link[FALLBACK], first_right = number_sides(order, count, cut, leaf[_HEAVIER])
        low, high = work.low[link[FEATURE]], work.high[link[FEATURE]]
        tree.values[leaf[_NODE]], last_left = number_threshold(low, high, whole(order[cut - 1]), first_right)
        for b in range(BINS):
            sides[b] = b > last_left
        sides[0] = link[FALLBACK]
        return 0
    link[FALLBACK] = leaf[_HEAVIER]
    for i in range(count):
        link[FALLBACK] = i >= cut if order[i] == 0 else link[FALLBACK]
    for b in range(BINS):
        sides[b] = link[FALLBACK]
    for i in range(count):
        sides[order[i]] = i >= cut
    link[START] = entries
    for b in range(1, BINS):
        if sides[b] != link[FALLBACK]:
            tree.keys[entries + link[COUNT]], tree.amounts[entries + link[COUNT]] = (
                work.levels[column, b],
                sides[b],
            )
            link[COUNT] += 1
    return whole(link[COUNT])


@inlined
def _open(slot: int, node: int, first: int, end: int, tree: NodeArrays, work: Boosting) -> None:
    leaf, totals, histogram = work.open_leaves[slot], work.totals[slot], work.histograms[slot]
    leaf[_NODE], leaf[_FIRST], leaf[_END] = node, first, end
    link = tree.links[node]
    link[FEATURE], link[CHILD], link[FALLBACK], link[START], link[COUNT] = LEAF, 0, 0, 0, 0
    for k in range(_WEIGHT + 1):
        totals[k] = 0.0
        for at in range(k, work.offsets[1], _SUMS):
            totals[k] += histogram[at]


_F8, _I8, _U4 = writes(types.float64), writes(types.int64), writes(types.uint32)
_MATRIX, _CODES = writes(types.float64, 2), writes(types.uint8, 2)
_BOOSTING = types.NamedTuple(
    (
        *(
            _CODES,
            writes(types.uint32, 2),
            _I8,
            writes(types.boolean),
            writes(types.int32, 2),
            _I8,
            _MATRIX,
            _MATRIX,
        ),
        *(writes(types.boolean), _U4, _U4),
        *(types.float64, types.float64, types.float64),
        *(_MATRIX, _MATRIX, _MATRIX, _F8, writes(types.int64, 2), writes(types.uint32, 2)),
        *(_F8, _F8, _U4, _U4, _U4, _F8, writes(types.uint8)),
    ),
    Boosting,
)
_TREE = types.NamedTuple((writes(types.int32, 2), _F8, writes(types.int32), _F8), NodeArrays)


@kernel(
    *[reads(types.float64)] * 3,
    _BOOSTING,
    _TREE,
    _F8,
    _F8,
    writes(types.int32),
    _I8,
    types.boolean,
    STOP_FLAG,
    _nrt=False,
)
def grow(
    gradients: Floats,
    curvatures: Floats,
    weights: Floats,
    work: Boosting,
    tree: NodeArrays,
    scores: Floats,
    gains: Floats,
    homes: Links,
    board: Ints,
    assisting: bool,
    stop: Any,
) -> tuple[int, int]:
    """Grows a tree, and adds to `scores` and to each feature's `gains`. Returns its nodes and entries.

    `homes` gets each row's leaf. An assistant has its own scratch arrays in `work`, and returns once the
    board's last entry is set.
    """
    rows, histograms, inputs = work.rows, work.histograms, (gradients, curvatures, weights)
    if assisting:
        _assist(board, inputs, work, stop)
        return whole(0), whole(0)
    for i in range(len(rows)):
        rows[i] = work.by_unit[i]
    board[_STEP], board[_SLOT], board[_OTHER], board[_FROM], board[_TO] = _COUNT_ROWS, 0, 0, 0, len(rows)
    _take_step(board, inputs, work, stop)
    leaves, nodes, entries, root = whole(1), whole(1), whole(0), whole(0)
    _open(root, root, root, len(rows), tree, work)
    _find_split(root, inputs, work)
    while leaves < len(histograms) and not stop_requested(stop):
        slot = root
        for other in range(leaves):
            slot = other if work.gains[other] > work.gains[slot] else slot
        if not work.gains[slot] > 0:
            break
        leaf = work.open_leaves[slot]
        first, end = leaf[_FIRST], leaf[_END]
        gains[work.features[leaf[_COLUMN]]] += work.gains[slot]
        entries += _write_question(slot, entries, tree, work)
        tree.links[leaf[_NODE], CHILD] = nodes
        middle = first + partition(work.by_column[leaf[_COLUMN]], work.sides, rows[first:end], work.spare)

        # Only the smaller child is counted. The larger one takes the parent's slot, and what is left of it.
        left, right = (nodes, first, middle), (nodes + 1, middle, end)
        small, large = (left, right) if middle - first <= end - middle else (right, left)
        board[_STEP], board[_SLOT], board[_OTHER] = _COUNT_ROWS, leaves, slot
        board[_FROM], board[_TO] = small[1], small[2]
        _take_step(board, inputs, work, stop)
        for place, child in ((leaves, small), (slot, large)):
            _open(place, child[0], child[1], child[2], tree, work)
        if leaves + 1 < len(histograms):
            board[_STEP] = _FIND_SPLITS
            _take_step(board, inputs, work, stop)
        leaves, nodes = leaves + 1, nodes + 2

    for slot in range(leaves):
        leaf, totals = work.open_leaves[slot], work.totals[slot]
        step = -work.rate * totals[_GRADIENT] / max(totals[_CURVATURE] + work.penalty, _LEAST_CURVATURE)
        tree.values[leaf[_NODE]] = step
        members = rows[leaf[_FIRST] : leaf[_END]]
        for i in range(len(members)):
            scores[members[i]] += step
            homes[members[i]] = leaf[_NODE]
    return nodes, entries
