"""What the tabs of the Optimize page have in common."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import ClassVar

from PySide6.QtCore import Signal

from lionworkbench.core.context import Context
from lionworkbench.core.errors import WorkbenchError
from lionworkbench.core.schema import Kind, Role
from lionworkbench.core.wording import quoted, short_names
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.banner import Actions
from lionworkbench.gui.widgets.subject_tab import SubjectTab
from lionworkbench.numerics.blas import single_blas_thread
from lionworkbench.optimize.goal_set import GoalSet
from lionworkbench.optimize.setting_up import StudySetup
from lionworkbench.optimize.space import Space
from lionworkbench.optimize.study import Logbook, Study
from lionworkbench.optimize.surrogate import Surrogate
from lionworkbench.project.project import Project
from lionworkbench.tables.edits.roles import SetRole


@dataclass(frozen=True)
class OptimizeSubject:
    project: Project
    setup: StudySetup
    key: Hashable
    """Stands for the table, the inputs, the goals and the limits."""

    @property
    def space(self) -> Space:
        return self.setup.space

    @property
    def obstacle(self) -> str | None:
        """Why there can be no trials."""
        return self.setup.obstacle

    @property
    def study(self) -> Study:
        return self.project.study

    @property
    def result_name(self) -> str:
        return self.study.result_name(self.project.data)

    @cached_property
    def logbook(self) -> Logbook:
        assert self.setup.table_rows is not None
        return self.study.logbook(self.setup.table_rows, self.project.data)

    def surrogate(self, ctx: Context) -> Surrogate:
        """For a worker."""
        with single_blas_thread():
            return Surrogate.fit(self.logbook.trials.complete(), ctx)


class OptimizeTabId(Enum):
    TRIALS = auto()
    FRONT = auto()
    PROFILER = auto()
    MAP = auto()
    PROGRESS = auto()
    PREFERENCES = auto()
    ASK = auto()


class OptimizeTab(SubjectTab[OptimizeSubject]):
    id: ClassVar[OptimizeTabId]
    tab_wanted = Signal(OptimizeTabId)

    def lacks_trials(self) -> bool:
        """Says why there can be no trials, if so, and what else can be done."""
        if (obstacle := self.subject.obstacle) is None:
            return False
        own = ("Define my own inputs", lambda: use_table(self.shell, False))
        if self.subject.project.data.classes:
            self.area.show_message(
                obstacle, (("Ask a model", lambda: self.tab_wanted.emit(OptimizeTabId.ASK)), own)
            )
        else:
            self.area.show_message(obstacle, (*self._result_offers(), self.shell.link_to(PageId.DATA), own))
        return True

    def _result_offers(self) -> Actions:
        """Results usually stand in the last column."""
        data = self.subject.project.data
        numbers = [each.name for each in data.features if each.kind is Kind.NUMERIC]
        if data.target is not None or not self.subject.study.of_table or not numbers:
            return ()
        name, edit = short_names(numbers)[numbers[-1]], SetRole(numbers[-1], Role.TARGET)
        return ((f"Use {quoted(name, 32)}", partial(self.shell.edit_table, edit)),)

    def ask_for_trials(self) -> None:
        go = ("Go to Trials", lambda: self.tab_wanted.emit(OptimizeTabId.TRIALS))
        self.area.show_message("This shows once two trials have different results.", (go,))


def change_study(shell: Shell, label: str, change: Callable[[Study], Study]) -> bool:
    """One step of the undo history. A change that is refused is reported, and gives False."""
    try:
        study = change(shell.project.study)
    except WorkbenchError as error:
        # The control that asked for it goes back to showing what holds.
        shell.changed.emit()
        shell.failed.emit(error)
        return False
    shell.commit(label, shell.project.replace(study=study))
    return True


def change_goals(shell: Shell, label: str, change: Callable[[GoalSet], GoalSet]) -> bool:
    return change_study(shell, label, lambda study: study.with_goals(shell.project.data, change))


def use_table(shell: Shell, of_table: bool) -> None:
    change_study(shell, "Change where the inputs come from", lambda study: replace(study, of_table=of_table))
