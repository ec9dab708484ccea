"""Draws each feature's relevance against its redundancy, and names the best where there is room."""

import numpy as np
import pyqtgraph as pg

from lionworkbench.numerics.arrays import Floats
from lionworkbench.ranking.ranker import Ranking
from lionworkbench.ranking.scoreboard import redundancy_chart
from lionworkbench.render import theme
from lionworkbench.render.charts import draw_chart
from lionworkbench.render.markup import one_line
from lionworkbench.render.plot import Plot

_MOST_NAMED_POINTS = 12
_NAME_WIDTH, _NAME_HEIGHT = 0.2, 0.04


def draw_redundancy(plot: Plot, ranking: Ranking, keep: int) -> str:
    """Returns the caption."""
    chart = redundancy_chart(ranking, keep)
    draw_chart(plot, chart)
    x, y = (np.concatenate([getattr(series, axis) for series in chart.series]) for axis in "xy")
    plot.hover_points(x, y, lambda place: f"{place + 1:,}. {ranking.entries[place].feature}")
    width, height = np.ptp(x) or 1.0, np.ptp(y) or 1.0
    for place, lift in _name_places(x / width, y / height):
        text = one_line(f"{place + 1}. {ranking.entries[place].feature}", 24)
        name = pg.TextItem(text, theme.current().text, anchor=(0, 0.5 + lift))
        name.setPos(x[place], y[place])
        plot.add(name)
    plot.set_extent(
        (x.min() - 0.03 * width, x.max() + _NAME_WIDTH * width),
        (y.min() - 0.04 * height, y.max() + 0.08 * height),
    )
    return chart.caption


def _name_places(x: Floats, y: Floats) -> list[tuple[int, float]]:
    """The first points whose names find room, and how many lines up each name moves. Axes run over 1."""
    places, named = list[tuple[int, float]](), list[tuple[float, float]]()
    for place in range(min(len(x), 200)):
        beside = y[(x > x[place]) & (x < x[place] + _NAME_WIDTH)]
        for lift in (0.0, 0.5, -0.5, -0.75):
            middle = y[place] + lift * _NAME_HEIGHT
            crowded = any(
                abs(a - x[place]) < _NAME_WIDTH and abs(b - middle) < _NAME_HEIGHT for a, b in named
            )
            if not crowded and (lift < 0 or not (np.abs(beside - middle) < 0.45 * _NAME_HEIGHT).any()):
                places.append((place, lift))
                named.append((x[place], middle))
                break
    return places[:_MOST_NAMED_POINTS]
