"""How far a score could be off, and whether one model is clearly better than another.

Folds share training rows, so the variance of their mean is not s² / J but, after Nadeau and
Bengio, s² (1 / J + test rows / training rows). Where there is a single test set, or the folds are
too small to have scores of their own, the variance comes from a jackknife over the rows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import number
from lionworkbench.evaluation.metrics import find_metric
from lionworkbench.evaluation.results import Evaluation
from lionworkbench.evaluation.scoring import Scores
from lionworkbench.numerics.arrays import Floats, mean_and_sd

_FEWEST_ROWS_A_FOLD = 5
_JACKKNIFE_ROWS = 2_000_000
_CORRECTED = "Nadeau-Bengio corrected t"


@dataclass(frozen=True)
class Interval:
    """The bounds are NaN where the rows are too few to give any."""

    value: float
    low: float
    high: float
    method: str


@dataclass(frozen=True)
class Difference(Interval):
    """The first model's score minus the second's."""

    p_value: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class _Spread:
    standard_error: float
    degrees: int
    method: str

    def margin(self, level: float) -> float:
        return float(scipy.special.stdtrit(self.degrees, (1 + level) / 2)) * self.standard_error


def interval(
    evaluation: Evaluation, key: str, level: float = 0.95, *, ctx: Context | None = None
) -> Interval:
    """A confidence interval round one of `evaluation.metrics`."""
    metric = find_metric(key, evaluation.task)
    value = evaluation.scores.value(key)
    if math.isnan(value):
        return Interval(value, math.nan, math.nan, "")
    is_share = (metric.low, metric.high) == (0, 1)
    trials, binomial = _trials(evaluation, key) if is_share else (0.0, False)
    single = len(evaluation.folds) == 1
    # A perfect score has no spread, but it is still only a sample.
    if trials and (value in (0, 1) or (single and binomial)):
        return Interval(value, *wilson(value, trials, level), "Wilson")
    spread = _spread([evaluation], key, lambda values: values[0], ctx or Context())
    if single and is_share and spread.standard_error > 0:
        effective = value * (1 - value) / spread.standard_error**2
        return Interval(
            value, *wilson(value, effective, level), "Wilson, with a jackknife over the test rows"
        )
    low, high = np.clip([value - spread.margin(level), value + spread.margin(level)], metric.low, metric.high)
    return Interval(value, float(low), float(high), spread.method)


def difference(
    first: Evaluation, second: Evaluation, key: str, level: float = 0.95, *, ctx: Context | None = None
) -> Difference:
    """A paired test of two models that were scored on the same folds."""
    find_metric(key, first.task)
    value = first.scores.value(key) - second.scores.value(key)
    if math.isnan(value):
        return Difference(value, math.nan, math.nan, "", math.nan)
    if len(first.folds) != len(second.folds) or not all(
        np.array_equal(ours.row_ids, theirs.row_ids) and np.array_equal(ours.truth, theirs.truth)
        for ours, theirs in zip(first.folds, second.folds, strict=True)
    ):
        raise DataError("These models were scored on different rows. Run both with one plan and one seed.")
    spread = _spread([first, second], key, lambda values: values[0] - values[1], ctx or Context())
    if spread.standard_error == 0:
        p_value = float(value == 0)
    else:
        p_value = float(2 * scipy.special.stdtr(spread.degrees, -abs(value) / spread.standard_error))
    margin = spread.margin(level)
    return Difference(value, value - margin, value + margin, spread.method, p_value)


def pairwise_sentence(
    first: Evaluation,
    second: Evaluation,
    key: str,
    names: tuple[str, str] | None = None,
    *,
    ctx: Context | None = None,
) -> str:
    """As in "forest is not clearly better than logistic: ...", with the leader named first."""
    metric = find_metric(key, first.task)
    ours, theirs = names or (str(first.learner), str(second.learner))
    found = difference(first, second, key, ctx=ctx)
    if math.isnan(found.value):
        return f"{ours} and {theirs} cannot be compared: {metric.in_prose} is undefined for at least one."
    if found.value == 0:
        return f"{ours} and {theirs} have the same {metric.in_prose}."
    if (found.value > 0) != metric.higher_is_better:
        ours, theirs = theirs, ours
    direction = "higher" if metric.higher_is_better else "lower"
    lead = f"its {metric.in_prose} is {number(abs(found.value), 2)} {direction}"
    if math.isnan(found.low):
        return f"{ours} is not clearly better than {theirs}: {lead}, but the rows are too few to tell."
    low, high = (found.low, found.high) if found.value > 0 else (-found.high, -found.low)
    chance = "p < 0.001" if found.p_value < 0.001 else f"p = {number(found.p_value, 2)}"
    return (
        f"{ours} is {'clearly' if found.clear else 'not clearly'} better than {theirs}: {lead} "
        f"(95% interval {number(low, 2)} to {number(high, 2)}, {chance})."
    )


def wilson(share: float, trials: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for a proportion."""
    weight = float(scipy.special.ndtri((1 + level) / 2)) ** 2 / trials
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    return min(share, max(0.0, centre - margin)), max(share, min(1.0, centre + margin))


def _trials(evaluation: Evaluation, key: str) -> tuple[float, bool]:
    """How many rows a share rests on, and whether it is a plain count of successes among them."""
    outcomes = evaluation.scores.outcomes / (evaluation.folds[-1].repeat + 1)
    actual = outcomes.sum(axis=1)
    counts = dict.fromkeys(("accuracy", "coverage"), actual.sum()) | {
        "accuracy_answered": outcomes[:, :-1].sum()
    }
    if (positive := evaluation.schema.positive_code) is not None:
        counts |= {
            "recall": actual[positive],
            "specificity": actual[1 - positive],
            "precision": outcomes[:, positive].sum(),
        }
    return (float(counts[key]), True) if key in counts else (float(actual[actual > 0].min()), False)


def _spread(
    evaluations: Sequence[Evaluation], key: str, combine: Callable[[list[Floats]], Floats], ctx: Context
) -> _Spread:
    folds = evaluations[0].folds
    sizes = [len(fold.truth) for fold in folds]
    overlap = sum(sizes) / sum(fold.training_rows for fold in folds)
    if len(folds) > 1 and np.median(sizes) >= _FEWEST_ROWS_A_FOLD:
        values = combine([_fold_values(evaluation, key, ctx) for evaluation in evaluations])
        if (scored := int(np.count_nonzero(~np.isnan(values)))) > 1:
            deviation = mean_and_sd(values)[1] * math.sqrt(scored / (scored - 1))
            return _Spread(deviation * math.sqrt(1 / scored + overlap), scored - 1, _CORRECTED)
    values = combine([_jackknife_values(evaluation, key, ctx) for evaluation in evaluations])
    if len(values) < 2 or np.isnan(values).any():
        return _Spread(math.nan, 1, "")
    error = mean_and_sd(values)[1] * math.sqrt(len(values) - 1)
    if len(folds) == 1:
        return _Spread(error, len(values) - 1, "t, with a jackknife over the test rows")
    folds_a_repeat = len(folds) / (folds[-1].repeat + 1)
    error *= math.sqrt(folds_a_repeat * (1 / len(folds) + overlap))
    return _Spread(error, len(values) - 1, f"{_CORRECTED}, with a jackknife over the rows")


def _fold_values(evaluation: Evaluation, key: str, ctx: Context) -> Floats:
    values = []
    for fold in evaluation.folds:
        ctx.check()
        values.append(Scores([fold], evaluation.schema).value(key))
    return np.array(values)


def _jackknife_values(evaluation: Evaluation, key: str, ctx: Context) -> Floats:
    """The metric without each row in turn or, among many rows, without each of some random groups."""
    ids = np.unique(evaluation.pooled.row_ids)
    groups = min(len(ids), int(np.clip(_JACKKNIFE_ROWS // len(evaluation.pooled.truth), 20, 200)))
    group_of_id = Context().rng("jackknife").permutation(len(ids)) % groups
    parts = evaluation.scores.ranked_parts if key == "auc" else (evaluation.pooled,)
    part_groups = [group_of_id[np.searchsorted(ids, part.row_ids)] for part in parts]
    values = []
    for group in range(groups):
        ctx.check()
        kept = [part.take(own != group) for part, own in zip(parts, part_groups, strict=True)]
        values.append(Scores([part for part in kept if len(part.truth)], evaluation.schema).value(key))
    return np.array(values)
