from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lionworkbench as lw
from lionworkbench.core.assurance.bounds import UNCALIBRATED, ConformalBounds
from lionworkbench.core.assurance.calibration_rows import calibration_rows
from lionworkbench.core.ties import Ties

RELEASED = Path(__file__).parents[1] / "project" / "fixtures" / "release-0.1" / "models"


def fitted(text, data, **options):
    return lw.Pipeline(learner=lw.parse(text)).fit(data, **options)


def uneven(seed, rows):
    """The noise grows fivefold with the second feature, which the mean does not depend on."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (rows, 3))
    return lw.Dataset.from_arrays(X, 6 * X[:, 0] + (0.2 + 0.8 * X[:, 1]) * rng.normal(size=rows))


def within(model, data, **options):
    said = model.predict(data, **options)
    assert ((said.lower <= said.estimates) & (said.estimates <= said.upper)).all()
    return (said.lower <= data.y) & (data.y <= said.upper)


@pytest.mark.parametrize(
    "text", ["ridge", "knn", "tree", "forest", "gradient_boosting", "log_target", "vote([ridge, knn])"]
)
def test_bounds_hold_and_follow_the_noise(text):
    model, new = fitted(text, uneven(0, 1200)), uneven(1, 4000)
    said, noisy = model.predict(new), new.X[:, 1] > 0.5
    widths, held = said.upper - said.lower, within(model, new)
    assert 0.93 < held.mean() < 0.97 and held[noisy].mean() > 0.91
    assert widths[noisy].mean() > 1.25 * widths[~noisy].mean()
    assert within(model, new, coverage=0.8).mean() == pytest.approx(0.8, abs=0.035)


def test_small_tables_keep_the_promise_on_average():
    new = uneven(99, 300)
    assert 0.94 < np.mean([within(fitted("ridge", uneven(seed, 30)), new) for seed in range(40)]) < 0.985


@pytest.mark.parametrize("rows", [19, 20, 99, 1000])
def test_the_reach_is_the_conformal_order_statistic(rows):
    ranks = np.arange(1.0, rows + 1)
    for percent in (50, 80, 90, 95):
        assert ConformalBounds(ranks, rows, rows).reach(percent / 100) == -(-percent * (rows + 1) // 100)


def test_a_skewed_amount_gets_lopsided_bounds_that_are_never_negative():
    def amounts(seed):
        rng = np.random.default_rng(seed)
        X = rng.uniform(0, 2, (2000, 1))
        return lw.Dataset.from_arrays(X, np.exp(X[:, 0] + rng.normal(size=2000)))

    model = fitted("ridge", amounts(0))
    said = model.predict(amounts(1))
    assert 0.93 < within(model, amounts(1)).mean() < 0.97 and said.lower.min() >= 0
    assert np.median((said.upper - said.estimates) / (said.estimates - said.lower)) > 2


@pytest.mark.parametrize("text", ["knn", "forest"])
@pytest.mark.parametrize("tie", ["subjects", "copies"])
def test_repeated_rows_do_not_make_the_bounds_tight(text, tie):
    def visits(seed):
        rng = np.random.default_rng(seed)
        rows = np.repeat(rng.normal(size=(200, 4)), 5, axis=0)
        frame = pd.DataFrame(rows, columns=["a", "b", "c", "y"])
        if tie == "subjects":
            frame = (frame + rng.normal(0, 0.01, frame.shape)).assign(patient_id=np.arange(1000) // 5)
        return lw.read(frame, target="y")

    assert within(fitted(text, visits(0)), visits(1)).mean() > 0.9


def test_no_trial_learns_from_a_later_row_or_from_its_own_subjects():
    data = uneven(0, 600)
    data, seen = data.with_ties(Ties(np.arange(600) % 40, np.arange(600) // 40 * 1.0)), []

    def trial(train, test, ctx):
        seen.append(train.times.max() < test.times.min() and not set(train.units) & set(test.units))
        return lw.Prediction(np.zeros(len(test)))

    assert len(calibration_rows(trial, data, (), lw.Context()).rows) > 100 and seen == [True] * 4


def test_steps_are_fitted_again_for_the_calibration():
    rng = np.random.default_rng(0)
    *tables, new = (
        lw.Dataset.from_arrays(rng.normal(size=(n, 300)), rng.normal(size=n)) for n in (80, 80, 80, 80, 500)
    )
    for learner in (lw.Ridge(), lw.Forest(trees=50)):
        recipe = lw.Pipeline((lw.parse("select(pearson, 20)"),), learner)
        assert np.mean([within(recipe.fit(train), new) for train in tables]) > 0.92


@pytest.mark.parametrize("text", ["ridge", "forest", "knn"])
def test_rows_past_the_training_range_are_not_falsely_sure(text):
    rng = np.random.default_rng(0)
    x, far = rng.normal(50, 10, 300), np.array([-20.0, 95, 150, 5000])
    model = fitted(text, lw.Dataset.from_arrays(x[:, None], x + 50 + rng.normal(size=300)))
    assert within(model, lw.Dataset.from_arrays(far[:, None], far + 50)).all()


def test_a_level_or_a_blank_that_training_never_saw_widens_the_bounds():
    rng = np.random.default_rng(0)
    towns = rng.integers(4, size=400)
    frame = pd.DataFrame({"town": np.array(list("abcd"))[towns], "y": 10 * towns + rng.normal(size=400)})
    said = lw.predict_file(
        fitted("ridge", lw.read(frame, target="y")), pd.DataFrame({"town": ["b", "z", None], "n": 1})
    )
    known, *unknown = said.values("upper") - said.values("lower")
    assert known < 5 and min(unknown) > 30


@pytest.mark.parametrize(
    ("text", "rows", "fits"),
    [
        ("ridge", 200, 6),
        ("ridge", 8000, 2),
        ("forest", 200, 1),
        ("kriging", 60, 1),
        ("stack([ridge, tree])", 200, 1),
        ("vote([ridge, tree])", 200, 1),
    ],
)
def test_only_a_final_fit_pays_and_little(monkeypatch, text, rows, fits):
    calls, fit, data = [], lw.Learner.fit, uneven(0, rows)
    monkeypatch.setattr(lw.Learner, "fit", lambda *given, **named: calls.append(1) or fit(*given, **named))
    assert fitted(text, data).bounds.rows >= min(rows, 1500) and len(calls) == fits
    assert fitted(text, data, bare=True).bounds is None and len(calls) == fits + 1
    result = lw.evaluate(text, data, "kfold(folds=2)")
    assert len(calls) == fits + 3 and not any("bounds" in note for note in result.notes)


def test_bounds_change_no_answer_and_survive_a_file_without_its_rows(tmp_path):
    data, sizes = uneven(0, 3000), []
    for rows in (data, uneven(0, 30_000)):
        lw.save_model(model := fitted("ridge", rows), tmp_path / "m.lion")
        sizes.append((tmp_path / "m.lion").stat().st_size)
    before, after = model.predict(data), lw.load_model(tmp_path / "m.lion").predict(data)
    assert np.array_equal(before.upper, after.upper) and sizes[1] < 1.1 * sizes[0]
    assert np.array_equal(before.estimates, fitted("ridge", rows, bare=True).predict(data).estimates)
    lw.save_model(replace(model, bounds=replace(model.bounds, slopes=np.ones(1))), tmp_path / "m.lion")
    with pytest.raises(lw.DataError, match="malformed"):
        lw.load_model(tmp_path / "m.lion")


def test_too_few_rows_say_what_coverage_they_allow():
    data = uneven(0, 12)
    said = (model := fitted("ridge", data)).predict(data)
    assert said.lower is None and "takes 19 held-out rows" in said.notes[0] and "0.923" in said.notes[0]
    assert model.predict(data, coverage=0.923).lower is not None


@pytest.mark.parametrize("coverage", [0, 1, -0.5, 95, float("nan"), "high", True])
def test_a_bad_coverage_is_refused(coverage):
    with pytest.raises(lw.SpecError, match="write 0.95" if coverage == 95 else "The coverage must"):
        fitted("baseline", data := uneven(0, 20), bare=True).predict(data, coverage=coverage)


def test_a_released_model_says_why_it_has_no_bounds():
    model = next(m for m in map(lw.load_model, sorted(RELEASED.glob("*.lion"))) if not m.classes)
    said = lw.predict_file(model, RELEASED.parent / "new.csv")
    assert "lower" not in said and UNCALIBRATED in said.notes
    with pytest.raises(lw.DataError, match="earlier version"):
        lw.find_drift(model, RELEASED.parent / "new.csv")


@pytest.mark.parametrize("unit", [0.0, 1e-150, 1e150])
def test_any_size_of_target_gives_finite_bounds(unit):
    data = uneven(0, 200)
    data = lw.Dataset.from_arrays(data.X, data.y * unit)
    model = fitted("tree", data)
    assert within(model, data).all() and np.isfinite(model.predict(data).upper).all()


def test_a_wandering_target_does_not_get_the_tight_bounds_of_its_neighbours():
    held = []
    for seed in range(20):
        walks = np.random.default_rng(seed).normal(size=(3, 500)).cumsum(axis=1)
        frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=500), "a": walks[0], "b": walks[1]})
        frame["y"] = walks[2]
        model = fitted("knn", lw.read(frame[:400], target="y"))
        said = model.predict(lw.read(frame[400:], like=model))
        held.append((said.lower <= walks[2, 400:]) & (walks[2, 400:] <= said.upper))
    assert np.mean(held) > 0.9
