"""Where to put the threshold between two classes. `Evaluation.with_threshold` applies one."""

import math

import numpy as np

from lionworkbench.core.errors import FitError, SpecError
from lionworkbench.core.pipeline import threshold_values
from lionworkbench.evaluation.metrics import ranked_counts
from lionworkbench.evaluation.results import Evaluation


def threshold_range(evaluation: Evaluation) -> tuple[float, float] | None:
    """0 to 1 for probabilities, or the span of the scores; None where no threshold applies."""
    prediction = evaluation.pooled.prediction
    if evaluation.schema.positive_code is None or prediction.evidence is None:
        return None
    if prediction.probabilities is not None:
        return 0.0, 1.0
    values = threshold_values(prediction, evaluation.schema)
    return float(values.min()), float(values.max())


def natural_threshold(evaluation: Evaluation) -> float:
    """Where a model with no threshold usually changes its answer: a probability of 0.5 or a score of 0."""
    return 0.0 if evaluation.pooled.prediction.probabilities is None else 0.5


def operating_point(evaluation: Evaluation) -> tuple[float, float]:
    """The false and the true positive rate of the answers as they stand."""
    positive = _positive_code(evaluation)
    confusion, actual = evaluation.confusion, evaluation.scores.outcomes.sum(axis=1)
    false_rate, true_rate = (
        float(confusion[code, positive] / actual[code]) if actual[code] else math.nan
        for code in (1 - positive, positive)
    )
    return false_rate, true_rate


def mean_cost(evaluation: Evaluation, cost_false_positive: float, cost_false_negative: float) -> float:
    """The cost of the errors for each scored row. An abstention costs nothing."""
    positive, confusion = _positive_code(evaluation), evaluation.confusion
    false_positives, false_negatives = confusion[1 - positive, positive], confusion[positive, 1 - positive]
    total = cost_false_positive * false_positives + cost_false_negative * false_negatives
    return float(total / evaluation.scores.outcomes.sum())


def cheapest_threshold(
    evaluation: Evaluation, cost_false_positive: float, cost_false_negative: float
) -> float:
    """The threshold whose errors cost least on the scored rows, midway between two neighbouring values.

    It is chosen on these rows, so their cost at it is a little too low. A final test is not.
    """
    costs = (cost_false_positive, cost_false_negative)
    if not (all(0 <= cost < math.inf for cost in costs) and any(costs)):
        raise SpecError("The costs of the two errors must be 0 or more, and one must be above 0.")
    positive = _positive_code(evaluation)
    rows = evaluation.pooled.take(~evaluation.pooled.prediction.abstained)
    if not len(rows.truth):
        raise FitError("The model answered no rows, so a threshold would change nothing.")
    values = threshold_values(rows.prediction, evaluation.schema)
    levels, hits, alarms = ranked_counts(rows.truth == positive, values)
    # The middle of two adjacent floats can round down to the lower one.
    middles = np.maximum((levels[:-1] + levels[1:]) / 2, np.nextafter(levels[1:], np.inf))
    candidates = np.concatenate([[np.nextafter(levels[0], np.inf)], middles, levels[-1:]])
    totals = cost_false_positive * np.append(0, alarms) + cost_false_negative * (
        hits[-1] - np.append(0, hits)
    )
    cheapest = candidates[totals == totals.min()]
    in_theory = cost_false_positive / sum(costs) if natural_threshold(evaluation) else 0.0
    return float(cheapest[np.abs(cheapest - in_theory).argmin()])


def _positive_code(evaluation: Evaluation) -> int:
    if evaluation.failure:
        raise FitError(f"This model has no predictions. {evaluation.failure}")
    if (positive := evaluation.schema.positive_code) is None:
        raise FitError("False positives and false negatives need a target with two classes.")
    return positive
