"""Scatter plots of any size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.render import theme

# Past this many points, symbols are too slow to pan, and too crowded to tell apart anyway.
_MOST_SYMBOLS = 12_000
_SHADES = 48


def points(x: Floats, y: Floats, codes: Ints, colours: Sequence[QColor], *, outlined: bool = False) -> Any:
    """An item that draws point i in `colours[codes[i]]`. Rows with a missing coordinate are left out."""
    shown = np.isfinite(x) & np.isfinite(y)
    if not shown.all():
        x, y, codes = x[shown], y[shown], codes[shown]
    if len(x) > _MOST_SYMBOLS:
        return _Raster(x, y, codes, colours)
    # Shuffled, so that in a file sorted by class the last class does not hide the others.
    order = np.random.default_rng(0).permutation(len(x))
    few = len(x) <= 2000
    brushes = np.empty(len(colours), dtype=object)
    brushes[:] = [pg.mkBrush(theme.with_alpha(colour, 0.9 if few else 0.65)) for colour in colours]
    pen = pg.mkPen(theme.current().base, width=0.7) if outlined and few else None
    return pg.ScatterPlotItem(x[order], y[order], brush=brushes[codes[order]], pen=pen, size=7 if few else 4)


def shades(values: Floats, low: float, high: float) -> tuple[Ints, list[QColor]]:
    """Codes and colours for `points` that show a number; grey where it is missing."""
    share = np.clip((values - low) / ((high - low) or 1.0), 0, 1)
    codes = np.where(np.isnan(values), _SHADES, np.round(share * (_SHADES - 1))).astype(np.int64)
    colours = [QColor(*colour) for colour in theme.ramp(np.linspace(0, 1, _SHADES)).tolist()]
    return codes, [*colours, QColor(theme.current().muted)]


def class_shades(values: Floats, classes: int) -> tuple[Ints, list[QColor]]:
    """Codes and colours for `points` that show a class; grey where it is missing."""
    colours = [theme.current().colour(code) for code in range(classes)]
    return np.where(np.isnan(values), classes, values).astype(np.int64), [
        *colours,
        QColor(theme.current().muted),
    ]


class _Raster(pg.GraphicsObject):
    """Points binned into the pixels of the visible area, anew whenever that area changes."""

    _DOT = 2

    def __init__(self, x: Floats, y: Floats, codes: Ints, colours: Sequence[QColor]) -> None:
        super().__init__()
        self._bounds = ((float(x.min()), float(x.max())), (float(y.min()), float(y.max())))
        # Interleaving distant rows does the job of a shuffle at a fraction of its cost.
        stride = max(1, int(np.sqrt(len(x))))
        order = np.arange(-(-len(x) // stride) * stride).reshape(-1, stride).T.ravel()
        order = order[order < len(x)]
        self._x = (x - self._bounds[0][0]).astype(np.float32)[order]
        self._y = (y - self._bounds[1][0]).astype(np.float32)[order]
        self._colours = np.array([colour.rgba() for colour in colours], dtype=np.uint32)[codes[order]]
        self._drawn: tuple[QRectF, int, int] | None = None
        self._image = QImage()

    def dataBounds(self, axis: int, *_: Any, **__: Any) -> tuple[float, float]:
        return self._bounds[axis]

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        area, box = self.boundingRect(), self.getViewBox()
        columns, rows = max(1, int(box.width()) // self._DOT), max(1, int(box.height()) // self._DOT)
        if self._drawn != (area, columns, rows):
            self._drawn, self._image = (area, columns, rows), self._rasterise(area, columns, rows)
        painter.drawImage(area, self._image)

    def _rasterise(self, area: QRectF, columns: int, rows: int) -> QImage:
        def cells(values: Any, start: float, length: float, size: int) -> Any:
            # Points out of view land in a border of cells that is cut off afterwards.
            places = (values - np.float32(start - length / size)) * np.float32(size / length)
            return np.clip(places, 0, size + 1, out=places).astype(np.int32)

        across = cells(self._x, area.left() - self._bounds[0][0], area.width(), columns)
        up = cells(self._y, area.top() - self._bounds[1][0], area.height(), rows)
        pixels = np.zeros((rows + 2) * (columns + 2), dtype=np.uint32)
        pixels[up * (columns + 2) + across] = self._colours
        inside = pixels.reshape(rows + 2, columns + 2)[1:-1, 1:-1].tobytes()
        return QImage(inside, columns, rows, QImage.Format.Format_ARGB32).copy()
