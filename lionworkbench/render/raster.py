"""Very many points as one picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QColor, QImage, QPainter

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.render.stamps import dot_stamp

_CELL_PIXELS = 2
# The picture reaches this share of the view past each edge, so most steps of a pan only shift it.
_MARGIN = 0.5
_MOST_STRETCH = 3.0
_REST_MILLISECONDS = 90
_MOST_ROUND_DOTS = 6000
_DOT, _DOT_ROOM = 5, 6
_CHUNK = 65_536
_FAINTEST = 160


class Raster(pg.GraphicsObject):
    """Points binned into small cells. A cell has the colour of one of its points, stronger the more it holds.

    While the view moves, the last picture is shifted and stretched. A sharp one follows when it rests.
    """

    def __init__(self, x: Floats, y: Floats, codes: Ints, colours: Sequence[QColor]) -> None:
        super().__init__()
        self._bounds = ((float(x.min()), float(x.max())), (float(y.min()), float(y.max())))
        self._x, self._y = (
            _interleaved(((values - low) / ((high - low) or 1.0)).astype(np.float32))
            for values, (low, high) in zip((x, y), self._bounds, strict=True)
        )
        palette = np.array([colour.rgb() & 0xFFFFFF for colour in colours], dtype=np.uint32)
        self._colours = _interleaved(palette[codes])
        self._area, self._image, self._pixel = QRectF(), QImage(), np.ones(2)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._sharpen)

    def dataBounds(self, axis: int, *_: Any, **__: Any) -> tuple[float, float]:
        return self._bounds[axis]

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        view, box = self.boundingRect(), self.getViewBox()
        if view.isEmpty():
            return
        width, height = max(box.width(), _CELL_PIXELS), max(box.height(), _CELL_PIXELS)
        pixel = np.array([view.width() / width, view.height() / height])
        stretch = self._pixel / pixel
        if not self._area.contains(view) or stretch.max() > _MOST_STRETCH:
            across, up = _MARGIN * view.width(), _MARGIN * view.height()
            self._area, self._pixel = view.adjusted(-across, -up, across, up), pixel
            self._image = self._picture(*(round(side * (1 + 2 * _MARGIN)) for side in (width, height)))
        elif np.abs(stretch - 1).max() > 1e-4:
            self._rest.start()
        across, up = self._image.width() / self._area.width(), self._image.height() / self._area.height()
        part = view.translated(-self._area.topLeft())
        source = QRectF(part.left() * across, part.top() * up, part.width() * across, part.height() * up)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(view, self._image, source)

    def _sharpen(self) -> None:
        self._area = QRectF()
        self.update()

    def _picture(self, width: int, height: int) -> QImage:
        columns, rows = width // _CELL_PIXELS, height // _CELL_PIXELS
        # Points out of the area land in a border of cells that is cut off afterwards.
        shape = rows + 2, columns + 2
        cells, pixels = np.empty(len(self._x), np.intp), np.zeros(shape, np.uint32)
        for first in range(0, len(cells), _CHUNK):
            part = slice(first, first + _CHUNK)
            across, up = self._places(part, columns, rows)
            cells[part] = up.astype(np.int32) * shape[1] + across.astype(np.int32)
            pixels.ravel()[cells[part]] = self._colours[part]
        counts = np.bincount(cells, minlength=pixels.size).reshape(shape)
        counts[[0, -1]] = counts[:, [0, -1]] = 0
        if np.count_nonzero(counts) <= _MOST_ROUND_DOTS:
            topmost = np.zeros(pixels.size, np.int64)
            topmost[cells] = np.arange(len(cells))
            return self._round_dots(np.sort(topmost[counts.ravel() > 0]), width, height)
        depth = np.log(np.arange(1, max(counts.max(), 2) + 1))
        alphas = np.append(0, _FAINTEST + (255 - _FAINTEST) * depth / depth[-1]).astype(np.uint32) << 24
        pixels |= alphas[counts]
        image = QImage(pixels[1:-1, 1:-1].tobytes(), columns, rows, QImage.Format.Format_ARGB32)
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

    def _round_dots(self, shown: Ints, width: int, height: int) -> QImage:
        """Where few cells hold points, as when zoomed far in, they look like those of a small table."""
        image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        painter = QPainter(image)
        across, up = ((places - 1 - _DOT_ROOM / 2).tolist() for places in self._places(shown, width, height))
        colours = self._colours[shown].tolist()
        stamps = {colour: dot_stamp(QColor(colour).rgba(), _DOT, 1.0) for colour in set(colours)}
        for x, y, colour in zip(across, up, colours, strict=True):
            painter.drawPixmap(QPointF(x, y), stamps[colour])
        painter.end()
        return image

    def _places(self, which: slice | Ints, columns: int, rows: int) -> list[NDArray[np.float32]]:
        """Across and up, in cells counted from 1."""
        area, result = self._area, []
        sides = (self._x, area.left(), area.width(), columns), (self._y, area.top(), area.height(), rows)
        for (shares, start, length, size), (low, high) in zip(sides, self._bounds, strict=True):
            span = (high - low) or 1.0
            places = shares[which] - np.float32((start - length / size - low) / span)
            places *= np.float32(size * span / length)
            result.append(np.clip(places, 0, size + 1, out=places))
        return result


def _interleaved(values: NDArray[Any]) -> NDArray[Any]:
    """Distant rows in turn. Like a shuffle, but cheaper, it keeps the last class from hiding the others."""
    side = int(np.sqrt(len(values)))
    extra = len(values) - side * side
    return np.concatenate([values[:extra], values[extra:].reshape(side, side).T.ravel()])
