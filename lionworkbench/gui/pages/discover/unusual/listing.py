"""The ranked list. Its selected lines are the picked rows of every page."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QHeaderView

from lionworkbench.core.wording import score, shortener
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import label
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import Look, TableGrid
from lionworkbench.mining.unusual.finding import LIST_NAME, UnusualRow, UnusualRows
from lionworkbench.numerics.arrays import Ints
from lionworkbench.render.markup import one_line

_HINT = "Click a row to read all its reasons, and to pick it on every page."
_WIDEST_NAME = 120


class RankedRows(FramedTable):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, LIST_NAME)
        self._shell, self._following = shell, False
        self._ids: Ints = np.empty(0, np.int64)
        self._rows: tuple[UnusualRow, ...] = ()
        self.detail = label()
        # A fixed height keeps the lines in place under the pointer.
        self.detail.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self.tools.addWidget(self.detail, 1)
        self.table.moved.connect(self._explain)
        self.table.setSelectionBehavior(self.table.SelectionBehavior.SelectRows)
        self.table.picked.connect(self._pick)
        self.table.clicked.connect(lambda: shell.workspace.select(self.selected_ids()))
        self.table.reordered.connect(self.follow_selection)

    def show_rows(self, found: UnusualRows) -> None:
        table, view = found.table(), self.table
        why, shortened = len(table.header) - 1, shortener(self._shell.project.data.names)

        def decorate(row: int, column: int, look: Look) -> None:
            listed = found.rows[row]
            look.muted = not listed.stands_out
            if column == why:
                look.text, look.wrapped = one_line(shortened(listed.why), 400), True
            elif column == why - 2:
                look.text = score(listed.score)
                look.bold = listed.stands_out

        self._ids = np.array([row.row_id for row in found.rows], np.int64)
        view.rows_header.setDefaultSectionSize(2 * view.fontMetrics().height() + 9)
        view.columns_header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        view.set_grid(TableGrid(table, decorate))
        for place in range(why + 1):
            # The reasons need the room, and the weight of the type says which rows stand out.
            view.setColumnHidden(place, place == why - 1)
            view.setColumnWidth(place, min(view.columnWidth(place), _WIDEST_NAME))
        view.columns_header.setSectionResizeMode(why, QHeaderView.ResizeMode.Stretch)
        self._rows = found.rows
        self.caption.setText(f"Rows in grey do not stand out. {table.caption}")
        self.detail.setText(_HINT)
        self.follow_selection()

    def selected_ids(self) -> Ints:
        return self._ids[self.table.selected_block()[0]]

    def follow_selection(self) -> None:
        grid, wanted = self.table.grid, np.isin(self._ids, self._shell.workspace.selection)
        if set(self.selected_ids().tolist()) == set(self._ids[wanted].tolist()):
            return
        lines = np.flatnonzero(np.diff(wanted[grid.source_rows()], prepend=False, append=False)).tolist()
        selection = QItemSelection()
        for first, end in zip(lines[::2], lines[1::2], strict=True):
            selection.select(grid.index(first, 0), grid.index(end - 1, grid.columnCount() - 1))
        self._following = True
        self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False

    def _explain(self, line: int) -> None:
        row = self._rows[line]
        self.detail.setText(one_line(f"Row {row.row_id + 1:,}: {row.why}.", 600))

    def _pick(self) -> None:
        """Sorting clears the lines' selection, which must unpick no row."""
        if not self._following and len(ids := self.selected_ids()):
            self._shell.workspace.select(ids)
