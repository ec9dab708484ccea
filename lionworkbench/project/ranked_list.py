"""The rows most worth acting on, in order, with their identifiers and reasons."""

from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError
from lionworkbench.core.learner import Model
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.core.wording import amount, count, quoted
from lionworkbench.evaluation.decision.acting import ActionList, action_list
from lionworkbench.evaluation.decision.experience import Leaning
from lionworkbench.evaluation.decision.stakes import Stakes
from lionworkbench.evaluation.scores.results import Evaluation
from lionworkbench.evaluation.splits.separate import rows_seen
from lionworkbench.evaluation.validation import evaluate
from lionworkbench.io.guessing.roles import IDENTIFIER, reason_to_ignore
from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.project.advising import call_list, expected_total
from lionworkbench.project.predict_choices import ListedRows, SavedModel
from lionworkbench.project.predicting import PredictionRequest
from lionworkbench.project.project import ModelEntry
from lionworkbench.tables.prediction_table import OUTSIDE, predict_raw, with_added
from lionworkbench.tables.row_reasons import RowReasons, main_reasons

RANK, GAIN, TRAINED_ON = "rank", "expected_gain", "trained_on"
_MOST_IDENTIFIERS = 3


@dataclass(frozen=True, eq=False)
class RankedList:
    table: Dataset
    """The rank, the identifiers, the model's columns and the reasons; and then the rows' other columns."""
    own: tuple[int, ...]
    """The places of the columns that are not the rows' own."""
    reasons: RowReasons
    rows: ListedRows
    sentence: str
    caption: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Expected:
    """What the model expects of the rows on a list."""

    rows: int
    found: float | None
    """The hits among them, or their total of a number."""
    gain: float | None


@dataclass(frozen=True, eq=False)
class _Candidates:
    shown: Dataset
    prepared: Dataset
    prediction: Prediction
    notes: tuple[str, ...] = ()
    trained_on: Mask | None = None


@dataclass(frozen=True)
class ListRequest:
    """`ranked` is for a worker."""

    request: PredictionRequest
    evaluation: Evaluation | None
    """The chosen model's, if it is current."""

    @property
    def target(self) -> Column:
        chosen = self.request.chosen
        return (chosen.model if isinstance(chosen, SavedModel) else self.request.project.data).schema.target

    @property
    def own_target(self) -> bool:
        """Whether the model predicts the project's target, so that the project's stakes are about it."""
        ours = self.request.project.data.target
        return ours is not None and (ours.name, set(ours.levels)) == (
            self.target.name,
            set(self.target.levels),
        )

    @property
    def stakes(self) -> Stakes:
        return self.request.project.decisions.stakes if self.own_target else Stakes()

    @property
    def offered(self) -> dict[ListedRows, str]:
        """The rows that can be listed, in words, the likeliest first."""
        request, offered = self.request, {}
        if request.file is not None or request.project.predict.long_file is not None:
            offered[ListedRows.NEW] = "The new rows"
        if self.own_target and np.isnan(request.project.data.y).any():
            offered[ListedRows.BLANK] = f"The table's rows without {self.target.name}"
        if isinstance(request.chosen, ModelEntry):
            if self.target.levels:
                label = self.stakes.act_on or self.target.positive or self.target.levels[-1]
                offered[ListedRows.NOT_YET] = f"The table's rows that are not {label}"
            offered[ListedRows.KNOWN] = f"The table's rows with any {self.target.name}"
        return offered

    @property
    def rows(self) -> ListedRows | None:
        offered, wanted = self.offered, self.request.project.predict.settings.rows
        return next((each for each in offered if each == wanted), next(iter(offered), None))

    @property
    def key(self) -> object:
        settings, project = self.request.project.predict.settings, self.request.project
        run = isinstance(chosen := self.request.chosen, ModelEntry) and project.run_key(chosen)
        return (
            self.request.key,
            run,
            self.evaluation,
            self.stakes,
            self.rows,
            settings.length,
            settings.reasons,
        )

    def ranked(self, ctx: Context) -> RankedList:
        settings, stakes, rows = self.request.project.predict.settings, self.stakes, self.rows
        assert rows is not None
        model = self.request.model(ctx.child(share=0.2, quiet=True))
        found = self._candidates(model, rows, ctx.child(share=0.3, quiet=True))
        actions, code = (
            self._actions(model, found, ctx.child(share=0.02)),
            stakes.class_code(model.schema.target),
        )
        chosen = actions.chosen if stakes.given else actions.order[: settings.length]
        said, why = found.prediction.take(chosen), ctx.child(share=1 - ctx.done, quiet=True)
        subject = code if len(model.classes) > 2 else None
        reasons = main_reasons(model, found.prepared.take(chosen), said, settings.reasons, why, subject)
        added = _answers(said, model, code)
        if actions.priced:
            added[_number(GAIN)] = actions.expected[chosen]
        marks = {OUTSIDE: found.prediction.outside, TRAINED_ON: found.trained_on}
        for name, mask in marks.items():
            if mask is not None and mask[chosen].any():
                added[Column(name, Kind.CATEGORICAL, Role.IGNORED, ("no", "yes"))] = mask[chosen].astype(
                    float
                )
        shown = found.shown.take(chosen)
        table, own = _arranged(shown, self._identifiers(model, found.shown), added | reasons.columns())
        warnings = []
        if found.trained_on is not None and (seen := int(found.trained_on[chosen].sum())):
            trained = "may have been" if self.request.training is None else "was"
            warnings.append(
                f"The model {trained} trained on {seen:,} of the listed rows, so their scores flatter it. "
                f"They are marked in {TRAINED_ON}. For honest scores, list the table's rows instead."
            )
        sentence = self._sentence(actions, len(chosen), len(found.shown), code, model)
        if code is not None and len(chosen) and (hits := self._total(model, said, ctx)) is not None:
            sentence += _expectation(hits, said, code)
        notes = tuple(dict.fromkeys((*found.notes, *actions.notes, *why.notes)))
        return RankedList(table, own, reasons, rows, sentence, self._caption(rows), notes, tuple(warnings))

    def expected(self, ctx: Context) -> Expected:
        """Of the list that the stakes give, without the work of its reasons."""
        assert self.rows is not None
        model = self.request.model(ctx.child(share=0.5, quiet=True))
        found = self._candidates(model, self.rows, ctx.child(share=0.4, quiet=True))
        actions = self._actions(model, found, ctx.child(share=0.1, quiet=True))
        gain = float(actions.expected[actions.chosen].sum()) if actions.priced else None
        return Expected(actions.count, self._total(model, found.prediction.take(actions.chosen), ctx), gain)

    def _total(self, model: Model, said: Prediction, ctx: Context) -> float | None:
        project = self.request.project
        if not (self.own_target and model.classes == project.data.classes):
            return None
        return expected_total(project, self.evaluation, said, ctx.child(share=0.0, quiet=True))

    def _candidates(self, model: Model, rows: ListedRows, ctx: Context) -> _Candidates:
        request, data = self.request, self.request.project.data
        if rows is ListedRows.NEW:
            reading = request.reading(ctx.child(share=0.4))
            found, seen = predict_raw(model, reading.data, ctx.child(share=0.5)), None
            if self.own_target:
                seen = rows_seen(found.prepared, request.project.training_data.labelled(ctx), ctx)
            notes = (*reading.doubts, *found.prediction.notes)
            return _Candidates(found.shown, found.prepared, found.prediction, notes, seen)
        if rows is ListedRows.BLANK:
            prepared = model.prepare(blank := data.take(np.isnan(data.y)), ctx=ctx)
            said = model.predict(prepared, ctx=ctx)
            return _Candidates(blank if len(blank) == len(prepared) else prepared, prepared, said, said.notes)
        scored = self._held_out(ctx).pooled
        ids, firsts = np.unique(scored.row_ids, return_index=True)
        wanted = ~np.isnan(data.y)
        if rows is ListedRows.NOT_YET:
            wanted &= data.y != self.stakes.class_code(self.target)
        kept, notes = wanted & np.isin(data.row_ids, ids), ()
        if untested := int((wanted & ~kept).sum()):
            notes = (f"Not ranked: {count(untested, 'row')} that the plan uses only for training.",)
        said = scored.prediction.take(firsts[np.searchsorted(ids, data.row_ids[kept])])
        return _Candidates(table := data.take(kept), table, replace(said, classes=model.classes), notes)

    def _held_out(self, ctx: Context) -> Evaluation:
        project, entry = self.request.project, self.request.chosen
        assert isinstance(entry, ModelEntry)
        if self.evaluation is not None and project.test is None:
            return self.evaluation
        ctx.announce("Scoring each row by a model that did not see it")
        evaluation = evaluate(project.recipe(entry), project.data, project.plan, project.seed, ctx=ctx)
        if evaluation.failure:
            raise FitError(evaluation.failure)
        return evaluation

    def _actions(self, model: Model, found: _Candidates, ctx: Context) -> ActionList:
        project = self.request.project
        if self.own_target and model.classes == project.data.classes:
            return call_list(project, self.evaluation, found.prediction, found.shown, ctx)
        return action_list(self.stakes, model.schema.target, found.prediction, found.shown)

    def _identifiers(self, model: Model, rows: Dataset) -> list[str]:
        """A new file's unused columns are read as text, so the table's own judgement comes first."""
        project, names = self.request.project, []
        tying = project.plan.resolved(project.data).tying if self.own_target else None
        for place, (column, values) in enumerate(zip(rows.columns, rows.arrays, strict=True)):
            if column.name in (*model.schema.feature_names, model.schema.target.name):
                continue
            if column.name in project.data:
                remark = project.data.column(column.name).remark
            else:
                remark = reason_to_ignore(column, values, first=place == 0, unnamed=False)
            if remark == IDENTIFIER or (tying is not None and column.name == tying.subject):
                names.append(column.name)
        return names[:_MOST_IDENTIFIERS]

    def _sentence(self, actions: ActionList, listed: int, among: int, code: int | None, model: Model) -> str:
        rows = f"{listed:,} of {count(among, 'row')}"
        if actions.priced:
            gain = amount(float(actions.expected[actions.chosen].sum()))
            cost = f", after spending {amount(actions.spent)}" if actions.spent else ""
            return f"Act on these {rows}, for an expected gain of {gain}{cost}." if listed else "No row pays."
        if code is None:
            first = f"the {'lowest' if self.stakes.lowest else 'highest'} {quoted(self.target.name, 30)}"
        else:
            first = f"the likeliest {quoted(model.classes[code], 30)}"
        if listed == among and not self.stakes.given:
            return f"{count(among, 'row')}, {first} first."
        return f"{'Act on these' if self.stakes.given else 'The top'} {rows}, {first} first."

    def _caption(self, rows: ListedRows) -> str:
        if rows in (ListedRows.NEW, ListedRows.BLANK):
            return "Reasons describe the model, and need not be causes."
        still = " The scores hold only if their outcome can still change, as when a customer may yet leave."
        return (
            "Each row is scored by a model trained without it. "
            "The reasons and the SQL are those of the model of all rows."
            f"{still if rows is ListedRows.NOT_YET else ''}"
        )


def _expectation(hits: float, said: Prediction, code: int) -> str:
    """It says so where the figure is not the sum of the probabilities in the list."""
    listed = hits if said.probabilities is None else float(np.nansum(said.probabilities[:, code]))
    source = "The model" if round(listed) == round(hits) else "Corrected by its held-out record, the model"
    return f" {source} expects about {round(hits):,} to be {quoted(said.classes[code], 30)}."


def _number(name: str) -> Column:
    return Column(name, role=Role.IGNORED)


def _answers(said: Prediction, model: Model, code: int | None) -> dict[Column, Floats]:
    if code is not None:
        name = f"{'score' if said.probabilities is None else 'probability'}_{model.classes[code]}"
        return {_number(name): Leaning.of(said, code).values}
    numbers = {"prediction": said.estimates, "lower": said.lower, "upper": said.upper}
    return {_number(name): values for name, values in numbers.items() if values is not None}


def _arranged(
    rows: Dataset, identifiers: list[str], added: dict[Column, Floats]
) -> tuple[Dataset, tuple[int, ...]]:
    """With no identifier, the row's number stands in for one."""
    front = {_number(RANK): np.arange(1.0, len(rows) + 1)}
    if not identifiers:
        front[_number("row")] = rows.row_ids + 1.0
    table, size = with_added(rows, front | added), len(rows.columns)
    named, made = [rows.position(name) for name in identifiers], range(size, len(table.columns))
    order = [*made[: len(front)], *named, *made[len(front) :], *(j for j in range(size) if j not in named)]
    table = table.with_columns([table.columns[j] for j in order], [table.arrays[j] for j in order])
    return table, tuple(place for place, j in enumerate(order) if j >= size)
