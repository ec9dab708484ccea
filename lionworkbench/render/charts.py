"""Draws the plain views of `core.description` into a plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from lionworkbench.core.description import Bars, Chart, Heatmap, Series
from lionworkbench.core.wording import number
from lionworkbench.numerics.arrays import Floats
from lionworkbench.render import theme
from lionworkbench.render.legend import Mark
from lionworkbench.render.lines import PlotLine
from lionworkbench.render.plot import Plot, room_if_flat
from lionworkbench.render.points import points

LINE_WIDTH = 2.0
_MARKS: dict[str, Mark] = {"dashed": "dashed", "points": "dot", "rings": "ring"}
_MOST_BARS_IN_VIEW = 30
_MOST_ERROR_BARS = 2000


def draw_chart(
    plot: Plot,
    chart: Chart,
    colours: Sequence[QColor] = (),
    *,
    legend: bool = True,
    width: float = LINE_WIDTH,
) -> None:
    """`colours`, one for each series, is for series that stand for models."""
    plot.reset(chart.x_label, chart.y_label, log_x=chart.log_x, log_y=chart.log_y)
    plot.x_axis.dates = chart.dates_x
    # A rate that happens to be only ever 0 or 1 is no count.
    counts = any((s.x[:1000] > 1).any() for s in chart.series)
    plot.x_axis.whole = counts and all(np.array_equal(s.x[:1000], np.round(s.x[:1000])) for s in chart.series)
    plain = 0
    for index, series in enumerate(chart.series):
        if series.reference:
            colour = QColor(theme.current().muted)
        elif colours:
            colour = colours[index]
        elif series.class_code is not None:
            colour = theme.current().class_colour(series.class_code, chart.class_colours)
        else:
            colour = theme.current().colour(plain)
            plain += 1
        draw_series(plot, series, colour, width=width)
        if legend and series.name and len(chart.series) > 1:
            # A score in brackets, such as an AUC, stays whole when a long name is cut short.
            name, bracket, score = series.name.rpartition(" (")
            text, suffix = (name, bracket + score) if name and len(score) < 28 else (series.name, "")
            plot.legend.add(text, colour, _MARKS.get(series.style, "line"), suffix)
    heights = [values for s in chart.series for values in (s.y, s.low, s.high) if values is not None]
    plot.set_extent(
        room_if_flat([_placed(series.x, chart.log_x) for series in chart.series]),
        room_if_flat([_placed(values, chart.log_y) for values in heights]),
    )


def _band(x: Floats, low: Floats, high: Floats, colour: QColor) -> QGraphicsPathItem:
    """It breaks where an edge is missing. pyqtgraph's FillBetweenItem joins its edges point by point."""
    path, present = QPainterPath(), np.isfinite(x) & np.isfinite(low) & np.isfinite(high)
    for first, end in np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2):
        xs, lows, highs = x[first:end], low[first:end], high[first:end]
        path.addPath(pg.arrayToQPath(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]]))
    band = QGraphicsPathItem(path)
    band.setPen(Qt.PenStyle.NoPen)
    band.setBrush(colour)
    band.setZValue(-1)
    return band


def draw_series(plot: Plot, series: Series, colour: QColor, *, width: float = LINE_WIDTH) -> None:
    x, y = _placed(series.x, plot.x_axis.logMode), _placed(series.y, plot.y_axis.logMode)
    scattered = series.style in ("points", "rings")
    if series.low is not None and series.high is not None and len(x):
        low, high = _placed(series.low, plot.y_axis.logMode), _placed(series.high, plot.y_axis.logMode)
        if not scattered:
            plot.add(_band(x, low, high, theme.with_alpha(colour, 0.16)))
        elif len(x) <= _MOST_ERROR_BARS:
            plot.add(
                pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=theme.with_alpha(colour, 0.6))
            )
    if not scattered:
        style = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
        plot.add(PlotLine(x, y, pg.mkPen(colour, width=1 if series.reference else width, style=style)))
    if series.style == "rings":
        plot.add(pg.ScatterPlotItem(x, y, pen=pg.mkPen(colour, width=1.5), brush=None, size=12))
    elif series.style in ("points", "marked_line"):
        plot.add(points(x, y, np.zeros(len(x), np.int64), [colour]))
    plot.hover_points(x, y, series.name)


def draw_bars(plot: Plot, bars: Bars, colours: Sequence[QColor] = ()) -> None:
    plot.reset(bars.value_label, "")
    plot.y_axis.labels = bars.labels
    plot.box.invertY(True)
    plot.box.setMouseEnabled(x=False, y=True)
    plot.show_grid(True, False)
    places, values = np.arange(len(bars.labels)), np.nan_to_num(bars.values)
    if not len(places):
        return
    if bars.of_classes:
        colours = [theme.current().class_colour(code, bars.class_colours) for code in range(len(places))]
    if bars.ways is not None:
        directions = np.sign(values) if bars.directions is None else bars.directions
        colours = [theme.current().push_colour(direction) for direction in directions]
        for text, direction in ((bars.ways[1], 1), (bars.ways[0], -1)):
            plot.legend.add(text, theme.current().push_colour(direction), "block")
        if bars.directions is not None and not directions.all():
            plot.legend.add("either way", theme.current().push_colour(0), "block")
    fill: dict[str, Any] = {"brushes": list(colours)} if colours else {"brush": theme.current().colour(0)}
    pen, beside = pg.mkPen(None), values if bars.beside is None else bars.beside
    if bars.beside is None:
        plot.add(pg.BarGraphItem(x0=0, x1=values, y=places, height=0.68, pen=pen, **fill))
    else:
        brushes = theme.with_alpha(QColor(theme.current().muted), 0.6), theme.current().colour(0)
        for name, ends, shift, brush in zip(
            bars.pair_names, (beside, values), (-0.2, 0.2), brushes, strict=True
        ):
            plot.add(pg.BarGraphItem(x0=0, x1=ends, y=places + shift, height=0.38, pen=pen, brush=brush))
            plot.legend.add(name, brush, "block")
    errors = np.zeros(len(places)) if bars.errors is None else np.nan_to_num(bars.errors)
    if errors.any():
        pen = pg.mkPen(theme.current().text)
        plot.add(pg.ErrorBarItem(x=values, y=places, left=errors, right=errors, beam=0.25, pen=pen))
    low, high = min(0.0, *(values - errors), *beside), max(0.0, *(values + errors), *beside)
    margin = 0.04 * ((high - low) or 1.0)
    rows_in_view = np.clip(len(places), 6, _MOST_BARS_IN_VIEW)
    plot.set_extent((low - margin * (1 if low < 0 else 0.4), high + margin), (-0.6, rows_in_view - 0.4))

    def describe(_: float, y: float) -> str:
        if not 0 <= (row := round(y)) < len(places):
            return ""
        if bars.beside is not None:
            pairs = zip(bars.pair_names, (beside[row], values[row]), strict=True)
            return "\n".join([bars.labels[row], *(f"{name}: {number(value)}" for name, value in pairs)])
        spread = f" ± {number(errors[row])}" if errors[row] else ""
        return f"{bars.labels[row]}\n{bars.value_label}: {number(bars.values[row])}{spread}"

    plot.hover_anywhere(describe)


class CellNumbers(pg.GraphicsObject):
    """The value in each cell of a heat map. An item for each would take 0.1 s to set up."""

    def __init__(self, values: Floats, pixels: np.ndarray) -> None:
        super().__init__()
        self._area = QRectF(-0.5, -0.5, values.shape[1], values.shape[0])
        self.cells = [
            (
                QRectF(column - 0.5, row - 0.5, 1, 1),
                number(value, 2 if abs(value) < 10 else 3),
                theme.readable_on(QColor(*pixels[row, column].tolist())),
            )
            for (row, column), value in np.ndenumerate(values)
        ]

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: Any) -> None:
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        # Letters keep their size and stand upright, whatever the axes do.
        painter.setTransform(self.sceneTransform().inverted()[0] * painter.transform())
        for cell, text, ink in self.cells:
            painter.setPen(ink)
            painter.drawText(self.mapRectToScene(cell), flags, text)


def draw_heatmap(plot: Plot, heatmap: Heatmap, *, limit: float | None = None) -> None:
    """Signed values get two hues round zero. `limit` is the size that gets the strongest colour."""
    colours, values = theme.current(), heatmap.values
    rows, columns = values.shape
    plot.reset(heatmap.column_title, heatmap.row_title)
    plot.x_axis.labels, plot.y_axis.labels = heatmap.column_labels, heatmap.row_labels
    plot.box.invertY(True)
    plot.show_grid(False, False)
    high = limit or float(np.abs(np.nan_to_num(values)).max(initial=0)) or 1.0
    low = -high if (values < 0).any() else 0.0
    stops = (*([colours.series[4]] if low else []), colours.stripe, colours.series[0])
    pixels = theme.ramp((np.nan_to_num(values) - low) / (high - low), stops)
    draw_image(plot, pixels, QRectF(-0.5, -0.5, columns, rows))
    plot.set_extent((-0.5, columns - 0.5), (-0.5, rows - 0.5))
    plot.legend.add_scale("", low, high, stops)
    if rows <= 16 and columns <= 12:
        plot.add(CellNumbers(values, pixels))

    def describe(x: float, y: float) -> str:
        inside = 0 <= round(y) < rows and 0 <= round(x) < columns
        return f"{plot.position_text(x, y)}\n{number(values[round(y), round(x)])}" if inside else ""

    plot.hover_anywhere(describe)


def draw_image(plot: Plot, pixels: np.ndarray, area: QRectF) -> None:
    """RGB or RGBA bytes, rows by columns, stretched over an area of the plot, behind the grid."""
    item = pg.ImageItem(pixels, axisOrder="row-major", levels=(0, 255))
    item.setRect(area)
    item.setZValue(-10)
    plot.add(item)


def _placed(values: Floats, log: bool) -> Floats:
    values = np.where(np.isfinite(values), values, np.nan)
    return np.log10(np.where(values > 0, values, np.nan)) if log else values
