"""Optimize: which settings should I try next?"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import cast

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.wording import short_names
from lionworkbench.gui.pages.optimize.asking import AskTab
from lionworkbench.gui.pages.optimize.editors import EditorScope, GoalEditor, LimitEditor, StudyEditor
from lionworkbench.gui.pages.optimize.forms import FormulaForm
from lionworkbench.gui.pages.optimize.front import FrontTab
from lionworkbench.gui.pages.optimize.goals import GoalsPanel
from lionworkbench.gui.pages.optimize.inputs import InputsPanel
from lionworkbench.gui.pages.optimize.limits import LimitsPanel
from lionworkbench.gui.pages.optimize.map import MapTab
from lionworkbench.gui.pages.optimize.preferences import PreferencesTab
from lionworkbench.gui.pages.optimize.profiler import ProfilerTab
from lionworkbench.gui.pages.optimize.progress import ProgressTab
from lionworkbench.gui.pages.optimize.tab import OptimizeSubject, OptimizeTab, OptimizeTabId, use_table
from lionworkbench.gui.pages.optimize.trials import TrialsTab
from lionworkbench.gui.pages.page import Page
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.optimize.phrasing import sentence_in_brief
from lionworkbench.optimize.setting_up import TableSurvey, set_up, survey_table
from lionworkbench.optimize.space import Input

_TABS: tuple[type[OptimizeTab], ...] = (TrialsTab, ProgressTab, ProfilerTab, MapTab, PreferencesTab, AskTab)
_SHARED_PLACE = 1
"""Progress stands here with one goal, and Trade-offs with several."""


@dataclass(frozen=True)
class _KeyedSurvey:
    key: Hashable
    survey: TableSurvey


class OptimizePage(Page):
    id = PageId.OPTIMIZE

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.goals, self.inputs, self.limits = GoalsPanel(shell), InputsPanel(shell), LimitsPanel(shell)
        self.tabs = QTabWidget()
        self._kinds = list(_TABS)
        self._tabs: dict[OptimizeTabId, OptimizeTab] = {}
        """Each is built when it is first opened."""
        for kind in _TABS:
            self.tabs.addTab(QWidget(), kind.title)
        self.area, self.editor = ResultArea(shell.jobs, self.tabs), cast(StudyEditor | None, None)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.area)
        self._surveyed: _KeyedSurvey | None = None
        self._subject: OptimizeSubject | None = None
        self._inputs: tuple[Input, ...] = ()
        self._edited: Hashable = None
        self.goals.add_wanted.connect(self._add_goal)
        self.goals.edit_wanted.connect(self._edit_goal)
        self.goals.preferences_wanted.connect(lambda: self._open_tab(OptimizeTabId.PREFERENCES))
        self.limits.editor_wanted.connect(self._edit_limit)
        self.tabs.currentChanged.connect(self.refresh)
        self.arrange([self.goals, self.inputs, self.limits], self._stack)

    def refresh(self) -> None:
        project, study = self.project, self.project.study
        goals, features = study.goal_set(project.data), len(project.training_data.features)
        table_key = (project.data_key, features, goals.outcomes) if study.of_table else None
        known = self._surveyed if self._surveyed and self._surveyed.key == table_key else None
        choices = study.own_inputs, study.changed_inputs, study.constraints, study.lifted, study.probability
        key = table_key, goals, choices, project.seed
        self._inputs = study.inputs(known.survey.inputs if known else ())
        subject = self._subject if self._subject and self._subject.key == key else None
        self._show_column(known.survey if known else TableSurvey(), subject, same_table=known is not None)
        tab = self._current_tab(several=len(goals.goals) > 1)
        if self.editor is not None and self._edited != self._scope_key:
            self._close_editor()
        if not study.of_table and not self._inputs:
            invitation = "Add the inputs that you can set, each with its bounds or its choices."
            self.area.show_message(invitation, (("Add an input", self.inputs.add),))
        elif known and not self._inputs:
            own = ("Define my own inputs", lambda: use_table(self.shell, False))
            self.area.show_message("The table has no features to set.", (own,))
        elif subject is not None:
            self.area.show_content()
            tab.show_subject(replace(subject, project=project))
        else:

            def prepare(ctx: Context) -> tuple[_KeyedSurvey, OptimizeSubject | None]:
                found = known or _KeyedSurvey(table_key, survey_table(study, project.training_data, ctx))
                if not study.inputs(found.survey.inputs):
                    return found, None
                return found, OptimizeSubject(project, set_up(study, project.data, found.survey, ctx), key)

            self.area.compute(key, "Reading the trials", prepare, self._prepared, seed=project.seed)

    def _show_column(self, survey: TableSurvey, subject: OptimizeSubject | None, *, same_table: bool) -> None:
        """The rules stay in view while a change is worked out, but a fault is only told of what holds."""
        study, data, setup = self.project.study, self.project.data, subject.setup if subject else None
        goals = study.goal_set(data)
        short = short_names((*(each.name for each in self._inputs), *goals.names))
        if setup is None and same_table and self._subject is not None and self._inputs:
            setup = replace(self._subject.setup, faults={}, conflict=None)
        lacking = None if self._inputs else "There are no inputs yet."
        self.goals.show_goals(goals, short, study.obstacle(data) or lacking)
        self.inputs.show_inputs(
            self._inputs, survey.typical, subject.space.inputs if subject else self._inputs
        )
        self.limits.show_limits(setup, short, lacking)
        self.banner.say("limits", sentence_in_brief((setup and setup.objection) or "", short))

    def _prepared(self, found: tuple[_KeyedSurvey, OptimizeSubject | None]) -> None:
        self._surveyed, self._subject = found
        self.refresh()

    def _current_tab(self, *, several: bool) -> OptimizeTab:
        self._kinds[_SHARED_PLACE] = shared = FrontTab if several else ProgressTab
        self.tabs.setTabText(_SHARED_PLACE, shared.title)
        kind = self._kinds[place := self.tabs.currentIndex()]
        if kind.id not in self._tabs:
            self._tabs[kind.id] = kind(self.shell)
            self._tabs[kind.id].tab_wanted.connect(self._open_tab)
        if (old := self.tabs.widget(place)) is not (tab := self._tabs[kind.id]):
            with QSignalBlocker(self.tabs):
                self.tabs.insertTab(place, tab, tab.title)
                self.tabs.setCurrentIndex(place)
                self.tabs.removeTab(place + 1)
            if old is not None and not isinstance(old, OptimizeTab):
                old.deleteLater()
        return tab

    def _open_tab(self, tab: OptimizeTabId) -> None:
        self._close_editor()
        places = (place for place, kind in enumerate(self._kinds) if kind.id is tab)
        self.tabs.setCurrentIndex(next(places, _SHARED_PLACE))

    @property
    def _scope_key(self) -> Hashable:
        """An editor closes when the names that it offers, or what it edits, may have changed."""
        study, data = self.project.study, self.project.data
        names = tuple((each.name, each.levels) for each in self._inputs)
        return study.of_table, self.project.data_key, names, study.goal_set(data), study.constraints

    def _scope(self) -> EditorScope:
        study, data, subject = self.project.study, self.project.data, self._subject
        current = subject is not None and subject.obstacle is None and not self.area.job.running
        book = replace(subject, project=self.project).logbook if subject and current else None
        return EditorScope(self._inputs, study.goal_set(data), study.obstacle(data) is None, book)

    def _add_goal(self, computed: bool, priced: bool) -> None:
        self._open_editor(GoalEditor(self.shell, self._scope(), None, computed=computed, priced=priced))

    def _edit_goal(self, name: str, for_value: bool) -> None:
        scope = self._scope()
        self._open_editor(
            editor := GoalEditor(self.shell, scope, name, computed=name in scope.goals.formulas)
        )
        if for_value:
            editor.ask_for_value()

    def _edit_limit(self, form: type[FormulaForm] | None, old: str | None) -> None:
        self._open_editor(LimitEditor(self.shell, self._scope(), form, old))

    def _open_editor(self, editor: StudyEditor) -> None:
        self._close_editor()
        self.editor, self._edited = editor, self._scope_key
        editor.closed.connect(self._close_editor)
        self._stack.setCurrentIndex(self._stack.addWidget(editor))
        editor.setFocus()

    def _close_editor(self) -> None:
        if (editor := self.editor) is not None:
            self.editor = None
            self._stack.removeWidget(editor)
            editor.deleteLater()
            (self.limits if isinstance(editor, LimitEditor) else self.goals).add_button.setFocus()
