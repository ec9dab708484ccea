from dataclasses import replace

import numpy as np
import pytest

from lionworkbench import MLP, DataError, Dataset, FitError, Pipeline, SpecError
from lionworkbench.core.curves import TRAINING_ENERGY, VALIDATION_ENERGY
from lionworkbench.core.description import Heatmap
from lionworkbench.learners import mlp
from lionworkbench.learners.early_stopping import LEARNING_RATE
from tests.generated import blobs, plane

methods = pytest.mark.parametrize("method", ["batch", "bold_driver", "online", "adam"])
activations = pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])


def curve(model, track):
    return next((c.y for c in model.curves if c.track == track), None)


def flat_weights(model):
    return np.concatenate([layer.ravel() for layer in model.predictor.layers])


@methods
def test_without_validation_it_runs_exactly_the_epochs(method):
    model = MLP(method=method, epochs=137, validation=0).fit(blobs())
    assert len(model.describe().facts["energy"]) == len(curve(model, LEARNING_RATE)) == 137
    assert curve(model, VALIDATION_ENERGY) is None


@methods
def test_the_recorded_energy_is_the_mean_per_pattern_of_the_model(method):
    data = plane()
    model = MLP(method=method, epochs=5, validation=0).fit(data)
    errors = (model.predict(data).values - data.y) / data.y.std()
    assert curve(model, TRAINING_ENERGY)[-1] == pytest.approx(np.mean(errors**2) / 2)


def test_a_batch_step_is_the_rate_times_the_gradient_summed_over_patterns():
    data, rate = plane(), 1e-3
    before, after = (MLP((), "batch", epochs=n, rate=rate, validation=0).fit(data) for n in (1, 2))
    inputs, targets = np.c_[data.X, np.ones(len(data))], (data.y - data.y.mean()) / data.y.std()
    gradient = inputs.T @ (inputs @ flat_weights(before) - targets)
    np.testing.assert_allclose(flat_weights(after), flat_weights(before) - rate * gradient)


@activations
@pytest.mark.parametrize("rate", [None, 1e-9, 1e30])
@pytest.mark.parametrize("data", [blobs(spread=3), plane()], ids=["classes", "numbers"])
def test_the_bold_drivers_energy_never_rises(activation, rate, data):
    model = MLP((8,), "bold_driver", activation, epochs=300, rate=rate, validation=0).fit(data)
    assert (np.diff(curve(model, TRAINING_ENERGY)) <= 0).all()


def test_the_bold_drivers_rate_grows_by_a_tenth_and_halves():
    rates = curve(MLP(method="bold_driver", epochs=100, validation=0).fit(plane()), LEARNING_RATE)
    halvings = np.log2(1.1 * rates[:-1] / rates[1:])
    np.testing.assert_allclose(halvings, halvings.round(), atol=1e-9)
    assert halvings.round().min() == 0 < halvings.round().max()


def test_the_bold_driver_rests_at_an_exact_minimum():
    data = plane()
    model = MLP((), "bold_driver", epochs=2000, validation=0).fit(data)
    inputs = np.c_[data.X, np.ones(len(data))]
    assert len(curve(model, TRAINING_ENERGY)) == 2000
    np.testing.assert_allclose(
        model.predict(data).values, inputs @ np.linalg.lstsq(inputs, data.y)[0], atol=1e-6
    )


def test_early_stopping_returns_the_weights_that_validated_best(monkeypatch):
    data, held_out = blobs(120, 10, spread=6), np.arange(80, 120)
    monkeypatch.setattr(mlp, "early_stopping_split", lambda *_: (np.arange(80), held_out))
    model = MLP(patience=15).fit(data)
    energies = curve(model, VALIDATION_ENERGY)
    likelihoods = model.predict(data).probabilities[held_out, data.codes[held_out]]
    assert -np.log(likelihoods).mean() == pytest.approx(energies.min())
    assert model.describe().facts["kept_epoch"] == energies.argmin() + 1 < len(energies) < 200


def test_copies_of_validation_rows_do_not_train():
    rng = np.random.default_rng(0)
    noise = Dataset.from_arrays(rng.normal(size=(100, 30)), rng.integers(2, size=100))
    model = MLP(validation=0.3, epochs=60, patience=60).fit(noise.take(np.arange(500) % 100))
    assert curve(model, TRAINING_ENERGY)[-1] < 0.05
    assert curve(model, VALIDATION_ENERGY)[-1] > np.log(2)


@activations
@pytest.mark.parametrize("method", ["batch", "online", "adam"])
@pytest.mark.parametrize("data", [blobs(spread=3), plane()], ids=["classes", "numbers"])
def test_divergence_names_the_rate(activation, method, data):
    with pytest.raises(FitError, match=r"learning rate 1,000,000 is too large"):
        MLP(method=method, activation=activation, rate=1e6).fit(data)


@methods
@activations
@pytest.mark.parametrize("rows", [40, 4000])
def test_the_default_rate_works_at_any_size(method, activation, rows):
    recipe = Pipeline(learner=MLP((8,), method, activation))
    classes, numbers = blobs(200, seed=1), plane(200, seed=1)
    assert (recipe.fit(blobs(rows), bare=True).predict(classes).estimates == classes.y).mean() > 0.9
    assert (
        np.mean((recipe.fit(plane(rows), bare=True).predict(numbers).values - numbers.y) ** 2)
        < 0.2 * numbers.y.var()
    )


@methods
@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
def test_two_hidden_layers_learn_exclusive_or(method, loss):
    data = Dataset.from_arrays([[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0])
    model = MLP((8, 8), method, "tanh", loss=loss, validation=0).fit(data)
    assert model.predict(data).values.tolist() == ["0", "1", "1", "0"]


def test_the_heatmaps_hold_the_weights_and_stay_bounded():
    model = MLP((3, 100), epochs=1).fit(blobs())
    first, second, last = (view for view in model.describe().views if isinstance(view, Heatmap))
    np.testing.assert_array_equal(first.values, model.predictor.layers[0].T)
    assert first.row_labels == ("x1", "x2", "x3", "x4", "(bias)")
    assert second.values.shape == (4, 64)
    assert last.column_labels == model.classes


def test_unscaled_features_get_a_note_that_names_them():
    source = blobs()
    data = Dataset.from_arrays(source.X * [1, 1000, 1, 1], source.codes)
    assert "as in 'x2'. Add the standardize step" in MLP().fit(data).notes[0]
    assert not Pipeline(learner=MLP()).fit(data).notes


def test_impossible_requests_are_refused():
    with pytest.raises(FitError, match="squared loss"):
        MLP(loss="cross_entropy").fit(plane())
    with pytest.raises(SpecError, match="at most 10 layers"):
        MLP(hidden=(2,) * 11)
    assert "5,000,000" in MLP(hidden=(1024,) * 8).objection(blobs())


@pytest.mark.parametrize(
    "damage",
    [
        {"layers": ()},
        {"layers": (np.zeros((3, 9)),)},
        {"output_classes": np.array([0, 1, 7])},
        {"output": "linear"},
    ],
)
def test_verify_refuses_a_damaged_model(damage):
    model = MLP(epochs=1).fit(blobs())
    with pytest.raises(DataError):
        replace(model.predictor, **damage).verify(model.schema)
