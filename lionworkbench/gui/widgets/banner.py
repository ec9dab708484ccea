"""Messages at the top of the page that they concern."""

import traceback
from collections.abc import Callable, Sequence
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from lionworkbench.core.errors import WorkbenchError
from lionworkbench.core.version import VERSION
from lionworkbench.gui.widgets.controls import button, column, icon_button, label, row
from lionworkbench.render.markup import one_line

Level = Literal["info", "warning", "failure"]
Actions = Sequence[tuple[str, Callable[[], object]]]

_LONGEST_LINE = 330


def error_message(error: BaseException) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try fewer rows or columns. Your work is unchanged."
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). Your work is unchanged."


def error_actions(error: BaseException) -> Actions:
    """Details to copy, for an error that is not the user's doing."""
    if isinstance(error, WorkbenchError):
        return ()
    details = f"LION Workbench {VERSION}\n{''.join(traceback.format_exception(error))}"
    return (("Copy details", lambda: QApplication.clipboard().setText(details)),)


class Banner(QWidget):
    """Holds one message for each topic. A dismissed message stays away until its text changes."""

    def __init__(self) -> None:
        super().__init__()
        self._strips: dict[str, _Strip] = {}
        self._layout = column(spacing=4)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    @property
    def texts(self) -> list[str]:
        return [line for strip in self._strips.values() if not strip.isHidden() for line in strip.lines]

    def say(
        self, topic: str, text: str | Sequence[str], level: Level = "warning", actions: Actions = ()
    ) -> None:
        """Of several lines, the first shows and the rest unfold. No text removes the topic's message."""
        lines = tuple(filter(None, [text] if isinstance(text, str) else text))
        old = self._strips.get(topic)
        if old is not None and old.lines == lines:
            return
        if old is not None:
            self._strips.pop(topic).hide()
            old.deleteLater()
        if lines:
            self._strips[topic] = _Strip(lines, level, actions, self._update_visibility)
            self._layout.addWidget(self._strips[topic])
            self._strips[topic].show()
        self._update_visibility()

    def report(self, error: BaseException) -> None:
        self.say("error", "")
        self.say("error", error_message(error), "failure", error_actions(error))

    def _update_visibility(self) -> None:
        self.setHidden(not self.texts)


class _Strip(QFrame):
    def __init__(
        self, lines: tuple[str, ...], level: Level, actions: Actions, closed: Callable[[], None]
    ) -> None:
        super().__init__()
        self.lines, self._closed = lines, closed
        self.setProperty("look", level)
        self._first = label(one_line(lines[0], _LONGEST_LINE))
        self._first.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._all = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._all.setFrameShape(QFrame.Shape.NoFrame)
        self._all.setPlainText("\n".join(f"• {line}" for line in lines))
        self._all.setFixedHeight(min(len(lines) + 2, 8) * self.fontMetrics().lineSpacing() + 10)
        self._all.setAccessibleName("All notes")
        self._all.hide()
        buttons = [button(name, action) for name, action in actions]
        if len(lines) > 1 or len(lines[0]) > _LONGEST_LINE:
            more = button(f"{len(lines) - 1} more" if len(lines) > 1 else "More")
            more.setCheckable(True)
            more.toggled.connect(self._all.setVisible)
            buttons.append(more)
        top = row(self._first, *buttons, icon_button("close", "Dismiss", self._dismiss))
        top.setStretch(0, 1)
        layout = column(top, self._all)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)

    def _dismiss(self) -> None:
        self.hide()
        self._closed()
