"""Mutual information between many pairs of columns."""

import math
from typing import Any

import numpy as np
from numba import types

from lionworkbench.numerics.kernels.compiler import helper, kernel, reads, writes


@helper()
def _count_log_count(count: int, known: Any) -> float:
    return known[count] if count < len(known) else count * math.log2(count)


@kernel(
    reads(types.int32, 2),
    reads(types.int64),
    reads(types.int64),
    types.int64,
    reads(types.float64),
    writes(types.float64),
)
def shared_bits(codes: Any, levels: Any, among: Any, other: int, known: Any, result: Any) -> None:
    """N * I = sum of c log c over the cells, less the same over both margins, plus N log N.

    Row 0 and column 0 of a table take the missing values, and stay out of the sums.
    """
    width, theirs = levels[other] + 1, codes[other]
    height = 1
    for f in among:
        height = max(height, levels[f] + 1)
    table, margin = np.empty(height * width, np.int64), np.empty(width, np.int64)
    for position in range(len(among)):
        ours, height = codes[among[position]], levels[among[position]] + 1
        for cell in range(height * width):
            table[cell] = 0
        for row in range(len(ours)):
            table[np.uint64((ours[row] + 1) * width + theirs[row] + 1)] += 1
        for j in range(width):
            margin[j] = 0
        bits, total = 0.0, 0
        for i in range(1, height):
            across = 0
            for j in range(1, width):
                count = table[i * width + j]
                bits += _count_log_count(count, known)
                margin[j] += count
                across += count
            bits -= _count_log_count(across, known)
            total += across
        for j in range(1, width):
            bits -= _count_log_count(margin[j], known)
        result[position] = max(bits + _count_log_count(total, known), 0.0) / len(ours)
