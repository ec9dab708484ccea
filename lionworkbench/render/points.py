"""Scatter plots of any size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from lionworkbench.core.schema import Column
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.render import theme
from lionworkbench.render.raster import Raster

# Past this many points, symbols are too slow to pan, and too crowded to tell apart anyway.
_MOST_SYMBOLS = 12_000
_SHADES = 48


def points(x: Floats, y: Floats, codes: Ints, colours: Sequence[QColor], *, outlined: bool = False) -> Any:
    """An item that draws point i in `colours[codes[i]]`. Rows with a missing coordinate are left out."""
    shown = np.isfinite(x) & np.isfinite(y)
    if not shown.all():
        x, y, codes = x[shown], y[shown], codes[shown]
    if len(x) > _MOST_SYMBOLS:
        return Raster(x, y, codes, colours)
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


def class_shades(values: Floats, column: Column) -> tuple[Ints, list[QColor]]:
    """Codes and colours for `points` that show a class; grey where it is missing."""
    colours = [*map(theme.current().colour, column.colour_codes), QColor(theme.current().muted)]
    return np.where(np.isnan(values), len(column.levels), values).astype(np.int64), colours
