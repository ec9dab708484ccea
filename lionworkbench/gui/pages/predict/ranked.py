"""The ranked list: whom to act on first, and why."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QWidget

from lionworkbench.core.context import Context
from lionworkbench.core.description import ways_in_words
from lionworkbench.core.wording import amount, short_names
from lionworkbench.gui.pages.predict.notes import tell_notes
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.banner import Actions, Banner
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, field, label, row
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import DatasetGrid, Grid, GridHeading, Look
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.gui.widgets.table_view import TABLE_TYPES, TableView
from lionworkbench.io.saving.writing import write_dataset
from lionworkbench.project.ranked_list import GAIN, RANK, TRAINED_ON, ListRequest, RankedList
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line
from lionworkbench.tables.prediction_table import OUTSIDE

_LENGTHS = (20, 50, 100, 200, 500, 1000, 5000)
_REASON_COUNTS = (1, 2, 3, 5, 10)
_ARROWS = ("▼", "▲")
_NARROWEST_REASON = 8
"""In heights of a line."""


class _ListGrid(DatasetGrid):
    """It ends with the reasons. Each shows its way by an arrow and a colour, and in words when pointed at."""

    def __init__(self, ranked: RankedList) -> None:
        super().__init__(ranked.table, answers=ranked.own)
        self._ranked, self.first_reason = ranked, ranked.own[-1] + 1 - ranked.reasons.features.shape[1]
        self._short = short_names(column.name for column, _ in ranked.reasons.cells)
        self.two_lines = False
        self.headings = tuple(
            _narrow(heading) if place in ranked.own else replace(heading, detail="identifier", muted=False)
            for place, heading in enumerate(self.headings[: ranked.own[-1] + 1])
        )

    def look(self, row: int, column: int) -> Look:
        look, name, reasons = (
            super().look(row, column),
            self.dataset.columns[column].name,
            self._ranked.reasons,
        )
        value = float(self.dataset.arrays[column][row])
        if column not in self._ranked.own:
            look.muted = False
        elif (rank := column - self.first_reason) >= 0:
            if not (text := reasons.statement(row, rank)):
                return Look("")
            push = reasons.pushes[row, rank]
            colour, tip = theme.current().push_colour(push), self.dataset.columns[column].label(value)
            feature = reasons.cells[reasons.features[row, rank]][0].name
            parts = one_line(self._short[feature]), one_line(text.removeprefix(feature))
            text = f"{_ARROWS[int(push > 0)]} " + ("\n" if self.two_lines else " ").join(parts)
            return Look(text, lead=colour, tip=tip, wrapped=self.two_lines)
        elif name.startswith("probability_"):
            look.bar, look.text, look.tip = value, f"{value:.3f}", ""
        elif name == GAIN:
            look.text = amount(value)
        elif name in (OUTSIDE, TRAINED_ON):
            look.swatch, look.wash = None, QColor(theme.current().warning_wash) if value else None
        elif name == RANK:
            look.text = f"{value:,.0f}"
        return look

    def row_label(self, row: int) -> str:
        return ""


def _narrow(heading: GridHeading) -> GridHeading:
    kind, _, subject = heading.text.partition("_")
    if kind in ("probability", "score"):
        return replace(heading, brief=kind, detail=one_line(f"of {subject}", 16))
    if heading.text == GAIN:
        return replace(heading, brief="gain", detail="expected")
    return replace(heading, detail="") if heading.text in (RANK, "row") else heading


class _ListView(TableView):
    """Reasons that do not fit side by side share the room, with each value under its name."""

    arrow_room = 0
    _wanted: Sequence[int] = ()

    def set_grid(self, grid: Grid) -> None:
        super().set_grid(grid)
        self._wanted = [self.columnWidth(place) for place in range(len(grid.headings))]
        self._share_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_room()

    def _share_room(self) -> None:
        if not isinstance(grid := self.grid, _ListGrid) or not (wanted := self._wanted[grid.first_reason :]):
            return
        room = (
            self.width()
            - self.verticalScrollBar().sizeHint().width()
            - sum(self._wanted[: grid.first_reason])
        )
        line = self.fontMetrics().height()
        grid.two_lines = sum(wanted) > room
        self.rows_header.setDefaultSectionSize(2 * line + 5 if grid.two_lines else line + 9)
        shared = max(room // len(wanted), _NARROWEST_REASON * line)
        for place, width in enumerate(wanted, grid.first_reason):
            self.setColumnWidth(place, shared if grid.two_lines else width)


class ListSettings(QWidget):
    """Which rows are listed, which come first, and how many."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.rows, self.first = Picker("Rows to rank"), Picker("First")
        self.length = Picker(
            "Length", [*((f"{n:,} rows", n) for n in _LENGTHS), ("All rows", None)], characters=6
        )
        self.reasons = Picker("Reasons", ((str(n), n) for n in _REASON_COUNTS), characters=2)
        for name in ("rows", "length", "reasons"):
            getattr(self, name).picked.connect(lambda value, name=name: self._set(**{name: value}))
        self.first.picked.connect(self._put_first)
        self.about_stakes, self.decide = label(look="help"), button("", lambda: shell.go_to(PageId.DECIDE))
        self._first_field, self._length_field = field("First", self.first), field("Length", self.length)
        sizes = row(self._length_field, field("Reasons", self.reasons))
        heading, stakes = label("The list", "heading"), row(self.decide, None)
        self.setLayout(
            column(
                heading, field("Rows to rank", self.rows), self._first_field, sizes, self.about_stakes, stakes
            )
        )

    def follow(self, asked: ListRequest) -> None:
        settings, stakes, target = self._shell.project.predict.settings, asked.stakes, asked.target
        self.rows.set_choices((text, rows.value) for rows, text in asked.offered.items())
        self.rows.set_value(asked.rows)
        if target.levels:
            self.first.set_choices((f"The likeliest {level}", level) for level in target.levels)
            self.first.set_value(stakes.act_on or target.positive or target.levels[-1])
        else:
            self.first.set_choices((("The highest", False), ("The lowest", True)))
            self.first.set_value(stakes.lowest)
        self.length.set_value(settings.length)
        self.reasons.set_value(settings.reasons)
        self._first_field.setVisible(asked.own_target and not stakes.given)
        self._length_field.setVisible(not stakes.given)
        self.about_stakes.setText(
            "The stakes on Decide set the order and the length." if stakes.given else ""
        )
        self.about_stakes.setVisible(stakes.given)
        self.decide.setText("Change the stakes" if stakes.given else "Give gains and a budget")
        self.decide.setVisible(asked.own_target)

    def _set(self, **changes: object) -> None:
        project = self._shell.project
        self._shell.commit(
            "Change the ranked list", project.replace(predict=project.predict.setting(**changes))
        )

    def _put_first(self, first: str | bool) -> None:
        project = self._shell.project
        stakes = project.decisions.stakes.replace(
            **{"lowest" if isinstance(first, bool) else "act_on": first}
        )
        self._shell.commit("Choose what comes first", project.deciding(stakes=stakes))


class RankedTab(ResultArea):
    row_wanted = Signal(int)
    """The user asks why the row with this number is listed."""

    def __init__(self, shell: Shell, banner: Banner, on_drift: Actions) -> None:
        self.list = FramedTable(shell, "", _ListView(shell, "Ranked list"))
        super().__init__(shell.jobs, self.list)
        self._shell, self._banner, self._stem = shell, banner, ""
        self._on_drift = on_drift
        self.ranked: RankedList | None = None
        self._key: object = None
        self.summary = label()
        self.explain = button("Explain this row", self._explain)
        self.save_button = button("Save the list…", self._save, primary=True)
        for widget, stretch in ((self.summary, 1), (self.explain, 0), (self.save_button, 0)):
            self.list.tools.addWidget(widget, stretch)
        self.list.tools.setContentsMargins(10, 6, 8, 4)
        self.ways, key = (label(wrap=False), label(wrap=False)), row(spacing=4)
        for up in (1, 0):
            arrow = label(_ARROWS[up], wrap=False)
            arrow.setStyleSheet(f"color: {theme.current().push_colour(2 * up - 1).name()}")
            key.addWidget(arrow)
            key.addWidget(self.ways[up])
            key.addSpacing(10)
        key.addStretch(1)
        key.setContentsMargins(10, 2, 0, 0)
        self.list.layout().insertLayout(2, key)  # type: ignore[union-attr]
        self.list.table.doubleClicked.connect(self._explain)

    def show_request(self, asked: ListRequest) -> None:
        self._stem = "Call list" if asked.stakes.given else "Ranked list"
        if asked.key != self._key:
            self.ranked, self._key = None, asked.key
            self._enable()
        self.compute(asked.key, "Ranking the rows", asked.ranked, self._show)
        self._tell()

    def _show(self, ranked: RankedList) -> None:
        self.ranked = ranked
        self.list.table.set_grid(_ListGrid(ranked))
        self.summary.setText(ranked.sentence)
        self.list.caption.setText(ranked.caption)
        subjects = ranked.reasons.subjects
        ways = ways_in_words(ranked.reasons.schema, int(subjects[0])) if len(subjects) else ("down", "up")
        for shown, way in zip(self.ways, ways, strict=True):
            shown.setText(one_line(way, 40))
        self._enable()
        self._tell()

    def _enable(self) -> None:
        lack = "The list is not ready." if self.ranked is None else None
        allow(self.save_button, lack, "With the reasons in words, and the rows' other columns.")
        empty = self.ranked is not None and not len(self.ranked.table)
        allow(self.explain, lack or ("The list is empty." if empty else None), "Opens the row under What if.")

    def _tell(self) -> None:
        if self.isVisible():
            ranked = self.ranked
            notes, warnings = (ranked.notes, ranked.warnings) if ranked else ((), ())
            tell_notes(self._banner, notes, warnings, on_drift=self._on_drift)

    def _explain(self) -> None:
        if self.ranked is not None and len(self.ranked.table):
            place = self.list.table.grid.source_row(max(0, self.list.table.currentIndex().row()))
            self.row_wanted.emit(int(self.ranked.table.row_ids[place]) + 1)

    def _save(self) -> None:
        if (ranked := self.ranked) is not None:

            def write(path: Path, ctx: Context) -> None:
                write_dataset(path, ranked.table, ctx)

            self._shell.save_as("Save the list", self._stem, TABLE_TYPES, write)
