import numpy as np
import pytest

from lionworkbench import Context, Dataset, FitError, Tree
from lionworkbench.numerics.tree_pruning import pessimistic_errors
from tests.tables import mixed, plane, table


def noisy(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 4))
    return Dataset.from_arrays(X, (X[:, 0] > 0) ^ (rng.random(1000) < 0.1))


def test_the_estimated_error_rate_is_the_upper_binomial_limit():
    rows = np.array([6.0, 9.0, 16.0])
    rates = pessimistic_errors(np.column_stack([rows, [0, 0, 0], [0, 0, 1]]), 0.25, Context()) / rows
    np.testing.assert_allclose(rates[:2], 1 - 0.25 ** (1 / rows[:2]))
    assert (1 - rates[2]) ** 16 + 16 * rates[2] * (1 - rates[2]) ** 15 == pytest.approx(0.25)


def test_pessimistic_pruning_drops_a_question_that_mends_one_row():
    data = table("y", vote=["n"] * 6 + ["y"] * 9 + ["u"], y=["p"] * 15 + ["q"])
    pruned = Tree(splits="multiway", pruning="pessimistic").fit(data)
    assert pruned.describe().facts["leaves"] == 1
    np.testing.assert_allclose(pruned.predict(data).probabilities[0], [15 / 16, 1 / 16])


@pytest.mark.parametrize("pruning", ["pessimistic", "cost_complexity"])
def test_pruning_gives_a_smaller_tree_that_is_right_more_often(pruning):
    full, pruned, new = Tree().fit(noisy(0)), Tree(pruning=pruning).fit(noisy(0)), noisy(1)
    assert pruned.describe().facts["leaves"] < full.describe().facts["leaves"]
    assert np.mean(pruned.predict(new).estimates == new.y) > np.mean(full.predict(new).estimates == new.y)


@pytest.mark.parametrize("splits", ["binary", "multiway", "linear"])
@pytest.mark.parametrize("regression", [False, True])
def test_a_pruned_leaf_predicts_what_its_training_rows_hold(splits, regression):
    data, ctx = mixed(600, regression), Context()
    tree, leaves = Tree(splits=splits, pruning="cost_complexity").prepare(data, ctx)(np.ones(600), ctx)
    tree.verify(data.schema)
    said = tree.predict(data, ctx)
    means = np.bincount(leaves, data.y)[leaves] / np.bincount(leaves)[leaves]
    np.testing.assert_allclose(said.estimates if regression else said.probabilities[:, 1], means, atol=1e-12)


def test_pessimistic_pruning_of_numbers_offers_the_other_kind():
    with pytest.raises(FitError, match="cost_complexity"):
        Tree(pruning="pessimistic").fit(plane())
