"""Predictions beside the truth, and the metrics that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from lionworkbench.core.pipeline import apply_threshold
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Schema
from lionworkbench.evaluation.metrics import (
    class_areas,
    count_metrics,
    count_outcomes,
    defined_mean,
    log_loss,
    metrics_for,
    per_class_metrics,
    regression_metrics,
)
from lionworkbench.numerics.arrays import Floats, Ints, Mask


class ScoredRows(Record, id="scored_rows"):
    row_ids: Ints
    truth: Floats
    """Numbers, or class codes."""
    prediction: Prediction
    own_estimates: Floats | None = None
    """What the learner itself answered, where a threshold has overruled it."""

    def take(self, rows: Ints | Mask) -> "ScoredRows":
        return ScoredRows(self.row_ids[rows], self.truth[rows], self.prediction.take(rows))

    def with_threshold(self, threshold: float | None, schema: Schema) -> Self:
        own = self.prediction.estimates if self.own_estimates is None else self.own_estimates
        prediction = apply_threshold(replace(self.prediction, estimates=own), threshold, schema)
        return replace(self, prediction=prediction, own_estimates=None if threshold is None else own)


class Scores:
    """The metrics of some folds. All of them pool the rows, except AUC, which averages the folds."""

    def __init__(self, parts: Sequence[ScoredRows], schema: Schema) -> None:
        self.parts, self.schema = parts, schema

    @cached_property
    def pooled(self) -> ScoredRows:
        if len(self.parts) == 1:
            return self.parts[0]
        if not self.parts:
            return ScoredRows(np.empty(0, np.int64), np.empty(0), Prediction(np.empty(0)))
        return ScoredRows(
            np.concatenate([part.row_ids for part in self.parts]),
            np.concatenate([part.truth for part in self.parts]),
            Prediction.joined([part.prediction for part in self.parts]),
        )

    @cached_property
    def outcomes(self) -> Ints:
        classes = len(self.schema.classes)
        if not classes:
            return np.zeros((0, 1), np.int64)
        counts = (count_outcomes(p.truth, p.prediction.estimates, classes) for p in self._bulk())
        return sum(counts, np.zeros((classes, classes + 1), np.int64))

    @cached_property
    def ranked_parts(self) -> tuple[ScoredRows, ...]:
        """The folds that have a ROC curve. If none has two classes, as in leave-one-out, all rows as one."""
        mixed = tuple(part for part in self.parts if part.truth.min() < part.truth.max())
        return mixed or ((self.pooled,) if self.parts else ())

    @property
    def ranked_classes(self) -> Sequence[int]:
        """The classes that AUC is the mean over."""
        positive = self.schema.positive_code
        return range(len(self.schema.classes)) if positive is None else (positive,)

    @cached_property
    def areas(self) -> Floats:
        """AUC, as `ranked_parts` by `ranked_classes`."""
        codes = self.ranked_classes
        areas = [class_areas(part.truth, part.prediction, codes) for part in self.ranked_parts]
        return np.array(areas).reshape(len(areas), len(codes))

    @cached_property
    def log_loss(self) -> float:
        return log_loss(self.pooled.truth, self.pooled.prediction.probabilities)

    def value(self, key: str) -> float:
        """One metric, without the cost of the others."""
        if not self.parts:
            return math.nan
        if key == "error" and not self.schema.classes:
            return self.value("rmse")
        if key == "auc":
            return defined_mean(map(defined_mean, self.areas))
        return self.log_loss if key == "log_loss" else self._pooled_metrics[key]

    @cached_property
    def metrics(self) -> dict[str, float]:
        return {metric.key: self.value(metric.key) for metric in metrics_for(self.schema.task)}

    @cached_property
    def per_class(self) -> dict[str, Floats]:
        areas = [defined_mean(column) for column in self.areas.T]
        return {
            "rows": self.outcomes.sum(axis=1).astype(np.float64),
            **per_class_metrics(self.outcomes),
            # Each of two classes is the other's rest, so they share one area.
            "auc": np.resize(areas, len(self.schema.classes)),
        }

    def reuse_ranking(self, other: "Scores") -> None:
        """Takes over what a threshold cannot change, so that moving one sorts nothing."""
        vars(self).update({name: vars(other)[name] for name in ("areas", "log_loss") if name in vars(other)})

    @cached_property
    def _pooled_metrics(self) -> dict[str, float]:
        if self.schema.classes:
            return count_metrics(self.outcomes, self.schema.positive_code)
        return regression_metrics(self.pooled.truth, self.pooled.prediction.estimates)

    def _bulk(self) -> Sequence[ScoredRows]:
        """The rows in few pieces: joining pays only when the folds are many."""
        return self.parts if len(self.parts) <= 20 else (self.pooled,)
