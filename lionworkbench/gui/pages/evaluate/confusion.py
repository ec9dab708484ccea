"""The confusion matrix, and the rows behind each of its cells."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QSplitter

from lionworkbench.core.schema import Schema
from lionworkbench.core.wording import quoted
from lionworkbench.evaluation.charts import confusion_table
from lionworkbench.evaluation.results import Evaluation
from lionworkbench.gui.pages.evaluate.scored_rows import ScoredRowsPanel
from lionworkbench.gui.pages.evaluate.tab import Tab
from lionworkbench.gui.shell import Shell
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import Heading, Look, TableGrid
from lionworkbench.render import theme


class ConfusionMatrix(FramedTable):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Confusion matrix")
        self.table.setAlternatingRowColors(False)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.rows_header.setDefaultSectionSize(self.fontMetrics().height() + 16)

    def show_evaluation(self, evaluation: Evaluation, name: str) -> None:
        table, colours, target = confusion_table(evaluation), theme.current(), evaluation.schema.target
        totals = evaluation.scores.outcomes.sum(axis=1)

        def decorate(row: int, column: int, look: Look) -> None:
            if column == 0:
                look.swatch = colours.colour(row)
                return
            share = evaluation.scores.outcomes[row, column - 1] / max(1, totals[row])
            look.bold, look.muted = column - 1 == row, not share
            hue = colours.series[0 if look.bold else 4]
            look.wash = theme.with_alpha(hue, 0.06 + 0.5 * share) if share else None
            look.tip = f"{share:.1%} of the rows that really are {quoted(target.levels[row])}"

        # A few classes share the width that there is; more of them scroll.
        header, modes = self.table.columns_header, QHeaderView.ResizeMode
        header.setSectionResizeMode(modes.Stretch if len(table.header) <= 5 else modes.Interactive)
        header.setMaximumSectionSize(10 * self.fontMetrics().height())
        many = len(evaluation.classes) > 8
        headings = [Heading(text, "" if many else "predicted", right=True) for text in table.header[1:]]
        self.table.set_grid(TableGrid(table, decorate, [Heading(table.header[0]), *headings]))
        positive = "" if target.positive is None else f" The positive class is {quoted(target.positive)}."
        self.caption.setText(
            f"Confusion matrix for {name}. {table.caption if many else ''}".strip() + positive
        )


class ConfusionTab(Tab):
    title = "Confusion"
    purpose = "Which classes the selected model mixes up, and the rows behind each count."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.matrix, self.rows = ConfusionMatrix(shell), ScoredRowsPanel(shell)
        self._evaluation: Evaluation | None = None
        self.matrix.table.moved.connect(self._show_rows)
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(self.matrix)
        self._splitter.addWidget(self.rows)
        self.arrange(self._splitter)

    @classmethod
    def suits(cls, schema: Schema) -> bool:
        return bool(schema.classes)

    def refresh(self) -> None:
        self.compute_selected(None, lambda evaluation, _: evaluation, self._show)

    def _show(self, evaluation: Evaluation) -> None:
        self._evaluation, view = evaluation, self.matrix.table
        self.matrix.show_evaluation(evaluation, self.subject.selected.entry.name)
        self.matrix.caption.setText(self.matrix.caption.text() + " Click a count to see its rows.")
        height = min(view.height_for_rows(len(evaluation.classes)) + 50, round(0.62 * self.height()))
        self._splitter.setSizes([height, self.height() - height])
        # The commonest mistake is the natural place to start.
        mistakes = evaluation.confusion * (1 - np.eye(len(evaluation.classes), dtype=int))
        actual, predicted = divmod(int(mistakes.argmax()), len(mistakes))
        view.sort_by(None)
        view.setCurrentIndex(view.grid.index(actual, predicted + 1))

    def _show_rows(self, actual: int, column: int) -> None:
        if (evaluation := self._evaluation) is None or column < 1:
            return
        classes = evaluation.classes
        predicted = column - 1 if column <= len(classes) else None
        answer = "got no answer" if predicted is None else f"predicted as {quoted(classes[predicted])}"
        what = f"of {quoted(classes[actual])}, {answer}"
        self.rows.show_rows(
            evaluation, (actual, predicted), what, lambda: evaluation.cell_rows(actual, predicted)
        )
