"""Fits whole recipes inside each fold, and scores them on the rows that they never saw."""

import math
import time
import traceback
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lionworkbench.core.context import Context, start
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError, WorkbenchError
from lionworkbench.core.learner import Learner
from lionworkbench.core.omissions import omission_sentence
from lionworkbench.core.pipeline import Pipeline
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.spec_text import as_spec
from lionworkbench.evaluation.notes import merge_notes, pool_outside_notes
from lionworkbench.evaluation.scores.results import Evaluation, Fold
from lionworkbench.evaluation.scores.scoring import ScoredRows
from lionworkbench.evaluation.scores.uncertainty import area_variance
from lionworkbench.evaluation.splits.design import Division, EvaluationDesign
from lionworkbench.evaluation.splits.plans import Plan
from lionworkbench.evaluation.splits.splitting import draw_share, real_rows

# Training metrics come from about this many rows, shared among the folds.
_TRAINING_SAMPLE = 10_000
_TRAINING_CELLS = 1_000_000
_LEAST_SAMPLE_A_FOLD = 20
_MOST_CLASSES_WITH_SCORES = 30
_REBALANCED = (
    "Each fold tests one class, which is then rarer in training. That put the score near or below chance, "
    "so it was taken again with the same count of each class in every fold's training rows."
)


def evaluate(
    learner: Learner | str,
    data: Dataset,
    plan: Plan | str | None = None,
    seed: int | None = None,
    *,
    test: Dataset | None = None,
    ctx: Context | None = None,
) -> Evaluation:
    """Scores a learner by `plan` (`auto_split` by default), or on the table `test`.

    A bare learner adds no steps: wrap it in a `Pipeline` for those. With `test`, a plan only says
    which subjects and times the training rows must keep clear of. The seed is 0 unless it or `ctx`
    gives another.
    """
    seed = 0 if seed is None and ctx is None else seed
    ctx, learner = start(seed, ctx), as_spec(learner, Learner)
    design = EvaluationDesign(data, plan, test, ctx)
    return run_design(learner, design, seed, ctx)


def compare(
    learners: Iterable[Learner | str],
    data: Dataset,
    plan: Plan | str | None = None,
    seed: int | None = None,
    *,
    test: Dataset | None = None,
    ctx: Context | None = None,
) -> tuple[Evaluation, ...]:
    """`evaluate` for each learner, on the same folds. One that fails keeps the reason in `failure`.

    Each result is published as ("evaluation", learner) when it is ready.
    """
    seed = 0 if seed is None and ctx is None else seed
    ctx, every = start(seed, ctx), [as_spec(learner, Learner) for learner in learners]
    design = EvaluationDesign(data, plan, test, ctx)
    notes = ctx.notes

    def run(learner: Learner, model_ctx: Context) -> Evaluation:
        try:
            result = run_design(learner, design, seed, model_ctx, notes)
        except Exception as error:
            result = _failed(Evaluation(learner, design.plan, seed, design.data.schema, (), notes), error)
        ctx.publish(("evaluation", learner), result)
        return result

    return tuple(ctx.overlap(run, every, len(design) if design.parallel else 1))


def run_design(
    learner: Learner, design: EvaluationDesign, seed: int | None, ctx: Context, notes: tuple[str, ...] = ()
) -> Evaluation:
    """Each fold publishes its live curves as ("curves", learner, fold index) when it starts."""
    # The threshold is applied afterwards, so that the learner's own answers are kept beside it.
    threshold = learner.threshold if isinstance(learner, Pipeline) else None
    if threshold is not None and (problem := learner.objection(design.data.take(slice(0, 1)))):
        raise FitError(problem)
    recipe = learner if threshold is None else learner.replace(threshold=None)
    sample = training_sample_size(design)

    def run_fold(division: Division, fold_ctx: Context) -> tuple[Fold, tuple[str, ...]]:
        fold_ctx.publish(("curves", learner, division.index), fold_ctx.log)
        return score_fold(recipe, division, sample, fold_ctx), fold_ctx.notes

    folds, fold_notes = zip(*design.map(run_fold, ctx), strict=True)
    result = Evaluation(recipe, design.plan, seed, design.data.schema, folds)
    if _suffers_from_lopsided_folds(result) and (rebalanced := design.rebalanced()) is not None:
        folds, fold_notes = zip(*rebalanced.map(run_fold, ctx.child(share=0.0)), strict=True)
        result, notes = replace(result, folds=folds), (*notes, _REBALANCED)
    far = [fold.row_ids[marks] for fold in result.folds if (marks := fold.prediction.outside) is not None]
    other_notes, outside = pool_outside_notes(fold_notes, len({row for rows in far for row in rows.tolist()}))
    omitted = filter(None, [omission_sentence(design.data.omissions, design.data.target)])
    notes = (*omitted, *notes, *ctx.notes, *merge_notes(other_notes), *outside)
    result = replace(result, notes=notes).with_prediction_notes()
    if threshold is not None:
        result = result.with_threshold(threshold)
    # Computed here, on the worker, so that whoever shows the result finds them ready.
    for scores in (result.scores, result.training_scores):
        ctx.check()
        _ = scores.metrics
    return result


def training_sample_size(design: EvaluationDesign) -> int:
    rows = min(_TRAINING_SAMPLE, _TRAINING_CELLS // max(1, len(design.data.classes)))
    return max(_LEAST_SAMPLE_A_FOLD, rows // len(design))


def score_fold(learner: Learner, division: Division, sample: int, ctx: Context) -> Fold:
    """Fits on the training table, then predicts the test table and at most `sample` training rows."""
    train, test = division.train, division.test
    started = time.perf_counter()
    model = learner.fit(train, ctx=ctx.child(share=0.85))
    fitted = time.perf_counter()
    prediction = _to_keep(model.predict(test, ctx=ctx.child(share=0.1)))
    predicted = time.perf_counter()
    rows = real_rows(train)
    if len(rows) > sample:
        rows = draw_share(train, rows, sample / len(rows), True, ctx.rng("training_sample"))
    seen = train.take(rows)
    recalled = _to_keep(model.predict(seen, ctx=ctx.child(share=0.05, quiet=True)))
    return Fold(
        test.row_ids,
        division.truth,
        prediction,
        training=ScoredRows(seen.row_ids, seen.y, recalled),
        training_rows=len(train),
        repeat=division.repeat,
        curves=model.curves,
        fit_seconds=fitted - started,
        predict_seconds=predicted - fitted,
        units=division.units,
        times=division.times,
    )


def _to_keep(prediction: Prediction) -> Prediction:
    """Among many classes, scores beside probabilities would double the memory of a run."""
    redundant = prediction.probabilities is not None and len(prediction.classes) > _MOST_CLASSES_WITH_SCORES
    return replace(prediction, notes=(), scores=None if redundant else prediction.scores)


def _suffers_from_lopsided_folds(result: Evaluation) -> bool:
    """No fold tests two classes, and the model is at most a standard error above chance."""
    if not result.classes or len(result.folds) < 2 or any(np.ptp(fold.truth) for fold in result.folds):
        return False
    counts = result.scores.outcomes.sum(axis=1)
    if np.count_nonzero(counts) < 2:
        return False
    if math.isnan(area := result.scores.value("auc")):
        return result.scores.value("balanced_accuracy") <= 1 / int(np.count_nonzero(counts))
    return area <= 0.5 + math.sqrt(area_variance(result, 0.5))


def _failed(result: Evaluation, error: Exception) -> Evaluation:
    if isinstance(error, WorkbenchError):
        return replace(result, failure=str(error))
    if isinstance(error, MemoryError):
        return replace(result, failure="There is not enough memory. Use fewer rows or a smaller model.")
    return replace(
        result,
        failure=f"An unexpected error stopped this model: {type(error).__name__}: {error}",
        failure_details="".join(traceback.format_exception(error)),
    )
