"""The button that prints, saves or copies a batch as a run sheet, and opens one that was filled in."""

import csv
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from lionworkbench.core.context import Context
from lionworkbench.core.description import Table
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.print_dialog import ask_for_printer
from lionworkbench.gui.widgets.table_view import TABLE_TYPES
from lionworkbench.io.as_copied import text_as_copied
from lionworkbench.io.saving.spelling import spell
from lionworkbench.io.saving.writing import write_table
from lionworkbench.io.source import Source
from lionworkbench.render.run_sheet import print_run_sheet, save_run_sheet_as_pdf

_SHEET_TYPES = (("PDF document", ".pdf"), *TABLE_TYPES[:2])
_FILLED_TYPES = "Run sheets (*.csv *.tsv *.txt *.xlsx *.xls *.ods);;All files (*)"


class RunSheetButton(QPushButton):
    opened = Signal(str)
    """The text of a sheet that was filled in."""

    def __init__(self, shell: Shell, issue: Callable[[], Table | None]) -> None:
        """`issue` settles the run order, so it is called only once the sheet is sure to go out."""
        super().__init__("Run sheet")
        self._shell, self._issue = shell, issue
        self.actions_menu = QMenu(self)
        self.actions_menu.addAction("Print…", self._print)
        self.actions_menu.addAction("Save as PDF, CSV or Excel…", self._save)
        self.actions_menu.addAction("Copy for a spreadsheet", self._copy)
        self.actions_menu.addSeparator()
        self.actions_menu.addAction("Open a filled-in sheet…", self._open)
        self.setMenu(self.actions_menu)

    def _print(self) -> None:
        printer = ask_for_printer(self, landscape=True)
        if printer is not None and (table := self._issue()) is not None:
            work = partial(print_run_sheet, table, QFont(self.font()), printer)
            self._shell.jobs.submit(
                Lane.FILES, "Printing", work, lambda _: self._shell.told.emit("Printed the run sheet.")
            )

    def _save(self) -> None:
        path = self._shell.ask_save_path("Save the run sheet", "Run sheet", _SHEET_TYPES)
        if path and (table := self._issue()) is not None:
            self._shell.write(path, partial(_write, table, QFont(self.font())))

    def _open(self) -> None:
        if path := self._shell.ask_open_path("Open a filled-in run sheet", _FILLED_TYPES):
            work = partial(text_as_copied, Source.from_path(path))
            self._shell.jobs.submit(Lane.FILES, "Reading the run sheet", work, self.opened.emit, owner=self)

    def _copy(self) -> None:
        if (table := self._issue()) is not None:
            text = io.StringIO()
            rows = (map(spell, cells) for cells in (table.header, *table.rows))
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
            QApplication.clipboard().setText(text.getvalue())
            self._shell.told.emit("Copied the run sheet.")


def _write(table: Table, font: QFont, path: Path, ctx: Context) -> None:
    if path.suffix.lower() == ".pdf":
        save_run_sheet_as_pdf(table, font, path, ctx)
    else:
        write_table(path, table.header, table.rows, ctx)
