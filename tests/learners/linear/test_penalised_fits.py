import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from lionworkbench import Dataset, Lasso, Pipeline, Ridge
from tests.generated import blobs, plane


def uneven(rows, features, seed=0):
    """Correlated features on unequal scales, of which the first three matter."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1))
    y = Z[:, :3] @ [3.0, -2.0, 1.0] + 7 + 0.3 * rng.normal(size=rows)
    return Dataset.from_arrays(Z * rng.uniform(0.5, 4, features) + 10, y)


@pytest.mark.parametrize("shape", [(100, 8), (30, 200), (5000, 300)])
@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (Ridge(3.0), linear_model.Ridge(3.0)),
        (Lasso(0.1), linear_model.Lasso(0.1, tol=1e-12, max_iter=100_000)),
    ],
    ids=["ridge", "lasso"],
)
def test_weighted_fits_match_scikit_learn(ours, peer, shape):
    data = uneven(*shape)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(data))
    found = ours.fit(data.with_weights(weights)).predictor
    peer.fit(data.X, data.y, sample_weight=weights)
    np.testing.assert_allclose(found.weights[:, 0], peer.coef_, atol=1e-7)
    assert found.intercepts[0] == pytest.approx(peer.intercept_, abs=1e-5)
    assert ((found.weights[:, 0] == 0) == (peer.coef_ == 0)).all()


def test_ridge_classifies_as_scikit_learn_does():
    data = blobs(spread=3)
    expected = linear_model.RidgeClassifier(2.0).fit(data.X, data.codes).decision_function(data.X)
    np.testing.assert_allclose(Ridge(2.0).fit(data).predict(data).scores, expected, atol=1e-12)


def test_ridge_keeps_its_digits_where_the_normal_equations_lose_them():
    x = np.linspace(1, 2, 60)
    X, y = x[:, None] ** np.arange(1, 8), np.sin(3 * x)
    expected = linear_model.Ridge(1e-12, solver="svd").fit(X, y).coef_
    found = Ridge(1e-12).fit(Dataset.from_arrays(X, y)).predictor.weights[:, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@given(st.integers(0, 999), st.integers(3, 40), st.integers(3, 30), st.floats(0.01, 5))
def test_lasso_meets_the_conditions_for_a_minimum(seed, rows, features, penalty):
    data = uneven(rows, features, seed)
    model = Lasso(penalty).fit(data, bare=True)
    weights, residuals = model.predictor.weights[:, 0], data.y - model.predict(data).values
    pulls = data.X.T @ residuals / rows
    assert np.abs(pulls).max() <= penalty + 1e-6
    np.testing.assert_allclose(pulls[weights != 0], penalty * np.sign(weights[weights != 0]), atol=1e-6)


def test_the_lasso_path_matches_scikit_learn():
    data = uneven(100, 6)
    *lines, used = Lasso(0.2).fit(data).describe().views[0].series
    X, y = data.X - data.X.mean(axis=0), data.y - data.y.mean()
    _, expected, _ = linear_model.lasso_path(X, y, alphas=lines[0].x[::-1], tol=1e-10, max_iter=10_000)
    for line in lines:
        np.testing.assert_allclose(
            line.y[::-1], expected[data.schema.feature_names.index(line.name)], atol=1e-3
        )
    assert len(lines) == 6 and used.x.tolist() == [0.2, 0.2]


@pytest.mark.parametrize("shape", [(300, 30), (50, 300)])
def test_the_automatic_penalty_is_sparse_and_follows_the_targets_scale(shape):
    data, recipe = uneven(*shape), Pipeline(learner=Lasso())
    facts = recipe.fit(data).describe().facts
    small = recipe.fit(Dataset.from_arrays(data.X, data.y * 1e-6)).describe().facts
    assert small["penalty"] == pytest.approx(facts["penalty"] * 1e-6)
    assert all(facts["coefficients"][name] for name in ("x1", "x2", "x3"))
    assert facts["kept_features"] < 25


def test_lasso_says_when_the_penalty_leaves_nothing():
    model = Lasso(100).fit(plane())
    assert not model.predictor.weights.any() and "every weight to 0" in model.notes[0]


def test_lasso_settles_on_nearly_collinear_features():
    data = uneven(200, 5)
    noise = np.random.default_rng(1).normal(size=(200, 5))
    X = np.c_[data.X, data.X + 1e-3 * noise]
    model = Lasso(1e-5).fit(Dataset.from_arrays(X, data.y))
    expected = linear_model.LassoLars(1e-5).fit(X, data.y).coef_
    np.testing.assert_allclose(model.predictor.weights[:, 0], expected, atol=1e-3)
    assert not model.notes


@given(st.integers(0, 999))
def test_lasso_gives_no_feature_a_weight_made_of_rounding(seed):
    data = uneven(50, 4, seed)
    weights = (
        Lasso(0.05).fit(Dataset.from_arrays(np.c_[data.X, 1 - data.X], data.y), bare=True).predictor.weights
    )
    assert np.abs(weights[weights != 0]).min() > 1e-12
