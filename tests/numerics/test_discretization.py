import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lionworkbench.numerics.discretization import bin_codes, equal_frequency_cuts, equal_width_cuts


def sizes(values, bins):
    values = np.array(values, float)
    return np.bincount(bin_codes(values, equal_frequency_cuts(values, bins))).tolist()


def test_distinct_values_fill_the_bins_evenly():
    assert sizes(np.exp(np.arange(100)), 4) == [25] * 4


def test_a_rare_value_among_few_keeps_its_own_bin():
    assert sizes([0] * 97 + [1, 2, 3], 4) == [97, 1, 1, 1]


def test_a_dominant_value_is_set_apart_wherever_it_lies():
    assert sizes([*range(5), *[9] * 95], 3) == [5, 95]
    assert sizes([*[-9] * 95, *range(5)], 3) == [95, 5]


def test_adjacent_floats_are_told_apart():
    low = np.nextafter(1.0, 2.0)
    assert sizes([low, np.nextafter(low, 2.0)], 2) == [1, 1]


def test_equal_widths_ignore_the_frequencies():
    assert equal_width_cuts(np.array([0, 1, 1, np.nan, 8]), 4).tolist() == [2, 4, 6]


@given(st.lists(st.floats(allow_infinity=False) | st.integers(0, 3), min_size=1), st.integers(2, 8))
def test_bins_follow_the_order_of_values_and_none_is_empty(values, bins):
    values = np.sort(np.array(values, float))
    cuts = equal_frequency_cuts(values, bins)
    codes, present = bin_codes(values, cuts), ~np.isnan(values)
    assert (codes[~present] == -1).all()
    assert (np.diff(codes[present]) >= 0).all()
    assert len(cuts) < bins
    assert not present.any() or set(codes[present]) == set(range(len(cuts) + 1))
