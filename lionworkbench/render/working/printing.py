"""A working on paper. Any thread may print it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QFont, QPagedPaintDevice

from lionworkbench.core.context import Context
from lionworkbench.io.saving.atomic import replacing
from lionworkbench.lab.working.text import printed_sections
from lionworkbench.lab.working.worked import Working
from lionworkbench.render import theme
from lionworkbench.render.paper import PdfInMemory, painting
from lionworkbench.render.working.boxes import Face, Typesetter
from lionworkbench.render.working.lines import SetLine, SetWorking, paint_line

# Lengths are in units of which a page's text is this wide.
_WIDTH, _EM, _MARGIN, _FOOT = 660.0, 13.0, 24.0, 30.0


def print_working(working: Working, font: QFont, device: QPagedPaintDevice, ctx: Context) -> None:
    setter = Typesetter(font, _EM)
    lines = SetWorking(printed_sections(working), setter, ctx, _WIDTH).lines(_WIDTH)
    scale = device.width() / (_WIDTH + 2 * _MARGIN)
    height = device.height() / scale - 2 * _MARGIN - _FOOT
    pages = _pages(lines, height)
    with painting(device, scale, _MARGIN) as painter:
        for number, page in enumerate(pages):
            ctx.progress(number / len(pages))
            if number:
                device.newPage()
            for line in page:
                painter.save()
                painter.translate(0, -page[0].top)
                # What is still wider than the paper is narrowed to it.
                painter.scale(min(1.0, _WIDTH / max(line.width, 1.0)), 1.0)
                paint_line(painter, line, setter, theme.LIGHT, linked=False)
                painter.restore()
            painter.setFont(setter.fonts[Face.SMALL])
            painter.setPen(theme.LIGHT.muted)
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(QRectF(0, height, _WIDTH, _FOOT), corner, f"Page {number + 1} of {len(pages)}")


def save_pdf(working: Working, font: QFont, path: Path, ctx: Context) -> None:
    pdf = PdfInMemory(working.title, QMarginsF(12, 12, 12, 8))
    print_working(working, font, pdf.writer, ctx)
    with replacing(path) as temporary:
        temporary.write_bytes(pdf.content)


def _pages(lines: Sequence[SetLine], height: float) -> list[list[SetLine]]:
    """A title or a table's header stays with the line after it. The header is repeated on a new page."""
    pages: list[list[SetLine]] = [[]]
    header = None
    for line in lines:
        if pages[-1] and line.bottom - pages[-1][0].top > height:
            full = pages[-1]
            pages.append([])
            while len(full) > 1 and full[-1].look in ("title", "heading", "header") and len(pages[-1]) < 3:
                pages[-1].insert(0, full.pop())
            if not pages[-1] and header is not None and line.look in ("row", "marked"):
                down = line.top - header.bottom
                pages[-1].append(
                    replace(header, top=header.top + down, baseline=header.baseline + down, bottom=line.top)
                )
        header = line if line.look == "header" else header
        pages[-1].append(line)
    return pages
