"""How far a score could be off, and whether one model is clearly better than another.

There are two sources of luck, and an interval reaches as far as either. The folds' scores vary;
since folds share training rows, the variance of their mean is not s² / J but, after Nadeau and
Bengio, s² (1 / J + test rows / training rows). And the scored rows are a sample, in which a rare
class or a long tail can look steadier from fold to fold than it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import number
from lionworkbench.evaluation.scores.influence import block_influences, unseen_cells_variance
from lionworkbench.evaluation.scores.metrics import Metric, defined_mean, find_metric
from lionworkbench.evaluation.scores.results import Evaluation
from lionworkbench.evaluation.scores.scoring import Scores
from lionworkbench.numerics.arrays import Floats, mean_and_sd
from lionworkbench.numerics.whole_numbers import distinct_ids

_FEWEST_ROWS_A_FOLD = 5
_LEAST_DEGREES = 4
# Found by simulation: how much further than its skew suggests a long tail can lie beyond a sample.
_HIDDEN_TAIL = 8.0
_MOST_STRETCH = 5.0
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
class Spread:
    standard_error: float
    degrees: float
    skew: float = 0.0

    @classmethod
    def of_blocks(cls, influences: Floats, inflation: float = 1.0) -> "Spread":
        """`inflation` multiplies the variance."""
        blocks, scale = len(influences), float(np.abs(influences).max())
        if blocks < 2 or not math.isfinite(scale):
            return cls(math.nan, 1)
        if scale == 0:
            return cls(0.0, blocks - 1)
        squares = np.square(unit := influences / scale)
        total = float(squares.sum())
        error = scale * math.sqrt(inflation * total * blocks / (blocks - 1))
        return cls(error, blocks - 1, float(squares @ unit) / total**1.5)

    def margin(self, level: float) -> float:
        return float(scipy.special.stdtrit(self.degrees, (1 + level) / 2)) * self.standard_error

    def chance_of(self, gap: float) -> float:
        """The one-sided p-value of a gap this large, if there really is none."""
        if self.standard_error == 0:
            return float(gap <= 0)
        return float(scipy.special.stdtr(self.degrees, -gap / self.standard_error))


def interval(
    evaluation: Evaluation, key: str, level: float = 0.95, *, ctx: Context | None = None
) -> Interval:
    """A confidence interval round one of `evaluation.metrics`."""
    metric, ctx = find_metric(key, evaluation.task), ctx or Context()
    value = evaluation.scores.value(key)
    if not math.isfinite(value):
        return Interval(value, math.nan, math.nan, "")
    is_share = (metric.low, metric.high) == (0, 1)
    spreads = [_of_rows(evaluation, each) for each in block_influences(evaluation, key, ctx)]
    bounds = [(_share_bounds if is_share else _other_bounds)(evaluation, metric, s, level) for s in spreads]
    if is_share and any(fold.units is not None for fold in evaluation.folds):
        # A subject that is all wrong, or all right, may just not have turned up yet.
        perfect = wilson(1.0, spreads[0].degrees + 1, level)[0]
        bounds.append((min(value, perfect), max(value, 1 - perfect)))
    method = f"{'Wilson' if is_share else 't'}, from the luck of the scored rows"
    if (folds := of_folds([evaluation], key, ctx)) is not None:
        bounds.append((value - folds.margin(level), value + folds.margin(level)))
        method = f"{_CORRECTED}, and never narrower than {method}"
    low, high = np.clip([np.min(bounds), np.max(bounds)], metric.low, metric.high)
    return Interval(value, float(low), float(high), method)


def difference(
    first: Evaluation, second: Evaluation, key: str, level: float = 0.95, *, ctx: Context | None = None
) -> Difference:
    """A paired test of two models that were scored on the same folds."""
    find_metric(key, first.task)
    value = first.scores.value(key) - second.scores.value(key)
    if not math.isfinite(value):
        return Difference(value, math.nan, math.nan, "", math.nan)
    if len(first.folds) != len(second.folds) or not all(
        np.array_equal(ours.row_ids, theirs.row_ids) and np.array_equal(ours.truth, theirs.truth)
        for ours, theirs in zip(first.folds, second.folds, strict=True)
    ):
        raise DataError("These models were scored on different rows. Run both with one plan and one seed.")
    ctx = ctx or Context()
    pairs = zip(block_influences(first, key, ctx), block_influences(second, key, ctx), strict=True)
    spreads = [_of_rows(first, ours - theirs) for ours, theirs in pairs]
    if key in ("auc", "average_precision"):
        # However many the rows, a ranking rests on the rarer class.
        degrees = max(1.0, _trials(first, key)[0] * len(first.scores.ranked_classes) - 1)
        spreads = [replace(spread, degrees=min(spread.degrees, degrees)) for spread in spreads]
    folds = of_folds([first, second], key, ctx)
    spread = max([*spreads, *filter(None, [folds])], key=lambda each: each.margin(level))
    margin, p_value = spread.margin(level), min(2 * spread.chance_of(abs(value)), 1.0)
    method = _CORRECTED if spread is folds else "t, from the luck of the scored rows"
    return Difference(value, value - margin, value + margin, method, p_value)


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


def of_folds(evaluations: Sequence[Evaluation], key: str, ctx: Context) -> Spread | None:
    """Of one model's score, or of the gap between two; None if the folds have no scores of their own."""
    folds = evaluations[0].folds
    if not _has_fold_scores(evaluations[0]):
        return None
    first, *other = (_fold_values(evaluation, key, ctx) for evaluation in evaluations)
    values = first - other[0] if other else first
    if (scored := len(values := values[np.isfinite(values)])) < 2:
        return None
    overlap = sum(len(fold.truth) for fold in folds) / sum(fold.training_rows for fold in folds)
    deviation = mean_and_sd(values)[1] * math.sqrt(scored / (scored - 1))
    degrees = scored - 1
    if degrees < _LEAST_DEGREES and not evaluations[0].in_time:
        # Two scores say next to nothing of their spread: t is 12.7. The rows supply the lacking degrees.
        expected = _deviation_by_rows(evaluations, key, ctx)
        if math.isfinite(expected):
            own = degrees / _LEAST_DEGREES
            deviation = math.hypot(math.sqrt(own) * deviation, math.sqrt(1 - own) * expected)
            degrees = _LEAST_DEGREES
    return Spread(deviation * math.sqrt(1 / scored + overlap), degrees)


def _deviation_by_rows(evaluations: Sequence[Evaluation], key: str, ctx: Context) -> float:
    """How much a fold's score, or gap, would vary through the luck of its rows alone."""
    first, *other = (block_influences(evaluation, key, ctx)[0] for evaluation in evaluations)
    folds = evaluations[0].folds
    row_ids = np.concatenate([fold.row_ids for fold in folds])
    share = len(row_ids) / len(folds) / len(distinct_ids(row_ids))
    return Spread.of_blocks(first - other[0] if other else first).standard_error / math.sqrt(share)


def area_variance(evaluation: Evaluation, area: float) -> float:
    """Hanley and McNeil's variance of an AUC, which needs only the counts of the classes."""
    counts = evaluation.scores.outcomes.sum(axis=1) / _repeats(evaluation)
    ours = counts[list(evaluation.scores.ranked_classes)]
    ours = ours[(ours > 0) & (ours < counts.sum())]
    rest, best = counts.sum() - ours, max(area, 1 - area)
    # Newcombe's form, which treats the two classes alike.
    shape = 1 + (counts.sum() / 2 - 1) * ((1 - best) / (2 - best) + best / (1 + best))
    return float(np.mean(best * (1 - best) * shape / (ours * rest))) / len(ours)


def _has_fold_scores(evaluation: Evaluation) -> bool:
    sizes = [len(fold.truth) for fold in evaluation.folds]
    return len(sizes) > 1 and evaluation.plan is not None and bool(np.median(sizes) >= _FEWEST_ROWS_A_FOLD)


def _repeats(evaluation: Evaluation) -> int:
    return evaluation.folds[-1].repeat + 1


def _fold_values(evaluation: Evaluation, key: str, ctx: Context) -> Floats:
    if key == "auc":
        return np.array([defined_mean(areas) for areas in evaluation.scores.areas])
    if key == "average_precision":
        return np.array([defined_mean(precisions) for precisions in evaluation.scores.precisions])
    values = []
    for fold in evaluation.folds:
        ctx.check()
        values.append(Scores([fold], evaluation.schema).value(key))
    return np.array(values)


def _of_rows(evaluation: Evaluation, influences: Floats) -> Spread:
    """Folds too small to have scores leave their shared training rows to be allowed for here."""
    folds = evaluation.folds
    if len(folds) == 1 or evaluation.plan is None or _has_fold_scores(evaluation):
        return Spread.of_blocks(influences)
    overlap = sum(len(fold.truth) for fold in folds) / sum(fold.training_rows for fold in folds)
    return Spread.of_blocks(influences, len(folds) / _repeats(evaluation) * (1 / len(folds) + overlap))


def _share_bounds(
    evaluation: Evaluation, metric: Metric, spread: Spread, level: float
) -> tuple[float, float]:
    """Wilson's interval, for as many independent trials as would give this variance."""
    value, (trials, binomial) = evaluation.scores.value(metric.key), _trials(evaluation, metric.key)
    tied = any(fold.units is not None or fold.times is not None for fold in evaluation.folds)
    if tied:
        trials = min(trials, spread.degrees + 1) if value in (0, 1) else trials
    if value in (0, 1) or (binomial and not tied and len(evaluation.folds) == 1):
        return wilson(value, trials, level) if trials else (metric.low, metric.high)
    variance = (spread.margin(level) / float(scipy.special.ndtri((1 + level) / 2))) ** 2
    if metric.key == "auc":
        variance = max(variance, area_variance(evaluation, value))
    elif binomial:
        variance = max(variance, value * (1 - value) / trials)
    elif metric.key == "average_precision":
        variance = max(variance, value * (1 - value) / trials / len(evaluation.scores.ranked_classes))
    else:
        variance += unseen_cells_variance(evaluation.scores, metric.key, _repeats(evaluation))
    if math.isnan(variance):
        return math.nan, math.nan
    return wilson(value, value * (1 - value) / variance if variance else trials, level)


def _other_bounds(
    evaluation: Evaluation, metric: Metric, spread: Spread, level: float
) -> tuple[float, float]:
    """A loss has a floor and a long tail, so its interval is worked out in ratios, and leans to the tail."""
    value, margin = evaluation.scores.value(metric.key), spread.margin(level)
    if metric.key == "mcc":
        unseen = unseen_cells_variance(evaluation.scores, metric.key, _repeats(evaluation))
        margin = math.hypot(margin, float(scipy.special.ndtri((1 + level) / 2)) * math.sqrt(unseen))
        return value - margin, value + margin
    if (loss := 1 - value if metric.key == "r2" else value) == 0:
        return value, value
    # R² is a ratio of two long-tailed sums, and either may hide its tail.
    skews = [abs(spread.skew)] * 2 if metric.key == "r2" else [max(-spread.skew, 0), max(spread.skew, 0)]
    down, up = (margin / loss * min(1 + skew + _HIDDEN_TAIL * skew**2, _MOST_STRETCH) for skew in skews)
    least, most = loss * math.exp(-down), loss * (1 + up)
    return (1 - most, 1 - least) if metric.key == "r2" else (least, most)


def _trials(evaluation: Evaluation, key: str) -> tuple[float, bool]:
    """How many rows a share rests on, and whether it is a plain count of successes among them."""
    outcomes = evaluation.scores.outcomes / _repeats(evaluation)
    actual = outcomes.sum(axis=1)
    counts = dict.fromkeys(("accuracy", "error", "coverage"), actual.sum()) | {
        "accuracy_answered": outcomes[:, :-1].sum()
    }
    if (positive := evaluation.schema.positive_code) is not None:
        counts |= {
            "recall": actual[positive],
            "specificity": actual[1 - positive],
            "precision": outcomes[:, positive].sum(),
        }
    return (float(counts[key]), True) if key in counts else (float(actual[actual > 0].min()), False)
