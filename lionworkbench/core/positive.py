"""Which of two classes is the positive one."""

from dataclasses import replace

import numpy as np

from lionworkbench.core.schema import Column, Role
from lionworkbench.numerics.arrays import Floats

_POSITIVE_LABELS = ("yes", "true", "1", "1.0", "1,0", "+1", "y", "positive")


def with_positive_class(column: Column, values: Floats) -> Column:
    """Settles the positive class once, so that it cannot differ from fold to fold."""
    if column.role is not Role.TARGET or len(column.levels) != 2:
        return column if column.positive is None else replace(column, positive=None)
    if column.positive in column.levels:
        return column
    by_folded = {level.casefold(): level for level in column.levels}
    rarer = column.levels[int(np.count_nonzero(values == 1) <= np.count_nonzero(values == 0))]
    return replace(column, positive=next((by_folded[x] for x in _POSITIVE_LABELS if x in by_folded), rarer))
