"""Digging for gold: two maps to drill in, and the race against the optimiser."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from lionworkbench.core.parameters import Number
from lionworkbench.gui.forms.editors import NumberField
from lionworkbench.gui.pages.lab.follower import Follower, Wanted
from lionworkbench.gui.pages.lab.reader import LessonReader
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, label, panel, row
from lionworkbench.gui.widgets.framed import FramedPlot
from lionworkbench.lab.gold import GROUND, SIZE, Dig, FieldSurvey, survey
from lionworkbench.optimize.beliefs import Quantity
from lionworkbench.optimize.surrogate import Trials
from lionworkbench.render.beliefs import Look, Markers, draw_markers, draw_slice
from lionworkbench.render.charts import draw_chart

_METRES = Number(default=round(SIZE / 2), help="", whole=True, low=0, high=SIZE)
_LAYERS = (("Uncertainty", ("std", "std")), ("Expected improvement", ("improvement", "gain")))


class GoldField(QWidget):
    measured = Signal(object)

    def __init__(self, shell: Shell, column_width: int) -> None:
        super().__init__()
        self._desk = shell.lab
        self.survey: FieldSurvey | None = None
        self._follower = Follower(shell.jobs, self._wanted, self)
        self._follower.done.connect(self._show_survey)
        self.status = label()
        self.east, self.north = (NumberField(name, _METRES) for name in GROUND.names)
        for field in (self.east, self.north):
            field.setFixedWidth(self.fontMetrics().horizontalAdvance("100") + 38)
        self.layer, self._truth_heading = (
            Picker("Second map", _LAYERS, characters=18),
            label("The real field", wrap=False),
        )
        self.map, self.second, self.race = (FramedPlot(shell, name) for name in ("Map", "Field", "The race"))
        self._jobs, self._without_plots = shell.jobs, [self.map, self.second, self.race]
        self.advised = button("Drill as advised", self._drill_advised)
        self._drilling = button("Drill", self._drill_typed, primary=True), self.advised
        self.layer.picked.connect(self._draw)
        heading = label("Your map")
        for each in (heading, self._truth_heading):
            each.setFixedHeight(self.layer.sizeHint().height())
        self.map.tools.addWidget(heading)
        self.second.tools.addLayout(row(self.layer, self._truth_heading, None))
        for frame in (self.map, self.second):
            frame.clicked.connect(self._drill)

        self.reader, self.notes = LessonReader(shell.lab), QScrollArea(widgetResizable=True)
        self.notes.setProperty("look", "card")
        self.notes.setWidget(page := panel(column(self.reader, None, margin=10)))
        page.setBackgroundRole(page.palette().ColorRole.Base)
        self.notes.setAccessibleName("Lesson")
        self.notes.setFixedWidth(column_width)
        place = label("East", wrap=False), self.east, label("North", wrap=False), self.north
        tools = row(*place, *self._drilling, None, button("New field", self._new_field))
        stage = column(tools, self.status, row(self.map, self.second), self.race)
        stage.setStretch(2, 2)
        stage.setStretch(3, 1)
        self.setLayout(row(self.notes, stage, spacing=8))
        self.hide()

    def show_lesson(self) -> None:
        dig = self._desk.lesson.dig
        if dig is not None and self._without_plots:
            self._jobs.after_painting(self, self._make_a_plot)
            return
        self.setHidden(dig is None)
        if dig is not None:
            self._show_notes()
            for frame in (self.map, self.second):
                frame.plot.viewport().setCursor(Qt.CursorShape.CrossCursor)
            for each in self._drilling:
                allow(each, "All the holes are drilled. Try a new field." if dig.finished else None)
            self._follower.catch_up()

    def _make_a_plot(self) -> None:
        """One in each frame, or else the first visit would stall."""
        if self._without_plots:
            self._without_plots.pop().plot.ensurePolished()
            self.show_lesson()

    def _show_notes(self) -> None:
        numbers = self.survey.numbers if self.survey else {}
        measures = {f"dig.{name}": value for name, value in numbers.items()}
        self.reader.show_lesson(measures)
        self.measured.emit(measures)

    def _wanted(self) -> Wanted | None:
        dig = self._desk.lesson.dig
        return None if dig is None else Wanted(dig, "Surveying the field", partial(survey, dig))

    def _commit(self, change: str, dig: Dig) -> None:
        self._desk.commit_lesson(change, replace(self._desk.lesson, dig=dig))

    def _drill(self, east: float, north: float) -> None:
        if (dig := self._desk.lesson.dig) is not None:
            self._commit("Drill", dig.drilled(east, north))

    def _drill_typed(self) -> None:
        self._drill(self.east.value, self.north.value)

    def _drill_advised(self) -> None:
        if self.survey is not None:
            self._drill(*self.survey.advice)

    def _new_field(self) -> None:
        if (dig := self._desk.lesson.dig) is not None:
            self._commit("New field", Dig(dig.field + 1))

    def _show_survey(self, found: FieldSurvey, _: float) -> None:
        self.survey = found
        if self._desk.lesson.dig is not None:
            self._show_notes()
        self.status.setText(found.status)
        draw_chart(self.race.plot, found.race())
        self.race.plot.set_extent((0.5, len(found.rival.points) + 0.5), (-0.5, 10.5))
        self._draw()

    def _draw(self) -> None:
        if (found := self.survey) is None:
            return
        yours, finished = _holes("you", "tried", found.dig.trials), found.dig.finished
        self.layer.setHidden(finished)
        self._truth_heading.setHidden(not finished)
        layers: list[tuple[Quantity, str]] = [("expected", "grade"), self.layer.value]
        for frame, (quantity, title) in zip((self.map, self.second), layers, strict=True):
            if finished and frame is self.second:
                draw_slice(
                    frame.plot,
                    found.truth,
                    "expected",
                    "grade",
                    [yours, _holes("optimiser", "next", found.rival)],
                )
            elif found.belief is not None:
                advised = Markers("advised", "next", np.array([found.advice]), ["The advised hole"])
                holes = [yours, advised] if frame is self.second else [yours]
                draw_slice(frame.plot, found.belief, quantity, title, holes)
            else:
                frame.plot.reset(*GROUND.names)
                frame.plot.set_extent((-5, SIZE + 5), (-5, SIZE + 5))
                draw_markers(frame.plot, yours.points[:, 0], yours.points[:, 1], yours)
            frame.plot.box.setMouseEnabled(False, False)


def _holes(name: str, look: Look, trials: Trials) -> Markers:
    hints = [f"Hole {place}: grade {grade:.2f}" for place, grade in enumerate(trials.results, start=1)]
    return Markers(name, look, trials.points, hints)
