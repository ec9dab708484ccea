"""The page itself: the model, the file of new rows and the tabs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QTabWidget

from lionworkbench.core.context import Context
from lionworkbench.core.wording import count, quoted
from lionworkbench.gui.files.dropping import take_files
from lionworkbench.gui.files.opening import TABLE_FILTER
from lionworkbench.gui.files.sql_export import SQL_TIP, export_model_as_sql
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.pages.page import Page, model_colour
from lionworkbench.gui.pages.predict.coverage import CoverageField
from lionworkbench.gui.pages.predict.drift import DriftTab
from lionworkbench.gui.pages.predict.long_file import LongFileOffer
from lionworkbench.gui.pages.predict.new_rows import PredictionsTable, ScoresPanel
from lionworkbench.gui.pages.predict.newer_tables import NewerTables
from lionworkbench.gui.pages.predict.notes import tell_notes
from lionworkbench.gui.pages.predict.ranked import ListSettings, RankedTab
from lionworkbench.gui.pages.predict.what_if import NEW_FILE, TABLE, WhatIfTab
from lionworkbench.gui.shell.best_model import BestModel
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, field, label, row
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.gui.widgets.style import swatch
from lionworkbench.project.predict_choices import ListedRows, NewFile, SavedModel, open_new_rows
from lionworkbench.project.predicting import Answers, PredictionRequest
from lionworkbench.project.project import ModelEntry, Project
from lionworkbench.project.ranked_list import ListRequest
from lionworkbench.project.sealed import sealed_count
from lionworkbench.render.markup import one_line
from lionworkbench.storage.model_file import load_model

_Choices = dict[str, object]
_NO_FILE = "Open or drop a file with the same columns as the table. It need not have the target."
_NO_LIST = "The new rows that are most worth acting on show here, each with its reasons."
_SCORES = "If the new rows have the target, the model is scored on them here."


class PredictPage(Page):
    id = PageId.PREDICT

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.setAcceptDrops(True)
        self._best = BestModel(shell, self, self._note_change)
        self._long_file = LongFileOffer(shell, self.banner, self._note_change)
        self._listed: object = None
        self._answered: tuple[object, Answers] | None = None
        self.model, self.about_model, self.about_file = (
            Picker("Model"),
            label(look="help"),
            label(look="help"),
        )
        self.model.picked.connect(self._pick)
        self.predictions, self.scores, self.what_if = (
            PredictionsTable(shell),
            ScoresPanel(shell),
            WhatIfTab(shell),
        )
        self.drift, self.coverage = DriftTab(shell), CoverageField(shell)
        self._to_drift = (("Show the drift", self._open_drift),)
        self.ranked, self.list_settings = RankedTab(shell, self.banner, self._to_drift), ListSettings(shell)
        self.ranked.row_wanted.connect(self._explain_listed)
        self.sheet = Picker("Sheet")
        self.sheet.picked.connect(self._pick_sheet)
        self._sheet_field = field("Sheet", self.sheet)
        self.newer = NewerTables(shell)
        self.predictions.row_wanted.connect(self._explain)
        self.answers_area = ResultArea(shell.jobs, self.predictions)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Results")
        for tab, name in (
            (self.answers_area, "Predictions"),
            (self.ranked, "Ranked list"),
            (self.scores, "Scores"),
            (self.what_if, "What if"),
            (self.drift, "Drift"),
        ):
            self.tabs.addTab(tab, name)
        self._lead_with_list(self.id)
        shell.page_wanted.connect(self._lead_with_list)
        shell.call_list_wanted.connect(self._rank)
        shell.predictions_wanted.connect(self._open_predictions)
        self.tabs.currentChanged.connect(self.refresh)
        # Even a workbook whose first sheet does not suit the model has others to offer.
        shell.jobs.changed.connect(self._list_sheets)
        self.area = ResultArea(shell.jobs, self.tabs)
        self._request: PredictionRequest | None = None
        self.sql = button("Export as SQL…", lambda: export_model_as_sql(shell, self._request))
        saved, rows = button("Use a saved model…", self._browse_model), button("Open new rows…", self._browse)
        self.arrange(
            [
                column(field("Model", self.model), self.about_model, row(saved, None), row(self.sql, None)),
                column(label("New rows", "heading"), self.about_file, row(rows, None), self._sheet_field),
                column(self.newer),
                column(self.coverage),
                column(self.list_settings),
            ],
            self.area,
        )

    @property
    def _file(self) -> NewFile | None:
        return self.project.predict.file if self.shell.is_open else None

    def refresh(self) -> None:
        project, settled = self.project, self._best.find()
        chosen = self._list_models()
        self.about_model.setText(self._describe(chosen))
        source = project.predict.long_file if self._file is None else self._file.source
        self.about_file.setText(_NO_FILE if source is None else one_line(source.name))
        self._list_sheets()
        fitted, earlier = self.shell.workspace.fitted, self.shell.workspace.runs.history
        request = None if chosen is None else PredictionRequest(project, fitted, chosen, self._file, earlier)
        target = chosen.model.schema.target if isinstance(chosen, SavedModel) else project.data.target
        self.coverage.follow(chosen is not None and target is not None and not target.has_levels)
        self._request = request
        why_not = None if isinstance(chosen, SavedModel) else project.obstacle()
        allow(self.sql, why_not or (None if request else "There is no model to export."), SQL_TIP)
        self.newer.show_links({} if request is None else request.links)
        listing = request is not None and self.tabs.currentWidget() is self.ranked
        self.list_settings.setVisible(listing and (isinstance(chosen, SavedModel) or not project.obstacle()))
        if request is None or self._answered is None or self._answered[0] != request.key:
            self._tell(None)
        if not isinstance(chosen, SavedModel) and (obstacle := project.obstacle()):
            self.area.show_message(obstacle, (self.shell.link_to(PageId.DATA),))
        elif request is None:
            go = (self.shell.link_to(PageId.MODELS),)
            self.area.show_message("There is no model to predict with.", go)
        elif settled or project.predict.picked or project.chosen_model:
            self.area.show_content()
            self._show_tab(request)

    def open_path(self, path: Path) -> None:
        """A file of new rows, or a saved model."""
        if path.suffix.lower() == ".lion":
            self._load_model(path)
        else:
            if not (self.scores.isVisible() or self.ranked.isVisible()):
                self.tabs.setCurrentWidget(self.answers_area)
            self._load(path, "Open new rows", partial(_new_rows, path))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        take_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        for path in take_files(event):
            self.open_path(path)

    def _list_models(self) -> ModelEntry | SavedModel | None:
        models, best, saved = self.project.models, self._best.entry, self.project.predict.saved
        choices: list[tuple[str, int | SavedModel]] = [(entry.name, entry.key) for entry in models]
        self.model.set_choices([*choices, *([(saved.name, saved)] if saved else [])])
        for index, entry in enumerate(models):
            self.model.setItemIcon(index, swatch(model_colour(entry)))
        self.model.setCurrentIndex(0)
        self.model.set_value(best and best.key)
        self.model.set_value(self.project.predict.picked)
        value = self.model.value
        return value if isinstance(value, SavedModel) else self.project.entry(value)

    def _list_sheets(self) -> None:
        file = self._file
        sheets, read = ((), None) if file is None else file.sheets
        source = file and file.source
        if sheets or source is not self._listed:
            self._listed = source
            self.sheet.set_choices((name, name) for name in sheets)
            self.sheet.set_value(read)
        self._sheet_field.setVisible(self.sheet.count() > 1)

    def _pick_sheet(self, name: str) -> None:
        def pick(project: Project, ctx: Context) -> Project:
            file = project.predict.file and project.predict.file.at_sheet(name, ctx)
            return project.replace(predict=project.predict.replace(file=file))

        self.shell.change("Choose the sheet of new rows", pick)

    def _describe(self, chosen: ModelEntry | SavedModel | None) -> str:
        if isinstance(chosen, SavedModel):
            model = chosen.model
            return (
                f"Predicts {quoted(model.schema.target.name)}. It was trained on {count(model.rows, 'row')}."
            )
        if chosen is None or self.project.obstacle():
            return ""
        training = "It is trained on every row that has a target"
        if sealed := sealed_count(self.project.table):
            training += f", except the {count(sealed, 'sealed row')}"
        threshold = "" if chosen.threshold is None else " Its threshold applies."
        return f"{training}.{threshold} {self._best.sentence(chosen)}"

    def _show_tab(self, request: PredictionRequest) -> None:
        tab, name = self.tabs.currentWidget(), request.chosen.name
        areas = self.answers_area, self.scores, self.drift
        area = next((each for each in areas if each is tab), self.answers_area)
        if tab is self.what_if:
            self.what_if.show_request(request)
        elif tab is self.ranked:
            self._show_list(request)
        elif (long_file := self.project.predict.long_file) is not None:
            self._long_file.offer(request, long_file, area)
        elif request.file is None:
            what = "Predictions for new rows show here." if tab is self.answers_area else _SCORES
            what = self.drift.invitation if tab is self.drift else what
            offers = (("Open new rows…", self._browse), ("Try one row", self._try_one_row))
            own = isinstance(request.chosen, ModelEntry) and tab is self.answers_area
            area.show_message(what, (*offers, *([("Rank the table's rows", self._rank)] if own else [])))
        elif self._answered is not None and self._answered[0] == request.key:
            answers = self._answered[1]
            self._tell(answers)
            if tab is self.scores:
                self.scores.show_answers(answers, name)
                if answers.look is not None:
                    self.shell.workspace.record_once(answers.look)
            elif tab is self.drift:
                self.drift.show_drift(answers.drift)
            else:
                self.predictions.show_answers(answers, name, request.file.source.name)
                self.answers_area.show_content()
        else:
            # Whichever tab shows waits for the answers. The others must not keep working on them.
            for idle in (each for each in areas if each is not area):
                idle.show_message("")
            area.compute(request.key, "Predicting", request.answers, lambda found: self._keep(request, found))

    def _show_list(self, request: PredictionRequest) -> None:
        project, chosen, evaluation = self.project, request.chosen, None
        if (
            isinstance(chosen, ModelEntry)
            and (result := self.shell.workspace.runs.result(project, chosen)).usable
        ):
            evaluation = result.evaluation
        self.list_settings.follow(asked := ListRequest(request, evaluation))
        self._tell(None)
        if asked.rows is None:
            self.ranked.show_message(_NO_LIST, (("Open new rows…", self._browse),))
        elif asked.rows is ListedRows.NEW and (long_file := project.predict.long_file) is not None:
            self._long_file.offer(request, long_file, self.ranked, project.predict.settings.reasons)
        else:
            self.ranked.show_request(asked)

    def _lead_with_list(self, page: PageId) -> None:
        """Whoever is sent here with stakes has come for the call list."""
        if page is self.id and self.shell.is_open and self.project.decisions.stakes.given:
            self._rank()

    def _open_predictions(self) -> None:
        self.tabs.setCurrentWidget(self.answers_area)

    def _open_drift(self) -> None:
        self.tabs.setCurrentWidget(self.drift)

    def _rank(self) -> None:
        self.tabs.setCurrentWidget(self.ranked)

    def _keep(self, request: PredictionRequest, answers: Answers) -> None:
        self._answered = request.key, answers
        for area in (self.scores, self.drift):
            if self.tabs.currentWidget() is area:
                area.show_message("")
        self._note_change()

    def _tell(self, answers: Answers | None) -> None:
        notes, warnings = (answers.notes, answers.warnings) if answers else ((), ())
        offers = () if self.tabs.currentWidget() is self.drift else self._to_drift
        tell_notes(self.banner, notes, warnings, on_drift=offers)

    def _pick(self, value: int | SavedModel) -> None:
        saved = value if isinstance(value, SavedModel) else None
        project = self.project if saved else self.project.deciding(model=value)
        self.shell.commit("Choose the model", project.replace(predict=project.predict.replace(picked=saved)))

    def _explain(self, row_number: int) -> None:
        self.what_if.want_row(NEW_FILE, row_number)
        self._try_one_row()

    def _explain_listed(self, row_number: int) -> None:
        if (ranked := self.ranked.ranked) is not None:
            classes, origin = (
                ranked.reasons.schema.classes,
                NEW_FILE if ranked.rows is ListedRows.NEW else TABLE,
            )
            self.what_if.want_row(
                origin, row_number, classes[ranked.reasons.subjects[0]] if classes else None
            )
            self._try_one_row()

    def _try_one_row(self) -> None:
        self.tabs.setCurrentWidget(self.what_if)

    def _browse(self) -> None:
        if path := self.shell.ask_open_path("Open new rows", TABLE_FILTER):
            self.open_path(path)

    def _browse_model(self) -> None:
        if path := self.shell.ask_open_path("Use a saved model", "LION models (*.lion);;All files (*)"):
            self._load_model(path)

    def _load_model(self, path: Path) -> None:
        def read(ctx: Context) -> _Choices:
            return dict.fromkeys(("saved", "picked"), SavedModel(path.name, load_model(path, ctx=ctx)))

        self._load(path, "Use a saved model", read)

    def _load(self, path: Path, change: str, read: Callable[[Context], _Choices]) -> None:
        """What is read is chosen even if the page has been made anew by then."""
        shell, workspace = self.shell, self.shell.workspace

        def done(choices: _Choices) -> None:
            if shell.is_open and shell.workspace is workspace:
                _choose(shell, change, **choices)

        shell.jobs.submit(Lane.FILES, f"Opening {path.name}", read, done, slot=change)


def _new_rows(path: Path, ctx: Context) -> _Choices:
    found = open_new_rows(path, ctx)
    return (
        {"file": found, "long_file": None}
        if isinstance(found, NewFile)
        else {"file": None, "long_file": found}
    )


def _choose(shell: Shell, change: str, **choices: object) -> None:
    predict = shell.project.predict.replace(**choices)
    shell.commit(
        change, shell.project.replace(predict=predict.setting(rows="") if "file" in choices else predict)
    )
