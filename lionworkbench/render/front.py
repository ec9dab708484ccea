"""The trade-offs between two goals: the trials, the front that they make, and the predicted front."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from lionworkbench.core.wording import short_names
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.optimize.front import axis_title, plotted, plotted_band, staircase
from lionworkbench.optimize.recipes import FrontRecipe, Recipes
from lionworkbench.render import theme
from lionworkbench.render.lines import PlotLine
from lionworkbench.render.plot import Plot

_CLICK_PIXELS = 14
# Places in the theme's series.
_FRONT, _PENDING, _PREDICTED, _RECENT = 0, 1, 2, 3


class FrontDrawing:
    """Draws at once, and then knows which recipe is where."""

    def __init__(self, plot: Plot, recipes: Recipes, across: int, up: int) -> None:
        self.plot, self.recipes, self.sides = plot, recipes, (across, up)
        self._goals, self._colours = recipes.book.trials.goals, theme.current()
        self.drawn: list[FrontRecipe] = []
        plot.reset(axis_title(self._goals[across]), axis_title(self._goals[up]))
        self._draw_beaten()
        self._draw_predicted()
        self._draw_front()
        self._draw_news()
        self._ring = pg.ScatterPlotItem(size=22, pen=pg.mkPen(self._colours.text, width=2), brush=None)
        plot.add(self._ring)
        plot.hover_points(*self.places(self.drawn), lambda i: recipes.hint(self.drawn[i], *self.sides))

    def places(self, some: Sequence[FrontRecipe]) -> tuple[Floats, Floats]:
        x, y = (self._values(some, goal) for goal in self.sides)
        return x, y

    def recipe_at(self, x: float, y: float) -> FrontRecipe | None:
        """The nearest, if it is near. Of two as near, the one that is drawn on top."""
        distances = self.plot.squared_pixels_from(x, y, *self.places(self.drawn[::-1]))
        near = len(distances) and distances.min() <= _CLICK_PIXELS**2
        return self.drawn[-1 - int(distances.argmin())] if near else None

    def highlight(self, recipe: FrontRecipe) -> None:
        self._ring.setData(*self.places([recipe]))

    def _values(self, some: Sequence[FrontRecipe], goal: int) -> Floats:
        return plotted(self._goals[goal], np.array([each.values[goal] for each in some]))

    def _with(self, standing: str) -> list[FrontRecipe]:
        return [each for each in self.recipes.every if each.standing == standing]

    def _draw_beaten(self) -> None:
        self._dots("beaten", self._with("beaten"), theme.with_alpha(self._colours.muted, 0.55), 6)
        # Among trials that count, those that do not would pass for a better front.
        alone = not self._with("front")
        outside = [each for each in self._with("outside") if alone or each.recent]
        self._dots("outside the limits", outside, QColor(self._colours.muted), 7, hollow=True)

    def _draw_predicted(self) -> None:
        predicted, colour = self._with("predicted"), self._colours.colour(_PREDICTED)
        if not predicted:
            return
        (x, y), faint = self.places(predicted), theme.with_alpha(colour, 0.18)
        if len(self._goals) == 2:
            self.plot.add(PlotLine(x, y, pg.mkPen(colour, width=1.5)))
        certain = [not any(each.stds[goal] for each in predicted) for goal in self.sides]
        if len(self._goals) == 2 and any(certain):
            across, up = self._bands(predicted)
            edges = (pg.PlotCurveItem(*side) for side in zip(across, up, strict=True))
            self.plot.add(pg.FillBetweenItem(*edges, brush=faint))
        else:
            self._error_bars(predicted, theme.with_alpha(colour, 0.4))
        self._dots("predicted front", [each for each in predicted if not each.far], colour, 6)
        self._dots("far from the data", [each for each in predicted if each.far], colour, 7, hollow=True)
        self.plot.legend.add("± 2 std", faint, "block")

    def _draw_front(self) -> None:
        found, front, colour = self.recipes.found, self._with("front"), self._colours.colour(_FRONT)
        if not front:
            return
        if len(self._goals) > 2:
            self._draw_shaded(front)
            return
        moved = len(found.earlier) and not np.array_equal(found.earlier, found.trials.front)
        if moved:
            self._steps(found.earlier, pg.mkPen(colour, width=1, style=Qt.PenStyle.DashLine))
        self._steps(found.trials.front, pg.mkPen(colour, width=2))
        self._dots("measured front", front, colour, 10)
        if moved:
            self.plot.legend.add("front before", colour, "dashed")

    def _draw_shaded(self, front: list[FrontRecipe]) -> None:
        """A third goal is the colour, which shows why a trial that looks beaten is not."""
        third = next(goal for goal in range(len(self._goals)) if goal not in self.sides)
        values, name = np.array([each.values[third] for each in front]), self._goals[third].name
        shades = theme.ramp((values - values.min()) / (np.ptp(values) or 1.0))
        brushes = [pg.mkBrush(*shade[:3].tolist()) for shade in shades]
        self.plot.add(pg.ScatterPlotItem(*self.places(front), size=11, pen=self._colours.text, brush=brushes))
        self.drawn += front
        self.plot.legend.add_heading("measured front, by")
        self.plot.legend.add_scale(short_names([name])[name], float(values.min()), float(values.max()))

    def _draw_news(self) -> None:
        pending, colour = self._with("pending"), self._colours.colour(_PENDING)
        if pending:
            self._error_bars(pending, theme.with_alpha(colour, 0.6))
        self._dots("pending", pending, colour, 13, hollow=True)
        recent = [each for each in self.recipes.every if each.recent]
        self._dots("latest results", recent, self._colours.colour(_RECENT), 15, hollow=True)

    def _steps(self, rows: Ints, pen: Any) -> None:
        self.plot.add(PlotLine(*staircase(self.recipes.found.trials, rows, *self.sides), pen))

    def _bands(self, some: Sequence[FrontRecipe]) -> list[tuple[Floats, Floats]]:
        values, stds = np.array([each.values for each in some]), np.array([each.stds for each in some])
        return [plotted_band(self._goals[goal], values[:, goal], stds[:, goal]) for goal in self.sides]

    def _error_bars(self, some: Sequence[FrontRecipe], colour: QColor) -> None:
        (x, y), ((left, right), (low, high)) = self.places(some), self._bands(some)
        arms = {"left": x - left, "right": right - x, "bottom": y - low, "top": high - y}
        self.plot.add(pg.ErrorBarItem(x=x, y=y, pen=colour, **arms))

    def _dots(
        self, name: str, some: Sequence[FrontRecipe], colour: QColor, size: int, *, hollow: bool = False
    ) -> None:
        if some:
            pen, brush = (pg.mkPen(colour, width=size / 6), None) if hollow else (None, colour)
            self.plot.add(pg.ScatterPlotItem(*self.places(some), size=size, pen=pen, brush=brush))
            self.plot.legend.add(name, colour, "ring" if hollow else "dot")
            self.drawn += some
