"""The data's box between its two axes."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy


class PlotFrame(pg.GraphicsWidget):
    """In place of pyqtgraph's PlotItem, which takes most of its time to build a menu that no plot shows."""

    def __init__(self, box: pg.ViewBox, x_axis: pg.AxisItem, y_axis: pg.AxisItem) -> None:
        super().__init__()
        self._box = box
        self.items: list[Any] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.layout = grid = QGraphicsGridLayout()
        grid.setContentsMargins(1, 1, 1, 1)
        grid.setSpacing(0)
        self.setLayout(grid)
        grid.addItem(box, 0, 1)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        for axis, place in ((x_axis, (1, 1)), (y_axis, (0, 0))):
            axis.linkToView(box)
            grid.addItem(axis, *place)
            # Or else the box's background would cover the grid lines.
            axis.setZValue(0.5)

    def addItem(self, item: Any, ignoreBounds: bool = False) -> None:
        self.items.append(item)
        self._box.addItem(item, ignoreBounds)

    def removeItem(self, item: Any) -> None:
        if item in self.items:
            self.items.remove(item)
            self._box.removeItem(item)

    def clear(self) -> None:
        for item in tuple(self.items):
            self.removeItem(item)
