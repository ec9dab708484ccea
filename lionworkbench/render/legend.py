"""A legend that stands beside the plot, so it covers no data."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QApplication

from lionworkbench.core.wording import number
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line

Mark = Literal["line", "dashed", "dot", "ring", "block", "none"]

_SWATCH = 24
_USUAL_ROOM = 170
_MOST_ROOM = 260
_HEADING_ROOM = 130
_SCALE_STEPS = 5


@dataclass(frozen=True)
class _Entry:
    text: str
    colour: QColor
    mark: Mark
    suffix: str


class Legend(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[_Entry] = []
        self._metrics = QFontMetricsF(QApplication.font())
        self._room: float = _USUAL_ROOM
        self.setFixedWidth(0)

    @property
    def texts(self) -> list[str]:
        return [entry.text + entry.suffix for entry in self._entries]

    def clear(self) -> None:
        self._entries.clear()
        self.setFixedWidth(0)

    def add(self, text: str, colour: QColor, mark: Mark = "line", suffix: str = "") -> None:
        """A long text is cut short, but its `suffix`, such as a score, never is."""
        self._entries.append(_Entry(one_line(text), colour, mark, suffix))
        self.setFixedWidth(max(self.minimumWidth(), self._width_for(self._entries[-1])))
        self.update()

    def fit_beside(self, plot_width: float) -> None:
        """Long names get more room in a wide plot, and leave the data more in a narrow one."""
        self._room = min(max(0.27 * plot_width, 90), _MOST_ROOM)
        self.setFixedWidth(max(map(self._width_for, self._entries), default=0))

    def text_at(self, position: QPointF) -> str:
        """The whole text of the entry at a place in the scene."""
        place, entries = self.mapFromScene(position), self._visible_entries()
        row = math.floor((place.y() - 4) / self._step)
        inside = 0 <= row < len(entries) and 0 <= place.x() < self.width()
        return entries[row].text + entries[row].suffix if inside else ""

    def add_heading(self, text: str) -> None:
        self.add(text, QColor(), "none")

    def add_scale(self, title: str, low: float, high: float, stops: tuple[str, ...] = ()) -> None:
        """The key to a colour ramp."""
        shares = np.linspace(1, 0, _SCALE_STEPS)
        self.add_heading(title)
        for share, colour in zip(shares, theme.ramp(shares, stops), strict=True):
            self.add(number(low + share * (high - low), 3), QColor(*colour.tolist()), "block")

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.width() < _SWATCH:
            return  # Not laid out yet. Marks painted outside the bounds would never be wiped off.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(QApplication.font())
        for row, entry in enumerate(self._visible_entries()):
            self._paint_entry(painter, entry, QRectF(8, 4 + row * self._step, self.width() - 8, self._step))

    @property
    def _step(self) -> float:
        return self._metrics.height() + 4

    def _width_for(self, entry: _Entry) -> float:
        advance = self._metrics.horizontalAdvance
        # A column's long name would leave an empty strip beside the short entries under it.
        room = min(self._room, _HEADING_ROOM) if entry.mark == "none" else self._room
        return min(room, advance(entry.text)) + advance(entry.suffix) + _SWATCH + 14

    def _visible_entries(self) -> list[_Entry]:
        entries, room = self._entries, max(1, math.floor((self.height() - 4) / self._step))
        if len(entries) <= room:
            return entries
        return [*entries[: room - 1], _Entry(f"and {len(entries) - room + 1:,} more", QColor(), "none", "")]

    def _paint_entry(self, painter: QPainter, entry: _Entry, box: QRectF) -> None:
        middle = QPointF(box.left() + 9, box.center().y())
        pen = QPen(entry.colour, 2, Qt.PenStyle.DotLine if entry.mark == "dashed" else Qt.PenStyle.SolidLine)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush if entry.mark == "ring" else entry.colour)
        if entry.mark in ("line", "dashed"):
            painter.drawLine(middle - QPointF(8, 0), middle + QPointF(8, 0))
        elif entry.mark in ("dot", "ring"):
            painter.drawEllipse(middle, 3.5, 3.5)
        elif entry.mark == "block":
            painter.drawRect(QRectF(middle.x() - 6, middle.y() - 5, 12, 10))
        heading = entry.mark == "none"
        box = box if heading else box.adjusted(_SWATCH, 0, 0, 0)
        room = box.width() - self._metrics.horizontalAdvance(entry.suffix)
        text = self._metrics.elidedText(entry.text, Qt.TextElideMode.ElideMiddle, room) + entry.suffix
        painter.setPen(QColor(theme.current().muted if heading else theme.current().text))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
