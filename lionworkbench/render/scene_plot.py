"""A model's regions or curve under the Lab's points, with the marks of its idea on top."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication

from lionworkbench.core.wording import number
from lionworkbench.lab.frames import AnswerGrid, Frame
from lionworkbench.lab.marks import Marks, Strokes, between, polyline
from lionworkbench.lab.scene import Scene
from lionworkbench.numerics.arrays import Floats
from lionworkbench.render import theme
from lionworkbench.render.plot import Plot
from lionworkbench.render.stamps import dot_stamp

_FAINTEST, _STRONGEST = 22, 100
_DOT = 7.0
# With this many square pixels for each point, dots have their usual size.
_ROOM_FOR_A_DOT = 240
_WIDTHS = {"strong": 2.4, "plain": 1.1, "faint": 0.9, "alert": 1.4}
# Qt is slow to clip lines that end very far outside the picture.
_FARTHEST_PIXEL = 20_000
_KEY_MOVES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class _Drawing(pg.GraphicsObject):
    """One item paints everything, so that a drag builds no items."""

    def __init__(self, magnify: float) -> None:
        super().__init__()
        self.shown: Scene | None = None
        self.frame: Frame | None = None
        self.regions: QImage | None = None
        self.area = QRectF()
        self.cursor_shown = False
        self.message = ""
        self.corner_names: tuple[str, str] | None = None
        self._magnify = magnify

    def boundingRect(self) -> QRectF:
        return self.area

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.shown is None:
            return
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if self.regions is not None:
            painter.drawImage(self.area, self.regions)
        self._transform = painter.transform()
        painter.resetTransform()
        marks, colours = self.frame.marks if self.frame else Marks(), theme.current()
        if marks.band is not None:
            x, low, high = marks.band
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.with_alpha(colours.accent, 0.25))
            outline = self._pixels(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
            painter.drawPolygon([*map(QPointF, outline[0].tolist(), outline[1].tolist())])
        for strokes in marks.strokes:
            self._paint_strokes(painter, strokes)
        self._paint_points(painter, self.shown, marks)
        # A good fit runs through the points, which would hide it.
        if self.frame is not None and self.frame.answers.sureness is None:
            answers = self.frame.answers
            self._paint_strokes(painter, Strokes(polyline(answers.x, answers.estimates), "strong"))
        if marks.probe is not None or self.cursor_shown:
            x, y = self._pixels(*np.array(self.shown.place)[:, None])
            self._lines(painter, _crosses(x, y, 6 * self._magnify, upright=True), QColor(colours.text), 2)
        if self.corner_names is not None:
            self._paint_names(painter, *self.corner_names)
        if marks.label is not None:
            self._paint_label(painter, *marks.label)
        if self.message:
            self._paint_message(painter)
        painter.restore()

    def _pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        t, far = self._transform, _FARTHEST_PIXEL
        return np.clip(t.m11() * x + t.dx(), -far, far), np.clip(t.m22() * y + t.dy(), -far, far)

    def _pen(self, colour: QColor | str, width: float) -> QPen:
        return QPen(QColor(colour), width * self._magnify, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap)

    def _lines(self, painter: QPainter, segments: Floats, colour: QColor, width: float) -> None:
        ends = segments.reshape(-1, 4)
        # Round ends take seven times as long to paint.
        painter.setPen(QPen(colour, width * self._magnify))
        painter.drawLines([QLineF(*each) for each in ends[np.isfinite(ends).all(axis=1)].tolist()])

    def _dots(self, painter: QPainter, x: Floats, y: Floats, colour: QColor | str, sizes: Floats) -> None:
        for size in sorted(set(sizes.tolist())):
            own = sizes == size
            if self._exportOpts:
                painter.setPen(self._pen(colour, size))
                painter.drawPointsNp(x[own], y[own])
                continue
            ratio = painter.device().devicePixelRatioF()
            stamp = dot_stamp(QColor(colour).rgba(), round(size * self._magnify, 1), ratio)
            half = stamp.width() / ratio / 2
            for corner in map(QPointF, (x[own] - half).tolist(), (y[own] - half).tolist()):
                painter.drawPixmap(corner, stamp)

    def _paint_strokes(self, painter: QPainter, strokes: Strokes) -> None:
        colours = theme.current()
        colour = theme.with_alpha(colours.text, 0.4 if strokes.look == "faint" else 0.9)
        if strokes.look == "alert":
            colour = QColor(colours.error)
        elif strokes.class_code is not None:
            colour = colours.colour(strokes.class_code)
        segments = np.stack(self._pixels(strokes.segments[..., 0], strokes.segments[..., 1]), axis=-1)
        self._lines(painter, segments, colour, _WIDTHS[strokes.look])

    def _paint_points(self, painter: QPainter, scene: Scene, marks: Marks) -> None:
        points, colours = scene.points, theme.current()
        x, y = self._pixels(points.x, points.y)
        if not self._exportOpts:
            # A stamp lands on whole pixels, and its ring must have the same centre.
            ratio = painter.device().devicePixelRatioF()
            x, y = np.round(x * ratio) / ratio, np.round(y * ratio) / ratio
        # A frame from before a stroke of the brush numbers the points differently.
        if self.frame is None or len(self.frame.stage.points) != len(points):
            marks = Marks()
        areas = np.ones(len(points)) if marks.weights is None else marks.weights
        edges = self._transform.mapRect(self.area)
        room = edges.width() * edges.height() / self._magnify**2 / max(1, len(points))
        usual = _DOT * np.clip((room / _ROOM_FOR_A_DOT) ** 0.33, 0.57, 1.3)
        sizes = np.round(np.clip(usual * np.sqrt(areas), 3, 26))
        if marks.ringed is not None:
            painter.setPen(self._pen(colours.text, 1.1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for i in marks.ringed.tolist():
                radius = (sizes[i] / 2 + 2) * self._magnify
                painter.drawEllipse(QPointF(x[i], y[i]), radius, radius)
        for code in np.unique(points.codes).tolist():
            colour, own = colours.colour(code), points.codes == code
            hollow, tests = own & scene.validates, own & scene.tests
            self._dots(painter, x[hollow], y[hollow], colour, np.full(hollow.sum(), usual))
            self._dots(painter, x[hollow], y[hollow], colours.base, np.full(hollow.sum(), usual - 2.6))
            self._lines(painter, _crosses(x[tests], y[tests], 3 * self._magnify), colour, 1.4)
        for code in np.unique(points.codes).tolist():
            own = (points.codes == code) & scene.trains
            self._dots(painter, x[own], y[own], colours.base, sizes[own] + 1)
            self._dots(painter, x[own], y[own], colours.colour(code), sizes[own])

    def _paint_names(self, painter: QPainter, x: str, y: str) -> None:
        edges, flag = self._transform.mapRect(self.area).adjusted(4, 0, -4, 0), Qt.AlignmentFlag
        painter.setFont(QApplication.font())
        painter.setPen(QColor(theme.current().text))
        painter.drawText(edges, flag.AlignRight | flag.AlignBottom, x)
        painter.drawText(edges, flag.AlignLeft | flag.AlignTop, y)

    def _paint_label(self, painter: QPainter, x: float, y: float, text: str) -> None:
        painter.setFont(QApplication.font())
        box = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-4, -1, 4, 1)
        box.moveBottomLeft(self._transform.map(QPointF(x, y)) + QPointF(5, -5))
        edges = self._transform.mapRect(self.area)
        box.translate(min(0, edges.right() - box.right()), max(0, edges.top() - box.top()))
        painter.fillRect(box, theme.with_alpha(theme.current().base, 0.88))
        painter.setPen(QColor(theme.current().text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_message(self, painter: QPainter) -> None:
        edges = self._transform.mapRect(self.area)
        painter.fillRect(edges, theme.with_alpha(theme.current().base, 0.8))
        painter.setFont(QApplication.font())
        painter.setPen(QColor(theme.current().text))
        painter.drawText(
            edges.adjusted(8, 4, -8, -4),
            Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
            self.message,
        )


def _crosses(x: Floats, y: Floats, arm: float, *, upright: bool = False) -> Floats:
    a, b = (arm, 0.0) if upright else (arm, arm)
    return np.concatenate([between(x - a, y - b, x + a, y + b), between(x + b, y - a, x - b, y + a)])


def _regions(answers: AnswerGrid, classes: int) -> QImage | None:
    """Stronger where the model is surer, and blank where it abstains."""
    if answers.sureness is None:
        return None
    palette = np.array([theme.rgb(theme.current().colour(code)) for code in range(classes)], np.uint8)
    alpha = np.where(np.isnan(answers.estimates), 0, _FAINTEST + (_STRONGEST - _FAINTEST) * answers.sureness)
    pixels = np.dstack([palette[np.nan_to_num(answers.estimates).astype(np.int64)], alpha.astype(np.uint8)])
    image = QImage(pixels.tobytes(), answers.cells, answers.cells, QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class ScenePlot(Plot):
    """The arrow keys stand in for the pointer, Space for a click, and Shift with an arrow for a drag."""

    pressed = Signal(float, float)
    pointed = Signal(float, float)
    released = Signal()

    def __init__(self, magnify: float = 1.0) -> None:
        super().__init__()
        self._drawing = _Drawing(magnify)
        self._axes: object = None
        self._named: tuple[str, ...] = ()
        self._holding = False
        self.ci.setContentsMargins(2, 7, 6, 0)
        self.setMouseTracking(True)

    def show_scene(self, scene: Scene, *, legend: bool = False) -> None:
        points = scene.points
        if (axes := (points.names, points.x_span, points.y_span)) != self._axes:
            self._axes, self._named = axes, ()
            self.show_frame(None)
            self.reset(*points.names[:2])
            self.show_grid(False, False)
            self._name_axes(*points.names[:2])
            self.box.setMouseEnabled(False, False)
            self._drawing.area = QRectF(points.x_span[0], points.y_span[0], *points.size)
            self.add(self._drawing)
            self.set_extent(points.x_span, points.y_span)
            self.hover_anywhere(self._answer_at)
        named = points.named_classes if legend else ()
        if named != self._named:
            self._named = named
            self.legend.clear()
            for code, name in enumerate(named):
                self.legend.add(name, theme.current().colour(code), "dot")
        self._drawing.shown = scene
        self._drawing.update()

    def _name_axes(self, x: str, y: str) -> None:
        """Names of one letter stand in the picture's corners, and leave their own rows to it."""
        inside = len(x) == len(y) == 1
        self._drawing.corner_names = (x, y) if inside else None
        for axis in (self.x_axis, self.y_axis):
            axis.showLabel(not inside)
        self.x_axis.setHeight((1 if inside else 2) * self.fontMetrics().height() + 2)

    def show_frame(self, frame: Frame | None, message: str = "") -> None:
        """The message says why there is no frame."""
        drawing = self._drawing
        drawing.message = message
        if (
            frame is None
            or (frame.stage.points.names, frame.stage.points.x_span, frame.stage.points.y_span) != self._axes
        ):
            drawing.regions = frame = None
        elif drawing.frame is None or frame.answers is not drawing.frame.answers:
            drawing.regions = _regions(frame.answers, len(frame.stage.points.classes))
        drawing.frame = frame
        drawing.update()

    def reach(self, pixels: float) -> tuple[float, float]:
        """A distance on screen, along x and along y."""
        width, height = self.box.viewPixelSize()
        return pixels * width, pixels * height

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and place is not None:
            self._press(place.x(), place.y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = event.position().toPoint()
        if self._holding or self.place_at(pixel) is not None:
            place = self.box.mapSceneToView(self.mapToScene(pixel))
            self._drawing.cursor_shown = False
            self.pointed.emit(place.x(), place.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._release()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scene = Qt.Key(event.key()), self._drawing.shown
        if scene is None or key not in (*_KEY_MOVES, Qt.Key.Key_Space):
            event.ignore()
            return
        (x, y), (width, height) = scene.place, scene.points.size
        self._drawing.cursor_shown = True
        if not self._holding and (
            key == Qt.Key.Key_Space or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self._press(x, y)
        if key in _KEY_MOVES:
            self.pointed.emit(x + _KEY_MOVES[key][0] * width / 40, y + _KEY_MOVES[key][1] * height / 40)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Shift):
            self._release()

    def focusOutEvent(self, event: Any) -> None:
        self._drawing.cursor_shown = False
        self._release()
        super().focusOutEvent(event)

    def _press(self, x: float, y: float) -> None:
        self._holding = True
        self.pressed.emit(x, y)

    def _release(self) -> None:
        if self._holding:
            self._holding = False
            self.released.emit()

    def _answer_at(self, x: float, y: float) -> str:
        if (frame := self._drawing.frame) is None or self._holding:
            return ""
        answers, points = frame.answers, frame.stage.points
        column = np.abs(answers.x - x).argmin()
        if answers.sureness is None:
            return f"Predicts {number(answers.estimates[column])}\n{self.position_text(x, y)}"
        row = min(int((y - points.y_span[0]) / points.size[1] * answers.cells), answers.cells - 1)
        code = answers.estimates[row, column]
        said = "No answer" if np.isnan(code) else f"Predicts {points.classes[int(code)]}"
        return f"{said}\n{self.position_text(x, y)}"
