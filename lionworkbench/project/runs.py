"""Results, kept under the keys of their inputs. Whether one is current is computed, never flagged."""

from dataclasses import dataclass
from datetime import datetime

from lionworkbench.core.context import Context
from lionworkbench.core.learner import Model
from lionworkbench.core.record import Record
from lionworkbench.evaluation.results import Evaluation
from lionworkbench.project.project import BASELINE, ModelEntry, Project

_MOST_RUNS = 60


class Run(Record, id="run"):
    key: str
    data_key: str
    entry: ModelEntry
    evaluation: Evaluation
    finished: str
    """The local time, in ISO form."""


@dataclass(frozen=True)
class Result:
    """What there is to show for one of the project's models."""

    entry: ModelEntry
    evaluation: Evaluation | None
    current: bool
    """False for none, and for an evaluation whose inputs have changed since."""


class Runs:
    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}

    @property
    def history(self) -> tuple[Run, ...]:
        """The oldest first."""
        return tuple(self._runs.values())

    def add(self, project: Project, entry: ModelEntry, evaluation: Evaluation) -> None:
        key, now = project.run_key(entry), datetime.now().isoformat(timespec="seconds")
        self._runs.pop(key, None)
        self._runs[key] = Run(key, project.data_key, entry, evaluation, now)
        in_use = {project.run_key(each) for each in (*project.models, BASELINE)}
        for old in [old for old in self._runs if old not in in_use][: max(0, len(self._runs) - _MOST_RUNS)]:
            del self._runs[old]

    def result(self, project: Project, entry: ModelEntry) -> Result:
        if run := self._runs.get(project.run_key(entry)):
            return Result(entry, run.evaluation, current=True)
        for run in reversed(self._runs.values()):
            same_model = run.entry.key == entry.key and run.entry.learner.id == entry.learner.id
            if same_model and run.evaluation.schema.target == project.data.target:
                return Result(entry, run.evaluation, current=False)
        return Result(entry, None, current=False)

    def results(self, project: Project) -> tuple[Result, ...]:
        """For each model in order, and then for the baseline."""
        return tuple(self.result(project, entry) for entry in (*project.models, BASELINE))


class FittedModels:
    """Each model as last trained on every row. Workers fill it; single dict operations are atomic."""

    def __init__(self) -> None:
        self._models: dict[int, tuple[str, Model]] = {}

    def find(self, project: Project, entry: ModelEntry) -> Model | None:
        key, model = self._models.get(entry.key, ("", None))
        return model if key == project.model_key(entry) else None

    def keep(self, project: Project, entry: ModelEntry, model: Model) -> None:
        self._models[entry.key] = project.model_key(entry), model

    def fit(self, project: Project, entry: ModelEntry, ctx: Context) -> Model:
        """The model, trained now unless it already has been. Call it on a worker."""
        model = self.find(project, entry)
        if model is None:
            model = project.recipe(entry).fit(project.data, project.seed, ctx=ctx)
            self.keep(project, entry, model)
        return model
