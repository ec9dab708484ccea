"""Cuts a numeric column into bins."""

import numpy as np
from numba import types

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.kernels.compiler import kernel, reads, writes
from lionworkbench.numerics.tree_layout import BINS, Bytes

_F8 = types.float64


@kernel(reads(_F8, 1, "A"), reads(_F8), writes(types.uint8), writes(_F8), writes(_F8), _nrt=False)
def bin_numbers(values: Floats, ordered: Floats, codes: Bytes, low: Floats, high: Floats) -> int:
    """Gives each distinct value a bin if they fit, and else makes bins of about equal counts.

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
            last, held, quota = last + 1, 0, (size - first) / free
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
