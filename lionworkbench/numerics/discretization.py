"""Cuts a numeric column into intervals."""

import numpy as np

from lionworkbench.numerics.arrays import Floats, Ints


def equal_frequency_cuts(values: Floats, bins: int) -> Floats:
    """Cuts between neighbouring values, each as near as ties allow to an equal share of the rows.

    A column with no more than `bins` distinct values gets a bin for each.
    """
    ordered = np.sort(values)
    starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(starts) >= bins:
        present = np.searchsorted(ordered, np.nan)
        ideal = np.arange(1, bins) * present / bins
        after = np.clip(np.searchsorted(starts, np.ceil(ideal).astype(np.int64)), 1, len(starts) - 1)
        earlier_is_nearer = ideal - starts[after - 1] < starts[after] - ideal
        starts = np.unique(starts[after - earlier_is_nearer])
    below, above = ordered[starts - 1], ordered[starts]
    middle = below / 2 + above / 2
    # Between two adjacent floats, the middle may round up onto the upper one.
    return np.where(middle < above, middle, below)


def equal_width_cuts(values: Floats, bins: int) -> Floats:
    present = values[~np.isnan(values)]
    if not len(present):
        return np.empty(0)
    low, high, shares = present.min(), present.max(), np.arange(1, bins) / bins
    cuts = np.unique(low + shares * high - shares * low)
    return cuts[cuts < high] if low < high else np.empty(0)


def bin_codes(values: Floats, cuts: Floats) -> Ints:
    """Each value's interval, or -1 if it is missing. A value on a cut goes below it."""
    codes = np.searchsorted(cuts, values)
    codes[np.isnan(values)] = -1
    return codes
