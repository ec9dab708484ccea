import numpy as np
import pytest
from sklearn import feature_selection, linear_model
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

import lionworkbench as lw
from lionworkbench.evaluation.splits.inner import inner_folds
from tests.generated import blobs, mixed, plane, table


def sparse_plane(rows=120, features=8):
    """Only x2, x5 and x7 matter, in that order, and the columns have unlike units."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, features))
    y = 5 * X[:, 1] - 3 * X[:, 4] + 2 * X[:, 6] + 0.3 * rng.normal(size=rows)
    return lw.Dataset.from_arrays(X * 10.0 ** (np.arange(features) % 4), y)


def noise(rows, features, seed=0):
    return lw.Dataset.from_arrays(
        np.random.default_rng(seed).normal(size=(rows, features)), np.arange(rows) % 2
    )


def selection(step, data):
    return step.fit(data, lw.Context())


def splits(data):
    return [(train.row_ids, test.row_ids) for train, test in inner_folds(data, 5, lw.Context())]


def test_select_keeps_the_best_in_the_tables_order():
    data = sparse_plane()
    chosen = selection(lw.Select(lw.Pearson(), 2), data)
    assert chosen.kept == ("x2", "x5")
    assert chosen.apply(data).names == ("x2", "x5", "y")


def test_select_says_when_its_ranker_scores_nothing():
    with pytest.raises(lw.FitError, match="adjusted_gain instead"):
        selection(lw.Select(lw.Pearson(), 2), blobs())


def test_new_rows_need_only_the_selected_columns():
    data = sparse_plane()
    model = lw.Pipeline((lw.Select(lw.Pearson(), 2),), lw.Ridge()).fit(data)
    narrow = data.keep_features(["x2", "x5"])
    np.testing.assert_array_equal(model.predict(narrow).values, model.predict(data).values)


def test_selection_from_pure_noise_scores_as_chance():
    recipe = lw.Pipeline((lw.Select(lw.Pearson(), 20),), lw.Logistic())
    assert lw.evaluate(recipe, noise(100, 2000), plan=lw.KFold(folds=5)).metrics["accuracy"] < 0.65


@pytest.mark.parametrize(("kind", "direction"), [(lw.Forward, "forward"), (lw.Backward, "backward")])
def test_the_search_agrees_with_scikit_learn_on_the_same_folds(kind, direction):
    data, peer = sparse_plane(), linear_model.LinearRegression()
    ours = selection(kind(lw.LeastSquares(), keep=5), data)
    theirs = feature_selection.SequentialFeatureSelector(
        peer, n_features_to_select=5, direction=direction, scoring="neg_mean_squared_error", cv=splits(data)
    ).fit(data.X, data.y)
    assert sorted(ours.kept) == [f"x{j + 1}" for j in theirs.get_support(indices=True)]
    residuals = data.y - cross_val_predict(peer, theirs.transform(data.X), data.y, cv=splits(data))
    assert ours.path[-1].error == pytest.approx(np.sqrt(np.mean(residuals**2)))


@pytest.mark.parametrize(
    "text", ["forward", "forward(order=pearson)", "backward", "rfe", "forward(patience=3)"]
)
def test_it_keeps_the_size_with_the_lowest_error_and_records_the_curve(text):
    model = lw.Pipeline((lw.parse(text),), lw.Baseline()).fit(sparse_plane(), bare=True)
    chosen, (curve,) = model.predictor.transforms[0], model.curves
    assert {"x2", "x5", "x7"} <= set(chosen.kept)
    assert len(chosen.kept) == curve.x[curve.y.argmin()] < 8
    assert curve.y.tolist() == [move.error for move in chosen.path]


@pytest.mark.parametrize("patience", [0, 2])
def test_forward_stops_once_the_error_no_longer_falls(patience):
    chosen = selection(lw.Forward(patience=patience), sparse_plane(features=12))
    assert chosen.kept[:3] == ("x2", "x5", "x7")
    assert len(chosen.path) == len(chosen.kept) + 1 + patience


def test_a_tie_in_the_error_rate_goes_to_the_informative_feature():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 20 == 0
    X = rng.normal(size=(400, 4))
    X[:, 2] += y
    assert selection(lw.Forward(lw.Logistic(), keep=1), lw.Dataset.from_arrays(X, y)).kept == ("x3",)


@pytest.mark.parametrize("text", ["forward(order=pearson, keep=10)", "rfe"])
def test_the_inner_error_is_not_flattered_by_an_earlier_selection(text):
    recipe = lw.Pipeline((lw.Select(lw.Pearson(), 12), lw.parse(text)), lw.Baseline())
    assert recipe.fit(noise(100, 1000)).curves[0].y.mean() > 0.35


def test_rfe_agrees_with_scikit_learn_on_standardized_features():
    data = sparse_plane()
    theirs = feature_selection.RFE(linear_model.Ridge(), n_features_to_select=5)
    theirs.fit(StandardScaler().fit_transform(data.X), data.y)
    expected = tuple(f"x{j + 1}" for j in theirs.get_support(indices=True))
    assert selection(lw.RFE(lw.Ridge(), 5), data).kept == expected


def test_rfe_copes_with_many_features():
    assert selection(lw.RFE(keep=3), sparse_plane(200, 150)).kept == ("x2", "x5", "x7")


def test_rfe_weighs_a_category_whole_or_by_indicator_as_it_is_given():
    data = mixed(regression=True)
    assert selection(lw.RFE(keep=2), data).kept == ("age", "colour")
    encoded = lw.OneHot().fit(data, lw.Context()).apply(data)
    assert selection(lw.RFE(keep=2), encoded).kept == ("age", "colour=red")


def test_rfe_names_learners_that_have_weights():
    with pytest.raises(lw.FitError, match=r"knn gives no weight.*ridge"):
        selection(lw.RFE(lw.KNN(), 2), plane())


@pytest.mark.parametrize(
    "learner",
    [
        "vote(members=[ridge, knn, tree])",
        "adaboost(rounds=3)",
        "bagging(members=3)",
        "svm",
        "mlp(epochs=2)",
        "lwr",
        "polynomial",
    ],
)
def test_rfe_takes_no_other_weights_for_those_of_three_features(learner):
    with pytest.raises(lw.FitError, match="gives no weight for each feature"):
        selection(lw.RFE(lw.parse(learner), 1), blobs(60, features=3, classes=2, spread=5))


@pytest.mark.parametrize("learner", ["ridge", "svm(kernel=linear)", "least_squares"])
def test_rfe_does_not_add_up_the_weights_of_many_levels(learner):
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=1000), [f"s{k}" for k in rng.integers(20, size=1000)]
    data = table("y", shop=shop, x=x, y=0.4 * x + rng.normal(size=1000))
    assert selection(lw.RFE(lw.parse(learner), 1), data).kept == ("x",)


def test_a_search_that_would_explode_is_refused_before_it_starts():
    wide = noise(10, 2000)
    assert "Put select before it" in lw.Pipeline((lw.Forward(),), lw.Ridge()).objection(wide)
    assert "limit is 50,000" in lw.Backward().objection(wide)
    assert lw.Forward(order=lw.MIFS()).objection(wide) is None
    assert "needs a target" in lw.Forward(lw.Logistic()).objection(plane())


@pytest.mark.parametrize("penalty", [0.01, 0.5, 2.5])
def test_lasso_select_keeps_what_scikit_learn_gives_a_weight(penalty):
    data = sparse_plane()
    theirs = linear_model.Lasso(penalty, tol=1e-10).fit(StandardScaler().fit_transform(data.X), data.y)
    assert set(selection(lw.LassoSelect(penalty), data).kept) == {
        f"x{j + 1}" for j in theirs.coef_.nonzero()[0]
    }


def test_lasso_select_never_leaves_a_learner_with_nothing():
    with pytest.raises(lw.FitError, match="Lower its penalty"):
        selection(lw.LassoSelect(100), sparse_plane())
    unrelated = lw.Dataset.from_arrays([[0], [1]] * 10, [0, 0, 1, 1] * 5)
    ctx = lw.Context()
    assert lw.LassoSelect().fit(unrelated, ctx).kept == ("x1",)
    assert "no useful feature" in ctx.notes[-1]
