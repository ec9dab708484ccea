"""Paints a grid's cells and headers directly.

A stock header inspects the selection for every section, which takes seconds at a million
rows, and a stock delegate asks the model seven questions for each cell.
"""

from typing import cast

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lionworkbench.gui.widgets.grids import Grid, Index
from lionworkbench.render import theme

PADDING = 7
TIGHT_PADDING = 3
SWATCH_WIDTH = 14
ARROW_WIDTH = 12

_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_SELECTED, _FOCUSED = QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus
_ELIDE = Qt.TextElideMode.ElideRight


def _padding(box: QRect) -> int:
    return PADDING if box.width() >= 50 else TIGHT_PADDING


def _write(painter: QPainter, box: QRect, text: str, colour: str, right: bool) -> None:
    painter.setPen(colour)
    painter.drawText(
        box, _RIGHT if right else _LEFT, painter.fontMetrics().elidedText(text, _ELIDE, box.width())
    )


def _write_two_lines(painter: QPainter, box: QRect, text: str, colour: str) -> None:
    metrics = painter.fontMetrics()
    first, broken, _ = text.partition("\n")
    if not broken:
        first = metrics.elidedText(text, _ELIDE, box.width()).rpartition(" ")[0]
    line = QRect(box.left(), box.center().y() + 1 - metrics.height(), box.width(), metrics.height())
    _write(painter, line, first, colour, False)
    _write(painter, line.translated(0, metrics.height()), text[len(first) :].lstrip(), colour, False)


def _variant(font: QFont, *, bold: bool = False, size: float = 1.0) -> QFont:
    changed = QFont(font)
    changed.setBold(bold)
    changed.setPointSizeF(font.pointSizeF() * size)
    return changed


class CellPainter(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, box, state = cast(Grid, index.model()), theme.current(), option.rect, option.state
        look = grid.look(grid.source_row(index.row()), index.column())
        if selected := bool(state & _SELECTED):
            painter.fillRect(box, colours.base if look.outlined else colours.accent_wash)
        if look.wash is not None and (look.outlined or not selected):
            painter.fillRect(box, look.wash)
        if look.bar:
            bar = box.adjusted(3, 4, -3, -4)
            bar.setWidth(max(1, round(bar.width() * min(abs(look.bar), 1.0))))
            painter.fillRect(bar, theme.with_alpha(colours.series[0 if look.bar > 0 else 4], 0.32))
        if selected and look.outlined:
            painter.setPen(QPen(QColor(colours.text), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(box.adjusted(1, 1, -1, -1))
        elif state & _FOCUSED:
            painter.setPen(colours.accent)
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        text_box = box.adjusted(_padding(box), 0, -_padding(box), 0)
        if look.swatch is not None:
            painter.fillRect(text_box.left(), box.center().y() - 3, 8, 8, look.swatch)
            text_box.adjust(SWATCH_WIDTH, 0, 0, 0)
        painter.setFont(_variant(option.font, bold=True) if look.bold else option.font)
        ink = colours.muted if look.muted else colours.text
        text, width = look.text, painter.fontMetrics().horizontalAdvance
        if look.lead is not None:
            _write(painter, text_box, text[0], look.lead.name(), False)
            text_box.adjust(width(text[:2]), 0, 0, 0)
            text = text[2:]
        if look.wrapped and ("\n" in text or width(text) > text_box.width()):
            _write_two_lines(painter, text_box, text, ink)
        else:
            _write(painter, text_box, text, ink, look.right)


class GridHeader(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, parent: QWidget) -> None:
        super().__init__(orientation, parent)
        self.sorted_by: tuple[int, bool] | None = None
        """The column, and whether it descends."""
        self.thickness = 0
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        grid, colours = cast(Grid, self.model()), theme.current()
        painter.setFont(self.font())
        if self.orientation() == Qt.Orientation.Vertical:
            painter.fillRect(box, colours.window)
            _write(
                painter,
                box.adjusted(0, 0, -5, 0),
                grid.row_label(grid.source_row(section)),
                colours.muted,
                True,
            )
            return
        heading = grid.headings[section]
        painter.fillRect(box, colours.accent_wash if heading.accented else colours.window)
        painter.setPen(colours.border)
        painter.drawLine(box.bottomLeft(), box.bottomRight())
        painter.drawLine(box.topRight(), box.bottomRight())
        inside = box.adjusted(_padding(box), 3, -_padding(box), -3)
        if self.sorted_by is not None and self.sorted_by[0] == section:
            self._paint_arrow(painter, inside, heading.right, self.sorted_by[1])
        (upper, lower), ink = heading.lines, colours.muted if heading.muted else colours.text
        bold = _variant(self.font(), bold=True)
        if lower:
            painter.setFont(bold if heading.wrapped else _variant(self.font(), size=0.88))
            lower_ink = ink if heading.wrapped else colours.accent if heading.accented else colours.muted
            _write(painter, inside.adjusted(0, inside.height() // 2, 0, 0), lower, lower_ink, heading.right)
            inside.setHeight(inside.height() // 2)
        painter.setFont(bold)
        _write(painter, inside, upper, ink, heading.right)

    def _paint_arrow(self, painter: QPainter, inside: QRect, on_left: bool, descending: bool) -> None:
        """Takes its room out of `inside`."""
        x, y = inside.left() + 3 if on_left else inside.right() - 3, inside.center().y()
        point = 3 if descending else -3
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current().accent))
        painter.drawPolygon([QPoint(x - 4, y - point), QPoint(x + 4, y - point), QPoint(x, y + point)])
        inside.adjust(ARROW_WIDTH * on_left, 0, -ARROW_WIDTH * (not on_left), 0)
