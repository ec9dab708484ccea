"""The pictures and panels of a scene, under the brush and the player."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QSizePolicy, QSlider, QSplitter, QWidget

from lionworkbench.gui.pages.lab.brush import Brush
from lionworkbench.gui.pages.lab.card import Card
from lionworkbench.gui.pages.lab.class_key import ClassKey
from lionworkbench.gui.pages.lab.follower import Follower, Wanted
from lionworkbench.gui.pages.lab.panel_box import PanelBox
from lionworkbench.gui.pages.lab.player import Player
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import clear, column, panel, row
from lionworkbench.lab.measures import Measures, measure
from lionworkbench.lab.panels.panel import Frames
from lionworkbench.render.scene_plot import ScenePlot

# Lets the window fit a screen of 1920 pixels at 200% scaling.
_LEAST_WIDTH = 480
_LINES_FOR_ONE_ROW = 47
# In 10,000, by how many pictures there are.
_PICTURES_SHARE = {1: 5700, 4: 6300}


class StageArea(QWidget):
    measured = Signal(object)

    def __init__(self, shell: Shell, magnify: float) -> None:
        super().__init__()
        self._shell, self._desk, self._magnify = shell, shell.lab, magnify
        self.cards: list[Card] = []
        self.boxes: list[PanelBox] = []
        self._plots: list[ScenePlot] = []
        """They are slow to make, so each lesson's cards take over those of the last."""
        self.preparing = False
        self._lesson = ""
        self._arranged: tuple[list[int], bool] | None = None
        self.panels_alone = False
        self._measures = Follower(shell.jobs, self._wanted_measures, self)
        self._measures.done.connect(self._show_measures)
        self.brush, self.player = Brush(shell), Player(self._desk, self._settled)
        self.player.paused.connect(self.show_scene)
        self._card_grid, self._box_grid = QGridLayout(), QGridLayout()
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=6)
        self._pictures, self._panels = panel(self._card_grid), panel(self._box_grid)
        for grid in (self._card_grid, self._box_grid):
            grid.setContentsMargins(0, 0, 0, 0)
            grid.setSpacing(6)
        self._splitter.addWidget(self._pictures)
        self._splitter.addWidget(self._panels)
        self._tools, self.key = row(), ClassKey()
        self._tools.addWidget(self.brush, 0, Qt.AlignmentFlag.AlignLeft)
        self._tools.addWidget(self.player, 1)
        layout = column(self._tools, self.key, self._splitter)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumWidth(_LEAST_WIDTH)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The player takes a row of its own where its slider would be too short to use."""
        super().resizeEvent(event)
        narrow = self.width() < _LINES_FOR_ONE_ROW * self.fontMetrics().height()
        self._tools.setDirection(
            QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        )
        self._tools.setSpacing(2 if narrow else 18)

    def prepare(self, then: Callable[[], None]) -> None:
        """Makes the scene's plots one in each frame."""

        def go_on() -> None:
            if not self.preparing:
                return
            if len(self._plots) < len(self._desk.scene.models):
                self._add_plot()
                self.prepare(then)
            else:
                self.preparing = False
                then()

        self.preparing = True
        self._shell.jobs.after_painting(self, go_on)

    def _add_plot(self) -> None:
        self._plots.append(plot := ScenePlot(self._magnify))
        plot.setParent(self)
        plot.hide()
        self.brush.serve(plot)

    def show_scene(self) -> None:
        scene = self._desk.scene
        other_lesson, self._lesson = self._desk.lesson.name != self._lesson, self._desk.lesson.name
        if other_lesson:
            # Lessons say "drag a point", which a brush left over from the last one would paint on.
            self.brush.reset()
            self.panels_alone = False
        if other_lesson or (len(scene.models), len(scene.panels)) != (len(self.cards), len(self.boxes)):
            self._lay_out(len(scene.models), len(scene.panels))
        shown = [scene.chosen] if self._desk.enlarged else list(range(len(self.cards)))
        self._arrange(shown := [] if self.boxes and (self.panels_alone or not scene.pictures) else shown)
        self.key.show_classes(scene.points.named_classes if len(shown) > 1 else ())
        for tool in (self.brush, self.player):
            tool.setVisible(scene.shows_pictures)
        self.brush.show_scene()
        for card in self.cards:
            card.show_scene()
        self._follow_cards()

    @property
    def sliders(self) -> list[QSlider]:
        """Those that the keyboard can move: the models', and then the panels'."""
        scene, alone = self._desk.scene, self._desk.enlarged
        of_panels = [slider for box in self.boxes for slider in box.sliders]
        if not scene.shows_pictures or (self.panels_alone and of_panels):
            return of_panels
        cards = [card for index, card in enumerate(self.cards) if index == scene.chosen or not alone]
        return [*(card.slider for card in cards if card.slides), *of_panels]

    def toggle_panels(self) -> None:
        self.panels_alone = not self.panels_alone
        self.show_scene()

    def retire(self) -> None:
        self.preparing = False
        self.player.pause()
        self._measures.retire()
        self._retire_views()

    def _retire_views(self) -> None:
        for follower in (*(card.follower for card in self.cards), *(box.follower for box in self.boxes)):
            follower.retire()

    def _lay_out(self, models: int, panels: int) -> None:
        self._retire_views()
        for plot in self._plots[models:]:
            plot.setParent(self)
            plot.hide()
        while len(self._plots) < models:
            self._add_plot()
        clear(self._card_grid)
        clear(self._box_grid)
        self._arranged = None
        self.cards = [Card(self._shell, index, self._plots[index], self._moving) for index in range(models)]
        self.boxes = [PanelBox(self._shell, index, self._frames) for index in range(panels)]
        for card in self.cards:
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            card.arrived.connect(self._follow_cards)
            card.follower.stopped.connect(self.player.pause)
        for box in self.boxes:
            box.arrived.connect(self._measures.catch_up)
        self.player.pause()
        self.measured.emit({})

    def _arrange(self, shown: list[int]) -> None:
        """The panels go beside one picture, or four that stand two by two, and under the others.

        A curve with one panel wants the width. On a projector, several pictures take all the room.
        """
        presenting = self._desk.presenting
        wide = not self._desk.scene.points.classes and len(self.boxes) == 1 and not presenting
        square = (len(shown) == 1 and not wide) or (len(shown) == 4 and not presenting)
        if (shown, square) == self._arranged:
            return
        self._arranged = shown, square
        for index, card in enumerate(self.cards):
            place = shown.index(index) if index in shown else 0
            self._card_grid.removeWidget(card)
            self._card_grid.addWidget(card, *(divmod(place, 2) if square else (0, place)))
            card.setVisible(index in shown)
        for index, box in enumerate(self.boxes):
            self._box_grid.removeWidget(box)
            if index == 2 and not shown and not presenting:
                self._box_grid.addWidget(box, 1, 0, 1, 2)
            else:
                self._box_grid.addWidget(box, *((index, 0) if square else (0, index)))
        self._splitter.setOrientation(Qt.Orientation.Horizontal if square else Qt.Orientation.Vertical)
        self._pictures.setHidden(not shown)
        self._panels.setHidden(not self.boxes or (presenting and len(shown) > 1))
        share = 6600 if wide and len(shown) == 1 else _PICTURES_SHARE.get(len(shown), 6000)
        self._splitter.setSizes([share, 10_000 - share])

    def _follow_cards(self) -> None:
        self.player.show_trainings([card.frame.stage.training for card in self.cards if card.frame])
        for box in self.boxes:
            box.show_scene()
        self._measures.catch_up()

    def _moving(self) -> bool:
        return self._desk.in_gesture or self.player.moving

    def _settled(self) -> bool:
        return all(card.settled for card in self.cards)

    def _frames(self) -> Frames | None:
        if len(self.cards) == len(self._desk.scene.models) and all(c.frame or c.failure for c in self.cards):
            return [card.frame for card in self.cards]
        return None

    def _wanted_measures(self) -> Wanted | None:
        scene, frames, reports = self._desk.scene, self._frames(), [box.report for box in self.boxes]
        if self._desk.lesson.notes is None or self._desk.lesson.dig is not None or frames is None:
            return None
        numbers = [report.numbers if report else {} for report in reports]
        return Wanted(
            (frames, reports), "Working out the formulas", lambda ctx: measure(scene, frames, numbers, ctx)
        )

    def _show_measures(self, measures: Measures, _: float) -> None:
        if self._desk.lesson.dig is None:
            self.measured.emit(measures)
