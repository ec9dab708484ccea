"""What an evaluation keeps. Every metric, matrix and curve is a pure function of it."""

from dataclasses import KW_ONLY, replace
from functools import cached_property

import numpy as np

from lionworkbench.core.curves import Curve
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.learner import Learner
from lionworkbench.core.pipeline import Pipeline
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Schema, Task
from lionworkbench.core.wording import listing
from lionworkbench.evaluation.scores.scoring import ScoredRows, Scores
from lionworkbench.evaluation.splits.plans import Plan
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.whole_numbers import distinct_ids


class Fold(ScoredRows, id="fold"):
    """The test rows of one split, as a model that never saw them predicted them."""

    _: KW_ONLY
    training: ScoredRows
    """The same model's predictions for a bounded sample of its real training rows."""
    training_rows: int
    repeat: int = 0
    curves: tuple[Curve, ...] = ()
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    units: Ints | None = None
    """Rows with the same number are one piece of evidence, as in `Dataset.units`."""
    times: Floats | None = None


class Evaluation(Record, id="evaluation"):
    """One learner's out-of-fold predictions. After a failure it has no folds, and its metrics are NaN."""

    learner: Learner
    plan: Plan | None
    """None when a separate table was scored; the row ids then belong to that table."""
    seed: int | None
    """None when the caller's context gave the random numbers."""
    schema: Schema
    folds: tuple[Fold, ...] = ()
    notes: tuple[str, ...] = ()
    failure: str | None = None
    failure_details: str = ""
    """The traceback of a failure that was not the input's fault."""

    def __repr__(self) -> str:
        outcome = f"failed: {self.failure}" if self.failure else f"by {self.plan or 'a test table'}"
        return f"<Evaluation of {self.learner} {outcome}>"

    @property
    def task(self) -> Task:
        return self.schema.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes

    @property
    def in_time(self) -> bool:
        """Whether each fold is a later period than its model learned from."""
        return any(fold.times is not None for fold in self.folds)

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.folds, self.schema, by_period=self.in_time)

    @cached_property
    def training_scores(self) -> Scores:
        return Scores([fold.training for fold in self.folds], self.schema)

    @property
    def pooled(self) -> ScoredRows:
        """The test rows of all the folds, one fold after another."""
        return self.scores.pooled

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.scores.metrics)

    @property
    def training_metrics(self) -> dict[str, float]:
        """The metrics on rows that the models learned from. Far better than `metrics` means overfitting."""
        return dict(self.training_scores.metrics)

    @property
    def per_class(self) -> dict[str, Floats]:
        """rows, precision, recall, specificity, f1 and auc, each with one value for each class."""
        return {key: values.copy() for key, values in self.scores.per_class.items()}

    @property
    def confusion(self) -> Ints:
        """Counts, with true classes down the rows and predicted classes across."""
        return self.scores.outcomes[:, :-1].copy()

    @property
    def abstained(self) -> Ints:
        """For each true class, the rows that got no answer."""
        return self.scores.outcomes[:, -1].copy()

    @property
    def seconds(self) -> float:
        """The time spent fitting and predicting, summed over the folds."""
        return sum(fold.fit_seconds + fold.predict_seconds for fold in self.folds)

    @property
    def size(self) -> int:
        """Roughly the bytes that it keeps."""
        parts = (part.prediction for fold in self.folds for part in (fold, fold.training))
        matrices = (m for each in parts for m in (each.scores, each.probabilities) if m is not None)
        return sum(matrix.nbytes for matrix in matrices) + 32 * sum(len(fold.truth) for fold in self.folds)

    @property
    def threshold(self) -> float | None:
        return self.learner.threshold if isinstance(self.learner, Pipeline) else None

    def cell_rows(self, actual: int, predicted: int | None) -> Ints:
        """The ids of the rows behind a cell of `confusion`; with None, of those that got no answer."""
        rows = self.pooled
        answered = rows.prediction.abstained if predicted is None else rows.prediction.estimates == predicted
        return distinct_ids(rows.row_ids[(rows.truth == actual) & answered])

    def with_threshold(self, threshold: float | None) -> "Evaluation":
        """What evaluating the same recipe with this threshold would give, without training again."""
        recipe = (
            self.learner if isinstance(self.learner, Pipeline) else Pipeline((), self.learner, auto=False)
        )
        recipe = recipe.replace(threshold=threshold)
        folds = tuple(
            replace(
                fold.with_threshold(recipe.threshold, self.schema),
                training=fold.training.with_threshold(recipe.threshold, self.schema),
            )
            for fold in self.folds
        )
        stale = self._prediction_notes()
        changed = replace(
            self, learner=recipe, folds=folds, notes=tuple(n for n in self.notes if n not in stale)
        )
        changed.scores.reuse_ranking(self.scores)
        changed.training_scores.reuse_ranking(self.training_scores)
        return changed.with_prediction_notes()

    def with_prediction_notes(self) -> "Evaluation":
        noted = replace(self, notes=(*self.notes, *self._prediction_notes()))
        vars(noted).update(scores=self.scores, training_scores=self.training_scores)
        return noted

    def verify(self) -> None:
        """Raises `DataError` if arrays read from a file do not fit together."""
        classes = len(self.classes)
        for part in (*self.folds, *(fold.training for fold in self.folds)):
            prediction, rows = part.prediction, part.truth.size
            answers = [x for x in (prediction.estimates, part.own_estimates) if x is not None]
            ties = (part.units, part.times) if isinstance(part, Fold) else ()
            vectors = [
                x for x in (part.row_ids, part.truth, prediction.std, *answers, *ties) if x is not None
            ]
            matrices = [x for x in (prediction.scores, prediction.probabilities) if x is not None]
            codes = [part.truth, *(x[~np.isnan(x)] for x in answers)] if classes else []
            if not (
                rows
                and all(vector.shape == (rows,) for vector in vectors)
                and all(matrix.shape == (rows, classes) for matrix in matrices)
                and all(np.isin(values, np.arange(classes)).all() for values in codes)
            ):
                raise DataError("The stored predictions of an evaluation do not match its rows or classes.")

    def _prediction_notes(self) -> tuple[str, ...]:
        outcomes = self.scores.outcomes
        never = np.flatnonzero((outcomes[:, :-1].sum(axis=0) == 0) & (outcomes.sum(axis=1) > 0))
        if not len(never):
            return ()
        return (f"Never predicted, so precision counts as 0: {listing(self.classes[c] for c in never)}.",)


def places_in(table: Dataset, row_ids: Ints) -> Ints:
    """Where the table has these rows."""
    places = np.full(max(table.row_ids.max(initial=0), row_ids.max(initial=0)) + 1, -1)
    places[table.row_ids] = np.arange(len(table))
    if (places[row_ids] < 0).any():
        raise DataError("This is not the table that the model was scored on: it lacks some of the rows.")
    return places[row_ids]
