"""The sealed test set. Sealing is an edit that takes rows out of the table, so no page can see them."""

from collections.abc import Sequence

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.record import Record
from lionworkbench.evaluation.plans import GroupKFold
from lionworkbench.evaluation.results import Evaluation
from lionworkbench.evaluation.sealing import seal
from lionworkbench.evaluation.validation import evaluate
from lionworkbench.optimize.tunings import tunings_of
from lionworkbench.project.edits import ExcludeRows
from lionworkbench.project.keys import digest
from lionworkbench.project.project import BASELINE, Inputs, ModelEntry, Project
from lionworkbench.project.runs import Run, local_time
from lionworkbench.project.table import ProjectTable


class SealRows(ExcludeRows, id="seal_rows"):
    """Sets rows aside for the final test. They are named by id, so no later edit can swap them."""

    @property
    def label(self) -> str:
        return "Seal rows for the final test"


class FinalTest(Record, id="final_test"):
    """One look at the sealed rows."""

    name: str
    inputs: Inputs
    evaluation: Evaluation
    baseline: Evaluation
    finished: str
    seen_before: bool = False
    """Whether models had been compared, or this one tuned, on these rows before they were sealed."""

    @property
    def model_key(self) -> str:
        return self.inputs.decision_key


def choose_seal(project: Project, share: float) -> SealRows:
    """A stratified share of the rows or, under a grouped plan, of the groups."""
    plan = project.plan
    group = plan.column if isinstance(plan, GroupKFold) and plan.column else None
    return SealRows(seal(project.data, share, project.seed, group=group)[1].row_ids)


def seal_of(table: ProjectTable) -> SealRows | None:
    return next((edit for edit in table.edits if isinstance(edit, SealRows)), None)


def seal_key(table: ProjectTable) -> str:
    """Stands for which rows are sealed; empty for none."""
    return "" if (edit := seal_of(table)) is None else digest(str(edit.row_ids))


def sealed_count(table: ProjectTable) -> int:
    return sum(
        lost for edit, lost in zip(table.edits, table.rows_lost, strict=True) if isinstance(edit, SealRows)
    )


def unsealed(table: ProjectTable, ctx: Context) -> ProjectTable:
    return table.with_edits([edit for edit in table.edits if not isinstance(edit, SealRows)], ctx)


def sealed_rows(table: ProjectTable, ctx: Context) -> Dataset:
    """The sealed rows, with every other edit applied to them too."""
    if (edit := seal_of(table)) is None:
        raise DataError("No rows are sealed. Seal a test set first.")
    data = unsealed(table, ctx).data
    return data.take(~edit.kept(data, ctx))


def final_test(project: Project, entry: ModelEntry, earlier: Sequence[Run], ctx: Context) -> FinalTest:
    """Trains on every working row, and scores the sealed ones."""
    test = sealed_rows(project.table, ctx.child(share=0.05))

    def score(each: ModelEntry, share: float) -> Evaluation:
        recipe, part = project.recipe(each), ctx.child(share=share)
        return evaluate(recipe, project.data, project.plan, project.seed, test=test, ctx=part)

    baseline, evaluation = score(BASELINE, 0.02), score(entry, 0.93)
    seen = any(seal_of(project.table) not in run.edits for run in earlier)
    seen |= any(
        each.seal != seal_key(project.table) for each in tunings_of(entry.learner, project.study.tunings)
    )
    return FinalTest(entry.name, project.inputs(entry), evaluation, baseline, local_time(), seen)


def looks_sentence(looks: int) -> str:
    times = {1: "once", 2: "twice"}.get(looks, f"{looks:,} times")
    return f"The test set has been used {times}." if looks else "The test set has not been used."
