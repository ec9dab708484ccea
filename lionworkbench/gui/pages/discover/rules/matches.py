"""The rows behind one rule or frequent set. They become the picked rows of every page."""

from PySide6.QtWidgets import QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import count
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, column, label
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import DatasetGrid
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.mining.rules.found import AssociationRule, FoundRules, ItemSet


class MatchingRows(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._subject: tuple[Dataset, FoundRules, AssociationRule | ItemSet] | None = None
        self.explanation = label()
        self.which = Picker("Rows to show", (("Matching rows", False), ("Exceptions", True)), characters=13)
        self.which.picked.connect(self._find)
        self.rows = FramedTable(shell, "Matching rows")
        self.rows.tools.addWidget(self.explanation, 1)
        self.rows.tools.addWidget(self.which)
        self.area = ResultArea(shell.jobs, self.rows)
        self.setLayout(column(self.area))
        self.forget()

    def forget(self) -> None:
        self._subject = None
        self.area.show_message("")
        self.hide()

    def show_entry(self, data: Dataset, found: FoundRules, entry: AssociationRule | ItemSet) -> None:
        self._subject = data, found, entry
        self.show()
        self._find()

    def _find(self) -> None:
        if self._subject is None:
            return
        data, found, entry = self._subject
        exceptions = bool(self.which.value)

        def work(ctx: Context) -> Dataset:
            if exceptions and isinstance(entry, AssociationRule):
                return data.take(found.exceptions(entry), ctx)
            return data.take(found.rows(entry), ctx)

        def show(rows: Dataset) -> None:
            self.explanation.setText(entry.explanation())
            self.which.setVisible(isinstance(entry, AssociationRule))
            self.rows.table.set_grid(DatasetGrid(rows))
            self.rows.table.horizontalHeader().setStretchLastSection(len(rows.columns) <= 2)
            self.rows.caption.setText(
                f"{count(len(rows), 'row')}. A click on a line picks its rows on every page."
            )
            self._shell.workspace.select(rows.row_ids)

        self.area.compute(object(), "Finding the rows", work, show)
