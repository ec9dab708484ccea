"""Cuts reach the tails of a number, and the exact place of a jump."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from lionworkbench import Context, Dataset, Tree, parse
from lionworkbench.learners.trees.grower import bin_features

LEARNERS = ["tree", "tree(pruning=validated)", "forest(trees=15)", "gradient_boosting", "additive"]


def payments(rows, seed, sign=1):
    """The features, and whether the amount is among the 0.15% that lie furthest out."""
    X = np.random.default_rng(seed).normal(size=(rows, 3))
    return np.column_stack([sign * np.exp(3 + X[:, 0]), X[:, 1:]]), X[:, 0] > 2.968


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("text", LEARNERS)
def test_a_class_in_the_far_tail_is_found(text, sign):
    data, new = (Dataset.from_arrays(*payments(rows, rows, sign)) for rows in (20_000, 40_000))
    assert f1_score(new.y, parse(text).fit(data, bare=True).predict(new).estimates) > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_the_default_forest_finds_it_whatever_rows_it_draws(seed):
    data, new = (Dataset.from_arrays(*payments(rows, rows)) for rows in (20_000, 40_000))
    assert f1_score(new.y, parse("forest").fit(data, seed, bare=True).predict(new).estimates) > 0.98


@pytest.mark.parametrize("text", LEARNERS)
def test_a_jump_of_a_number_in_the_far_tail_is_found(text):
    (X, far), (new_X, new_far) = payments(20_000, 0), payments(40_000, 1)
    model = parse(text).fit(Dataset.from_arrays(X, 100.0 * far + X[:, 1]))
    said = model.predict(Dataset.from_arrays(new_X, np.zeros(len(new_X)))).estimates
    assert f1_score(new_far, said > 50) > 0.95


@pytest.mark.parametrize("text", LEARNERS[1:])
def test_it_is_found_among_as_many_stray_labels(text):
    (X, far), new = payments(8000, 0), Dataset.from_arrays(*payments(40_000, 1))
    data = Dataset.from_arrays(X, far | (np.arange(8000) % 700 == 0))
    assert f1_score(new.y, parse(text).fit(data, bare=True).predict(new).estimates) > 0.8


@given(st.integers(1, 19_999), st.booleans())
def test_a_clean_jump_is_cut_exactly_wherever_it_lies(below, regression):
    x = np.random.default_rng(0).permutation(20_000) * 1.0
    data = Dataset.from_arrays(x[:, None], 1.0 * (x >= below) if regression else x >= below)
    assert Tree(max_depth=1).fit(data).predictor.nodes.values[0] == below - 0.5


@given(st.integers(0, 10**6), st.integers(260, 5000), st.sampled_from([0, 2, 20]))
def test_the_bins_are_in_order_and_hold_their_own_ends(seed, rows, classes):
    rng = np.random.default_rng(seed)
    x = np.round(rng.standard_t(2, rows), rng.integers(1, 5))
    y = np.digitize(x, np.sort(rng.standard_t(2, 19))) % (classes or 5)
    x[rng.random(rows) < 0.05] = np.nan
    binned = bin_features(Dataset.from_arrays(x[:, None], y if classes else 1.0 * y), Context())
    codes, low, high, bins = binned.codes[0], binned.low[0], binned.high[0], binned.bins[0]
    assert np.array_equal(codes == 0, np.isnan(x)) and (high[1 : bins - 1] < low[2:bins]).all()
    assert all((x[codes == b].min(), x[codes == b].max()) == (low[b], high[b]) for b in range(1, bins))
