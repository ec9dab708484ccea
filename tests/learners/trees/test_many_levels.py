"""A category with many levels is used as far as it tells something, and no further."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score, roc_auc_score

from lionworkbench import Column, Context, Dataset, Kind, Oversample, Pipeline, Tree, parse
from lionworkbench.core.ties import INDEPENDENT, Ties
from lionworkbench.numerics.boosting import StepGrower
from lionworkbench.numerics.boosting_layout import DescentState, TreeRules
from lionworkbench.numerics.kernels.tree_binning import credible_share_in_table
from lionworkbench.numerics.sharp_edges import Jumps
from lionworkbench.numerics.tree_growth import bin_feature, empty_bins
from lionworkbench.numerics.tree_layout import LEVEL_FIGURES

LEARNERS = [
    "tree",
    "tree(pruning=validated)",
    "forest(trees=30)",
    "gradient_boosting",
    "additive",
    "adaboost",
    "bagging(members=10)",
]


def with_category(X, y, codes):
    data = Dataset.from_arrays(X, y)
    column = Column("shop", Kind.CATEGORICAL, levels=tuple(f"s{i}" for i in range(codes.max() + 1)))
    return data.with_columns([column, *data.columns], [codes.astype(float), *data.arrays]).with_ties(
        INDEPENDENT
    )


def shops(levels, effect, classes, coarse=False, seed=0):
    """1,000 rows to train on, and 3,000 to score."""
    rng = np.random.default_rng(seed)
    X, codes = rng.normal(size=(4000, 3)), rng.integers(0, levels, 4000)
    X = np.sign(X) if coarse else X
    y = 2 * X[:, 0] + X[:, 1] + effect * rng.normal(size=levels)[codes] + rng.normal(size=4000)
    data = with_category(X, y > 1 if classes else y, codes)
    return data.take(slice(1000)), data.take(slice(1000, None))


def benefit(text, data, new):
    """The R² or AUC with the category, less that without it."""

    def score(rows):
        said = parse(text).fit(rows, bare=True).predict(new)
        return roc_auc_score(new.y, said.evidence[:, 1]) if new.classes else r2_score(new.y, said.estimates)

    return score(data) - score(data.keep_features(["x1", "x2", "x3"]))


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(("levels", "coarse"), [(40, False), (300, False), (300, True)])
@pytest.mark.parametrize("text", LEARNERS)
def test_a_useless_one_costs_next_to_nothing(text, levels, coarse, classes):
    assert benefit(text, *shops(levels, 0, classes, coarse)) > -0.02


@pytest.mark.parametrize("levels", [40, 300])
@pytest.mark.parametrize("text", LEARNERS)
def test_a_useful_one_is_used(text, levels):
    assert benefit(text, *shops(levels, 3, False)) > 0.15


@pytest.mark.parametrize("text", ["tree(pruning=validated)", "forest(trees=30)", "gradient_boosting"])
def test_one_that_matters_only_together_with_another_feature_is_used(text):
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(4000, 3)), rng.integers(0, 30, 4000)
    data = with_category(X, np.sign(X[:, 0]) * (1 + 2 * (-1.0) ** codes) + rng.normal(size=4000), codes)
    assert benefit(text, data.take(slice(1000)), data.take(slice(1000, None))) > 0.4


def test_a_subjects_repeated_rows_are_no_evidence_for_its_level():
    rng = np.random.default_rng(0)
    units = rng.permutation(np.repeat(np.arange(200), 5))
    data = with_category(np.zeros((1000, 1)), rng.normal(size=200)[units], rng.integers(0, 60, 200)[units])
    assert Tree().fit(data.with_ties(Ties(units=units))).describe().facts["leaves"] == 1
    assert Tree().fit(data).describe().facts["leaves"] > 1


def test_oversampled_copies_are_no_evidence_for_their_level():
    rng = np.random.default_rng(0)
    data = with_category(np.zeros((1000, 1)), rng.random(1000) < 0.05, rng.integers(0, 100, 1000))
    assert Pipeline((Oversample(),), Tree()).fit(data).describe().facts["leaves"] == 1


@given(st.integers(0, 10**6), st.sampled_from([0, 2, 4]), st.booleans())
def test_the_credible_share_is_its_formula(seed, classes, tied):
    rng = np.random.default_rng(seed)
    codes, weights = rng.integers(0, 12, 300), rng.uniform(0.5, 2, 300)
    units = np.sort(rng.integers(0, 100, 300)) if tied else np.arange(300)
    y = np.where(rng.random(300) < 0.7, codes, rng.integers(0, 12, 300)) % (classes or 12) * 1.0
    targets = np.eye(classes)[y.astype(int)] if classes else y[:, None]
    centres = np.average(targets, axis=0, weights=weights)
    sums = np.zeros((12, 300, len(centres)))
    np.add.at(sums, (codes, units), weights[:, None] * (targets - centres))
    sizes, own = 1.0 * sums.any(axis=2).sum(axis=1), np.square(sums).sum(axis=2)
    explained = np.square(sums.sum(axis=1)).sum(axis=1)
    between = explained @ (1 / sizes)
    variance = 2 * (own.sum(axis=1) ** 2 - np.square(own).sum(axis=1)) @ sizes**-2
    if classes:
        covariance = np.diag(centres) - np.outer(centres, centres)
        variance *= np.square(covariance).sum() / covariance.trace() ** 2
    expected = 1 - (own.sum(axis=1) @ (1 / sizes) + np.sqrt(2 * np.log(12) * variance)) / between

    scratch, rows = np.zeros((12, LEVEL_FIGURES + len(centres))), np.arange(300, dtype=np.uint32)
    scratch[:, 0] = explained
    given_units = units.astype(np.uint32)[: 300 * tied]
    found = credible_share_in_table(
        codes.astype(np.uint32), rows, y, weights, given_units, classes, centres, scratch.ravel()
    )
    assert found == pytest.approx(expected) and not scratch.any()


@pytest.mark.parametrize("rows", [200, 3000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tied_share", [0, 0.3, 1])
def test_boosting_keeps_the_credible_share_of_a_gain(rows, weighted, tied_share):
    rng, ctx = np.random.default_rng(0), Context()
    codes, weights = rng.integers(0, 12, rows), rng.uniform(0.5, 2, rows) if weighted else np.ones(rows)
    units = np.where(rng.random(rows) < tied_share, rng.integers(0, 20, rows), 20 + np.arange(rows))
    y = 5 + codes % 3 * 20 / rows**0.5 + rng.normal(size=rows)
    binned, jumps = empty_bins(rows, [12, None], units if tied_share else None), Jumps(y, 0, weights)
    for feature, values in enumerate((codes * 1.0, np.zeros(rows))):
        bin_feature(binned, feature, values, jumps)

    def gain(table):
        scores, rules = np.zeros((1, rows)), TreeRules(0.1, 0.0, 0.0, 0.0, 1.0, 1.0, 256, 256, 2, 0)
        state = DescentState(y, weights, 0 * weights, False, 0, 0, scores, scores - y, np.empty(8))
        return (
            StepGrower(table, rules, False, weighted, ctx).grow(state, 0, 1, np.empty((0, 2)), ctx).gains[0]
        )

    sums = np.zeros((12, units.max() + 1))
    np.add.at(sums, (codes, units), weights * (y - np.average(y, weights=weights)))
    sizes, squares = 1.0 * np.count_nonzero(sums, axis=1), np.square(sums).sum(axis=1)
    variance = 2 * (squares**2 - (sums**4).sum(axis=1)) @ sizes**-2
    exact = 1 - (squares @ (1 / sizes) + np.sqrt(2 * np.log(12) * variance)) / (
        sums.sum(axis=1) ** 2 @ (1 / sizes)
    )
    share = gain(binned) / gain(binned._replace(many_levels=np.zeros(2, bool)))
    # A large leaf bounds the fourth powers of its untied rows.
    slack = 1e-3 if rows > 256 and tied_share < 1 else 1e-9
    assert 0.5 < exact < 0.99 and exact - slack < share < exact + 1e-9
