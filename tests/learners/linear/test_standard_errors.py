"""A stated error is right for the rows that the model had, or it is not stated."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.linalg import sqrtm
from scipy.signal import lfilter

import lionworkbench as lw
from lionworkbench.core.ties import INDEPENDENT, Ties
from tests.generated import blobs, mixed, table


def facts(learner, data, *steps):
    return lw.Pipeline(steps, learner).fit(data).describe().facts


def errors(found):
    return np.array([found["intercept_standard_error"], *found["standard_errors"].values()], float)


def subjects(rng, count=40):
    """Noise that belongs to the subject, wholly or in part, with unequal numbers of rows."""
    units = np.repeat(np.arange(count), rng.integers(1, 12, count))
    X = rng.normal(size=(count, 4))[units] + rng.normal(size=(len(units), 4)) * [0, 0, 1, 1]
    return X, rng.normal(size=count)[units] + 0.5 * rng.normal(size=len(units)), Ties(units=units)


def copies(rng):
    units = np.tile(np.arange(150), 3)
    return rng.normal(size=(150, 4))[units], rng.normal(size=150)[units], Ties(units=units)


def series(rng, memory=0.8):
    values = lfilter([1], [1, -memory], rng.normal(size=(500, 5)), axis=0)
    order = rng.permutation(500)
    return values[order, 1:], values[order, 0], Ties(times=order.astype(float))


def walks(rng):
    return series(rng, memory=1.0)


def panel(rng):
    units, times = np.divmod(np.arange(30 * 24), 24)
    values = rng.normal(size=(30, 5))[units] + rng.normal(size=(24, 5))[times] + rng.normal(size=(720, 5))
    return values[:, 1:], values[:, 0], Ties(units, times.astype(float))


def noise_table(make, rng, classes):
    X, y, ties = make(rng)
    cuts = np.quantile(y, np.arange(1, classes) / classes) if classes else None
    return lw.Dataset.from_arrays(X, np.searchsorted(cuts, y) if classes else y).with_ties(ties)


def p_values(make, classes, tables):
    """Those of the noise features, with NaN where none is shown."""
    rng, learner, found = np.random.default_rng(0), lw.Logistic(0) if classes else lw.LeastSquares(), []
    for _ in range(tables):
        shown = learner.fit(noise_table(make, rng, classes), bare=True).describe().facts.get("p_values")
        found += [None] * 4 if shown is None else (shown["0"] if classes > 2 else shown).values()
    return np.array(found, float)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("make", [subjects, copies, series, panel])
def test_one_noise_feature_in_twenty_is_significant_on_tied_rows(make, classes):
    found = p_values(make, classes, 100)
    assert np.isnan(found).mean() < 0.3
    assert 0.01 <= np.mean(found[~np.isnan(found)] < 0.05) <= 0.08


def test_unrelated_random_walks_get_no_p_values_and_the_table_says_why():
    assert np.mean(p_values(walks, 0, 50) < 0.05) <= 0.05
    view = lw.LeastSquares().fit(noise_table(walks, np.random.default_rng(0), 0)).describe().views[0]
    assert view.header == ("Term", "Coefficient") and "drifts" in view.caption


@pytest.mark.parametrize("block", [500_000, 40])
@pytest.mark.parametrize("learner", [lw.LeastSquares(), lw.Polynomial(1)], ids=str)
def test_clustered_errors_are_the_cr2_sandwich(learner, block, monkeypatch):
    monkeypatch.setattr("lionworkbench.numerics.clustered_errors._BLOCK_CELLS", block)
    X, y, ties = subjects(np.random.default_rng(0), 25)
    X = X * [1, 100, 0.01, 1] + 7
    design = sm.add_constant(X)
    solver, residuals = np.linalg.pinv(design), sm.OLS(y, design).fit().resid
    moves = [
        solver[:, own]
        @ np.linalg.solve(sqrtm(np.eye(own.sum()) - design[own] @ solver[:, own]), residuals[own])
        for own in ties.units == np.arange(25)[:, None]
    ]
    found = facts(learner, lw.Dataset.from_arrays(X, y).with_ties(ties))
    np.testing.assert_allclose(errors(found), np.linalg.norm(moves, axis=0), rtol=2e-3)
    assert "25 groups" in found["about_errors"]


def test_clustered_logistic_errors_are_near_those_of_statsmodels():
    data = noise_table(lambda rng: subjects(rng, 600), np.random.default_rng(0), 2)
    peer = sm.Logit(data.codes, sm.add_constant(data.X))
    expected = peer.fit(disp=False, cov_type="cluster", cov_kwds={"groups": data.units}).bse
    np.testing.assert_allclose(errors(facts(lw.Logistic(), data)), expected, rtol=0.02)


def test_a_subjects_own_coefficient_has_no_error_but_a_slope_within_subjects_has():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(12), 8)
    data = table("y", x=rng.normal(size=96), who=[f"s{unit}" for unit in units], y=rng.normal(size=96))
    found = facts(lw.LeastSquares(), data.with_ties(Ties(units=units)))["standard_errors"]
    assert [name for name, error in found.items() if error is not None] == ["x"]


def test_ties_change_no_prediction():
    data = noise_table(subjects, np.random.default_rng(0), 0)
    tied, plain = (lw.LeastSquares().fit(rows).predict(data) for rows in (data, data.with_ties(INDEPENDENT)))
    np.testing.assert_array_equal(tied.estimates, plain.estimates)


@pytest.mark.parametrize(
    "step",
    ["oversample", "undersample", "smote", "select(keep=2)", "lasso_select", "forward", "backward", "rfe"],
)
@pytest.mark.parametrize("wrapped", ["logistic(penalty=0)", "pipeline(learner=logistic)"])
def test_no_error_is_stated_after_a_step_that_reads_the_target(step, wrapped):
    step = lw.parse(step)
    description = lw.Pipeline((step,), lw.parse(wrapped)).fit(blobs(60, classes=2, spread=6)).describe()
    assert not {"standard_errors", "p_values"} & set(description.facts)
    assert description.views[0].header == ("Term", "Coefficient") and step.id in description.views[0].caption


@pytest.mark.parametrize("learner", [lw.LeastSquares(), lw.Polynomial()], ids=str)
def test_selection_voids_the_errors_of_numbers_too_and_other_steps_do_not(learner):
    data = mixed(regression=True)
    assert "p_values" not in facts(learner, data, lw.Select(keep=2))
    assert "p_values" in facts(learner, data, lw.Standardize())


def contracts(rows=3000):
    rng = np.random.default_rng(0)
    kind, fee = rng.choice(3, rows), rng.normal(50, 10, rows)
    odds = np.array([1.0, -0.5, -1.5])[kind] + 0.03 * (fee - 50)
    left = rng.logistic(size=rows) < odds
    names = np.array(["monthly", "one year", "two years"])[kind].tolist()
    data = table("y", fee=fee, contract=names, y=np.where(left, "yes", "no").tolist())
    return data, np.c_[np.ones(rows), fee, kind == 1, kind == 2], left


@pytest.mark.parametrize("penalty", [1e-6, 1.0])
def test_levels_are_contrasts_whose_errors_the_data_determine(penalty):
    data, design, left = contracts()
    peer, found = sm.Logit(left, design).fit(disp=False), facts(lw.Logistic(penalty), data)
    assert found["reference_levels"] == ["contract=monthly"]
    assert found["coefficients"].pop("contract=monthly") == 0
    assert found["standard_errors"].pop("contract=monthly") is None
    np.testing.assert_allclose([found["intercept"], *found["coefficients"].values()], peer.params, rtol=0.015)
    np.testing.assert_allclose(errors(found), peer.bse, rtol=0.005)


def test_a_large_penalty_does_not_narrow_the_errors():
    data = contracts()[0]
    slight, heavy = (facts(lw.Logistic(penalty), data)["standard_errors"] for penalty in (1, 1000))
    assert heavy["contract=two years"] > 0.8 * slight["contract=two years"]


@pytest.mark.parametrize("steps", [(), (lw.OneHot(), lw.Standardize())], ids=["automatic", "scaled"])
@pytest.mark.parametrize("learner", [lw.Logistic(30), lw.Ridge(30), lw.LeastSquares()], ids=str)
def test_contrasts_give_the_models_own_predictions(learner, steps):
    data, design, _ = contracts(300)
    model = lw.Pipeline(steps, learner).fit(data)
    found, prediction = model.describe().facts, model.predict(data)
    slopes = [found["coefficients"][name] for name in ("fee", "contract=one year", "contract=two years")]
    sums = design @ [found["intercept"], *slopes]
    expected = sums if prediction.probabilities is None else 1 / (1 + np.exp(-sums))
    np.testing.assert_allclose(prediction.evidence[:, 1], expected, atol=1e-9)
    assert found["reference_levels"] == ["contract=monthly"]


def test_a_rare_first_level_is_not_the_reference():
    data = contracts()[0]
    rare = data.take((data.values("contract") > 0) | (np.arange(len(data)) < 30))
    assert facts(lw.Logistic(), rare)["reference_levels"] == ["contract=one year"]


def test_separable_rows_give_no_errors_whatever_the_penalty():
    found = facts(lw.Logistic(), blobs(classes=2, spread=0.3))
    assert "standard_errors" not in found and "separate the classes" in found["about_errors"]
