"""Which model has the best current result. Finding out reads every row, so a worker does it."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from lionworkbench.evaluation.imbalance import leading_metrics
from lionworkbench.evaluation.metrics import METRICS
from lionworkbench.gui.jobs import Lane
from lionworkbench.gui.shell import Shell
from lionworkbench.project.project import ModelEntry
from lionworkbench.project.runs import best_entry


class BestModel:
    def __init__(self, shell: Shell, owner: QWidget, found: Callable[[], object]) -> None:
        self._shell, self._owner, self._found = shell, owner, found
        self._ranked: object = None
        self.entry: ModelEntry | None = None
        self.metric = ""
        """What it is best by, as in "macro-F1"."""

    def find(self) -> bool:
        """Whether it is known yet. If not, `found` is called when it is."""
        project, jobs = self._shell.project, self._shell.jobs
        results = self._shell.workspace.runs.results(project)
        key = [(result.entry, result.evaluation) for result in results if result.usable]
        if key != self._ranked:
            self._ranked, self.entry, self.metric = key, None, ""
            jobs.drop(self)

            def work(_: object) -> tuple[ModelEntry | None, str]:
                metric = leading_metrics(project.data).keys[0]
                return best_entry(results, metric), METRICS[metric].in_prose

            def done(best: tuple[ModelEntry | None, str] = (None, "")) -> None:
                self.entry, self.metric = best
                self._found()

            if key:
                title = "Finding the best model"
                jobs.submit(Lane.PREVIEW, title, work, done, on_stopped=done, owner=self._owner, slot=self)
        return all(job.slot is not self for job in jobs.jobs)
