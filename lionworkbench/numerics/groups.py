"""Rows in groups that are numbered from 0, without gaps."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints


def group_means(matrix: Floats, groups: Ints) -> Floats:
    """Groups by the matrix's columns."""
    sums = np.column_stack([np.bincount(groups, column) for column in matrix.T])
    return sums / np.bincount(groups)[:, None]


def stretches(times: Floats | Ints, count: int) -> Ints:
    """Numbers from 0 for at most `count` spans of time with about equal rows. A moment is never split."""
    earlier = np.searchsorted(np.sort(times), times)
    return np.unique(earlier * count // len(times), return_inverse=True)[1]
