import numpy as np
import pytest
from sklearn import ensemble, tree

import lionworkbench as lw


def problem(classes, rows=1000, seed=0):
    """Few enough distinct values for exact splits, each exact in scikit-learn's float32."""
    rng = np.random.default_rng(seed)
    X = np.clip(np.round(rng.normal(size=(rows, 5)) * 32), -100, 100) / 32
    signal = X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * rng.normal(size=rows)
    return X, np.digitize(signal, np.linspace(-1, 1, classes + 1)[1:-1]) if classes else signal


def assert_same(model, peer, X, tolerance=1e-9):
    said = model.predict(lw.Dataset.from_arrays(X, np.zeros(len(X))))
    if model.classes:
        np.testing.assert_allclose(said.probabilities, peer.predict_proba(X), atol=tolerance)
    else:
        np.testing.assert_allclose(said.estimates, peer.predict(X), atol=tolerance)


def peer_tree(classes, criterion, **settings):
    if classes:
        return tree.DecisionTreeClassifier(criterion=criterion, random_state=0, **settings)
    return tree.DecisionTreeRegressor(random_state=0, **settings)


KINDS = [(0, "gini"), (2, "gini"), (2, "entropy"), (5, "gini"), (5, "entropy")]


@pytest.mark.parametrize(("classes", "criterion"), KINDS)
def test_a_tree_predicts_as_scikit_learn_does(classes, criterion):
    X, y = problem(classes)
    model = lw.Tree(criterion=criterion, max_depth=4, min_leaf=25).fit(lw.Dataset.from_arrays(X, y))
    peer = peer_tree(classes, criterion, max_depth=4, min_samples_leaf=25).fit(X, y)
    assert_same(model, peer, problem(classes, seed=1)[0])
    np.testing.assert_allclose(model.predictor.importances, peer.feature_importances_, atol=1e-9)


@pytest.mark.parametrize(("classes", "criterion"), KINDS)
def test_cost_complexity_pruning_matches_scikit_learn(classes, criterion):
    X, y = problem(classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    learner = lw.Tree(criterion=criterion, pruning="cost_complexity", complexity=0.01)
    model = learner.fit(lw.Dataset.from_arrays(X, y).with_weights(weights))
    at_root = peer_tree(classes, criterion, max_depth=1).fit(X, y, weights).tree_.impurity[0]
    peer = peer_tree(classes, criterion, ccp_alpha=0.01 * at_root).fit(X, y, weights)
    assert model.describe().facts["leaves"] == peer.get_n_leaves() > 3
    assert_same(model, peer, X)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_gradient_boosting_matches_scikit_learn(classes):
    X, y = problem(classes)
    model = lw.GradientBoosting(rounds=10, max_leaves=8).fit(lw.Dataset.from_arrays(X, y))
    kind = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    assert_same(model, kind(max_iter=10, max_leaf_nodes=8, l2_regularization=1.0).fit(X, y), X, 1e-6)


@pytest.mark.parametrize("classes", [2, 4])
def test_adaboost_matches_scikit_learn(classes):
    X, y = problem(classes)
    data = lw.Dataset.from_arrays(X, y)
    model = lw.AdaBoost(rounds=30).fit(data)
    peer = ensemble.AdaBoostClassifier(peer_tree(classes, "entropy", max_depth=1), n_estimators=30).fit(X, y)
    np.testing.assert_allclose(model.predictor.errors, peer.estimator_errors_)
    np.testing.assert_allclose(model.predictor.weights, peer.estimator_weights_)
    assert np.array_equal(model.predict(data).estimates, peer.predict(X))


def test_a_forest_on_numbers_is_as_good_as_scikit_learns():
    (X, y), (new_X, new_y) = problem(0), problem(0, seed=1)
    model = lw.Forest(features=2).fit(lw.Dataset.from_arrays(X, y))
    peer = ensemble.RandomForestRegressor(max_features=2, random_state=0).fit(X, y)
    ours = model.predict(lw.Dataset.from_arrays(new_X, new_y)).estimates
    assert np.std(ours - new_y) == pytest.approx(np.std(peer.predict(new_X) - new_y), rel=0.03)
    # The variances of x1 * x2 and of x3 are equal, but a forest learns the product only in part.
    shares = model.predictor.importances
    assert shares[2] > 0.5 and shares[:2].min() > 0.1 and shares[3:].max() < 0.01


@pytest.mark.parametrize("pruning", ["none", "pessimistic"])
@pytest.mark.parametrize(
    ("file", "questions"),
    [
        ("textbook/buys_computer.csv", ("Age", "Student", "Credit_Rating")),
        ("weka/weather.nominal.arff", ("outlook", "humidity", "windy")),
    ],
)
def test_the_textbook_tree_appears(public_data, file, questions, pruning):
    described = lw.Tree(splits="multiway", pruning=pruning).fit(lw.read(public_data / file)).describe()
    root = described.views[0].root
    assert root.question == questions[0] and root.gain == pytest.approx(0.246750, abs=1e-6)
    assert {child.question for child in root.children} == {"", *questions[1:]}
    assert len(described.views[1].lines) == 5


@pytest.mark.parametrize(
    ("feature", "gain"), [("Student", 0.151836), ("Credit_Rating", 0.048127), ("Income", 0.029223)]
)
def test_the_textbook_gains_appear(public_data, feature, gain):
    data = lw.read(public_data / "textbook/buys_computer.csv").keep_features([feature])
    assert lw.Tree(splits="multiway").fit(data).describe().facts["root_gain"] == pytest.approx(gain, abs=1e-6)
