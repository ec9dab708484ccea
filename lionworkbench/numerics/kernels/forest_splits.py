"""Finds a forest node's best cut of one feature, by squared error or Gini impurity.

With W the weight on the left, T the node's, and d the left side's summed residuals, a gain is
|d|^2 / (W (T - W)). Two classes are a target of 0 and 1. A gain below 0 means that no cut is allowed.
"""

from typing import Any, NamedTuple

import numba  # noqa: F401  Two threads that enter Numba by different modules deadlock.
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from lionworkbench.numerics.forest_layout import (
    PLACES,
    SORT_KEYS,
    STRETCH,
    TARGET_BITS,
    WEIGHT_SHIFT,
    ForestScratch,
)
from lionworkbench.numerics.kernels.lanes import (
    LANES,
    gather_bytes,
    if_at_most,
    if_equal,
    lane_max,
    lane_sum,
    load,
    nonzero_bits,
    spread,
    store,
)
from lionworkbench.numerics.kernels.tree_splits import inlined, whole
from lionworkbench.numerics.tree_layout import BINS

_MOST_LEVELS_TO_ENUMERATE = 8

Parting = tuple[float, int, int, int, float]
"""The gain; where `lists` holds bins, and a key for each; their number; and the largest key that goes left.

A feature that is constant in the node lists one bin.
"""


class ForestNode(NamedTuple):
    start: int
    end: int
    total: float
    mean: float
    """Of the target, in its whole steps."""
    least: float
    present: int
    """A bit for each class, if there are more than two; else 0."""
    width: int
    """The number of classes, rounded up to whole lanes."""


@inlined
def residual_of(amount: int, node: ForestNode) -> float:
    return (amount & TARGET_BITS) - node.mean * (amount >> WEIGHT_SHIFT)


@inlined
def lay_out_small_node(node: ForestNode, features: int, work: ForestScratch) -> None:
    """Spare lanes repeat the last row, with no weight."""
    for first in range(0, node.end - node.start, LANES):
        for lane in range(LANES):
            at = node.start + first + lane
            amount = work.amounts[min(at, node.end - 1)] * (at < node.end)
            work.offsets[first + lane] = work.rows[min(at, node.end - 1)] * features
            work.weights[first + lane] = amount >> WEIGHT_SHIFT
            work.residuals[first + lane] = residual_of(amount, node)


@inlined
def _sums_up_to(keys: Any, at: int, size: int, only_equal: bool, work: ForestScratch) -> tuple[Any, Any]:
    """For each lane, the weight and the residuals of the rows whose key at `at` is at most the lane's."""
    weight = residual = zero = spread(0.0)
    for first in range(0, size, LANES):
        for lane in range(LANES):
            j = first + lane
            key, own, off = spread(work.lists[at + j]), spread(work.weights[j]), spread(work.residuals[j])
            if only_equal:
                weight += if_equal(key, keys, own, zero)
                residual += if_equal(key, keys, off, zero)
            else:
                weight += if_at_most(key, keys, own, zero)
                residual += if_at_most(key, keys, off, zero)
    return weight, residual


@inlined
def cut_small_node(
    codes: Any, feature: int, numeric: bool, at: int, node: ForestNode, work: ForestScratch
) -> Parting:
    """Tries each row's key as the threshold. A level's key is its mean, and a missing number's 0 or 256."""
    size, none, zero, one = node.end - node.start, spread(-1.0), spread(0.0), spread(1.0)
    first_code = spread(codes[work.offsets[0] + feature])
    varies = gaps = zero
    for first in range(0, size, LANES):
        own = gather_bytes(codes, feature, work.offsets, first)
        store(work.lists, at + first, own)
        varies, gaps = if_equal(own, first_code, varies, one), if_equal(own, zero, one, gaps)
    if not lane_max(varies):
        return -1.0, at, at, whole(1), 0.0
    best, best_at, threshold, keys_at = -1.0, at, 0.0, at
    if not numeric or lane_max(gaps):
        keys_at = at + STRETCH
        for first in range(0, size, LANES):
            own = load(work.lists, at + first)
            if numeric:
                store(work.lists, keys_at + first, if_equal(own, zero, spread(BINS), own))
            else:
                weight, residual = _sums_up_to(own, at, size, True, work)
                store(work.lists, keys_at + first, residual / weight)
    total, least = spread(node.total), spread(node.least)
    while True:
        gains = cuts = none
        for first in range(0, size, LANES):
            own = load(work.lists, keys_at + first)
            weight, residual = _sums_up_to(own, keys_at, size, False, work)
            found = residual * residual / (weight * (total - weight))
            found = if_at_most(least, weight, if_at_most(least, total - weight, found, none), none)
            gains, cuts = if_at_most(found, gains, gains, found), if_at_most(found, gains, cuts, own)
        gain = lane_max(gains)
        if gain > best:
            best, best_at = gain, keys_at
            threshold = lane_max(if_equal(gains, spread(gain), cuts, spread(-np.inf)))
        # Levels with equal means are still parted, by their codes.
        if keys_at == at or (not numeric and best >= 0):
            return best, at, best_at, size, threshold
        keys_at = at


@inlined
def fill_histograms(codes: Any, features: int, live: int, node: ForestNode, work: ForestScratch) -> None:
    """Of up to three candidates, in one pass over the rows."""
    a, histograms = work.live[0], work.histograms
    b, c = work.live[min(1, live - 1)], work.live[live - 1]
    # A read that follows a write waits for its address, so the cells of two rows are found first.
    for i in range(node.start, node.end, 2):
        last = min(i + 1, node.end - 1)
        row, other = work.rows[i] * features, work.rows[last] * features
        amount, more = work.amounts[i], work.amounts[last] * (last - i)
        p, q, r = codes[row + a], codes[row + b], codes[row + c]
        s, t, u = codes[other + a], codes[other + b], codes[other + c]
        histograms[p] += amount
        if live > 1:
            histograms[BINS + q] += amount
        if live > 2:
            histograms[2 * BINS + r] += amount
        histograms[s] += more
        if live > 1:
            histograms[BINS + t] += more
        if live > 2:
            histograms[2 * BINS + u] += more


@inlined
def list_bins(histogram: int, bins: int, at: int, work: ForestScratch) -> int:
    """Moves the occupied bins of a histogram into `lists` and `sums`. Returns how many there are."""
    count = whole(0)
    for first in range(0, bins, 64):
        bits = nonzero_bits(work.histograms, histogram * BINS + first)
        while bits:
            b = first + trailing_zeros(bits)
            work.lists[at + count], work.sums[count] = b, work.histograms[histogram * BINS + b]
            work.histograms[histogram * BINS + b] = 0
            count += 1
            bits &= bits - 1
    return count


@inlined
def _mark(squares: float, weight: float, place: int, node: ForestNode) -> int:
    """A cut's gain and place as one integer, the largest of which is found with no branch."""
    bits = whole(np.float64(squares / (weight * (node.total - weight))).view(np.int64))
    return (bits | 255) - place if min(weight, node.total - weight) >= node.least else -1


@inlined
def _gain_and_place(mark: int) -> tuple[float, int]:
    return np.int64(mark & ~255).view(np.float64) if mark >= 0 else -1.0, 255 - (mark & 255)


@inlined
def _move_left(b: float, weight: float, sign: float, node: ForestNode, work: ForestScratch) -> float:
    """Adds a bin's residuals for each class to `left`, or takes them away. Returns |left|^2."""
    squares = spread(0.0)
    for k in range(0, node.width, LANES):
        own = load(work.votes, whole(b) * node.width + k) - load(work.shares, k) * spread(weight)
        left = load(work.left, k) + spread(sign) * own
        store(work.left, k, left)
        squares += left * left
    return lane_sum(squares)


@inlined
def _clear_left(node: ForestNode, work: ForestScratch) -> None:
    for k in range(0, node.width, LANES):
        store(work.left, k, spread(0.0))


@inlined
def _scan(at: int, sums_at: int, count: int, node: ForestNode, work: ForestScratch) -> int:
    """The `_mark` of the best cut of these bins, taken in their order."""
    best, running = whole(-1), whole(0)
    if node.present:
        _clear_left(node, work)
        for i in range(count - 1):
            weight = work.sums[sums_at + i] >> WEIGHT_SHIFT
            running += weight
            squares = _move_left(work.lists[at + i], float(weight), 1.0, node, work)
            best = max(best, _mark(np.float64(squares), float(running), i, node))
        return best
    for i in range(count - 1):
        running += work.sums[sums_at + i]
        residual = residual_of(running, node)
        best = max(best, _mark(residual * residual, float(running >> WEIGHT_SHIFT), i, node))
    return best


@inlined
def _sort_levels(label: int, at: int, count: int, node: ForestNode, work: ForestScratch) -> None:
    """Lists the bins again a stretch further on, by their mean or by their share of this class."""
    for i in range(count):
        amount = work.sums[i]
        if node.present:
            summed = np.float64(work.votes[whole(work.lists[at + i]) * node.width + label])
        else:
            summed = residual_of(amount, node)
        # The last bits make all keys differ, so counting the smaller ones gives each its place.
        bits = np.float32(summed / (amount >> WEIGHT_SHIFT) + 1e-30).view(np.int32)
        work.lists[SORT_KEYS + i] = np.int32(bits & ~255 | i).view(np.float32)
    for first in range(0, count, LANES):
        own, smaller = load(work.lists, SORT_KEYS + first), spread(0.0)
        for j in range(count):
            smaller += if_at_most(own, spread(work.lists[SORT_KEYS + j]), spread(0.0), spread(1.0))
        store(work.left, 0, smaller)
        for i in range(first, min(count, first + LANES)):
            place = STRETCH + whole(work.left[i - first])
            work.lists[at + place], work.sums[place] = work.lists[at + i], work.sums[i]


@inlined
def _best_subset(at: int, count: int, node: ForestNode, work: ForestScratch) -> Parting:
    """Tries every subset in the order of the Gray code, which moves one level at a time."""
    best, weight = whole(-1), 0.0
    _clear_left(node, work)
    for step in range(1, 1 << (count - 1)):
        moved = trailing_zeros(step)
        sign, own = 1.0 - 2 * (step >> (moved + 1) & 1), float(work.sums[moved] >> WEIGHT_SHIFT)
        weight += sign * own
        squares = _move_left(work.lists[at + moved], own, sign, node, work)
        best = max(best, _mark(np.float64(squares), weight, step, node))
    gain, step = _gain_and_place(best)
    for i in range(count):
        work.lists[at + STRETCH + i] = 1 - ((step ^ step >> 1) >> i & 1)
    return gain, at, at + STRETCH, count, 0.0


@inlined
def cut_bins(numeric: bool, at: int, count: int, node: ForestNode, work: ForestScratch) -> Parting:
    """The best cut of the listed bins, among the same ones as `search_orders` tries."""
    by_mean = not numeric and count > 2
    if by_mean and node.present and count <= _MOST_LEVELS_TO_ENUMERATE:
        return _best_subset(at, count, node, work)
    best, best_at, best_label, shift = whole(-1), at, whole(0), whole(STRETCH if by_mean else 0)
    labels, label = (node.present or 1) if by_mean else whole(0), whole(0)
    while True:
        if labels:
            label = trailing_zeros(labels)
            labels &= labels - 1
            _sort_levels(label, at, count, node, work)
        mark = _scan(at + shift, shift, count - (shift == 1), node, work)
        if mark > best:
            best, best_at, best_label = mark, at + shift, label
        if labels:
            continue
        if label != best_label:
            # The order that was best is made once more.
            best, labels = whole(-1), 1 << best_label
        elif shift == 0 and count > 2 and work.lists[at] == 0:
            # Missing numbers were first, and are now last.
            shift, work.lists[at + count] = whole(1), 0.0
        else:
            gain, place = _gain_and_place(best)
            return gain, best_at, whole(PLACES), count, float(place)
