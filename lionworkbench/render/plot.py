"""The one plot widget: named axes, a legend beside the data, and values on hover."""

import heapq
import html
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from lionworkbench.core.schema import Column, Kind, iso_date
from lionworkbench.core.wording import number
from lionworkbench.explore.round_moments import calendar_edges
from lionworkbench.numerics.arrays import Floats
from lionworkbench.render import theme
from lionworkbench.render.legend import Legend
from lionworkbench.render.lines import GuideLine
from lionworkbench.render.markup import one_line, tip
from lionworkbench.render.plot_frame import PlotFrame

_HOVER_PIXELS = 14
_LABEL_ROOM = 200
# In a wide plot the labels may take this share, as long as the data and the legend keep so many pixels.
_LABEL_SHARE, _DATA_ROOM = 0.45, 340
# Long names tend to differ at their ends, as one-hot columns do.
_CUT = Qt.TextElideMode.ElideMiddle
_TIGHTEST_ROWS = 0.75
"""As a share of a line's height. Down to this the type shrinks, and below it labels are left out."""
_LARGE_UNITS = ((1e12, " tn"), (1e9, " bn"), (1e6, " M"))
_DATE_RANGE = (-719_162, 2_932_896)  # The years 1 to 9999, in days since 1970.


class PlotAxis(pg.AxisItem):
    """An axis of numbers, dates or labels. Labels are thinned out, wrapped and cut short to fit."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=0)
        self._labels: Sequence[str] = ()
        self.in_full: Sequence[str] = ()
        """What the labels stand for, where they are not the whole names."""
        self._room = _LABEL_ROOM
        self.dates = False
        self.whole = False
        self.enableAutoSIPrefix(False)
        self.setPen(theme.current().border)
        self.setTickPen(theme.current().muted)
        self.setTextPen(theme.current().muted)
        self.setStyle(maxTickLevel=0, hideOverlappingLabels=False)

    @property
    def labels(self) -> Sequence[str]:
        return self._labels

    @labels.setter
    def labels(self, labels: Sequence[str]) -> None:
        self._labels, self.picture = labels, None
        if self.orientation == "left":
            # Left to itself an axis widens only after a first painting, which drops the longer labels.
            metrics = self._metrics()
            longest = map(one_line, heapq.nlargest(50, labels, key=len))
            widest = min(max(map(metrics.horizontalAdvance, longest), default=0), self._room)
            self.setWidth(widest + 12 + (metrics.height() + 6) * bool(self.labelText) if labels else None)

    def fit_within(self, plot_width: int) -> None:
        self._room = _label_room(plot_width)
        if self.labels:
            self.labels = self.labels

    def narrow_to_two_lines(self) -> None:
        """For rows that are high enough for two lines: the data get the width that this saves."""
        halves = [half for label in self.labels for half in self._halves(one_line(label))]
        self._room = min(self._room, max(map(self._metrics().horizontalAdvance, halves)))
        self.labels = self.labels

    def labelString(self) -> str:
        """The axis's name, cut short where it would run out of the plot."""
        room = self.height() + 8 if self.orientation == "left" else self.width() + 60
        name = self._metrics().elidedText(self.labelText, _CUT, int(room))
        return f"<span style='color: {theme.current().text}'>{html.escape(name)}</span>"

    def resizeEvent(self, event: Any = None) -> None:
        if self.label is not None:
            self.label.setHtml(self.labelString())
        super().resizeEvent(event)

    def boundingRect(self) -> QRectF:
        """A little past the ends, or else the labels of the first and last ticks are dropped."""
        across, up = (0, 8) if self.orientation == "left" else (12, 0)
        return QRectF(super().boundingRect()).adjusted(-across, -up, across, up)

    def generateDrawSpecs(self, painter: Any) -> Any:
        """Rows that are a little too tight for their names get smaller type, since each needs its name."""
        font, tightness = QFont(self.font()), self._tightness()
        shrunk = bool(self.labels) and self.orientation == "left" and _TIGHTEST_ROWS <= tightness < 1
        if shrunk:
            font.setPixelSize(round(QFontInfo(font).pixelSize() * tightness))
        self.style["tickFont"] = font if shrunk else None
        return super().generateDrawSpecs(painter)

    def label_at(self, position: QPointF) -> str:
        """The whole name beside this place in the scene; empty if that is not on the axis."""
        if not self.labels or not self.geometry().contains(self.parentItem().mapFromScene(position)):
            return ""
        place = self.linkedView().mapSceneToView(position)
        index = round(place.y() if self.orientation == "left" else place.x())
        return one_line((self.in_full or self.labels)[index], 500) if 0 <= index < len(self.labels) else ""

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        room = 42 if self.orientation == "left" else min(80, size / 4)
        rough = (abs(high - low) or 1.0) * room / max(size, 1)
        unit = 10.0 ** np.floor(np.log10(rough))
        steps = [step * unit for step in (0.5, 1, 2, 5, 10)]
        finer, spacing = next(pair for pair in pairwise(steps) if pair[1] >= rough * 0.999)
        # One tick alone gives no scale.
        if np.floor(max(low, high) / spacing) <= np.ceil(min(low, high) / spacing):
            spacing = finer
        return [(max(spacing, 1.0) if self.whole else spacing, 0.0)]

    def tickValues(self, low: float, high: float, size: float) -> list[Any]:
        low, high = sorted((low, high))
        if self.labels:
            room = (self._metrics().height() + 1) * (
                _TIGHTEST_ROWS if self._tightness() >= _TIGHTEST_ROWS else 1
            )
            if self.orientation != "left":
                room = min(44, 6 + max(map(self._metrics().horizontalAdvance, self.labels[-100:])))
            stride = max(1, int(np.ceil(room * (high - low) / max(size, 1))))
            places = range(max(0, int(np.ceil(low))), min(len(self.labels), int(np.floor(high)) + 1), stride)
            return [(stride, list(places))]
        if self.dates:
            rough = (high - low) * (60 if self.orientation == "left" else 150) / max(size, 1)
            low, high = np.clip((low, high), *_DATE_RANGE)
            # A time of day doubles the length of a label.
            moments = calendar_edges(low, high, min(1.0, 1.5 * rough) if rough < 1 else rough)
            return [(rough, [day for day in moments.tolist() if low <= day <= high])]
        if self.logMode and high - low < 2:
            steps = (1, 2, 5) if high - low > 0.6 else np.arange(1, 10, 1 if high - low > 0.2 else 0.2)
            places_in_log = (np.arange(np.floor(low), np.ceil(high))[:, None] + np.log10(steps)).ravel()
            return [(1, [place for place in places_in_log if low <= place <= high])]
        spacing = self.tickSpacing(low, high, size)[0][0]
        spacing = max(spacing, 1.0) if self.logMode else spacing
        return [
            (spacing, (np.arange(np.ceil(low / spacing), np.floor(high / spacing) + 1) * spacing).tolist())
        ]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.labels and self.orientation == "left":
            two_lines = spacing * self._pixels_per_unit() >= 1.75 * self._metrics().height()
            return [self._fitted(self.text_of(value), two_lines) for value in values]
        if self.labels:
            room = spacing * self._pixels_per_unit() - 6
            return [self._metrics().elidedText(self.text_of(value), _CUT, int(room)) for value in values]
        if self.dates or self.logMode:
            return [self.text_of(value) for value in values]
        largest = max(map(abs, values), default=0.0)
        unit, suffix = next(((u, s) for u, s in _LARGE_UNITS if largest >= u and spacing >= u / 100), (1, ""))
        decimals = max(0, -int(np.floor(np.log10(spacing / unit) + 1e-9)))
        if decimals >= 6 or largest >= 1e15:
            return [f"{value:.6g}" for value in values]
        # A year has no separator.
        years = largest < 3000 and min(values, default=0) >= 1000
        pattern = f"{',' * (not years)}.{decimals}f"
        return [
            "0" if suffix and not value else f"{value / unit + 0.0:{pattern}}{suffix}" for value in values
        ]

    def text_of(self, value: float) -> str:
        """A position on this axis, as a person would say it."""
        if self.labels:
            return one_line(self.labels[int(np.clip(round(value), 0, len(self.labels) - 1))])
        if self.dates:
            return iso_date(float(np.clip(value, *_DATE_RANGE)))
        return number(10.0 ** min(value, 300) if self.logMode else value)

    def _fitted(self, text: str, two_lines: bool) -> str:
        metrics = self._metrics()
        width = metrics.horizontalAdvance
        lines = self._halves(text) if two_lines and width(text) > self._room else (text,)
        return "\n".join(
            line if width(line) <= self._room else metrics.elidedText(line, _CUT, self._room)
            for line in lines
        )

    def _halves(self, text: str) -> tuple[str, str]:
        """Broken after a space or a sign, so that the longer line is shortest."""
        width = self._metrics().horizontalAdvance
        breaks = [
            place for place in range(1, len(text)) if text[place - 1] in " =_)" and text[place] not in ":,"
        ] or [len(text) // 2]
        pairs = [(text[:place].rstrip(), text[place:].lstrip()) for place in breaks]
        return min(pairs, key=lambda pair: max(map(width, pair)))

    def _tightness(self) -> float:
        return self._pixels_per_unit() / (self._metrics().height() + 1)

    def _pixels_per_unit(self) -> float:
        length = self.height() if self.orientation == "left" else self.width()
        return length / (abs(self.range[1] - self.range[0]) or 1)

    def _metrics(self) -> QFontMetrics:
        return QFontMetrics(self.font())


def _label_room(plot_width: int) -> int:
    return max(_LABEL_ROOM, min(round(_LABEL_SHARE * plot_width), plot_width - _DATA_ROOM))


def labels_need_two_lines(labels: Sequence[str], plot_width: int) -> bool:
    width = QFontMetrics(QApplication.font()).horizontalAdvance
    return any(width(one_line(label)) > _label_room(plot_width) for label in labels)


def room_if_flat(arrays: Sequence[Floats]) -> tuple[float, float] | None:
    """An extent for values that are all the same, round which an automatic range would drift."""
    ends = [end.reduce(values) for values in arrays if len(values) for end in (np.fmin, np.fmax)]
    ends = [float(end) for end in ends if not np.isnan(end)]
    if not ends or max(ends) - min(ends) > 1e-12 * abs(ends[0]):
        return None
    room = max(0.5, 1e-3 * abs(ends[0]))
    return ends[0] - room, ends[0] + room


class Plot(pg.GraphicsLayoutWidget):
    """Drag to pan, scroll to zoom and double-click to see everything again."""

    clicked = Signal(float, float)

    def __init__(self, parent: QWidget | None = None, view_box: Any = None) -> None:
        super().__init__(parent)
        self.setBackground(theme.current().base)
        self.setAntialiasing(True)
        self.x_axis, self.y_axis = PlotAxis("bottom"), PlotAxis("left")
        self.box = pg.ViewBox(enableMenu=False) if view_box is None else view_box
        self.item = PlotFrame(self.box, self.x_axis, self.y_axis)
        self.addItem(self.item, 0, 0)
        self.legend = Legend()
        self.addItem(self.legend, 0, 1)
        self.ci.setContentsMargins(6, 10, 12, 4)
        self._names = ("", "")
        self._limits: dict[str, tuple[float, float]] = {}
        self._points: list[tuple[Floats, Floats, Callable[[int], str]]] = []
        self._describe_place: Callable[[float, float], str] | None = None
        self.scene().sigMouseClicked.connect(self._report_click)
        self.reset("", "")

    def reset(self, x_label: str, y_label: str, *, log_x: bool = False, log_y: bool = False) -> None:
        """Empties the plot. On a log axis, items take the logarithms of their values."""
        self.item.clear()
        self.legend.clear()
        self._points, self._describe_place, self._limits = [], None, {}
        self._names = (one_line(x_label), one_line(y_label))
        for axis, name, log in zip((self.x_axis, self.y_axis), self._names, (log_x, log_y), strict=True):
            axis.labels, axis.dates, axis.whole, axis.logMode, axis.picture = (), False, False, log, None
            axis.in_full = ()
            axis.setLabel(name)
            # Only a resize centres the name, whose length has just changed.
            axis.resizeEvent()
        self.box.invertY(False)
        self.box.setMouseEnabled(True, True)
        self.show_grid(True, True)
        self.setAccessibleName("Plot of " + " against ".join(filter(None, (y_label, x_label))))
        self.show_everything()

    def use_columns(self, x: Column | None, y: Column | None) -> None:
        """Makes an axis show a column's levels or dates."""
        for axis, column in ((self.x_axis, x), (self.y_axis, y)):
            if column is not None:
                axis.labels, axis.dates = column.levels, column.kind is Kind.DATETIME

    def show_grid(self, x: bool, y: bool) -> None:
        self.x_axis.setGrid(30 if x else False)
        self.y_axis.setGrid(30 if y else False)

    def set_extent(self, x: tuple[float, float] | None = None, y: tuple[float, float] | None = None) -> None:
        """What counts as everything, where that is not just the items' bounds."""
        self._limits = {name: span for name, span in (("xRange", x), ("yRange", y)) if span is not None}
        self.show_everything()

    def show_everything(self) -> None:
        self.box.enableAutoRange()
        if self._limits:
            self.box.setRange(**self._limits, padding=0)

    def add(self, item: Any) -> None:
        self.item.addItem(item)

    def add_guide(
        self, *, x: float | None = None, y: float | None = None, colour: QColor | None = None
    ) -> Any:
        """A dashed line across the whole plot."""
        pen = pg.mkPen(colour or theme.current().muted, style=Qt.PenStyle.DashLine)
        line = GuideLine(x if y is None else y, angle=90 if y is None else 0, pen=pen)
        self.item.addItem(line, ignoreBounds=True)
        return line

    def hover_points(self, x: Floats, y: Floats, name: str | Callable[[int], str] = "") -> None:
        """Resting the pointer near one of these points shows its name and position."""
        self._points.append((x, y, name if callable(name) else lambda _: name))

    def hover_anywhere(self, describe: Callable[[float, float], str]) -> None:
        """What to show for a place that is near no point."""
        self._describe_place = describe

    def position_text(self, x: float, y: float) -> str:
        return f"{self._names[0]}: {self.x_axis.text_of(x)}\n{self._names[1]}: {self.y_axis.text_of(y)}"

    def squared_pixels_from(self, x: float, y: float, xs: Floats, ys: Floats) -> Floats:
        """How far points are from a place, on screen; infinitely far for a missing one."""
        width, height = self.box.viewPixelSize()
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            return np.nan_to_num(((xs - x) / width) ** 2 + ((ys - y) / height) ** 2, copy=False, nan=np.inf)

    def hover_text(self, x: float, y: float) -> str:
        nearest, text = float(_HOVER_PIXELS**2), ""
        for xs, ys, name in self._points:
            distances = self.squared_pixels_from(x, y, xs, ys)
            if len(distances) and distances[index := int(distances.argmin())] <= nearest:
                nearest = distances[index]
                text = f"{name(index)}\n{self.position_text(xs[index], ys[index])}".strip()
        return text or (self._describe_place(x, y) if self._describe_place else "")

    def place_at(self, pixel: QPoint) -> QPointF | None:
        """The data coordinates under a position in the widget; None outside the axes."""
        position = self.mapToScene(pixel)
        return self.box.mapSceneToView(position) if self.box.sceneBoundingRect().contains(position) else None

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place, position = self.place_at(event.pos()), self.mapToScene(event.pos())
            named = (
                self.legend.text_at(position)
                or self.y_axis.label_at(position)
                or self.x_axis.label_at(position)
            )
            text = named if place is None else self.hover_text(place.x(), place.y())
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        # The base class sends one of these, with no event, before there is a legend.
        if event is not None:
            self.legend.fit_beside(self.width())
            self.y_axis.fit_within(self.width())

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.show_everything()

    def _report_click(self, event: Any) -> None:
        place = self.place_at(self.mapFromScene(event.scenePos()))
        if place is not None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(place.x(), place.y())
