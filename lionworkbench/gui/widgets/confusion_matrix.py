"""A confusion matrix, shaded by each true class's shares."""

from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from lionworkbench.core.wording import quoted
from lionworkbench.evaluation.charts import confusion_table
from lionworkbench.evaluation.results import Evaluation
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
