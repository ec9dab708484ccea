"""The rows: sorted, searched and picked."""

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import count, quoted
from lionworkbench.gui.pages.data.column_edits import add_column_actions, add_step_actions
from lionworkbench.gui.pages.data.picking import PickingView, RowsGrid
from lionworkbench.gui.pages.data.tools import search_box, toolbar
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import allow, column
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.picked_rows import PickActions, picked_in
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.numerics.arrays import Ints, Mask
from lionworkbench.tables.conditions import search
from lionworkbench.tables.correcting import with_cell_corrected
from lionworkbench.tables.edits.cells import SetCell

_NONE_PICKED = "Pick rows first, here or in a plot."


class RowsTab(QWidget):
    edit_wanted = Signal(int)
    step_wanted = Signal(object, str)
    """The class of a step's editor, and the column to start from."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._asked: tuple[str, str, bool] | None = None
        self._requests = 0
        self._known_picks: Ints | None = None
        self.table = PickingView(shell, "Rows", self._add_actions)
        self.table.picked.connect(self._publish_picks)
        self.table.columns_header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.columns_header.customContextMenuRequested.connect(self._show_column_menu)
        self.frame = FramedTable(shell, "Rows", self.table)
        self.area = ResultArea(shell.jobs, self.frame)
        self.search = search_box("Search the rows", self.refresh)
        self.only_picked = QCheckBox("Only picked")
        self.only_picked.clicked.connect(self.refresh)
        self.picks = PickActions(shell, _NONE_PICKED)
        self.unpick, self.exclude, self.export = self.picks.buttons
        tools = toolbar(self.search, None, self.only_picked, self.unpick, self.exclude, self.export)
        self.setLayout(column(tools, self.area, spacing=0))

    def refresh(self) -> None:
        project, selection = self._shell.project, self._shell.workspace.selection
        picked_elsewhere, self._known_picks = selection is not self._known_picks, selection
        if self.only_picked.isChecked() and not self._picks_in(project.data).any():
            self.only_picked.setChecked(False)
        text, only = self.search.text().strip(), self.only_picked.isChecked()
        # A click among the picked rows must not make the others vanish from under the pointer.
        if (project.data_key, text, only) != self._asked or (only and picked_elsewhere):
            self._asked = project.data_key, text, only
            self._find_rows(project.data, text, only)
        elif picked_elsewhere and isinstance(self.table.grid, RowsGrid):
            self.table.show_picks(self._picks_in(self.table.grid.dataset))
        self._describe()

    def show_only(self, row_ids: Ints) -> None:
        self.search.clear()
        self.only_picked.setChecked(True)
        self._shell.workspace.select(row_ids)

    def _picks_in(self, data: Dataset) -> Mask:
        return picked_in(data, self._shell)

    def _find_rows(self, data: Dataset, text: str, only_picked: bool) -> None:
        picked = self._picks_in(data)

        def find(ctx: Context) -> Ints:
            rows = search(data, text, ctx)
            return rows[picked[rows]] if only_picked else rows

        if text:
            self._requests += 1
            self.area.compute(self._requests, "Searching", find, lambda rows: self._show(data, rows))
        else:
            self.area.show_content()
            self._show(data, np.flatnonzero(picked) if only_picked else None)

    def _show(self, data: Dataset, rows: Ints | None) -> None:
        grid = RowsGrid(data, rows)
        grid.corrected.connect(self._correct)
        self.table.set_grid(grid)
        self.table.columns_header.setStretchLastSection(len(data.columns) == 1 and data.columns[0].has_levels)
        self.table.show_picks(self._picks_in(data))
        self._describe()
        if rows is not None and not len(rows) and (text := self.search.text().strip()):
            self.area.show_message(
                f"No row holds {quoted(text)}.", (("Clear the search", self._clear_search),)
            )

    def _correct(self, edit: SetCell) -> None:
        self._shell.change_table(edit.label, lambda table, ctx: with_cell_corrected(table, edit, ctx))

    def _clear_search(self) -> None:
        self.search.clear()
        self.refresh()

    def _describe(self) -> None:
        if not isinstance(grid := self.table.grid, RowsGrid):
            return
        rows, picked = len(grid.dataset), int(grid.picked.sum())
        parts = [
            count(rows, "row") if grid.size == rows else f"{grid.size:,} of {count(rows, 'row')} shown",
            count(len(grid.headings), "column"),
            f"{picked:,} picked"
            if picked
            else "Right-click a heading to edit the column. Double-click a cell to correct it.",
        ]
        self.frame.caption.setText(" · ".join(parts))
        why_not = None if picked else _NONE_PICKED
        allow(self.only_picked, None if self.only_picked.isChecked() else why_not, "Hide the other rows")
        self.picks.offer(picked > 0)

    def _add_actions(self, menu: QMenu) -> None:
        if (cell := self.table.currentIndex()).isValid():
            menu.addAction("Correct this cell", lambda: self.table.edit(cell))
        if len(self.table.picks):
            menu.addAction("Exclude the picked rows", self.picks.exclude)
            menu.addAction("Export the picked rows…", self.picks.export)

    def _show_column_menu(self, place: QPoint) -> None:
        header, columns = self.table.columns_header, self._shell.project.data.columns
        if 0 <= (position := header.logicalIndexAt(place)) < len(columns):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            add_column_actions(menu, self._shell, [columns[position]])
            menu.addAction("Rename, or merge levels", lambda: self.edit_wanted.emit(position))
            add_step_actions(menu, columns[position], self.step_wanted.emit)
            menu.popup(header.viewport().mapToGlobal(place))

    def _picked_ids(self) -> Ints:
        grid = self.table.grid
        return grid.dataset.row_ids[grid.picked] if isinstance(grid, RowsGrid) else np.empty(0, np.int64)

    def _publish_picks(self) -> None:
        self._known_picks = self._picked_ids()
        self._shell.workspace.select(self._known_picks)
