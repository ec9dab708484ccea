"""Pictures of dots. On the screen, copying one is several times as quick as drawing it."""

import math
from functools import lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap


@lru_cache(maxsize=512)
def dot_stamp(rgba: int, diameter: float, ratio: float) -> QPixmap:
    """`ratio` is the screen's pixels to each of Qt's. The side is even, so all sizes share a centre."""
    side = 2 * math.ceil(diameter * ratio / 2)
    stamp = QPixmap(side, side)
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor.fromRgba(rgba))
        painter.drawEllipse(QPointF(side, side) / (2 * ratio), diameter / 2, diameter / 2)
    return stamp
