"""A plot on which rows are picked with the pointer."""

from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPolygonF
from PySide6.QtWidgets import QApplication, QGraphicsPolygonItem

from lionworkbench.render import theme
from lionworkbench.render.plot import Plot

Tool = Literal["box", "lasso", "pan"]

_PANS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class PickingPlot(Plot):
    """The left button uses the `tool`. With Ctrl, or with the middle button, a drag always pans.

    The arrows pan, + and - zoom, Home shows everything, and Enter picks all that is in view.
    """

    tapped = Signal(object, bool)
    """A place, and whether Shift was held."""
    outlined = Signal(object, bool)
    """The corners of a shape, and whether Shift was held."""
    tap_withdrawn = Signal()
    """The last tap has turned out to be half of a double click."""

    def __init__(self) -> None:
        super().__init__()
        self.tool: Tool = "box"
        self._trail: list[QPoint] = []
        self._just_tapped = False
        self._outline = QGraphicsPolygonItem()
        self._outline.setPen(pg.mkPen(theme.current().accent, width=1))
        self._outline.setBrush(theme.with_alpha(theme.current().accent, 0.12))
        self._outline.setZValue(1e6)
        self.scene().addItem(self._outline)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.use("box")

    @property
    def pixel(self) -> tuple[float, float]:
        """A pixel's width and height in the axes' units."""
        width, height = self.box.viewPixelSize()
        return width, height

    def use(self, tool: Tool) -> None:
        self.tool = tool
        cursor = Qt.CursorShape.OpenHandCursor if tool == "pan" else Qt.CursorShape.CrossCursor
        self.box.setCursor(cursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._just_tapped = False
        panning = self.tool == "pan" or event.modifiers() & Qt.KeyboardModifier.ControlModifier
        position = event.position().toPoint()
        if (
            event.button() == Qt.MouseButton.LeftButton
            and not panning
            and self.place_at(position) is not None
        ):
            self._trail = [position]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._trail:
            self._trail.append(event.position().toPoint())
            self._outline.setPolygon(QPolygonF(self._corners()))
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._trail or event.button() != Qt.MouseButton.LeftButton:
            super().mouseReleaseEvent(event)
            return
        self._trail.append(event.position().toPoint())
        start, corners = self._trail[0], self._corners()
        travel = max((point - start).manhattanLength() for point in self._trail)
        self._trail = []
        self._outline.setPolygon(QPolygonF())
        if travel < QApplication.startDragDistance():
            place, self._just_tapped = self.box.mapSceneToView(self.mapToScene(start)), True
            self.tapped.emit((place.x(), place.y()), _adding(event))
        else:
            self._report(corners, _adding(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._just_tapped:
            self.tap_withdrawn.emit()
        super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view = Qt.Key(event.key()), self.box.viewRect()
        if key in _PANS:
            across, up = _PANS[key]
            up = -up if self.box.yInverted() else up
            self.box.translateBy(x=across * view.width() / 10, y=up * view.height() / 10)
        elif key in _ZOOMS:
            self.box.scaleBy((_ZOOMS[key], _ZOOMS[key]))
        elif key == Qt.Key.Key_Home:
            self.show_everything()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._report(_corners_of(self.box.sceneBoundingRect()), _adding(event))
        else:
            event.ignore()

    def _corners(self) -> list[QPointF]:
        """In the scene, and held within the axes, so that no row out of view is picked."""
        frame = self.box.sceneBoundingRect()
        trail = [
            QPointF(
                min(max(p.x(), frame.left()), frame.right()), min(max(p.y(), frame.top()), frame.bottom())
            )
            for p in map(self.mapToScene, self._trail if self.tool == "lasso" else self._ends())
        ]
        return trail if self.tool == "lasso" else _corners_of(QRectF(trail[0], trail[-1]))

    def _ends(self) -> list[QPoint]:
        return [self._trail[0], self._trail[-1]]

    def _report(self, corners: list[QPointF], adding: bool) -> None:
        places = map(self.box.mapSceneToView, corners)
        self.outlined.emit(np.array([(place.x(), place.y()) for place in places]), adding)


def _corners_of(area: QRectF) -> list[QPointF]:
    return [area.topLeft(), area.topRight(), area.bottomRight(), area.bottomLeft()]


def _adding(event: QMouseEvent | QKeyEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
