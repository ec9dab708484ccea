"""Columns in blocks, so that 50,000 short columns cost a few NumPy calls and not a few each."""

from collections.abc import Iterator, Sequence

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.numerics.arrays import Floats, Ints

_CELLS = 200_000


def blocks(arrays: Sequence[Floats], ctx: Context, rows: Ints | None = None) -> Iterator[tuple[int, Floats]]:
    """The position of each block's first array, and a fresh matrix with one array in each row."""
    length = len(rows if rows is not None else arrays[0]) if arrays else 0
    step = max(1, _CELLS // max(length, 1))
    for start in range(0, len(arrays), step):
        ctx.progress(start / len(arrays))
        part = arrays[start : start + step]
        yield start, np.array(part if rows is None else [values[rows] for values in part])
