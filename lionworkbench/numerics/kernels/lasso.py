"""Coordinate descent for the LASSO."""

from numba import types

from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.kernels.compiler import kernel, reads, writes


@kernel(
    reads(types.float64, 2),
    reads(types.float64),
    writes(types.float64),
    writes(types.float64),
    types.float64,
    types.int64,
)
def sweep_coordinates(
    gram: Floats, thresholds: Floats, weights: Floats, pulls: Floats, tolerance: float, sweeps: int
) -> bool:
    """Updates `weights` and `pulls`, which is X'(y - Xw) / n. True once no weight moves by `tolerance`."""
    size = len(weights)
    for _ in range(sweeps):
        largest = 0.0
        for j in range(size):
            best = pulls[j] + gram[j, j] * weights[j]
            shrunk = max(best - thresholds[j], 0.0) + min(best + thresholds[j], 0.0)
            change = shrunk / gram[j, j] - weights[j]
            if change != 0.0:
                weights[j] = shrunk / gram[j, j]
                largest = max(largest, abs(change))
                for k in range(size):
                    pulls[k] -= change * gram[j, k]
        if largest <= tolerance:
            return True
    return False
