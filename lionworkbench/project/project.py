"""Everything that the user has chosen, as one immutable value."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Any

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import SpecError
from lionworkbench.core.learner import Learner
from lionworkbench.core.pipeline import Pipeline
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Task
from lionworkbench.core.step import Step
from lionworkbench.core.wording import quoted
from lionworkbench.evaluation.plans import KFold, Plan
from lionworkbench.learners.baseline import Baseline
from lionworkbench.project.defaults import default_learners
from lionworkbench.project.table import ProjectTable, digest


class ModelEntry(Record, id="model_entry", eq=True):
    key: int
    """Stays through renames and edits, and picks the model's colour."""
    name: str
    learner: Learner
    steps: tuple[Step, ...] = ()
    """This model's own steps, which follow the project's."""


BASELINE = ModelEntry(-1, "baseline", Baseline())


@dataclass(frozen=True)
class Project:
    table: ProjectTable
    models: tuple[ModelEntry, ...] = ()
    steps: tuple[Step, ...] = ()
    auto: bool = True
    plan: Plan = field(default_factory=KFold)
    seed: int = 0

    @classmethod
    def start(cls, table: ProjectTable) -> "Project":
        return cls(table, _default_models(table.data.task))

    @property
    def data(self) -> Dataset:
        """The rows that may be looked at and learned from."""
        return self.table.data

    @property
    def data_key(self) -> str:
        return self.table.key

    def replace(self, **changes: Any) -> "Project":
        return replace(self, **changes)

    def with_table(self, table: ProjectTable) -> "Project":
        """Default models follow a change of task. Models that the user chose stay."""
        untouched = self.models == _default_models(self.data.task)
        return replace(
            self, table=table, models=_default_models(table.data.task) if untouched else self.models
        )

    def recipe(self, entry: ModelEntry) -> Pipeline:
        """What is fitted for a model. The baseline takes no steps, so resampling cannot move it."""
        steps = () if entry is BASELINE else (*self.steps, *entry.steps)
        return Pipeline(steps, entry.learner, auto=self.auto)

    def model_key(self, entry: ModelEntry) -> str:
        """Stands for all that decides the model trained on every row."""
        return digest(self.data_key, self.recipe(entry).text(full=True), self.seed)

    def run_key(self, entry: ModelEntry) -> str:
        """Stands for all that decides the model's evaluation."""
        return digest(self.model_key(entry), self.plan.text(full=True))

    def obstacle(self) -> str | None:
        """Why nothing can be learned from the table as it stands."""
        if self.data.target is None:
            return "No target is set. Choose the column to predict on the Data page."
        if not self.data.features:
            return "There are no features. Give a column the role 'feature' on the Data page."
        return None if len(self.data) else "The table has no rows left."

    def entry(self, key: int | None) -> ModelEntry | None:
        return next((entry for entry in (*self.models, BASELINE) if entry.key == key), None)

    def with_new_model(self, learner: Learner, name: str = "", steps: tuple[Step, ...] = ()) -> "Project":
        """The model goes last, under a name and in a colour that are still free."""
        keys, names = {entry.key for entry in self.models}, {entry.name for entry in (*self.models, BASELINE)}
        key = next(key for key in itertools.count() if key not in keys)
        stem = name or learner.id
        numbered = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
        entry = ModelEntry(key, next(each for each in numbered if each not in names), learner, steps)
        return replace(self, models=(*self.models, entry))

    def with_model(self, entry: ModelEntry) -> "Project":
        """Replaces the model that has this entry's key."""
        if not entry.name.strip():
            raise SpecError("A model needs a name.")
        if any(other.name == entry.name and other.key != entry.key for other in (*self.models, BASELINE)):
            raise SpecError(f"Another model is already called {quoted(entry.name)}.")
        return replace(self, models=tuple(entry if old.key == entry.key else old for old in self.models))

    def without_model(self, key: int) -> "Project":
        return replace(self, models=tuple(entry for entry in self.models if entry.key != key))


def _default_models(task: Task | None) -> tuple[ModelEntry, ...]:
    learners = default_learners(task or Task.CLASSIFICATION)
    return tuple(ModelEntry(key, learner.id, learner) for key, learner in enumerate(learners))
