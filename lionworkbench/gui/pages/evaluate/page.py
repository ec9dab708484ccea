"""The page itself: the settings, the banner and the tabs."""

from PySide6.QtWidgets import QApplication

from lionworkbench.core.hindsight import HINDSIGHT_NOTE, hindsight_features, hindsight_sentence
from lionworkbench.core.omissions import omission_among, omission_sentence
from lionworkbench.evaluation.scores.metrics import metrics_for
from lionworkbench.evaluation.splits.plan_words import choice_sentence
from lionworkbench.export.results_json import evaluation_notes
from lionworkbench.gui.pages.evaluate.compare import CompareTab
from lionworkbench.gui.pages.evaluate.failing import WeakSpotsTab
from lionworkbench.gui.pages.evaluate.final import FinalTab, SealControls
from lionworkbench.gui.pages.evaluate.plan_controls import PlanControls
from lionworkbench.gui.pages.evaluate.questions import QuestionTabs
from lionworkbench.gui.pages.evaluate.tab import EvaluateSubject, EvaluateTab
from lionworkbench.gui.pages.page import Page, model_colour
from lionworkbench.gui.shell.best_model import BestModel
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, button, column, field
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.gui.widgets.style import swatch
from lionworkbench.project.project import BASELINE
from lionworkbench.project.runs import Result
from lionworkbench.project.standing import ranking_metric
from lionworkbench.project.tuning import flattery


class EvaluatePage(Page):
    id = PageId.EVALUATE

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._built: dict[type[EvaluateTab], EvaluateTab] = {}
        self._best = BestModel(shell, self, self._note_change)
        self.model, self.rank_by = Picker("Selected model"), Picker("Rank by")
        self.model.picked.connect(self._select)
        self.rank_by.picked.connect(self._choose_metric)
        self.plan, self.seal = PlanControls(shell), SealControls(shell)
        self.seal.test_wanted.connect(self._final_test)
        self.tabs = QuestionTabs()
        self.tabs.opened.connect(self.refresh)
        shell.weak_spots_wanted.connect(self._show_weak_spots)
        self.area = ResultArea(shell.jobs, self.tabs)
        self.follow = button("Go back to the best model", lambda: self._select(None))
        self.follow.setToolTip("Predict and the report use the model that you select.")
        self._metric_field = field("Rank by", self.rank_by)
        choices = column(field("Selected model", self.model), self.follow, self._metric_field)
        self.arrange([choices, self.plan, self.seal], self.area)

    @property
    def tab(self) -> EvaluateTab:
        """The open tab. Each is built when it is first opened."""
        kind = self.tabs.kind
        if kind not in self._built:
            self._built[kind] = kind(self.shell)
            self._built[kind].model_wanted.connect(self._select)
            self._built[kind].best_found.connect(self._follow_best)
            if isinstance(final := self._built[kind], FinalTab):
                final.seal_wanted.connect(self.seal.seal_rows)
            self.tabs.hold(self._built[kind])
        return self._built[kind]

    def refresh(self) -> None:
        project = self.project
        self.plan.refresh()
        self.seal.refresh()
        results = self.shell.workspace.runs.results(project)
        self._list_models(results[:-1])
        self._tell(results)
        obstacle = project.obstacle()
        self._metric_field.setVisible(not obstacle and bool(project.models))
        if obstacle:
            self.area.show_message(obstacle, (self.shell.link_to(PageId.DATA),))
        elif not project.models:
            self.area.show_message("There is no model to evaluate.", (self.shell.link_to(PageId.MODELS),))
        else:
            self.area.show_content()
            self._list_metrics(results)
            self.tabs.offer_for(project.data.schema)
            # Predict and the report use the leader, so every tab follows it once the results are in.
            settled = all(result.current for result in results) and not isinstance(self.tab, CompareTab)
            if settled and self._best.find() and self._best.entry is not None:
                self.model.set_value(self._best.entry.key)
            selected = next(result for result in results if result.entry.key == self.model.value)
            self.tab.show_subject(
                EvaluateSubject(project, results, selected, self.rank_by.value, self._follows_best)
            )

    @property
    def _follows_best(self) -> bool:
        return isinstance(self.tab, CompareTab) and self.project.chosen_model is None

    def _list_models(self, results: tuple[Result, ...]) -> None:
        self.model.set_choices((result.entry.name, result.entry.key) for result in results)
        for index, result in enumerate(results):
            self.model.setItemIcon(index, swatch(model_colour(result.entry)))
        self.model.set_value(self.project.decisions.model)
        self.follow.setVisible(self.project.chosen_model is not None)

    def _list_metrics(self, results: tuple[Result, ...]) -> None:
        metrics = metrics_for(self.project.data.schema.task)
        self.rank_by.set_choices((metric.title, metric.key) for metric in metrics)
        self.rank_by.set_value(ranking_metric(self.project, results))

    def _tell(self, results: tuple[Result, ...]) -> None:
        stale = not self.shell.comparison.running and any(r.evaluation and not r.current for r in results)
        changed = "Settings or data have changed, so some results are out of date." if stale else ""
        omitted = omission_sentence(self.project.data.omissions, self.project.data.target)
        if stale and {omission_among(r.evaluation.notes) for r in results if r.evaluation} - {"", omitted}:
            changed += " They were scored with rows left out, and may be too good."
        self.banner.say("left out", omitted)
        self.banner.say("stale", changed, "warning", (("Run", self.shell.run),))
        self.banner.say("tuned", flattery(self.project, results), "info")
        current = {r.entry.name: r.evaluation for r in results if r.current and r.evaluation}
        failed = {name: evaluation for name, evaluation in current.items() if evaluation.failure}
        details = "\n".join(evaluation.failure_details for evaluation in failed.values()).strip()
        copy = (("Copy details", lambda: QApplication.clipboard().setText(details)),) if details else ()
        self.banner.say(
            "failed", [f"{name} failed. {e.failure}" for name, e in failed.items()], "failure", copy
        )
        baseline = current.pop(BASELINE.name, None)
        finished = [(name, evaluation) for name, evaluation in current.items() if name not in failed]
        notes = evaluation_notes(baseline, finished) if baseline and finished else ()
        # The choice of folds stands beside the plan.
        shown = choice_sentence(self.project.plan, self.project.data) if notes else ""
        late = [note for note in notes if note.startswith(HINDSIGHT_NOTE)]
        self.banner.say(
            "hindsight", self._hindsight() if finished else "", "warning", (self.shell.link_to(PageId.DATA),)
        )
        self.banner.say("notes", [note for note in notes if note not in (shown, omitted, *late)], "info")

    def _hindsight(self) -> str:
        """From the table as it was read, which still has the blank rows that a filter took out."""
        data, as_read = self.project.data, self.project.table.reading.data
        names = data.remembered("hindsight", lambda: hindsight_features(data, as_read))
        return hindsight_sentence(names) if names else ""

    def _select(self, key: int | None) -> None:
        if key == BASELINE.key:
            return
        self.shell.commit("Choose the model", self.project.deciding(model=key))
        self.refresh()

    def _follow_best(self, key: int) -> None:
        if self._follows_best and key != self.model.value:
            self.model.set_value(key)
            self.refresh()

    def _choose_metric(self, key: str) -> None:
        self.shell.commit("Choose the ranking metric", self.project.deciding(metric=key))

    def _show_weak_spots(self) -> None:
        self.tabs.open(WeakSpotsTab)

    def _final_test(self) -> None:
        self.tabs.open(FinalTab)
        if isinstance(tab := self.tab, FinalTab):
            tab.request()
