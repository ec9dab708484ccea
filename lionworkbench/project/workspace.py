"""Holds the current project, its undo history, and the results that undo must not touch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.numerics.arrays import Ints
from lionworkbench.numerics.whole_numbers import distinct_ids
from lionworkbench.project.project import Project
from lionworkbench.project.runs import FittedModels, Runs
from lionworkbench.project.sealed import FinalTest

_MOST_UNDO_STEPS = 200
MOST_UNDO_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class WorkSnapshot:
    """The work at one moment, for a worker to save or report on. Later changes do not reach it."""

    project: Project
    runs: Runs
    fitted: FittedModels
    final_tests: tuple[FinalTest, ...]

    def matches(self, other: "WorkSnapshot | Workspace") -> bool:
        """Fitted models do not count: looking at a page trains one, and the same one each time."""
        ours, theirs = ((w.project, w.runs.history, w.final_tests) for w in (self, other))
        return ours == theirs


@dataclass(frozen=True)
class _Change:
    label: str
    project: Project
    """What undoing, or redoing, returns to."""
    size: int
    """Roughly the bytes that only this entry keeps in memory."""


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
        self._past: list[_Change] = []
        self._future: list[_Change] = []

    def snapshot(self) -> WorkSnapshot:
        return WorkSnapshot(self.project, Runs(self.runs.history), self.fitted.copy(), self.final_tests)

    def commit(self, label: str, project: Project, *, continuing: bool = False) -> None:
        """Makes `project` current. The label names the change in the undo history.

        A change that is `continuing` the last one, such as another keystroke, shares its entry.
        """
        if project == self.project:
            return
        if not (continuing and label == self.undo_label):
            self._past.append(_Change(label, self.project, _bytes_held(self.project, project)))
        del self._past[:-_MOST_UNDO_STEPS]
        while len(self._past) > 1 and sum(change.size for change in self._past) > MOST_UNDO_BYTES:
            del self._past[0]
        self._future.clear()
        self._show(project)

    def record(self, look: FinalTest) -> None:
        self.final_tests = (*self.final_tests, look)
        self.on_change()

    def record_once(self, look: FinalTest) -> None:
        """For a look that a page makes by itself. The same model on the same rows shows nothing new."""
        ours = np.sort(look.evaluation.scores.truth)
        if not any(
            each.model_key == look.model_key and np.array_equal(np.sort(each.evaluation.scores.truth), ours)
            for each in self.final_tests
        ):
            self.record(look)

    def select(self, row_ids: Ints) -> None:
        self.selection = row_ids if (np.diff(row_ids) > 0).all() else distinct_ids(row_ids)
        self.on_change()

    @property
    def undo_label(self) -> str | None:
        return self._past[-1].label if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1].label if self._future else None

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, source: list[_Change], other: list[_Change]) -> None:
        if source:
            change = source.pop()
            other.append(_Change(change.label, self.project, _bytes_held(self.project, change.project)))
            self._show(change.project)

    def _show(self, project: Project) -> None:
        if not project.table.has_rows_of(self.project.table):
            self.selection = np.empty(0, np.int64)
        self.project = project
        self.on_change()


def _bytes_held(old: Project, new: Project) -> int:
    """What the old project's tables hold that the new one's do not share."""
    ours, theirs = old.table, new.table
    size = ours.data.matrix_bytes if ours.data is not theirs.data else 0
    if ours.reading is not theirs.reading:
        size += _bytes(ours.reading.data) + len(ours.source.raw or b"")
    if (
        ours.reading is theirs.reading
        and len(ours.data) == len(theirs.data)
        and ours.edits == theirs.edits[: len(ours.edits)]
    ):
        shared = {array.ctypes.data for array in theirs.data.arrays}
        size += 8 * len(ours.data) * sum(array.ctypes.data not in shared for array in ours.data.arrays)
    elif ours.edits:
        size += _bytes(ours.data)
    for stem, other in ours.others.items():
        size += 0 if theirs.others.get(stem) is other else _bytes(other.data) + len(other.source.raw or b"")
    if old.test is not None and old.test is not new.test:
        size += _bytes(old.test.data)
    if old.predict.file is not None and old.predict.file is not new.predict.file:
        size += 2 * len(old.predict.file.source.raw or b"")  # The bytes, and the table read from them.
    return size


def _bytes(data: Dataset) -> int:
    return 8 * len(data) * len(data.columns)
