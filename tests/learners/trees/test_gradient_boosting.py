import numpy as np
import pytest
from sklearn.metrics import log_loss

from lionworkbench import Context, Dataset, GradientBoosting, parse
from lionworkbench.numerics.tree_layout import CHILD, FEATURE, LEAF
from tests.generated import blobs, mixed, weak_signal

SAMPLED = {"row_share": 0.7, "feature_share": 0.7, "thresholds": 9, "smoothing": 5, "shape": "alternating"}


@pytest.mark.parametrize("settings", [{}, SAMPLED], ids=["plain", "sampled"])
@pytest.mark.parametrize("data", [mixed(800), mixed(800, regression=True), blobs(600, spread=3)])
def test_the_recorded_loss_is_that_of_the_predictions_and_keeps_falling(data, settings):
    model = GradientBoosting(rounds=25, **settings).fit(data)
    said, (curve,) = model.predict(data), model.curves
    if data.classes:
        loss = -np.log(said.probabilities[np.arange(len(data)), data.codes]).mean()
    else:
        loss = np.sqrt(np.mean((said.estimates - data.y) ** 2))
    assert curve.y[-1] == pytest.approx(loss)
    assert len(curve.y) == 26 and (np.diff(curve.y) < 0).all()


@pytest.mark.parametrize("regression", [False, True])
def test_a_weight_counts_as_copies_of_the_row(regression):
    data, learner = mixed(200, regression), GradientBoosting(rounds=5, max_leaves=4)
    copies = np.random.default_rng(0).integers(1, 4, 200)
    weighted = learner.fit(data.with_weights(copies.astype(float)))
    repeated = learner.fit(data.take(np.repeat(np.arange(200), copies)))
    np.testing.assert_allclose(weighted.curves[0].y, repeated.curves[0].y)


def test_a_small_table_gets_small_leaves():
    data = blobs(18)
    assert np.array_equal(GradientBoosting().fit(data).predict(data).estimates, data.y)


@pytest.mark.parametrize("kept", [[1], [0, 2], [0, 1, 3]])
def test_a_class_that_training_lacks_has_no_probability(kept):
    data = blobs(classes=4, spread=0.3)
    part = data.take(np.isin(data.y, kept))
    said = GradientBoosting(rounds=10).fit(part).predict(part)
    assert np.array_equal(np.flatnonzero(said.probabilities.any(axis=0)), kept)
    assert np.array_equal(said.estimates, part.y)


def test_histograms_too_large_for_memory_are_refused_before_the_start():
    data = Dataset.from_arrays(np.zeros((5000, 100)), np.arange(5000) % 2)
    assert "Lower max_leaves" in GradientBoosting(max_leaves=4096).objection(data)
    assert GradientBoosting().objection(data) is None


@pytest.mark.parametrize("settings", [{}, SAMPLED], ids=["plain", "sampled"])
def test_an_assisting_thread_changes_no_tree(settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(32_000, 13))
    data = Dataset.from_arrays(X, X[:, 0] * X[:, 12] + rng.normal(size=len(X)) > 0)
    alone, assisted = (
        GradientBoosting(rounds=16, **settings).fit(data, ctx=Context(0, n)).predictor for n in (1, 2)
    )
    for own, other in zip(alone.nodes.arrays, assisted.nodes.arrays, strict=True):
        np.testing.assert_array_equal(own, other)


@pytest.mark.parametrize(("rows", "rate"), [(150, 0.4), (1000, 0.4), (1500, 0.03), (12_000, 0.3)])
def test_automatic_rounds_stay_near_the_true_probabilities(rows, rate):
    (data, _), (new, chances) = weak_signal(rows, rate), weak_signal(20_000, rate, seed=1)
    model = GradientBoosting().fit(data)
    model.predictor.verify(model.schema)
    assert log_loss(new.y, model.predict(new).probabilities) < 1.12 * log_loss(new.y, chances)
    held_out, training = model.curves
    assert held_out.y[1:].argmin() + 1 == training.x[-1] == model.describe().facts["rounds"]


def test_a_spec_that_names_its_rounds_makes_them_all():
    model = parse("gradient_boosting(rounds=100, rate=0.1, max_leaves=31, min_leaf=none, penalty=1)").fit(
        mixed()
    )
    assert model.describe().facts["rounds"] == 100 and len(model.curves) == 1


def coarse(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 8, (rows, 4)) * 1.0
    return X, X[:, 0] * (X[:, 1] > 3) + np.sin(X[:, 2]) + rng.normal(size=rows)


@pytest.mark.parametrize("seed", range(3))
def test_a_symmetric_tree_is_the_best_question_for_each_level_in_turn(seed):
    (X, y), cells = coarse(2000, seed), np.zeros(2000, np.int64)

    def fitted(cells):
        return (np.bincount(cells, y) / np.maximum(np.bincount(cells), 1))[cells]

    for _ in range(3):
        options = [2 * cells + (column > cut) for column in X.T for cut in range(7)]
        cells = min(options, key=lambda option: np.square(y - fitted(option)).sum())
    learner = GradientBoosting(rounds=1, rate=1, max_leaves=8, min_leaf=1, penalty=0, shape="symmetric")
    data = Dataset.from_arrays(X, y)
    np.testing.assert_allclose(learner.fit(data).predict(data).estimates, fitted(cells))


def test_a_smoothed_step_leans_on_its_parents():
    X, y = coarse(300)
    learner = GradientBoosting(rounds=1, rate=1, max_leaves=6, penalty=0, smoothing=25)
    nodes = learner.fit(Dataset.from_arrays(X, y)).predictor.nodes
    pending = [(0, np.ones(300, bool), 0.0)]
    for node, rows, parent in pending:
        step = ((y - y.mean())[rows].sum() + 25 * parent) / (rows.sum() + 25)
        feature, child = nodes.links[node, [FEATURE, CHILD]]
        if feature == LEAF:
            assert nodes.values[node] == pytest.approx(step)
        else:
            right = X[:, feature] > nodes.values[node]
            pending += [(child, rows & ~right, step), (child + 1, rows & right, step)]
    assert len(pending) == 11


def test_sampled_rows_give_the_right_step_on_average():
    rng = np.random.default_rng(0)
    flag = np.arange(2000) % 2
    data = Dataset.from_arrays(flag[:, None], 2 * flag + rng.exponential(size=2000))
    learner = GradientBoosting(rounds=1, rate=1, penalty=0, row_share=0.3)
    said = np.array([learner.fit(data, seed).predict(data).estimates[:2] for seed in range(60)])
    assert said.std(axis=0).min() > 0.01
    assert said.mean(axis=0) == pytest.approx([data.y[::2].mean(), data.y[1::2].mean()], abs=0.02)


def test_each_tree_keeps_to_its_own_features_and_thresholds():
    X = np.random.default_rng(0).normal(size=(2000, 10))
    learner = GradientBoosting(rounds=30, max_leaves=30, feature_share=0.2, thresholds=3)
    model = learner.fit(Dataset.from_arrays(X, X.sum(axis=1))).predictor
    asked, trees = (
        model.nodes.links[:, FEATURE],
        np.split(np.arange(len(model.nodes.links)), model.roots[1:, 0]),
    )
    for tree in trees:
        inner = tree[asked[tree] != LEAF]
        assert len(set(asked[inner])) == 2 and len(set(model.nodes.values[inner])) <= 6
    assert len(set(asked)) == 11 and len(set(model.nodes.values[asked != LEAF])) > 100


@pytest.mark.parametrize("regression", [False, True])
def test_rows_that_it_watches_choose_the_rounds_and_teach_nothing(regression):
    data, held_out = mixed(600, regression), mixed(400, regression, seed=1)
    model = GradientBoosting(rate=0.3).train_watching(data, held_out, ctx := Context())
    model.verify(data.schema)
    (curve,), said = ctx.log.curves(), model.predict(held_out, ctx)
    loss = np.std(said.estimates - held_out.y) if regression else log_loss(held_out.y, said.probabilities)
    assert curve.y.argmin() == len(model.roots) < len(curve.y) - 1
    assert curve.y.min() == pytest.approx(loss, rel=0.03)
    other = GradientBoosting(rate=0.3).train_watching(data, mixed(300, regression, seed=2), Context())
    shared = min(len(model.losses), len(other.losses))
    np.testing.assert_allclose(model.losses[:shared], other.losses[:shared])


def test_a_watched_class_that_training_lacks_is_passed_over():
    data = blobs(400, classes=4, spread=0.3)
    part = data.take(data.y != 2)
    model = GradientBoosting().train_watching(part, data, Context())
    assert np.array_equal(model.predict(part, Context()).estimates, part.y)
