"""The heat map of correlations, and its strongest pairs."""

from collections.abc import Callable

from PySide6.QtWidgets import QHeaderView

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import count, short_names
from lionworkbench.explore.correlation import Correlations, correlate, heading
from lionworkbench.gui.pages.explore.tab import ExploreTab
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import allow, label
from lionworkbench.gui.widgets.framed import FramedPlot, FramedTable
from lionworkbench.gui.widgets.grids import GridHeading, Index, Look, TableGrid
from lionworkbench.gui.widgets.picked_rows import picked_in
from lionworkbench.render.exploration import draw_correlations
from lionworkbench.render.markup import one_line

_ABOUT = (
    "Pearson's r, for each pair on the rows that have both values. "
    "Click a cell or a pair to open its scatter."
)
_TOO_FEW = "Correlations need two columns that vary, of numbers, dates or two levels."
_PAIRS_IN_VIEW = 7
_HEADINGS = (GridHeading("r", right=True), GridHeading("Columns"), GridHeading("With"))


class CorrelationTab(ExploreTab):
    title = "Correlations"
    how_to_pick = "Pick rows in any other plot."

    def __init__(self, shell: Shell, open_scatter: Callable[[str, str], None]) -> None:
        self.frame, self.pairs = FramedPlot(shell, "Correlations"), FramedTable(shell, "Strongest pairs")
        super().__init__(shell, self.frame, None)
        self._open_scatter = open_scatter
        self.shown: Correlations | None = None
        self.together = self.check_box("Similar columns together", "Orders the map so that blocks show")
        self.only_picked = self.check_box("Only the picked rows", "")
        self.set_settings(label(_ABOUT, "muted"), self.together, self.only_picked, self.pairs)
        self.pairs.caption.setText("The strongest pairs.")
        self.pairs.table.rows_header.setDefaultSectionSize(2 * self.fontMetrics().height() + 4)
        self.pairs.fit_to(self.pairs.table.height_for_rows(_PAIRS_IN_VIEW))
        self.pairs.hide()
        self.currentChanged.connect(self._show_pairs_with_map)
        self.frame.clicked.connect(self._open_cell)
        self.pairs.table.clicked.connect(self._open_pair)
        self.pairs.table.activated.connect(self._open_pair)

    def refresh(self) -> None:
        data, picked = self.shell.project.data, picked_in(self.shell.project.data, self.shell)
        allow(self.only_picked, None if picked.any() else "Pick rows first.", "Leaves out all other rows")
        self.only_picked.setChecked(only := self.only_picked.isChecked() and bool(picked.any()))
        together = self.together.isChecked()

        def work(ctx: Context) -> Correlations:
            found = correlate(data.take(picked) if only else data, ctx, similar_together=together)
            if len(found.columns) < 2:
                raise DataError(f"{_TOO_FEW} {found.caption}".strip())
            return found

        key = self.shell.project.data_key, together, only and picked.tobytes()
        self.compute(key, "Correlating", work, self._show)

    def _show(self, found: Correlations) -> None:
        short = short_names(map(heading, found.columns))

        def decorate(row: int, column: int, look: Look) -> None:
            pair = found.pairs[row]
            if column == 0:
                look.text, look.bar, look.tip = f"{pair.r:z.3f}", pair.r, f"On {count(pair.rows, 'row')}"
            else:
                names = heading(pair.first), heading(pair.second)
                look.text = "\nwith ".join(one_line(short.get(name, name)) for name in names)
                look.tip = "\nwith ".join(map(one_line, names))
                look.wrapped = True

        self.shown = found
        draw_correlations(self.frame.plot, found)
        self.frame.caption.setText(found.caption)
        table = self.pairs.table
        table.set_grid(TableGrid(found.table(), decorate, _HEADINGS))
        table.setColumnWidth(0, self.fontMetrics().horizontalAdvance("-0.000") + 18)
        # Side by side, neither name would fit. A copy of the table still has a column for each.
        table.setColumnHidden(2, True)
        table.columns_header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)

    def _show_pairs_with_map(self) -> None:
        self.pairs.setVisible(self.currentWidget() is self.content)

    def _open_cell(self, x: float, y: float) -> None:
        columns = self.shown.columns if self.shown else ()
        if 0 <= round(x) < len(columns) and 0 <= round(y) < len(columns):
            self._open_scatter(columns[round(x)].name, columns[round(y)].name)

    def _open_pair(self, index: Index) -> None:
        if self.shown is not None:
            pair = self.shown.pairs[self.pairs.table.grid.source_row(index.row())]
            self._open_scatter(pair.first.name, pair.second.name)
