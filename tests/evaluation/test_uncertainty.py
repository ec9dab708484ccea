from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import lionworkbench as lw
from lionworkbench.evaluation.scores.uncertainty import difference
from tests.evaluation.stand_ins import Broken, evaluation_of
from tests.generated import blobs, plane

DATA = blobs(200, classes=2, spread=4)


def fold_accuracies(result):
    return np.array([np.mean(fold.truth == fold.prediction.estimates) for fold in result.folds])


@pytest.mark.parametrize("repeats", [1, 3])
def test_nadeau_bengio_interval_and_paired_test(repeats):
    first, second = lw.compare([lw.Logistic(), lw.KNN(1)], DATA, lw.KFold(10, repeats=repeats))
    folds, correction = 10 * repeats, 1 / (10 * repeats) + 1 / 9
    own, gaps = fold_accuracies(first), fold_accuracies(first) - fold_accuracies(second)
    found = lw.interval(first, "accuracy")
    expected = stats.t.interval(0.95, folds - 1, own.mean(), np.sqrt(correction * own.var(ddof=1)))
    of_rows = stats.binomtest(round(200 * own.mean()), 200).proportion_ci(method="wilson")
    widest = min(expected[0], of_rows.low), max(expected[1], of_rows.high)
    assert (found.low, found.high) == pytest.approx(widest, abs=1e-3)
    t = gaps.mean() / np.sqrt(correction * gaps.var(ddof=1))
    assert difference(first, second, "accuracy").p_value == pytest.approx(2 * stats.t.sf(abs(t), folds - 1))


def test_one_test_set_gets_wilson_intervals():
    result = lw.evaluate(lw.Logistic(), DATA, lw.Holdout())
    (_, _), (missed, found) = result.confusion
    for key, hits, rows in (("accuracy", result.confusion.trace(), 60), ("recall", found, found + missed)):
        ours = lw.interval(result, key)
        assert (ours.low, ours.high) == pytest.approx(
            stats.binomtest(hits, rows).proportion_ci(method="wilson")
        )


def test_a_perfect_score_is_still_uncertain():
    found = lw.interval(lw.evaluate(lw.KNN(), blobs(60, spread=0.1)), "accuracy")
    assert (found.value, found.high) == (1, 1) and 0.9 < found.low < 0.95


def test_one_wrong_row_does_not_make_a_score_on_few_subjects_surer():
    def lowest(wrong):
        truth = np.arange(1000) % 2
        said = lw.Prediction.from_probabilities(np.eye(2)[truth ^ (np.arange(1000) < wrong)])
        result = evaluation_of([(truth, said)])
        tied = replace(result, folds=(replace(result.folds[0], units=np.arange(1000) // 50),))
        return lw.interval(tied, "accuracy").low

    assert lowest(1) <= lowest(0) == pytest.approx(stats.binomtest(20, 20).proportion_ci(0.95, "wilson").low)


def test_leave_one_out_applies_the_correction_to_single_rows():
    result = lw.evaluate(lw.Baseline(), plane(40), lw.LeaveOneOut())
    losses = np.abs(result.pooled.truth - result.pooled.prediction.estimates)
    expected = stats.t.interval(0.95, 39, losses.mean(), np.sqrt((1 / 40 + 1 / 39) * losses.var(ddof=1)))
    found = lw.interval(result, "mae")
    margin, mean = expected[1] - losses.mean(), losses.mean()
    skew = stats.skew(losses) / np.sqrt(40)
    leaning = mean * np.exp(-margin / mean), mean + margin * (1 + skew + 8 * skew**2)
    assert skew > 0 and (found.low, found.high) == pytest.approx(leaning)


def test_the_interval_of_a_test_auc_covers_the_truth():
    rng, truth, covered = np.random.default_rng(0), np.arange(50) % 2, []
    for _ in range(100):
        score = truth + rng.normal(size=50)
        found = lw.interval(
            evaluation_of([(truth, lw.Prediction.from_scores(np.column_stack([-score, score])))]), "auc"
        )
        covered.append(found.low < stats.norm.cdf(0.5**0.5) < found.high)
        assert found.high - found.low < 0.35
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("plan", [lw.KFold(), lw.Holdout(), lw.LeaveOneOut()])
def test_sentences_name_the_leader_first(plan):
    base, ridge, other, failed = lw.compare(
        [lw.Baseline(), lw.Ridge(), lw.Ridge(1.01), Broken()], plane(60), plan
    )
    assert lw.pairwise_sentence(base, ridge, "rmse").startswith(
        "ridge is clearly better than baseline: its RMSE"
    )
    assert lw.pairwise_sentence(ridge, ridge, "r2", ("a", "b")) == "a and b have the same R²."
    assert "cannot be compared" in lw.pairwise_sentence(other, failed, "rmse")


def test_close_models_are_not_told_apart():
    first, second = lw.compare([lw.KNN(15), lw.KNN(17)], DATA)
    assert "is not clearly better than" in lw.pairwise_sentence(first, second, "auc")
    with pytest.raises(lw.DataError, match="different rows"):
        difference(first, lw.evaluate(lw.KNN(17), DATA, seed=1), "auc")


@pytest.mark.parametrize("plan", [lw.KFold(), lw.KFold(2, repeats=2), lw.Holdout(), lw.LeaveOneOut()])
@pytest.mark.parametrize("rows", [3, 14])
def test_tiny_tables_give_an_interval_or_nan(plan, rows):
    for data in (blobs(rows, classes=2, spread=4), plane(rows)):
        result = lw.evaluate(lw.KNN(1), data, plan)
        for key in result.metrics:
            found = lw.interval(result, key)
            assert np.isnan(found.low) or found.low <= found.value <= found.high


def test_two_folds_give_an_interval_that_is_useful_and_holds_the_truth():
    rng, truth, spans = np.random.default_rng(0), np.arange(345) % 2, []
    for _ in range(100):
        scores = (1.4 * truth + rng.normal(size=345) for _ in range(2))
        folds = [(truth, lw.Prediction.from_scores(np.column_stack([-s, s]))) for s in scores]
        spans.append(lw.interval(evaluation_of(folds), "auc"))
    assert np.mean([span.low < stats.norm.cdf(1.4 / 2**0.5) < span.high for span in spans]) >= 0.95
    assert max(span.high - span.low for span in spans) < 0.3
