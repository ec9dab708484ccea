"""Makes the Tab key follow the layout. Qt's own order is that of creation, which forms built later upset."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def move_focus(forwards: bool, window: QWidget) -> bool:
    """Focuses the next control in reading order, round and round. False if no control has the focus."""
    stops, current = list(_stops(window)), window.focusWidget()
    if current not in stops:
        return False
    reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
    stops[(stops.index(current) + (1 if forwards else -1)) % len(stops)].setFocus(reason)
    # Qt draws the frame round the focus only once it knows that the keyboard is in use.
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return True


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
        yield widget
    shown = [
        child
        for child in widget.children()
        if isinstance(child, QWidget) and child.isVisible() and child.isEnabled() and not child.isWindow()
    ]
    for child in sorted(shown, key=cmp_to_key(_reading_order)):
        yield from _stops(child)


def _reading_order(first: QWidget, second: QWidget) -> int:
    """Left to right for two that share a line, and otherwise top to bottom."""
    one, other = first.geometry(), second.geometry()
    side_by_side = one.right() < other.left() or other.right() < one.left()
    share_a_line = one.top() <= other.bottom() and other.top() <= one.bottom()
    return one.left() - other.left() if side_by_side and share_a_line else one.top() - other.top()
