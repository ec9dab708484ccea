"""Holds the current project, its undo history, and the results that undo must not touch."""

from collections.abc import Callable

import numpy as np

from lionworkbench.numerics.arrays import Ints
from lionworkbench.project.project import Project
from lionworkbench.project.runs import FittedModels, Runs
from lionworkbench.project.sealed import FinalTest

_MOST_UNDO_STEPS = 200


class Workspace:
    def __init__(self, project: Project, on_change: Callable[[], object] = lambda: None) -> None:
        self.project = project
        self.runs = Runs()
        self.fitted = FittedModels()
        self.final_tests: tuple[FinalTest, ...] = ()
        """Every look at sealed rows. Neither undo nor sealing anew takes one back."""
        self.selection: Ints = np.empty(0, np.int64)
        """The sorted ids of the rows that are picked, in every view alike."""
        self.on_change = on_change
        self._past: list[tuple[str, Project]] = []
        self._future: list[tuple[str, Project]] = []

    def commit(self, label: str, project: Project) -> None:
        """Makes `project` current. The label names the change in the undo history."""
        if project == self.project:
            return
        self._past = [*self._past[1 - _MOST_UNDO_STEPS :], (label, self.project)]
        self._future.clear()
        self.project = project
        self.on_change()

    def record(self, look: FinalTest) -> None:
        self.final_tests = (*self.final_tests, look)
        self.on_change()

    def select(self, row_ids: Ints) -> None:
        self.selection = row_ids if (np.diff(row_ids) > 0).all() else np.unique(row_ids)
        self.on_change()

    @property
    def undo_label(self) -> str | None:
        return self._past[-1][0] if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1][0] if self._future else None

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, source: list[tuple[str, Project]], other: list[tuple[str, Project]]) -> None:
        if source:
            label, project = source.pop()
            other.append((label, self.project))
            self.project = project
            self.on_change()
