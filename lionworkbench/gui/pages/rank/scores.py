"""The table of scores, and the plots of one ranking."""

import numpy as np
import pyqtgraph as pg

from lionworkbench.core.wording import number
from lionworkbench.gui.widgets.framed import FramedPlot
from lionworkbench.gui.widgets.grids import Heading, Look, TableGrid
from lionworkbench.numerics.arrays import Floats
from lionworkbench.ranking.ranker import Ranker, Ranking
from lionworkbench.ranking.scoreboard import Scoreboard, ScoreColumn, redundancy_chart
from lionworkbench.render import theme
from lionworkbench.render.charts import draw_chart
from lionworkbench.render.markup import one_line

_BEFORE_SCORES = 2
_MOST_NAMED_POINTS = 12
_NAME_WIDTH, _NAME_HEIGHT = 0.2, 0.04


class ScoreGrid(TableGrid):
    def __init__(self, board: Scoreboard, leader: Ranker, keep: int) -> None:
        self.board, self._keep = board, keep if any(c.ranker == leader for c in board.columns) else 0
        headings = [Heading("#", right=True, tip=f"The place by {leader.title}."), Heading("Feature")]
        for column in board.columns:
            meaning = f"{column.ranker.title}. {column.ranker.summary()}\nShown: {column.measure}."
            headings.append(Heading(column.title, right=True, accented=column.ranker == leader, tip=meaning))
        super().__init__(board.table(), self._dress, headings)

    def scores_at(self, column: int) -> ScoreColumn | None:
        return self.board.columns[column - _BEFORE_SCORES] if column >= _BEFORE_SCORES else None

    def sort_key(self, column: int) -> Floats:
        """Scores sort by place, so that the best comes first whatever its sign."""
        if (scores := self.scores_at(column)) is None:
            return super().sort_key(column)
        return np.where([cell is None for cell in scores.cells], np.nan, scores.places)

    def _dress(self, row: int, column: int, look: Look) -> None:
        if (scores := self.scores_at(column)) is None:
            look.bold = row < self._keep
            return
        look.tip = scores.reasons[row]
        if (cell := scores.cells[row]) is None:
            return
        if scores.bars:
            look.bar = scores.bars[row]
            look.text = f"{cell:z.4f}" if abs(cell) < 1 else f"{cell:,.{3 if abs(cell) < 10 else 1}f}"
        else:
            look.text = "< 0.0001" if cell < 1e-4 else f"{cell:.4f}"
        look.tip = f"{number(cell, 6)}\nPlace {scores.places[row] + 1:,}. {look.tip}".strip()


def draw_redundancy(frame: FramedPlot, ranking: Ranking, keep: int) -> None:
    chart = redundancy_chart(ranking, keep)
    draw_chart(frame.plot, chart)
    frame.caption.setText(chart.caption)
    x, y = (np.concatenate([getattr(series, axis) for series in chart.series]) for axis in "xy")
    frame.plot.hover_points(x, y, lambda place: f"{place + 1:,}. {ranking.entries[place].feature}")
    width, height = np.ptp(x) or 1.0, np.ptp(y) or 1.0
    for place, lift in _name_places(x / width, y / height):
        text = one_line(f"{place + 1}. {ranking.entries[place].feature}", 24)
        name = pg.TextItem(text, theme.current().text, anchor=(0, 0.5 + lift))
        name.setPos(x[place], y[place])
        frame.plot.add(name)
    frame.plot.set_extent(
        (x.min() - 0.03 * width, x.max() + _NAME_WIDTH * width),
        (y.min() - 0.04 * height, y.max() + 0.08 * height),
    )


def _name_places(x: Floats, y: Floats) -> list[tuple[int, float]]:
    """The first points whose names find room, and how many lines up each name moves. Axes run over 1."""
    places, named = list[tuple[int, float]](), list[tuple[float, float]]()
    for place in range(min(len(x), 200)):
        beside = y[(x > x[place]) & (x < x[place] + _NAME_WIDTH)]
        for lift in (0.0, 0.5, -0.5):
            middle = y[place] + lift * _NAME_HEIGHT
            crowded = any(
                abs(a - x[place]) < _NAME_WIDTH and abs(b - middle) < _NAME_HEIGHT for a, b in named
            )
            if not crowded and (lift < 0 or not (np.abs(beside - middle) < 0.45 * _NAME_HEIGHT).any()):
                places.append((place, lift))
                named.append((x[place], middle))
                break
    return places[:_MOST_NAMED_POINTS]
