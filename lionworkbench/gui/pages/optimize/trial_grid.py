"""The list of trials: what came out, what was expected, and the settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from lionworkbench.core.description import Cell, Table
from lionworkbench.core.wording import count, exact_number, listing, number, short_names
from lionworkbench.gui.widgets.grids import GridHeading, Index, Look, TableGrid
from lionworkbench.optimize.logbook import Logbook
from lionworkbench.optimize.phrasing import formula_in_brief, sentence_in_brief
from lionworkbench.optimize.run_sheet import FAILED, PENDING
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line

FIRST_OUTCOME = 1
_RESULT_DIGITS = 6
_FAR, _BREAKS, _ELSEWHERE = "far from data", "breaks a limit", "out of bounds"


@dataclass(frozen=True)
class _TrialColumn:
    heading: GridHeading
    cells: Sequence[Cell]
    spelling: str = ""
    """The format of its numbers, if they are not to be rounded as results are."""


class TrialGrid(TableGrid):
    """The results and settings of typed trials can be edited in place. The table's own rows cannot."""

    def __init__(self, book: Logbook, edited: Callable[[int, int, str], object]) -> None:
        trials, self._book, self._edited = book.trials, book, edited
        self.short = short_names(
            (*trials.space.names, *trials.outcomes, *(goal.name for goal in trials.goals))
        )
        self._best = set(trials.front.tolist()) if len(trials.goals) > 1 else {trials.best}
        self._pending = trials.pending
        self._marks = [
            _BREAKS if broken else _ELSEWHERE if book.elsewhere[place] else _FAR * self._is_far(place)
            for place, broken in enumerate(book.breaches)
        ]
        before = [
            _TrialColumn(GridHeading("Trial"), book.labels),
            *map(self._outcome_column, trials.outcomes),
            *(self._formula_column(place) for place, goal in enumerate(trials.goals) if goal.formula),
            *(each for place in range(len(trials.goals)) for each in self._forecast_columns(place)),
            *self._chance_columns(),
            *self._run_columns(),
        ]
        self.outcome_columns = range(FIRST_OUTCOME, FIRST_OUTCOME + len(trials.outcomes))
        self.input_columns = range(len(before), len(before) + len(trials.space.inputs))
        self._columns = [*before, *map(self._input_column, range(len(trials.space.inputs)))]
        if any(self._marks):
            self._columns.append(_TrialColumn(GridHeading("Note"), self._marks))
        headings = [each.heading for each in self._columns]
        rows = tuple(zip(*(each.cells for each in self._columns), strict=True))
        header = tuple(each.text for each in headings)
        headings = [
            replace(each, text=self.short[each.text], tip=each.tip or each.text)
            if self.short.get(each.text, each.text) != each.text
            else each
            for each in headings
        ]
        super().__init__(Table("Trials", header, rows), self._decorated, headings)

    def remark(self, place: int) -> str:
        """The marks on a trial, in full."""
        book, sentences = self._book, []
        if broken := book.breaches[place]:
            brief = (sentence_in_brief if each.key else formula_in_brief for each in broken)
            texts = (
                shorten(each.label, self.short).rstrip(".")
                for shorten, each in zip(brief, broken, strict=True)
            )
            sentences.append(f"It breaks: {listing(texts, 3)}.")
        if book.elsewhere[place]:
            sentences.append(
                "It is outside your holds or bounds, so it informs the search but cannot be the best."
            )
        if self._is_far(place):
            sentences.append("It lies far from all the data, so what is expected of it is a guess.")
        return " ".join(sentences)

    def outlook(self, place: int) -> str:
        """What is expected of a pending trial, where its many columns may run out of view."""
        book, trials, record = self._book, self._book.trials, self._book.records[place]
        if record is None or not self._pending[place] or len(trials.outcomes) + len(book.limits) < 2:
            return ""
        foreseen, chances = record.expectations(trials.name), {c.name: c.value for c in record.chances}
        figures = [
            f"{self.short[goal.name]} {number(pair[0])} ± {number(pair[1], 2)}"
            for goal in trials.goals
            if (pair := foreseen.get(goal.name)) and pair[1]
        ]
        odds = [
            f"{formula_in_brief(limit.label, self.short)}: {min(chances[limit.text], 0.99):.0%} likely."
            for limit in book.limits
            if limit.text in chances
        ]
        return " ".join([f"Expected: {', '.join(figures)}."] * bool(figures) + odds)

    def flags(self, index: Index) -> Qt.ItemFlag:
        typed = index.isValid() and self._book.experiments[self.source_row(index.row())] is not None
        editable = typed and (index.column() in self.outcome_columns or index.column() in self.input_columns)
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.EditRole:
            return super().data(index, role)
        cell = self.cell(self.source_row(index.row()), index.column())
        if cell is None or (cell == PENDING and index.column() in self.outcome_columns):
            return ""
        return cell if isinstance(cell, str) else exact_number(cell)

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if value != self.data(index, role):
            self._edited(self.source_row(index.row()), index.column(), str(value))
        return True

    def _outcome_column(self, name: str) -> _TrialColumn:
        trials = self._book.trials
        states = zip(trials.outcomes[name].tolist(), trials.failed, self._pending, strict=True)
        cells = [FAILED if failed else PENDING if pending else value for value, failed, pending in states]
        return _TrialColumn(GridHeading(name, right=True, accented=True), cells, ".10g")

    def _formula_column(self, place: int) -> _TrialColumn:
        goal, values = self._book.trials.goals[place], self._book.trials.values[:, place].tolist()
        heading = GridHeading(goal.name, right=True, tip=formula_in_brief(goal.formula, self.short))
        return _TrialColumn(heading, values)

    def _forecast_columns(self, place: int) -> list[_TrialColumn]:
        """A formula of the settings alone is known exactly, so nothing is expected of it."""
        trials, columns = self._book.trials, []
        goal, several = trials.goals[place], len(trials.outcomes) > 1 or bool(trials.goals[place].formula)
        foreseen = [
            (each.expectations(trials.name) if each else {}).get(goal.name, (None, None))
            for each in self._book.records
        ]
        if not goal.formula or any(std for _, std in foreseen):
            of_what, wrapped = f" {self.short[goal.name]}" * several, several
            tips = (
                f"The {goal.name} that was predicted when the trial was proposed.",
                "How unsure that prediction was: one standard deviation.",
            )
            for side, (title, text) in enumerate(zip(("Expected", "Std"), tips, strict=True)):
                heading = GridHeading(title + of_what, right=True, tip=text, wrapped=wrapped)
                columns.append(_TrialColumn(heading, [pair[side] for pair in foreseen]))
        return columns

    def _chance_columns(self) -> list[_TrialColumn]:
        known = [{c.name: c.value for c in each.chances} if each else {} for each in self._book.records]
        text = "How likely the trial seemed to meet this limit when it was proposed. It errs on the low side."
        return [
            _TrialColumn(
                GridHeading(
                    f"Chance {formula_in_brief(limit.label, self.short)}", right=True, tip=text, wrapped=True
                ),
                [each.get(limit.text) for each in known],
                ".0%",
            )
            for limit in self._book.limits
        ]

    def _run_columns(self) -> list[_TrialColumn]:
        runs = [(each.run or None) if each else None for each in self._book.records]
        heading = GridHeading("Run", right=True, tip="Its turn on its run sheet.")
        return [_TrialColumn(heading, runs)] * any(runs)

    def _input_column(self, place: int) -> _TrialColumn:
        each, codes = self._book.trials.space.inputs[place], self._book.trials.points[:, place].tolist()
        cells = [None if math.isnan(code) else each.cell(code) for code in codes]
        # Settings are to be carried out, so they are not rounded.
        return _TrialColumn(GridHeading(each.name, right=not each.levels), cells, ".10g")

    def _is_far(self, place: int) -> bool:
        record = self._book.records[place]
        return bool(record and record.far and self._pending[place])

    def _decorated(self, place: int, column: int, look: Look) -> None:
        cell, described = self.cell(place, column), self._columns[column]
        if isinstance(cell, float):
            look.text = format(cell, described.spelling) if described.spelling else number(cell)
            # A table's results may have been converted from other units, with digits that nobody measured.
            if column in self.outcome_columns and self._book.records[place] is None:
                look.text = number(cell, _RESULT_DIGITS).replace(",", "")
        if self._marks[place] and (not column or column >= self.input_columns.stop):
            look.tip = self.remark(place)
            # The last column is often out of view.
            if not column and self._book.records[place] is not None:
                look.text += f" · {self._marks[place]}"
        ruled_out = (
            bool(self._book.breaches[place] or self._book.elsewhere[place]) and not self._pending[place]
        )
        look.bold, look.right = place in self._best, described.heading.right
        look.muted = look.muted or ruled_out or (column in self.outcome_columns and isinstance(cell, str))
        if self._pending[place]:
            look.wash = QColor(theme.current().warning_wash)


def standing_of(book: Logbook) -> str:
    """The sentence above the list."""
    trials = book.trials
    states = {"measured": trials.measured, PENDING: trials.pending, FAILED: trials.failed}
    counts = {state: int(which.sum()) for state, which in states.items()}
    listed = f" ({counts['measured']:,} listed)" * bool(book.unlisted)
    counts["measured"] += book.unlisted
    tally = ", ".join(f"{n:,} {state}{listed * (state == 'measured')}" for state, n in counts.items() if n)
    if not trials.measured.any():
        return f"{tally}. Run each pending trial, and type in its result."
    if not trials.eligible.any():
        return f"{tally}. No measured trial keeps to the holds, bounds and limits yet."
    if (best := trials.best) is None or not len(trials.front):
        return f"{tally}. No trial has a value for every goal yet."
    if len(trials.goals) > 1:
        typed = [place for place in trials.front if book.experiments[place] is not None]
        among = f", {len(typed)} of them typed in" * (0 < len(typed) < len(trials.front))
        return f"{tally}. The best trade-offs, in bold, are {count(len(trials.front), 'trial')}{among}."
    what = "result" if (name := trials.goals[0].name) == trials.name else one_line(name, 40)
    return f"{tally}. The best {what} so far is {number(trials.values[best, 0])}, in {book.name(best)}."
