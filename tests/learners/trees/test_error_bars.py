"""±1.96 error bars cover about 95% of new rows."""

from pathlib import Path

import numpy as np
import pytest

from lionworkbench import Context, Dataset, Forest, Pipeline, parse
from lionworkbench.core.ties import Ties
from lionworkbench.learners.trees.error_bars import covering_factor
from lionworkbench.storage.model_file import load_model
from tests.generated import plane

COMMITTEES = [
    "forest(trees=30)",
    "bagging",
    "bagging(base=ridge)",
    "vote(members=[knn, ridge])",
    "gradient_boosting",
    "additive",
]


def coverage(learner, data, new):
    said = learner.fit(data, bare=True).predict(new)
    return np.mean(np.abs(said.estimates - new.y) <= 1.96 * said.std)


def curved(rows, noise, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 4))
    errors = {
        "slight": 0.05 * rng.normal(size=rows),
        "heavy tails": rng.standard_t(3, rows),
        "uneven": np.exp(X[:, 2]) * rng.normal(size=rows),
    }
    return Dataset.from_arrays(X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + errors[noise])


@pytest.mark.parametrize("noise", ["slight", "heavy tails", "uneven"])
@pytest.mark.parametrize("text", [*COMMITTEES, "forest_rc(trees=30)"])
def test_they_hold_for_any_kind_of_noise(text, noise):
    found = [
        coverage(parse(text), curved(400, noise, seed), curved(800, noise, seed + 9)) for seed in range(4)
    ]
    assert np.mean(found) == pytest.approx(0.95, abs=0.025)


def test_they_are_wider_where_the_noise_is():
    new = curved(1000, "uneven", 1)
    std = Forest(trees=50).fit(curved(1000, "uneven", 0)).predict(new).std
    assert std[new.X[:, 2] > 1].mean() > 2 * std[new.X[:, 2] < -1].mean()


def subjects(count, seed):
    rng = np.random.default_rng(seed)
    units, X = np.repeat(np.arange(count), 5), rng.normal(size=(count, 3))
    y = (X[:, 0] + rng.normal(size=count))[units] + 0.1 * rng.normal(size=len(units))
    return Dataset.from_arrays(X[units] + 0.01 * rng.normal(size=(len(units), 3)), y).with_ties(
        Ties(units=units)
    )


@pytest.mark.parametrize("text", COMMITTEES)
def test_they_hold_for_new_subjects(text):
    found = [coverage(parse(text), subjects(120, seed), subjects(800, 9)) for seed in range(3)]
    assert np.mean(found) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("text", COMMITTEES)
def test_they_hold_for_later_rows_when_neighbours_in_time_are_alike(text):
    def series(seed):
        noise = np.random.default_rng(seed).normal(size=(2008, 4))
        smooth = np.lib.stride_tricks.sliding_window_view(noise, 9, axis=0) @ np.hanning(9)
        data = Dataset.from_arrays(smooth[:, 1:], smooth[:, 0] + smooth[:, 1]).with_ties(
            Ties(times=np.arange(2000.0))
        )
        return data.take(slice(800)), data.take(slice(800, None))

    assert np.mean([coverage(parse(text), *series(seed)) for seed in range(3)]) == pytest.approx(
        0.95, abs=0.035
    )


@pytest.mark.parametrize("text", [*COMMITTEES, "kriging(search_rows=100)"])
def test_there_are_none_when_the_errors_drift(text):
    steps = np.random.default_rng(0).normal(size=(400, 4)) + np.array([0.5, 0, 0, 0])
    data = Dataset.from_arrays(steps[:, 1:], steps[:, 0].cumsum()).with_ties(Ties(times=np.arange(400.0)))
    assert parse(text).fit(data).predict(data).std is None


def test_they_hold_after_features_were_chosen_among_noise():
    def noise(rows, seed):
        values = np.random.default_rng(seed).normal(size=(rows, 301))
        return Dataset.from_arrays(values[:, 1:], values[:, 0])

    learner = Pipeline((parse("select(by=pearson, keep=15)"),), parse("bagging(base=ridge, members=10)"))
    assert np.mean([coverage(learner, noise(80, seed), noise(500, 9)) for seed in range(4)]) > 0.92


def test_the_factor_covers_a_new_error_with_the_promised_chance():
    draws = np.random.default_rng(0).exponential(size=(4000, 40))
    covered = [row[0] <= 1.96 * covering_factor(row[1:], None) for row in draws]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("text", COMMITTEES)
@pytest.mark.parametrize("data", [plane(15), subjects(6, 0)], ids=["few rows", "few subjects"])
def test_there_are_none_when_too_little_can_be_held_out(text, data):
    model = parse(text).fit(data)
    assert model.predict(data).std is None and any("no error bars" in note for note in model.notes)


def test_models_stored_by_the_first_release_keep_their_answers_and_bars():
    """The file holds a vote of a forest, bagging, kriging, boosting and a tree. The figures are its own."""
    model = load_model(Path(__file__).parents[2] / "project" / "fixtures" / "committee-1.lion")
    row = Dataset.from_arrays([[7.5, 2.0]], [0.0])
    said = [model.predict(row), *(member.predict(row, Context()) for member in model.predictor.members)]
    expected = [
        (0.9680569, 0.2679908404),
        (0.9974949866, 0),
        (1.08201503, 0.2149193314),
        (1.072223147, 0.0826445128),
        (0.4545653895, None),
        (1.233985947, None),
    ]
    for each, pair in zip(said, expected, strict=True):
        assert (each.estimates[0], None if each.std is None else each.std[0]) == pytest.approx(pair)
