"""Controls that the parts of the Data page share."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListView

from lionworkbench.gui.widgets.controls import Part, Picker, row

_PAUSE_MILLISECONDS = 200


def search_box(name: str, search: Callable[[], None]) -> QLineEdit:
    """Searches on Enter, and after a pause in the typing."""
    box = QLineEdit(placeholderText=name, clearButtonEnabled=True)
    box.setAccessibleName(name)
    box.setFixedWidth(11 * box.fontMetrics().height())
    pause = QTimer(box, singleShot=True, interval=_PAUSE_MILLISECONDS)
    pause.timeout.connect(search)
    box.textEdited.connect(lambda: pause.start())
    box.returnPressed.connect(search)
    return box


def toolbar(*parts: Part) -> QHBoxLayout:
    layout = row(*parts)
    layout.setContentsMargins(8, 6, 8, 6)
    return layout


class ColumnPicker(Picker):
    """Stays quick with 50,000 columns. `nothing` is the text of a first choice whose value is None."""

    def __init__(self, name: str, nothing: str = "") -> None:
        super().__init__(name)
        self._first: list[tuple[str, str | None]] = [(nothing, None)] if nothing else []
        self._names: tuple[str, ...] | None = None
        view = QListView(uniformItemSizes=True)
        self.setView(view)
        # Unlike the menu-like popup, the plain list does not measure every entry.
        self.setStyleSheet("QComboBox { combobox-popup: 0; }")

    def show_columns(self, names: tuple[str, ...], chosen: str | None) -> None:
        if names != self._names:
            self._names = names
            self.set_choices([*self._first, *zip(names, names, strict=True)])
        self.set_value(chosen)
