"""The report on A4 pages, with real text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from PySide6.QtCore import QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPdfWriter, QTextDocument

from lionworkbench.core.version import VERSION
from lionworkbench.export.report.parts import Block, Figure, Items, Paragraph, Sheet
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line
from lionworkbench.render.paper import PdfInMemory, painting
from lionworkbench.render.report.figures import WIDTH
from lionworkbench.render.report.relay import Steps
from lionworkbench.render.report.web_page import Illustrated, fragments, text_document

# Lengths are in CSS pixels, of which A4 has 794 by 1123.
_DOTS_AN_INCH = 96
_LEFT, _TOP, _HEIGHT = 67, 60, 985
_GAP, _GAP_BEFORE_HEADING, _SUMMARY_GAP = 8, 20, 14
_LEAST_PART = 170
_MOST_UNBROKEN_ROWS = 12


@dataclass(frozen=True)
class _Piece:
    """A document, or one page of it, whose own origin lies at `top` on a page."""

    page: int
    top: float
    document: QTextDocument
    shown: QRectF
    scale: float = 1.0


def pdf(illustrated: Illustrated) -> Steps[bytes]:
    """Any thread may call it. The steps are for the GUI thread, since a text document connects signals."""
    return _printed(illustrated, list(_kept_together(illustrated)))


def _printed(illustrated: Illustrated, blocks: Sequence[tuple[Block, str]]) -> Steps[bytes]:
    paper = PdfInMemory(illustrated.report.title, QMarginsF())
    writer = paper.writer
    writer.setResolution(_DOTS_AN_INCH)
    writer.setCreator(f"LION Workbench {VERSION}")
    pieces = yield from _laid_out(illustrated, blocks, writer)
    pages = pieces[-1].page + 1
    with painting(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in range(pages):
            if page:
                writer.newPage()
            for piece in (piece for piece in pieces if piece.page == page):
                painter.save()
                painter.translate(_LEFT, _TOP + piece.top)
                painter.scale(piece.scale, piece.scale)
                piece.document.drawContents(painter, piece.shown)
                painter.restore()
                yield page / pages
            painter.setFont(pieces[0].document.defaultFont())
            _draw_footer(painter, illustrated.report.title, f"Page {page + 1} of {pages}")
    return paper.content


def _laid_out(
    illustrated: Illustrated, blocks: Sequence[tuple[Block, str]], writer: QPdfWriter
) -> Steps[list[_Piece]]:
    """Qt cannot keep a heading with what follows it, so each block is a document and is placed by itself."""

    def set_in_type(html: str) -> QTextDocument:
        document = text_document(illustrated)
        document.documentLayout().setPaintDevice(writer)
        document.setDocumentMargin(0)
        document.setHtml(html)
        document.setTextWidth(WIDTH)
        return document

    report = illustrated.report
    summary = {id(block) for section in report.sections[: report.summary] for block in section.blocks}
    pieces, y = _on_one_page([(set_in_type(html), html) for block, html in blocks if id(block) in summary])
    page, appendix = 0, report.appendix[0].blocks if report.appendix else ()
    for block, html in (each for each in blocks if id(each[0]) not in summary):
        yield 0.0
        if any(block is each for each in appendix):
            page, y, appendix = page + 1, 0.0, ()
        document = set_in_type(html)
        height = document.size().height()
        y += y and (_GAP_BEFORE_HEADING if _has_heading(html) else _GAP)
        if y and y + height > _HEIGHT and not (_may_break(block, height) and y + _LEAST_PART < _HEIGHT):
            page, y = page + 1, 0.0
        if y + height <= _HEIGHT:
            pieces.append(_Piece(page, y, document, QRectF(0, 0, WIDTH + 1, height + 1)))
            y += height
            continue
        # An unseen picture stands for what is on the first page already.
        spacer = f'<p class="picture"><img src="none" width="1" height="{max(1, y - _GAP):.0f}"></p>'
        document = set_in_type(spacer + html)
        pieces += _over_pages(document, page, max(1, y - _GAP))
        page = pieces[-1].page
        y = document.documentLayout().blockBoundingRect(document.lastBlock()).bottom() + pieces[-1].top
    return pieces


def _on_one_page(documents: Sequence[tuple[QTextDocument, str]]) -> tuple[list[_Piece], float]:
    """The pieces, made smaller if they need it, and the height that they take."""
    tops, y = [], 0.0
    for document, html in documents:
        tops.append(y := y + (y and (_SUMMARY_GAP if _has_heading(html) else 0)))
        y += document.size().height()
    scale = min(1.0, _HEIGHT / max(y, 1))
    return [
        _Piece(0, top * scale, document, QRectF(0, 0, WIDTH + 1, document.size().height() + 1), scale)
        for top, (document, _) in zip(tops, documents, strict=True)
    ], y * scale


def _has_heading(html: str) -> bool:
    return html.lstrip().startswith("<h")


def _over_pages(document: QTextDocument, page: int, taken: float) -> Iterator[_Piece]:
    """Qt breaks it between lines. Margins keep a page's neighbours out of its hidden text."""
    frame, pitch = document.rootFrame().frameFormat(), _HEIGHT + 2 * _TOP
    frame.setTopMargin(_TOP)
    frame.setBottomMargin(_TOP)
    document.rootFrame().setFrameFormat(frame)
    document.setPageSize(QSizeF(WIDTH, pitch))
    for part in range(document.pageCount()):
        origin, hidden = part * pitch + _TOP, -1 if part else taken + 1
        yield _Piece(
            page + part, -origin, document, QRectF(0, origin + hidden, WIDTH + 1, _HEIGHT + 1 - hidden)
        )


def _kept_together(illustrated: Illustrated) -> Iterator[tuple[Block, str]]:
    """The sentences that open a section stay with the table or plot that they introduce."""
    pieces, held = fragments(illustrated), ""
    for section in illustrated.report.sections:
        for place, (block, html) in enumerate(islice(pieces, len(section.blocks))):
            following = section.blocks[place + 1 : place + 2]
            if (
                place == 0
                and isinstance(block, Paragraph)
                and following
                and isinstance(following[0], Figure | Sheet)
            ):
                held = html
            else:
                yield block, held + html
                held = ""


def _may_break(block: Block, height: float) -> bool:
    if isinstance(block, Sheet):
        return len(block.table.rows) > _MOST_UNBROKEN_ROWS or height > _HEIGHT
    return isinstance(block, Paragraph | Items) and height > _LEAST_PART + 60


def _draw_footer(painter: QPainter, title: str, page: str) -> None:
    font, box = painter.font(), QRectF(_LEFT, _TOP + _HEIGHT + 22, WIDTH, 16)
    font.setPixelSize(10)
    painter.setFont(font)
    painter.setPen(QColor(theme.LIGHT.muted))
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft, one_line(title, 60))
    painter.drawText(box, Qt.AlignmentFlag.AlignRight, page)
