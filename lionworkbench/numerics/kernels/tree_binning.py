"""Prepares a column for trees: cuts a number into bins, and weighs the levels of a category."""

import numpy as np
from numba import types

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.kernels.compiler import kernel, reads, writes
from lionworkbench.numerics.kernels.level_evidence import credible_share
from lionworkbench.numerics.tree_layout import BINS, Bytes, Indices

_F8, _U4 = types.float64, reads(types.uint32)
# Beside its share of the rows, a bin is charged this much for each factor of e in its distance from an end.
_TAIL_CHARGE = 0.0075


@kernel(reads(_F8, 1, "A"), reads(_F8), writes(types.uint8), writes(_F8), writes(_F8), _nrt=False)
def bin_numbers(values: Floats, ordered: Floats, codes: Bytes, low: Floats, high: Floats) -> int:
    """Gives each distinct value a bin if they fit, and else makes bins of about equal counts.

    Towards both ends the bins shrink, by about half each, down to a single row.

    `ordered` is `values` sorted, with the missing ones last. Returns the number of bins.
    """
    size = len(ordered)
    while size > 0 and np.isnan(ordered[size - 1]):
        size -= 1
    distinct = 1
    for i in range(1, size):
        distinct += ordered[i] != ordered[i - 1]
    for b in range(BINS):
        low[b] = high[b] = np.inf

    last, first, held, quota = 0, 0, 0, 0.0
    while first < size:
        end = first + 1
        while end < size and ordered[end] == ordered[first]:
            end += 1
        free = BINS - 1 - last
        if free > 0 and (distinct <= free or held + (end - first) / 2 > quota):
            left = size - first
            charge = left / size + _TAIL_CHARGE * np.log((1.0 + size) * (1 + left) / (1 + first))
            per_row = 1 / size + _TAIL_CHARGE * (1 / (1 + first) + 1 / (1 + left))
            last, held, quota = last + 1, 0, charge / free / per_row
            low[last] = ordered[first]
        high[last] = ordered[first]
        held += end - first
        distinct -= 1
        first = end

    for i in range(len(values)):
        value, below = values[i], np.uint64(0)
        for shift in range(7, -1, -1):
            step = np.uint64(1 << shift)
            below += step * np.uint64(high[below + step] < value)
        codes[i] = 0 if np.isnan(value) else below + np.uint64(1)
    return last + 1


@kernel(_U4, _U4, reads(_F8), reads(_F8), _U4, types.int64, reads(_F8), writes(_F8), _nrt=False)
def credible_share_in_table(
    codes: Indices,
    rows: Indices,
    y: Floats,
    weights: Floats,
    units: Indices,
    classes: int,
    centres: Floats,
    scratch: Floats,
) -> float:
    return credible_share(False, codes, rows, y, weights, units, classes, centres, scratch)
