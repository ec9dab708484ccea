"""A run sheet on paper: a ruled table, with room to write in its blank cells."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QPagedPaintDevice,
    QPainter,
    QPen,
    QTextOption,
)

from lionworkbench.core.context import Context
from lionworkbench.core.description import Cell, Table
from lionworkbench.io.saving.atomic import replacing
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line
from lionworkbench.render.paper import PdfInMemory, painting

# Lengths are in CSS pixels, on paper of any size.
_WIDTH, _MARGIN, _TITLE, _ROW, _PADDING = 1000.0, 12.0, 48.0, 34.0, 6.0
_NUMBERING, _NARROWEST, _WIDEST, _TO_WRITE_IN = 48.0, 96.0, 300.0, 110.0
_REPEATED = 2
"""The columns that number the rows, which every page has."""


def print_run_sheet(table: Table, font: QFont, device: QPagedPaintDevice, ctx: Context) -> None:
    """Any thread may call it. Columns that do not fit across a page go on to further pages."""
    plain = QFont(font)
    plain.setPixelSize(13)
    bold = QFont(plain)
    bold.setBold(True)
    small = QFont(plain)
    small.setPixelSize(10)
    header = [one_line(name, 120) for name in table.header]
    rows = [list(map(_text, cells)) for cells in table.rows]
    widths = _widths(rows, len(header), QFontMetricsF(plain))
    scale = device.width() / (_WIDTH + 2 * _MARGIN)
    tall = _header_height(header, widths, QFontMetricsF(small))
    down = max(1, int((device.height() / scale - 2 * _MARGIN - _TITLE - tall) // _ROW))
    pages = [(rows[at : at + down], part) for at in range(0, len(rows), down) for part in _parts(widths)]
    with painting(device, scale, _MARGIN) as painter:
        painter.setPen(QPen(theme.LIGHT.text))
        for number, (some, part) in enumerate(pages):
            ctx.progress(number / len(pages))
            if number:
                device.newPage()
            top = QRectF(0, 0, _WIDTH, _TITLE)
            painter.setFont(bold)
            painter.drawText(top, Qt.AlignmentFlag.AlignLeft, one_line(table.title))
            painter.setFont(small)
            _draw_row(painter, [header[j] for j in part], [widths[j] for j in part], _TITLE, tall)
            painter.setFont(plain)
            painter.drawText(top, Qt.AlignmentFlag.AlignRight, f"Page {number + 1} of {len(pages)}")
            painter.drawText(top.adjusted(0, 20, 0, 0), Qt.AlignmentFlag.AlignLeft, table.caption)
            for place, cells in enumerate(some):
                y = _TITLE + tall + place * _ROW
                _draw_row(painter, [cells[j] for j in part], [widths[j] for j in part], y, _ROW)


def save_run_sheet_as_pdf(table: Table, font: QFont, path: Path, ctx: Context) -> None:
    pdf = PdfInMemory(table.title, QMarginsF(10, 10, 10, 10), landscape=True)
    print_run_sheet(table, font, pdf.writer, ctx)
    with replacing(path) as temporary:
        temporary.write_bytes(pdf.content)


def _text(cell: Cell) -> str:
    """Settings are to be carried out, so they are not rounded."""
    return "" if cell is None else one_line(cell, 80) if isinstance(cell, str) else f"{cell:.10g}"


def _widths(rows: Sequence[Sequence[str]], columns: int, metrics: QFontMetricsF) -> list[float]:
    widths = [_NUMBERING] * _REPEATED
    for j in range(_REPEATED, columns):
        needed = max((metrics.horizontalAdvance(cells[j]) for cells in rows), default=0.0)
        least = _NARROWEST if all(cells[j] for cells in rows) else _TO_WRITE_IN
        widths.append(min(max(least, needed + 3 * _PADDING), _WIDEST))
    return widths


def _header_height(header: Sequence[str], widths: Sequence[float], metrics: QFontMetricsF) -> float:
    """With a line to spare, for a word that must be broken."""
    heights = (
        metrics.boundingRect(QRectF(0, 0, width - 2 * _PADDING, 0), Qt.TextFlag.TextWordWrap, name).height()
        for name, width in zip(header, widths, strict=True)
    )
    return max(heights) + metrics.height() + _PADDING


def _parts(widths: Sequence[float]) -> list[list[int]]:
    parts = [list(range(_REPEATED))]
    for column in range(_REPEATED, len(widths)):
        if sum(widths[j] for j in parts[-1]) + widths[column] > _WIDTH:
            parts.append(list(range(_REPEATED)))
        parts[-1].append(column)
    return parts


def _draw_row(
    painter: QPainter, texts: Sequence[str], widths: Sequence[float], y: float, tall: float
) -> None:
    option, x = QTextOption(Qt.AlignmentFlag.AlignCenter), 0.0
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    for text, width in zip(texts, widths, strict=True):
        box = QRectF(x, y, width, tall)
        painter.drawRect(box)
        painter.drawText(box.adjusted(_PADDING, 0, -_PADDING, 0), text, option)
        x += width
