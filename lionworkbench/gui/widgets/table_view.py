"""A table that stays smooth at a million rows, and that can be sorted, copied and saved."""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelection, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QFrame, QHeaderView, QMenu, QTableView

from lionworkbench.core.context import Context
from lionworkbench.core.description import Cell, Table
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import count, exact_number
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.grid_painting import (
    ARROW_WIDTH,
    PADDING,
    SWATCH_WIDTH,
    CellPainter,
    GridHeader,
)
from lionworkbench.gui.widgets.grids import DatasetGrid, Grid, Index, TableGrid
from lionworkbench.gui.widgets.page_base import page_of
from lionworkbench.io.saving.spelling import inert_text
from lionworkbench.io.saving.writing import write_dataset, write_table
from lionworkbench.numerics.arrays import Ints

TABLE_TYPES = (("CSV table", ".csv"), ("Excel workbook", ".xlsx"), ("Parquet file", ".parquet"))

_SORTED_AT_ONCE = 20_000
_MOST_COPIED_CELLS = 2_000_000
_MEASURED_CELLS = 4000
_MEASURED_COLUMNS = 500
_WIDEST_COLUMN = 280


class TableView(QTableView):
    reordered = Signal()
    moved = Signal(int, int)
    """The current cell is now at this source row and column."""
    picked = Signal()
    menu_filled = Signal(QMenu)
    """Its entries for copying and saving are there, and others may follow them."""
    arrow_room = ARROW_WIDTH
    """Kept free in each heading, for when the table is sorted by it."""

    def __init__(self, shell: Shell, name: str) -> None:
        super().__init__()
        self._shell, self._sorting = shell, object()
        self.sortable = True
        self.largest_type = 1.0
        """How many times its usual size the type may grow, as long as the whole table stays in view."""
        self._usual_size, self._growth = QSize(), 1.0
        self._own_sort: tuple[str, bool] | None = None
        self.grid: Grid = TableGrid(Table("", (), ()))
        self.columns_header = GridHeader(Qt.Orientation.Horizontal, self)
        self.rows_header = GridHeader(Qt.Orientation.Vertical, self)
        self.setHorizontalHeader(self.columns_header)
        self.setVerticalHeader(self.rows_header)
        self.rows_header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.rows_header.setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.setItemDelegate(CellPainter(self))
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        # A click on a heading sorts. Selecting its million cells as well would only be in the way.
        self.columns_header.sectionPressed.disconnect()
        self.columns_header.sectionEntered.disconnect()
        self.columns_header.sectionClicked.connect(self._cycle_sort)
        shell.changed.connect(self._follow_project)
        self.set_grid(self.grid)

    def show_table(self, table: Table) -> None:
        self.set_grid(TableGrid(table))

    def set_grid(self, grid: Grid) -> None:
        """The sorting stays if its column does, and the scroll position if they all do."""
        same_columns = [h.text for h in grid.headings] == [h.text for h in self.grid.headings]
        across, down = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        old_grid, old_selection = self.grid, self.selectionModel()
        self.grid = grid
        self.setModel(grid)
        if old_selection is not None and old_grid is not grid:
            old_selection.deleteLater()
        self._grow_type(1.0)
        self._usual_size = self._measure()
        self._fit_type()
        self._sort(self._wanted_sort())
        if same_columns:
            self.horizontalScrollBar().setValue(across)
            self.verticalScrollBar().setValue(down)

    def sort_by(self, sorted_by: tuple[int, bool] | None) -> None:
        """A column and whether it descends; None for the original order. The project keeps the choice."""
        by = None if sorted_by is None else (self.grid.headings[sorted_by[0]].text, sorted_by[1])
        if (key := self._key) is None:
            self._own_sort = by
        elif (project := self._shell.project).presentation.sort_of(key) != by:
            self._shell.commit("Sort", project.replace(presentation=project.presentation.sorting(key, by)))
        self._follow_project()

    @property
    def _key(self) -> str | None:
        """Its name in the project, if it is on a page that shows one."""
        page = page_of(self)
        kept = page is not None and page.id.needs_table and self._shell.is_open
        return f"{page.id.value}/{self.accessibleName()}" if page and kept else None

    def _wanted_sort(self) -> tuple[int, bool] | None:
        by = self._own_sort if (key := self._key) is None else self._shell.project.presentation.sort_of(key)
        names = [heading.text for heading in self.grid.headings] if by else []
        return (names.index(by[0]), by[1]) if by and by[0] in names else None

    def _follow_project(self) -> None:
        if self.isVisible() and (wanted := self._wanted_sort()) != self._asked_sort:
            self._sort(wanted)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_project()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_type()

    def _fit_type(self) -> None:
        if self.largest_type > 1:
            room = min(self.width() / self._usual_size.width(), self.height() / self._usual_size.height())
            # In steps, so that the type does not tremble as the numbers change.
            if self._grow_type(max(1.0, min(self.largest_type, math.floor(8 * room) / 8))):
                self._measure()

    def _grow_type(self, growth: float) -> bool:
        """Whether that changed it."""
        if growth == self._growth:
            return False
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * growth / self._growth)
        self._growth = growth
        for part in (self, self.columns_header, self.rows_header):
            part.setFont(font)
        self.rows_header.setMinimumSectionSize(0)
        self.rows_header.setDefaultSectionSize(self.fontMetrics().height() + 9)
        return True

    def _sort(self, sorted_by: tuple[int, bool] | None) -> None:
        grid, self._asked_sort = self.grid, sorted_by

        def show(order: Ints | None) -> None:
            self.clearSelection()
            self.columns_header.sorted_by = sorted_by
            grid.set_order(order)
            self.columns_header.viewport().update()
            self.rows_header.viewport().update()
            self.reordered.emit()

        self._shell.jobs.drop(self._sorting)
        if sorted_by is None or grid.size <= _SORTED_AT_ONCE:
            show(None if sorted_by is None else grid.sorted_rows(*sorted_by))
        else:
            sort = lambda _: grid.sorted_rows(*sorted_by)  # noqa: E731
            self._shell.jobs.submit(Lane.PREVIEW, "Sorting", sort, show, owner=self, slot=self._sorting)

    def selected_block(self) -> tuple[Ints, list[int]]:
        """The source rows and the columns that the selection touches. Reads ranges, never single cells."""
        rows, columns = np.zeros(self.grid.size, bool), set[int]()
        selection = self.selectionModel().selection()
        for span in map(selection.at, range(selection.count())):
            rows[span.top() : span.bottom() + 1] = True
            columns.update(range(span.left(), span.right() + 1))
        return self.grid.source_rows()[rows], sorted(columns)

    def copy(self, *, whole: bool = False) -> None:
        """The selected cells, or else the whole table with its header, for a spreadsheet."""
        grid, (rows, columns) = self.grid, self.selected_block()
        header = []
        if whole or not len(rows):
            rows, columns = grid.source_rows(), list(range(len(grid.headings)))
            header = [heading.text for heading in grid.headings]
        if len(rows) * len(columns) > _MOST_COPIED_CELLS:
            limit = f"The clipboard takes at most {_MOST_COPIED_CELLS:,} cells. Save the table instead."
            self._shell.failed.emit(DataError(limit))
            return

        def as_text(ctx: Context) -> str:
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            writer.writerows([map(inert_text, header)] if header else [])
            writer.writerows(map(_pasted, cells) for cells in _cells(grid, rows, columns, ctx))
            return text.getvalue()

        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._shell.told.emit(f"Copied {count(len(rows), 'row')}.")

        self._shell.jobs.submit(Lane.PREVIEW, "Copying", as_text, done)

    def save(self) -> None:
        grid, rows = self.grid, self.grid.source_rows()

        def write(path: Path, ctx: Context) -> None:
            if isinstance(grid, DatasetGrid):
                write_dataset(path, grid.dataset.take(rows), ctx=ctx)
            else:
                cells = list(_cells(grid, rows, list(range(len(grid.headings))), ctx.child(share=0.5)))
                write_table(
                    path, [heading.text for heading in grid.headings], cells, ctx=ctx.child(share=0.5)
                )

        self._shell.save_as("Save the table", self.accessibleName(), TABLE_TYPES, write)

    def fill_menu(self, menu: QMenu) -> None:
        if self.selectionModel().hasSelection():
            menu.addAction("Copy the selection", lambda: self.copy())
        menu.addAction("Copy the table", lambda: self.copy(whole=True))
        menu.addAction("Save the table…", self.save)
        self.menu_filled.emit(menu)
        if self.sortable and (column := self.currentIndex().column()) >= 0:
            menu.addSeparator()
            menu.addAction("Sort by this column", lambda: self._cycle_sort(column))

    def height_for_rows(self, rows: int) -> int:
        return self.columns_header.thickness + rows * self.rows_header.defaultSectionSize() + 2

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.moved.emit(self.grid.source_row(current.row()), current.column())

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.picked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: Any) -> None:
        # Entering Python once for the whole repaint wins the interpreter lock from workers far less often.
        super().paintEvent(event)

    def _show_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(menu)
        menu.popup(self.viewport().mapToGlobal(position))

    def _cycle_sort(self, column: int) -> None:
        following = {(column, False): (column, True), (column, True): None}
        if self.sortable:
            self.sort_by(following.get(self._asked_sort or (-1, False), (column, False)))

    def _measure(self) -> QSize:
        """Sizes the columns from a sample of rows, and returns what they take with all the rows."""
        grid, bold = self.grid, QFont(self.font())
        bold.setBold(True)
        width, bold_width = self.fontMetrics().horizontalAdvance, QFontMetrics(bold).horizontalAdvance
        sample = min(grid.size, 60, max(1, _MEASURED_CELLS // max(1, len(grid.headings))))
        rows = np.linspace(0, grid.size - 1, sample).astype(int).tolist()
        widest, total = round(_WIDEST_COLUMN * self._growth), 0
        for column, heading in enumerate(grid.headings[:_MEASURED_COLUMNS]):
            looks = [grid.look(row, column) for row in rows]
            cells = [
                (bold_width if look.bold else width)(look.text) + SWATCH_WIDTH * (look.swatch is not None)
                for look in looks
            ]
            upper, lower = heading.lines
            title = (
                max(bold_width(upper), (bold_width if heading.wrapped else width)(lower)) + self.arrow_room
            )
            needed = min(widest, max([title, 40, *cells]) + 2 * PADDING + 4)
            self.setColumnWidth(column, needed)
            total += needed
        lines = 2 if any(heading.lines[1] for heading in grid.headings[:_MEASURED_COLUMNS]) else 1
        self.columns_header.thickness = lines * self.fontMetrics().height() + 11
        labels = [grid.row_label(row) for row in rows]
        self.rows_header.thickness = max(map(width, labels), default=0) + 16
        self.rows_header.setVisible(any(labels))
        self.updateGeometries()
        return QSize(total + self.rows_header.thickness, self.height_for_rows(grid.size))


def _cells(grid: Grid, rows: Ints, columns: list[int], ctx: Context) -> Iterator[list[Cell]]:
    for done, row in enumerate(rows.tolist()):
        if done % 100 == 0:
            ctx.progress(done / len(rows))
        yield [grid.cell(row, column) for column in columns]


def _pasted(cell: Cell) -> str:
    if cell is None:
        return ""
    return inert_text(cell) if isinstance(cell, str) else exact_number(cell)
