"""A working beside its table, whose rows light up, with Copy and Print."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontInfo, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import count
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, button, column, label, panel, row
from lionworkbench.gui.widgets.grids import DatasetGrid, Look
from lionworkbench.gui.widgets.print_dialog import ask_for_printer
from lionworkbench.gui.widgets.table_view import TableView
from lionworkbench.gui.widgets.working.sheet import WorkingSheet
from lionworkbench.lab.working.notation import MathNumber
from lionworkbench.lab.working.text import shown_sections, working_text
from lionworkbench.lab.working.worked import Working
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line
from lionworkbench.render.working.boxes import Typesetter
from lionworkbench.render.working.lines import SetWorking
from lionworkbench.render.working.printing import print_working, save_pdf

_HINT = "Point at a coloured number, or reach it with the arrow keys, to light the rows that it came from."


class _LitGrid(DatasetGrid):
    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        for heading in self.headings:
            heading.detail = ""
        self.lit: frozenset[int] = frozenset()

    def look(self, row: int, column: int) -> Look:
        look = super().look(row, column)
        if row in self.lit:
            look.wash = QColor(theme.current().accent_wash)
        elif self.lit:
            look.muted = True
        return look


class WorkingView(QWidget):
    lit = Signal(list)
    """The positions, in the working's table, of the rows behind the chosen number."""

    def __init__(self, shell: Shell, above_rows: QWidget | None = None) -> None:
        super().__init__()
        self._shell = shell
        self.working: Working | None = None
        self._grid: _LitGrid | None = None
        self.sheet, self.table = WorkingSheet(), TableView(shell, "The rows that are worked")
        self.table.sortable = False
        self.sheet.pointed.connect(self._light)
        self.section = Picker("Go to", characters=24)
        self.section.picked.connect(self.sheet.go_to_section)
        self.sheet.section_reached.connect(self.section.set_value)
        self.copy_button, self.print_button = button("Copy", self.copy), button("Print…", self.print)
        self.pdf_button = button("Save as PDF…", self.save)
        self.source = label(_HINT, "help")
        self.source.setFixedHeight(2 * self.source.fontMetrics().height() + 4)
        self.source.setAlignment(Qt.AlignmentFlag.AlignTop)
        for keys, action in (
            (QKeySequence.StandardKey.Copy, self.copy),
            (QKeySequence.StandardKey.Print, self.print),
        ):
            QShortcut(QKeySequence(keys), self.sheet, action, context=Qt.ShortcutContext.WidgetShortcut)

        beside = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in filter(None, [above_rows, self.table]):
            beside.addWidget(part)
        beside.setSizes([1000] * beside.count())
        right = column(beside, self.source)
        right.setStretch(0, 1)
        tools = row(self.section, None, self.copy_button, self.print_button, self.pdf_button)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
        self._splitter.addWidget(panel(column(tools, self.sheet)))
        self._splitter.addWidget(panel(right))
        self._splitter.setSizes([5800, 4200])
        self.setLayout(column(self._splitter))
        self.setFocusProxy(self.sheet)

    @property
    def lit_rows(self) -> list[int]:
        return sorted(self._grid.lit) if self._grid else []

    def typesetting(self) -> partial[SetWorking]:
        """What a worker calls with a working and its context, so that showing a long one is quick."""
        return partial(_typeset, QFont(self.font()), 1.08 * QFontInfo(self.font()).pixelSize())

    def show_working(self, working: Working, typeset: SetWorking | None = None) -> None:
        before, self.working = self.working, working
        self._grid = _LitGrid(working.data)
        self.table.set_grid(self._grid)
        self._lead_with_target(working.data)
        self.section.set_choices((part.title, place) for place, part in enumerate(shown_sections(working)))
        same = before is not None and before.method == working.method
        self.sheet.show_set(typeset or self.typesetting()(working, Context()), keep_place=same)
        if not same:
            self.section.set_value(0)
        self._light(None)

    def _lead_with_target(self, data: Dataset) -> None:
        """It is in most sums, and as the last column it would be out of view."""
        header = self.table.columns_header
        for position in range(len(data.columns)):
            header.moveSection(header.visualIndex(position), position)
        if data.target is not None:
            header.moveSection(data.position(data.target.name), 0)

    def copy(self) -> None:
        if self.working is not None:
            QApplication.clipboard().setText("\n\n".join([working_text(self.working), *self.working.notes]))
            self._shell.told.emit("Copied the working.")

    def save(self) -> None:
        if self.working is not None:
            write = partial(save_pdf, self.working, QFont(self.font()))
            self._shell.save_as("Save the working", self.working.title, (("PDF document", ".pdf"),), write)

    def print(self) -> None:
        if self.working is not None and (printer := ask_for_printer(self)) is not None:
            work = partial(print_working, self.working, QFont(self.font()), printer)
            told = lambda _: self._shell.told.emit("Printed the working.")  # noqa: E731
            self._shell.jobs.submit(Lane.FILES, "Printing", work, told)

    def _light(self, number: MathNumber | None) -> None:
        if self._grid is None:
            return
        positions = [] if number is None else list(number.rows)
        self._grid.lit = frozenset(positions)
        self.table.viewport().update()
        self.lit.emit(positions)
        if number is None:
            self.source.setText(_HINT)
            return
        title = f"{one_line(number.title)}. " if number.title else ""
        self.source.setText(f"{title}{one_line(number.text)} comes from {count(len(positions), 'row')}.")
        self.sheet.setAccessibleDescription(self.source.text())
        first, last = self.table.rowAt(0), self.table.rowAt(self.table.viewport().height() - 1)
        if not any(first <= position < (last if last >= 0 else self._grid.size) for position in positions):
            self.table.verticalScrollBar().setValue(max(0, positions[0] - 2))


def _typeset(font: QFont, em: float, working: Working, ctx: Context) -> SetWorking:
    return SetWorking(shown_sections(working), Typesetter(font, em), ctx)
