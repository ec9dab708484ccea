"""A graphics view as a PNG or an SVG."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView

from lionworkbench.render import theme

_LONGEST_SIDE = 8000


def image(view: QGraphicsView, scale: float = 2.0) -> QImage:
    area = view.sceneRect()
    scale = min(scale, _LONGEST_SIDE / max(area.width(), area.height(), 1))
    picture = QImage((area.size() * scale).toSize(), QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(scale)
    picture.fill(theme.current().base)
    _paint(view, QPainter(picture))
    return picture


def png(view: QGraphicsView) -> bytes:
    buffer = QBuffer()
    image(view).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def svg(view: QGraphicsView) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(view.logicalDpiX())
    generator.setSize(view.sceneRect().size().toSize())
    generator.setViewBox(QRectF(0, 0, view.sceneRect().width(), view.sceneRect().height()))
    _paint(view, QPainter(generator))
    return bytes(buffer.data().data())


def _paint(view: QGraphicsView, painter: QPainter) -> None:
    area = view.sceneRect()
    target = QRectF(0, 0, area.width(), area.height())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(target, theme.current().base)
    with _exporting(view):
        view.scene().render(painter, target, area, Qt.AspectRatioMode.IgnoreAspectRatio)
    painter.end()


@contextmanager
def _exporting(view: QGraphicsView) -> Iterator[None]:
    """pyqtgraph's items draw cached bitmaps unless told that they are being exported."""
    items = [item for item in view.scene().items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True, "resolutionScale": 1.0})
    try:
        yield
    finally:
        for item in items:
            item.setExportMode(False)
