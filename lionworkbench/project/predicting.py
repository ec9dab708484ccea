"""A model put to work on a file of new rows."""

from dataclasses import dataclass

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table
from lionworkbench.core.errors import DataError
from lionworkbench.core.learner import Model
from lionworkbench.core.matching import true_answers
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.wording import count, quoted
from lionworkbench.evaluation.metrics import metrics_for
from lionworkbench.evaluation.results import Evaluation, Fold
from lionworkbench.evaluation.scoring import ScoredRows
from lionworkbench.evaluation.summaries import class_sentence
from lionworkbench.evaluation.uncertainty import interval
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import Reading, load
from lionworkbench.project.new_rows import options_like, read_like
from lionworkbench.project.predict_choices import NewFile, SavedModel
from lionworkbench.project.prediction_table import predict_rows
from lionworkbench.project.project import ModelEntry, Project
from lionworkbench.project.runs import FittedModels
from lionworkbench.project.sealed import seal_of


@dataclass(frozen=True)
class Answers:
    model: Model
    reading: Reading
    prediction: Prediction
    evaluation: Evaluation | None
    """Of the rows that have a target; None if they cannot be scored."""
    unscored: str
    """Why they cannot."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """A model, and perhaps new rows for it. Its methods are for a worker."""

    project: Project
    fitted: FittedModels
    chosen: ModelEntry | SavedModel
    file: NewFile | None

    @property
    def key(self) -> object:
        own = self.chosen if isinstance(self.chosen, SavedModel) else self.project.decision_key(self.chosen)
        return own, self.project.data_key, self.file

    @property
    def training(self) -> Dataset | None:
        return None if isinstance(self.chosen, SavedModel) else self.project.training_data

    def model(self, ctx: Context) -> Model:
        if isinstance(self.chosen, SavedModel):
            model = self.chosen.model
        else:
            ctx.announce(f"Training {self.chosen.name}")
            model = self.fitted.fit(self.project, self.chosen, ctx)
        ctx.progress(1.0)
        return model

    def reading(self, ctx: Context) -> Reading:
        file, chosen, table = self.file, self.chosen, self.project.table
        assert file is not None

        def read() -> Reading:
            if isinstance(chosen, SavedModel):
                return load(file.source, ReadOptions(sheet=file.sheet), ctx, like=chosen.model)
            return read_like(table, file.source, ctx, options_like(table).replace(sheet=file.sheet))

        reading = file.reading(chosen if isinstance(chosen, SavedModel) else table, read)
        ctx.progress(1.0)
        return reading

    def answers(self, ctx: Context) -> Answers:
        # The file comes first, so that a fault in it shows before a long training.
        reading = self.reading(ctx.child(share=0.25))
        model, data = self.model(ctx.child(share=0.45)), reading.data
        ctx.announce(f"Predicting {count(len(data), 'row')}")
        prediction = predict_rows(model, data, ctx.child(share=0.3))
        scoring, warnings = ctx.child(), list(reading.doubts)
        try:
            evaluation = _scored(model, data, prediction, scoring)
            if evaluation is not None and _is_own_file(self.project, data):
                warnings.append(self._own_file_warning())
        except DataError as error:
            evaluation, unscored = None, str(error)
            warnings.append(unscored)
        else:
            target = quoted(model.schema.target.name)
            unscored = "" if evaluation else f"The file has no values of {target}, so it cannot be scored."
        notes = tuple(n for n in dict.fromkeys((*prediction.notes, *scoring.notes)) if n not in warnings)
        return Answers(model, reading, prediction, evaluation, unscored, tuple(warnings), notes)

    def _own_file_warning(self) -> str:
        if seal_of(self.project.table) is not None:
            raise DataError(
                "This is the project's own table, sealed rows included, so it is not scored. "
                "Use the final test on the Evaluate page."
            )
        trained = "may have been" if isinstance(self.chosen, SavedModel) else "was"
        return f"The model {trained} trained on these very rows, so their scores are too good."


def scores_table(evaluation: Evaluation, ctx: Context) -> Table:
    """Every metric with its interval. Those take longest, so "scores" is first published without them."""
    about_abstaining = () if evaluation.abstained.any() else ("coverage", "accuracy_answered")
    metrics = [metric for metric in metrics_for(evaluation.task) if metric.key not in about_abstaining]
    caption = f"Scored on {count(len(evaluation.pooled.truth), 'row')}. {class_sentence(evaluation)}".strip()
    plain = tuple((metric.title, evaluation.scores.value(metric.key)) for metric in metrics)
    ctx.publish("scores", Table("Scores", ("Metric", "Score"), plain, f"{caption} The intervals follow."))
    rows = []
    for done, metric in enumerate(metrics):
        ctx.progress(done / len(metrics))
        span = interval(evaluation, metric.key, ctx=ctx)
        rows.append((metric.title, span.value, span.low, span.high))
    return Table("Scores", ("Metric", "Score", "95% from", "95% to"), tuple(rows), caption)


def _scored(model: Model, data: Dataset, prediction: Prediction, ctx: Context) -> Evaluation | None:
    truth = true_answers(data, model.schema, ctx)
    if truth is None or not (known := ~np.isnan(truth)).any():
        return None
    if not known.all():
        ctx.note(f"Predicted but not scored: {count(int((~known).sum()), 'row')} with no known target.")
    rows = ScoredRows(data.row_ids, truth, prediction).take(known)
    nothing = rows.take(np.empty(0, np.int64))
    fold = Fold(rows.row_ids, rows.truth, rows.prediction, training=nothing, training_rows=max(1, model.rows))
    return Evaluation(model.learner, None, None, model.schema, (fold,))


def _is_own_file(project: Project, data: Dataset) -> bool:
    """Judged by the values, since a project may have moved away from its file."""
    own = project.table.reading.data
    alike = [c.name for c in data.columns if c.name in own and c.levels == own.column(c.name).levels]
    return bool(alike) and all(np.array_equal(data.values(n), own.values(n), equal_nan=True) for n in alike)
