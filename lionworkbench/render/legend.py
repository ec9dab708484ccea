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
_WIDEST_TEXT = 170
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
        advance = self._metrics.horizontalAdvance
        width = min(_WIDEST_TEXT, advance(one_line(text))) + advance(suffix)
        self.setFixedWidth(max(self.minimumWidth(), width + _SWATCH + 14))
        self.update()

    def add_heading(self, text: str) -> None:
        self.add(text, QColor(), "none")

    def add_scale(self, title: str, low: float, high: float, stops: tuple[str, ...] = ()) -> None:
        """The key to a colour ramp."""
        shares = np.linspace(1, 0, _SCALE_STEPS)
        self.add_heading(title)
        for share, colour in zip(shares, theme.ramp(shares, *([stops] if stops else [])), strict=True):
            self.add(number(low + share * (high - low), 3), QColor(*colour.tolist()), "block")

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(QApplication.font())
        step = self._metrics.height() + 4
        room = max(1, math.floor((self.height() - 4) / step))
        entries = self._entries
        if len(entries) > room:
            rest = _Entry(f"and {len(entries) - room + 1:,} more", QColor(), "none", "")
            entries = [*entries[: room - 1], rest]
        for row, entry in enumerate(entries):
            self._paint_entry(painter, entry, QRectF(8, 4 + row * step, self.width() - 8, step))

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
        text = self._metrics.elidedText(entry.text, Qt.TextElideMode.ElideRight, room) + entry.suffix
        painter.setPen(QColor(theme.current().muted if heading else theme.current().text))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
