"""Finds rows that repeat an earlier row."""

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Role
from lionworkbench.core.structure.hashing import among, cell_hashes
from lionworkbench.numerics.arrays import Floats, Ints

_COLUMNS_BETWEEN_SIEVES = 8


def first_copies(data: Dataset, ctx: Context) -> Ints:
    """For each row, the position of the first row that equals it in every column that is not ignored."""
    used = [a for column, a in zip(data.columns, data.arrays, strict=True) if column.role is not Role.IGNORED]
    first = np.arange(len(data))
    pending = first.copy() if data.features else first[:0]
    while len(pending):
        pending, candidates = _alike(used, pending, ctx)
        # A hash only proposes. The rows that it paired wrongly go round again, among themselves.
        equal = np.ones(len(pending), bool)
        for values in used if len(pending) else ():
            ctx.check()
            equal &= _bits(values[pending]) == _bits(values[candidates])
        first[pending[equal]] = candidates[equal]
        pending = pending[~equal]
    return first


def _alike(arrays: list[Floats], rows: Ints, ctx: Context) -> tuple[Ints, Ints]:
    """The rows that share their hash with another, and for each the first row with that hash."""
    hashes, sieve_at = np.zeros(len(rows), np.uint64), _COLUMNS_BETWEEN_SIEVES
    for done, values in enumerate(arrays, start=1):
        ctx.progress(done / len(arrays))
        hashes += cell_hashes(values[rows], done)
        if done in (sieve_at, len(arrays)):
            # Most rows are alone after a few columns, and need not be read any further.
            ordered = np.sort(hashes)
            repeated = ordered[1:][ordered[1:] == ordered[:-1]]
            shared = among(hashes, repeated) if len(repeated) else np.zeros(len(rows), bool)
            rows, hashes, sieve_at = rows[shared], hashes[shared], 4 * sieve_at
            if not len(rows):
                break
    _, earliest, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return rows, rows[earliest[groups]]


def _bits(values: Floats) -> np.ndarray:
    """The same for equal values: for 0 and -0, and for every NaN."""
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
