"""Tells a level that training never saw from a blank, which may mean something.

Both are NaN, so whatever does not ask takes both as missing. They differ in the NaN's spare bits,
as NA and NaN do in R, and those survive every copy of the value.
"""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Mask

_BITS = np.int64(0x7FF8_0000_0000_0001)
UNSEEN = float(_BITS.view(np.float64))


def is_unseen(values: Floats) -> Mask:
    return values.view(np.int64) == _BITS
