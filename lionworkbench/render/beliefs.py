"""A search's belief over one or two inputs, with the tried points on top."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from lionworkbench.core.description import Series
from lionworkbench.core.wording import number, short_names
from lionworkbench.numerics.arrays import Floats
from lionworkbench.optimize.beliefs import Quantity, Side, Slice
from lionworkbench.render import theme
from lionworkbench.render.charts import draw_image, draw_series
from lionworkbench.render.legend import Mark
from lionworkbench.render.plot import Plot

Look = Literal["tried", "best", "next", "failed"]

_MARGIN = 0.02
_BROKEN, _RISKY = "ruled out", "may miss a limit"
_VEIL_PIXELS = 540
# The symbol, its size, its place in the theme's series, and its mark in the legend.
_LOOKS: dict[Look, tuple[str, int, int | None, Mark]] = {
    "tried": ("o", 8, None, "dot"),
    "best": ("o", 13, 4, "dot"),
    "next": ("o", 14, 1, "ring"),
    "failed": ("s", 9, 3, "block"),
}


@dataclass(frozen=True)
class Markers:
    name: str
    look: Look
    points: Floats
    hints: Sequence[str]
    """What hovering over each point says."""
    results: Floats | None = None


def draw_slice(plot: Plot, cut: Slice, quantity: Quantity, title: str, markers: Sequence[Markers]) -> None:
    across, up, values = cut.across, cut.up, getattr(cut, quantity)
    names = short_names(side.input.name for side in (across, up) if side is not None)
    plot.reset(
        names[across.input.name],
        names[up.input.name] if up else title,
        log_x=across.input.log,
        log_y=bool(up and up.input.log),
    )
    for axis, side in ((plot.x_axis, across), (plot.y_axis, up)):
        if side is not None:
            axis.labels, axis.whole = side.input.levels, side.input.whole and not side.input.log
            axis.dates = side.input.date
    if up is None:
        _draw_curve(plot, cut, quantity, title)
    else:
        # What cannot be made would otherwise take most of the colours.
        telling = np.isfinite(values) & (True if cut.broken is None or cut.broken.all() else ~cut.broken)
        low, high = (
            (float(values[telling].min()), float(values[telling].max())) if telling.any() else (0.0, 0.0)
        )
        low = 0.0 if abs(low) < 1e-3 * high else low
        plot.show_grid(False, False)
        area = QRectF(across.low, up.low, across.high - across.low, up.high - up.low)
        draw_image(plot, theme.ramp((values - low) / ((high - low) or 1.0)), area)
        plot.legend.add_scale(title, low, high)
        plot.legend.add_heading("")
        plot.hover_anywhere(
            lambda x, y: (
                f"{title}: {number(values[_cell(up, y), _cell(across, x)])}\n{plot.position_text(x, y)}"
                + _ruling(cut, _cell(up, y), _cell(across, x))
            )
        )
    _shade(plot, cut)
    for each in (each for each in markers if len(each.points)):
        x = _places(across, each.points)
        if up is not None:
            y = _places(up, each.points)
        elif quantity == "expected" and each.results is not None:
            y = each.results
        else:
            y = np.interp(x, across.input.stretched(across.values), values[0])
        draw_markers(plot, x, y, each)
    plot.set_extent(_extent(across), None if up is None else _extent(up))


def draw_markers(plot: Plot, x: Floats, y: Floats, markers: Markers) -> None:
    symbol, size, series, mark = _LOOKS[markers.look]
    colours = theme.current()
    colour = QColor(colours.text) if series is None else colours.colour(series)
    hollow = mark == "ring"
    if hollow:
        # An edge in the background's colour keeps a ring in sight on any shade of the map.
        plot.add(pg.ScatterPlotItem(x, y, size=size, pen=pg.mkPen(colours.base, width=4.5), brush=None))
    pen = pg.mkPen(colour, width=2.5) if hollow else pg.mkPen(colours.base, width=1.2)
    size = size if len(x) < 200 else 5
    plot.add(pg.ScatterPlotItem(x, y, symbol=symbol, size=size, pen=pen, brush=None if hollow else colour))
    plot.legend.add(markers.name, colour, mark)
    plot.hover_points(x, y, markers.hints.__getitem__)


def _shade(plot: Plot, cut: Slice) -> None:
    """Veils what is ruled out, and hatches what may miss a limit."""
    if cut.broken is None or cut.risky is None:
        return
    colours, across, up = theme.current(), cut.across, cut.up
    for name, marked in ((_BROKEN, cut.broken), (_RISKY, cut.risky & ~cut.broken)):
        if not marked.any():
            continue
        veil = QColor(colours.border) if name == _BROKEN else QColor(colours.warning_wash)
        plot.legend.add(name, veil, "block")
        if up is None:
            edges = np.linspace(across.low, across.high, marked.shape[1] + 1)
            ends = edges[np.flatnonzero(np.diff(marked[0], prepend=False, append=False))]
            for span in ends.reshape(-1, 2).tolist():
                band = pg.LinearRegionItem(
                    span, movable=False, brush=theme.with_alpha(veil, 0.7), pen=pg.mkPen(None)
                )
                band.setZValue(-5)
                plot.item.addItem(band, ignoreBounds=True)
            continue
        fine = np.kron(marked, np.ones(np.maximum(1, _VEIL_PIXELS // np.array(marked.shape)), bool))
        pixels = np.zeros((*fine.shape, 4), np.uint8)
        pixels[..., :3] = theme.rgb(veil)
        stripes = np.add(*np.indices(fine.shape)) % 9 < 3
        pixels[..., 3] = fine * (215 if name == _BROKEN else 200 * stripes)
        draw_image(plot, pixels, QRectF(across.low, up.low, across.high - across.low, up.high - up.low))


def _ruling(cut: Slice, row: int, cell: int) -> str:
    masks = (_BROKEN, cut.broken), (_RISKY, cut.risky)
    return next(
        (f"\n{name.capitalize()}" for name, mask in masks if mask is not None and mask[row, cell]), ""
    )


def _draw_curve(plot: Plot, cut: Slice, quantity: Quantity, title: str) -> None:
    values, colour = getattr(cut, quantity)[0], theme.current().colour(0)
    style: Literal["points", "line"] = "points" if cut.across.input.levels else "line"
    low, high = (values - 2 * cut.std[0], values + 2 * cut.std[0]) if quantity == "expected" else (None, None)
    draw_series(plot, Series(title, cut.across.values, values, style, low, high), colour)
    plot.legend.add(title, colour, "dot" if style == "points" else "line")
    if low is not None and style == "line":
        plot.legend.add("± 2 std", theme.with_alpha(colour, 0.2), "block")


def _places(side: Side, points: Floats) -> Floats:
    return side.input.stretched(points[:, side.position])


def _cell(side: Side, place: float) -> int:
    return int(np.abs(side.input.stretched(side.values) - place).argmin())


def _extent(side: Side) -> tuple[float, float]:
    margin = _MARGIN * (side.high - side.low)
    return side.low - margin, side.high + margin
