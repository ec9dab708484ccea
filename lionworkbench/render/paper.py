"""What every paged document shares: an A4 PDF in memory, and a painter on its pages."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QPagedPaintDevice, QPageLayout, QPageSize, QPainter, QPdfWriter

from lionworkbench.core.errors import DataError
from lionworkbench.render.markup import one_line


class PdfInMemory:
    def __init__(self, title: str, millimetres: QMarginsF, *, landscape: bool = False) -> None:
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self.writer = QPdfWriter(self._buffer)
        self.writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        if landscape:
            self.writer.setPageOrientation(QPageLayout.Orientation.Landscape)
        self.writer.setPageMargins(millimetres, QPageLayout.Unit.Millimeter)
        self.writer.setTitle(one_line(title))

    @property
    def content(self) -> bytes:
        """Whole once the painting has ended."""
        return bytes(self._buffer.data().data())


@contextmanager
def painting(device: QPagedPaintDevice, scale: float = 1.0, margin: float = 0.0) -> Iterator[QPainter]:
    painter = QPainter()
    if not painter.begin(device):
        raise DataError("The printer could not be started.")
    try:
        painter.scale(scale, scale)
        painter.translate(margin, margin)
        yield painter
    finally:
        painter.end()
