"""Certified coefficients from NIST's Statistical Reference Datasets for linear regression."""

import re

import numpy as np
import pytest

from lionworkbench import Dataset, LeastSquares, Pipeline, Polynomial, Ridge, Standardize

DIGITS = {"Norris": 10, "Pontius": 10, "Filip": 7, "Wampler5": 5} | {f"Wampler{k}": 7 for k in range(1, 5)}

recipes = pytest.mark.parametrize(
    "recipe",
    [
        lambda learner: learner,
        lambda learner: Pipeline(learner=learner),
        lambda learner: Pipeline(steps=(Standardize(),), learner=learner),
    ],
    ids=["bare", "automatic", "standardised"],
)


def certified(folder, name):
    """The table, and a row of estimate and standard error for each parameter."""
    lines = (folder / "nist" / f"{name}.dat").read_text().splitlines()
    parameters = [line.split()[1:] for line in lines[:60] if re.match(r"\s+B\d+\s+-?\d", line)]
    cells = np.loadtxt(lines[60:])
    return Dataset.from_arrays(cells[:, 1:], cells[:, 0]), np.array(parameters, float)


def reported(learner, data):
    facts = learner.fit(data).describe().facts
    values = [facts["intercept"], *facts["coefficients"].values()]
    return values, [facts["intercept_standard_error"], *facts["standard_errors"].values()]


@recipes
@pytest.mark.parametrize("name", DIGITS)
def test_polynomial_has_the_certified_digits(public_data, name, recipe):
    data, parameters = certified(public_data, name)
    values, errors = reported(recipe(Polynomial(degree=len(parameters) - 1)), data)
    np.testing.assert_allclose(values, parameters[:, 0], rtol=10.0 ** -DIGITS[name])
    np.testing.assert_allclose(errors, parameters[:, 1], rtol=1e-7, atol=0 if parameters[0, 1] else 1e-8)


@recipes
@pytest.mark.parametrize("name", DIGITS)
def test_least_squares_on_columns_of_powers_has_the_certified_digits(public_data, name, recipe):
    data, parameters = certified(public_data, name)
    powers = Dataset.from_arrays(data.X ** np.arange(1, len(parameters)), data.y)
    values, _ = reported(recipe(LeastSquares()), powers)
    np.testing.assert_allclose(values, parameters[:, 0], rtol=10.0 ** -DIGITS[name])


@recipes
@pytest.mark.parametrize("learner", [LeastSquares(), Polynomial(degree=1), Ridge(penalty=0)], ids=str)
def test_longley_has_ten_digits(public_data, learner, recipe):
    data, parameters = certified(public_data, "Longley")
    np.testing.assert_allclose(reported(recipe(learner), data), parameters.T, rtol=1e-10)


@recipes
@pytest.mark.parametrize("name", ["NoInt1", "NoInt2"])
def test_a_fit_without_intercept_passes_through_the_files_origin(public_data, name, recipe):
    data, parameters = certified(public_data, name)
    values, errors = reported(recipe(LeastSquares(intercept=False)), data)
    assert (values[0], errors[0]) == (0.0, None)
    np.testing.assert_allclose([values[1], errors[1]], parameters[0], rtol=1e-12)
