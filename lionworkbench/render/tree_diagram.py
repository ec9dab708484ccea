"""A tree that opens with its top levels fitted to the view. A click opens or closes a branch."""

from collections.abc import Iterator, Mapping
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QKeyEvent, QPainter, QPainterPath, QPen, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView, QWidget

from lionworkbench.core.description import TreeDiagram, TreeNode
from lionworkbench.core.wording import count, number, short_names
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line, tip

# The tree grows to the right: text is wide, so siblings fit above each other better than side by side.
_WIDTH, _HEIGHT = 150.0, 46.0
_BRANCH, _GAP, _MARGIN = 112.0, 9.0, 14.0
_SMALLEST_READABLE_SCALE = 0.8
_MOST_CLASSES_IN_KEY = 12

Path = tuple[int, ...]


class TreeView(QGraphicsView):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setScene(QGraphicsScene(self))
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setBackgroundBrush(QColor(theme.current().base))
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setAccessibleName("Tree diagram. Plus and minus open and close a level.")
        self._diagram: TreeDiagram | None = None
        self._open: set[Path] = set()
        self._short: dict[str, str] = {}
        self._untouched = True
        self.nodes: dict[Path, NodeItem] = {}

    def show_tree(self, diagram: TreeDiagram) -> None:
        self._diagram = diagram
        self._short = short_names({*_questions(diagram.root), *diagram.classes})
        self.show_everything()

    def show_everything(self) -> None:
        """Opens as many levels as stay readable when fitted to the view."""
        self._untouched, self._open = True, {()}
        self._lay_out()
        while closed := self._closed_branches():
            self._open |= closed
            self._lay_out()
            if self._fitting_scale() < _SMALLEST_READABLE_SCALE:
                self._open -= closed
                self._lay_out()
                break
        scale = min(1.15, max(self._fitting_scale(), _SMALLEST_READABLE_SCALE))
        self.resetTransform()
        self.scale(scale, scale)

    def toggle(self, path: Path) -> None:
        self._untouched = False
        self._open ^= {path}
        self._lay_out()
        self.ensureVisible(self.nodes[(*path, 0) if path in self._open else path])

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._untouched:
            self.show_everything()

    def mousePressEvent(self, event: Any) -> None:
        item = self.itemAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and isinstance(item, NodeItem) and item.node.children:
            self.toggle(item.path)
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self._open |= self._closed_branches()
        elif event.key() == Qt.Key.Key_Minus:
            deepest = max(map(len, self.nodes), default=0)
            self._open = {path for path in self._open if len(path) < deepest - 1}
        else:
            super().keyPressEvent(event)
            return
        self._untouched = False
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        elif 0.2 < self.transform().m11() * (factor := 1.0015 ** event.angleDelta().y()) < 4:
            self._untouched = False
            self.scale(factor, factor)

    def _closed_branches(self) -> set[Path]:
        return {path for path, item in self.nodes.items() if item.node.children} - self._open

    def _fitting_scale(self) -> float:
        room, area = self.maximumViewportSize(), self.sceneRect()
        return min((room.width() - 4) / max(area.width(), 1), (room.height() - 4) / max(area.height(), 1))

    def _lay_out(self) -> None:
        self.nodes.clear()
        self.scene().clear()
        if self._diagram is None:
            return
        self._place(self._diagram.root, (), 0.0)
        self._add_key(self._diagram)
        self.setSceneRect(self.scene().itemsBoundingRect().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN))

    def _place(self, node: TreeNode, path: Path, top: float) -> float:
        """Lays out a subtree from `top` down, and returns where the next one may start."""
        assert self._diagram is not None
        item = self.nodes[path] = NodeItem(
            node, path, path in self._open, self._diagram, self._short, self.font()
        )
        self.scene().addItem(item)
        left = len(path) * (_WIDTH + _BRANCH)
        if path not in self._open or not node.children:
            item.setPos(left, top)
            return top + _HEIGHT + _GAP
        for index, child in enumerate(node.children):
            top = self._place(child, (*path, index), top)
        children = [self.nodes[(*path, index)] for index in range(len(node.children))]
        item.setPos(left, (children[0].y() + children[-1].y()) / 2)
        for child_item in children:
            self._connect(item, child_item)
        return top

    def _connect(self, parent: "NodeItem", child: "NodeItem") -> None:
        start, end = parent.pos() + QPointF(_WIDTH, _HEIGHT / 2), child.pos() + QPointF(0, _HEIGHT / 2)
        line = QPainterPath(start)
        line.lineTo(start.x() + 14, start.y())
        line.lineTo(start.x() + 14, end.y())
        line.lineTo(end)
        self.scene().addPath(line, QPen(QColor(theme.current().muted), 1)).setZValue(-1)
        above, below = self._two_lines(child.node.branch, _BRANCH - 22)
        for text, lift in ((above, 1), (below, 0)):
            label = self._add_text(text, _BRANCH - 22)
            label.setToolTip(tip(f"{parent.node.question} {child.node.branch}"))
            label.setPos(start.x() + 19, end.y() - lift * (label.boundingRect().height() + 1))

    def _two_lines(self, text: str, room: float) -> tuple[str, str]:
        width, words = QFontMetricsF(self.font()).horizontalAdvance, one_line(text).split(" ")
        fitting = len(words)
        while fitting > 1 and (width(" ".join(words[:fitting])) > room or words[fitting - 1] == "or"):
            fitting -= 1
        return " ".join(words[:fitting]), " ".join(words[fitting:])

    def _add_key(self, diagram: TreeDiagram) -> None:
        area = self.scene().itemsBoundingRect()
        left, top = 0.0, area.bottom() + 14
        for code, name in enumerate(diagram.classes[:_MOST_CLASSES_IN_KEY]):
            if left > max(area.width(), 2 * _WIDTH) - 80:
                left, top = 0.0, top + 20
            colour = theme.current().class_colour(code, diagram.class_colours)
            self.scene().addRect(left, top + 2, 11, 11, QPen(Qt.PenStyle.NoPen), colour)
            label = self._add_text(self._short[name], _WIDTH)
            label.setToolTip(tip(name))
            label.setPos(left + 16, top)
            left += label.boundingRect().width() + 32

    def _add_text(self, text: str, room: float) -> Any:
        shown = QFontMetricsF(self.font()).elidedText(one_line(text), Qt.TextElideMode.ElideRight, room)
        label = self.scene().addSimpleText(shown, self.font())
        label.setBrush(QColor(theme.current().text))
        return label


def _questions(root: TreeNode) -> Iterator[str]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        waiting.extend(node.children)
        yield node.question


class NodeItem(QGraphicsItem):
    def __init__(
        self,
        node: TreeNode,
        path: Path,
        is_open: bool,
        diagram: TreeDiagram,
        short: Mapping[str, str],
        font: QFont,
    ) -> None:
        super().__init__()
        self.node, self.path, self._is_open, self._font = node, path, is_open, font
        self._class_colours = diagram.class_colours
        self.question, self.outcome = (short.get(text, text) for text in (node.question, node.outcome))
        lines = [f"Asks about {node.question}"] if node.question else []
        lines.append(f"Predicts {node.outcome}, from {count(round(node.rows), 'row')}")
        if node.gain is not None:
            lines.append(f"Gain {number(node.gain)}")
        shares = sorted(zip(node.shares, diagram.classes, strict=False), reverse=True)[:8]
        self.setToolTip(
            tip("\n".join([*lines, *(f"{name}: {share:.1%}" for share, name in shares if share)]))
        )
        if node.children:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def boundingRect(self) -> QRectF:
        return QRectF(-1, -1, _WIDTH + 9, _HEIGHT + 2)

    def paint(self, painter: QPainter, *_: Any) -> None:
        colours, node = theme.current(), self.node
        painter.setPen(QPen(QColor(colours.muted if node.question else colours.border), 1))
        painter.setBrush(QColor(colours.base if node.question else colours.window))
        painter.drawRoundedRect(QRectF(0, 0, _WIDTH, _HEIGHT), 5, 5)
        left = 6.0
        for code, share in enumerate(node.shares):
            colour = colours.class_colour(code, self._class_colours)
            painter.fillRect(QRectF(left, _HEIGHT - 10, share * (_WIDTH - 12), 6), colour)
            left += share * (_WIDTH - 12)
        rows = count(round(node.rows), "row")
        top = 3.0 if node.shares else 7.0
        self._write(painter, self.question or f"→ {self.outcome}", top, colours.text, bold=True)
        self._write(painter, f"{rows} · {self.outcome}" if node.question else rows, top + 16, colours.muted)
        if node.children:
            centre = QPointF(_WIDTH, _HEIGHT / 2)
            painter.setPen(QPen(QColor(colours.accent), 1.3))
            painter.setBrush(QColor(colours.base))
            painter.drawEllipse(centre, 6.5, 6.5)
            painter.drawLine(centre - QPointF(3, 0), centre + QPointF(3, 0))
            if not self._is_open:
                painter.drawLine(centre - QPointF(0, 3), centre + QPointF(0, 3))

    def _write(self, painter: QPainter, text: str, top: float, colour: str, bold: bool = False) -> None:
        font = QFont(self._font)
        font.setPixelSize(12)
        font.setBold(bold)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        shown = QFontMetricsF(font).elidedText(one_line(text), Qt.TextElideMode.ElideRight, _WIDTH - 15)
        painter.drawText(QRectF(6, top, _WIDTH - 12, 16), Qt.AlignmentFlag.AlignVCenter, shown)
