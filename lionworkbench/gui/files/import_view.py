"""Shows how a file or a database is read, and lets every guess be changed before the table is used."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QPlainTextEdit, QScrollArea, QSplitter, QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError, OptionsError, SpecError
from lionworkbench.core.wording import count
from lionworkbench.gui.files.import_form import ImportForm
from lionworkbench.gui.files.opening import Opener
from lionworkbench.gui.files.requests import ImportRequest, Purpose
from lionworkbench.gui.files.row_choices import QueryBox, TableList
from lionworkbench.gui.files.server_form import ServerForm
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.banner import Banner
from lionworkbench.gui.widgets.controls import (
    Picker,
    allow,
    button,
    column,
    field,
    label,
    panel,
    row,
    show_text,
)
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import DatasetGrid
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.io.formats.encodings import prefer_code_page
from lionworkbench.io.guessing.assignment import EvidentTarget, Wishes, is_about_target
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.source import Source
from lionworkbench.project.sealed import seal_of
from lionworkbench.render.markup import one_line
from lionworkbench.tables.built_table import BuiltTable
from lionworkbench.tables.preview import Preview, preview, same_rows_chosen, without_rows
from lionworkbench.tables.standing_notes import standing_notes

_UNREADABLE = "The file cannot be read with these options."
_NOT_CONNECTED = "Connect to a PostgreSQL server, and its tables are listed. Nothing on it is ever changed."
_NO_TABLE = "Choose a table, or write a query."
_NOT_KEPT = "The project does not keep these rows, so they must be fetched anew."


class ImportView(QWidget):
    def __init__(self, shell: Shell, opener: Opener, request: ImportRequest) -> None:
        super().__init__()
        self._opener, self._request = opener, request
        self._seal = None if request.table is None else seal_of(request.table)
        self.setAccessibleName("Import view")
        self.banner = Banner()
        self.form = ImportForm(request.options)
        self.form.changed.connect(self._preview)
        self._attempts, self._is_database = 0, False
        server = (request.home or request.source).server
        self.server = None if server is None else ServerForm(server, fixed=request.table is not None)
        if self.server is not None:
            self.server.connect_wanted.connect(self._connect)
        self.tables, self.query = TableList(request.options.sheet), QueryBox(request.options.query)
        self.tables.picked.connect(self._pick_table)
        self.query.run_wanted.connect(self._run_query)
        self._query = request.options.query
        self.by_query = QCheckBox("Choose the rows with a query (SQL)")
        self.by_query.setChecked(self._query is not None)
        self.by_query.toggled.connect(self._switch_query)
        self.purpose = Picker("Use it as", [(each.value, each) for each in Purpose])
        self.purpose.set_value(request.purpose)
        self.purpose.picked.connect(self._pick_purpose)
        self.frame = FramedTable(shell, "Preview")
        self.area = ResultArea(shell.jobs, self.frame)
        self.notes = _text_box("Notes")
        self.notes.setPlaceholderText("Nothing had to be assumed.")
        self.lines = _text_box("The file as it is written")
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._written = panel(column(label("The file as it is written", "heading"), self.lines, spacing=3))
        self.accept = button("Apply" if request.table else "Open the table", self._accept, primary=True)
        self.cancel = button("Cancel", opener.dismiss)
        self._effect, self._name = label(look="help"), label(look="muted", wrap=False)
        self._beside_project = shell.is_open and request.table is None
        self._arrange()
        self._pick_purpose(request.purpose)
        if self.server is not None and server is not None and (request.table or request.allowed):
            self.server.fold(server)
        self._preview()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        (self.accept if self.server is None or self._request.table else self.server.host).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._opener.dismiss()
        else:
            super().keyPressEvent(event)

    def _arrange(self) -> None:
        name = self._name
        name.setContentsMargins(0, 4, 0, 0)
        self._choices = panel(column(self.tables, self.by_query, self.form, spacing=8))
        stack = column(*filter(None, [self.server]), self._choices, None, spacing=12)
        stack.setContentsMargins(0, 0, 6, 0)
        settings = QScrollArea(widgetResizable=True)
        settings.setFrameShape(QFrame.Shape.NoFrame)
        settings.setWidget(panel(stack))
        settings.setFixedWidth(23 * self.fontMetrics().height())
        settings.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        settings.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        purpose = field("Use it as", self.purpose)
        left = panel(column(settings, purpose, row(self.accept, self.cancel), self._effect, spacing=8))
        left.setFixedWidth(settings.width())
        assumed = panel(column(label("What was assumed", "heading"), self.notes, spacing=3))
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        halves.addWidget(self.area)
        self._below = panel(row(self._written, assumed, spacing=10))
        halves.addWidget(self._below)
        halves.setSizes([680, 320])
        right = column(self.query, halves)
        right.setStretch(1, 1)
        title = "Connect to a database" if self.server and not self._request.table else "Import"
        heading = row(label(title, "title", wrap=False), name, self.banner.reserve(), spacing=12)
        layout = column(heading, row(left, right, spacing=8), spacing=4)
        layout.setContentsMargins(14, 4, 12, 10)
        self.setLayout(layout)
        purpose.setVisible(self._beside_project)
        self.query.setVisible(self.by_query.isChecked())
        self.tables.hide()
        if self.server is not None:
            self.form.show_guesses(None, typed=True)
            self._written.hide()
            for part in (self._choices, self._below):
                part.setVisible(self._request.table is not None)

    def _pick_purpose(self, purpose: Purpose) -> None:
        self._request.purpose, effect = purpose, ""
        if self._request.table:
            effect = "The models and steps stay, and so do the changes that still apply. Undo takes it back."
        elif self._beside_project and purpose is Purpose.MAIN:
            effect = "This table takes the place of the one that is open."
        show_text(self._effect, effect)

    def _connect(self) -> None:
        assert self.server is not None
        try:
            source = Source.at_server(self.server.address())
        except DataError as error:
            self.banner.report(error)
            return
        if self._request.table is None:
            self._request.source = source
        else:
            self._request.home = source
        self._fetch()

    def _fetch(self) -> None:
        """The user asks for it, so it runs even if it has just failed."""
        self._request.allowed, self._request.failure = True, ""
        self._attempts += 1
        self.banner.say("error", "")
        self._preview()

    def _pick_table(self) -> None:
        self._is_database = True
        if self.by_query.isChecked():
            self.by_query.setChecked(False)
        else:
            self._preview()

    def _switch_query(self, on: bool) -> None:
        self.query.setVisible(on)
        if not on:
            self._query = None
            self._preview()
            return
        if not self.query.text.toPlainText():
            self.query.begin_with(self.tables.marked if self._is_database else "data")
        self.query.text.setFocus()

    def _run_query(self) -> None:
        self._query = self.query.text.toPlainText()
        self._fetch()

    def _options(self) -> ReadOptions:
        options = self.form.options().replace(query=self._query)
        return options.replace(sheet=self.tables.value) if self._is_database else options

    def _preview(self) -> None:
        request = self._request
        try:
            options = self._options()
        except SpecError as error:
            self.area.show_error(error)
            allow(self.accept, str(error))
            return
        if options != request.options:
            request.options, request.doubts, request.failure = options, (), ""
            self.banner.say("error", "")
            allow(self.accept, None)
        self._say(request.doubts, request.failure)
        source, seal = request.live, self._seal
        self._name.setText(one_line(source.name, 80) if request.allowed or request.table else "")
        if not (request.allowed or request.is_kept):
            offer = (("Fetch the rows", self._fetch),) if request.table else ()
            self.area.show_message(_NOT_KEPT if request.table else _NOT_CONNECTED, offer)
            allow(self.accept, "Fetch the rows first." if request.table else "Connect first.")
            return
        # Row ids mean nothing in another choice of rows, so any of those could be a sealed one.
        other_rows = request.table is not None and not same_rows_chosen(options, request.table.options)

        def read(ctx: Context) -> Preview:
            result = preview(source, options, ctx, _wishes(request.table))
            return result if seal is None else without_rows(result, seal, ctx, all_of_them=other_rows)

        self.area.compute((options, self._attempts), "Reading", read, self._show)

    def _show(self, result: Preview) -> None:
        reading, request = result.reading, self._request
        self.form.show_guesses(reading, typed=result.typed)
        self._show_source(result)
        self._written.setVisible(bool(result.lines))
        numbered = (f"{number:>3}  {line}" for number, line in enumerate(result.lines, start=1))
        self.lines.setPlainText("\n".join(numbered))
        if reading is None:
            self._show_failure(result)
            return
        allow(self.accept, result.refusal)
        request.failure = result.refusal or request.failure
        data = reading.data
        if result.whole:
            request.doubts, request.failure = reading.doubts, ""
        self._say(request.doubts, request.failure)
        self.notes.setPlainText("\n".join(f"• {note}" for note in data.notes if note not in request.doubts))
        self.frame.table.set_grid(DatasetGrid(data, bare=True))
        size = f"{count(len(data), 'row')} · {count(len(data.columns), 'column')}"
        size += "" if self._seal is None else ", without the sealed rows"
        partly = f"The first {size}. The guesses and notes are about these rows alone."
        self.frame.caption.setText(size if result.whole else partly)

    def _show_source(self, result: Preview) -> None:
        server = self._request.live.server
        reached = result.reading is not None or isinstance(result.error, OptionsError)
        if self.server is not None and server is not None:
            if reached:
                self.server.fold(server)
            else:
                self.server.unfold()
            self._choices.setVisible(reached)
        self._below.setVisible(result.reading is not None or not result.typed)
        if result.tables:
            self._is_database = True
            self.tables.offer(
                result.tables, result.reading.resolved.sheet if result.reading else self.tables.value
            )
            self.tables.show()
        hint = "" if self._is_database else " The file's table is called data."
        self.query.hint.setText(f"One SELECT, which can only read.{hint}")

    def _show_failure(self, result: Preview) -> None:
        options = self._request.options
        if result.tables and options.query is None and options.sheet is None and self.server is not None:
            self.area.show_message(_NO_TABLE)
            allow(self.accept, _NO_TABLE)
            return
        self._request.failure = str(result.error)
        self._say((), self._request.failure)
        allow(self.accept, self._request.failure if result.typed else _UNREADABLE)
        self.notes.setPlainText(_UNREADABLE)
        if result.typed or options.query is not None:
            self.area.show_message("No rows were read.", (("Try again", self._try_again),))
        else:
            advice = "Choose options that fit the file, or mend the file in another program."
            self.area.show_message(advice, (("Read it again", self._preview),))

    def _try_again(self) -> None:
        if self.by_query.isChecked():
            self._query = self.query.text.toPlainText()
        (self._fetch if self.server is None else self._connect)()

    def _say(self, doubts: tuple[str, ...], failure: str) -> None:
        self.banner.say("failure", failure, "failure")
        self.banner.say("doubts", doubts)

    def _accept(self) -> None:
        # A value that is still being typed counts.
        self.form.finish_typing()
        if self.by_query.isChecked():
            self._query = self.query.text.toPlainText()
        self._preview()
        if self.accept.isEnabled():
            if page := self.form.preferred_page:
                prefer_code_page(page)
            self._opener.accept()


def _wishes(table: BuiltTable | None) -> Wishes:
    """The preview names a target only if the table will have that one."""
    guessed = table is None or any(map(is_about_target, standing_notes(table)))
    return EvidentTarget() if guessed else Wishes(guess_target=False)


def _text_box(name: str) -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setFrameShape(QFrame.Shape.NoFrame)
    box.setAccessibleName(name)
    return box
