"""The list of inputs, and the bounds or the held value of the selected one."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from lionworkbench.core.errors import SpecError
from lionworkbench.core.wording import exact_number, quoted, short_names
from lionworkbench.gui.pages.optimize.tab import change_study, use_table
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import (
    Picker,
    allow,
    button,
    column,
    field,
    icon_button,
    label,
    panel,
    row,
)
from lionworkbench.optimize.from_table import typical_setting
from lionworkbench.optimize.space import Input, Setting, typed_amount, typed_number, typed_setting
from lionworkbench.optimize.study import Study
from lionworkbench.render.markup import one_line, tip

_KINDS = (("Any number", "real"), ("Whole number", "whole"), ("One of some choices", "levels"))
_SOURCES = (("The table's features", True), ("My own", False))
_FEWEST_ROWS, _MOST_ROWS = 2, 8
_NARROWEST_NAME, _TICK_WIDTH = 80, 44


class InputsPanel(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._inputs: tuple[Input, ...] = ()
        self._typical: Mapping[str, Setting] = {}
        self._ruled: tuple[Input, ...] = ()
        self._short: Mapping[str, str] = {}
        self.source = Picker("Inputs", _SOURCES, characters=8)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the inputs")
        self.list = QListWidget()
        self.list.setAccessibleName("Inputs to change")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_button = icon_button("add", "Add an input", self.add)
        self.remove_button = icon_button("remove", "Remove the input", self._remove)
        self._bulk = (
            button("Free all", partial(self._hold_all, False)),
            button("Hold all", partial(self._hold_all, True)),
        )
        self.step = QLineEdit(placeholderText="any")
        self.step.setToolTip(
            tip("The finest step that the instrument can set. Proposals are multiples of it.")
        )
        self.name, self.low, self.high, self.levels, self.held = (QLineEdit() for _ in range(5))
        self.kind, self.held_level = Picker("Kind", _KINDS), Picker("Held at")
        self.log = QCheckBox("Logarithmic")
        self.heading = label(look="heading")
        self._step_field = field("Step", self.step)
        self._fields = {
            "heading": self.heading,
            "name": field("Name", self.name),
            "kind": panel(row(self.kind, self.log)),
            "bounds": panel(row(field("From", self.low), field("To", self.high), self._step_field)),
            "levels": field("Choices", self.levels, "With commas between them."),
            "held": field("Held at", self.held),
            "held_level": field("Held at", self.held_level),
        }
        heading = label("Inputs", "heading", wrap=False)
        heading.setToolTip(tip("The search changes the ticked inputs. The others are held."))
        heading.setContentsMargins(0, 0, 10, 0)
        top = row(heading, self.source, self.remove_button, self.add_button, spacing=0)
        top.setStretch(1, 1)
        tools = row(self.search, *self._bulk, spacing=4)
        self.setLayout(column(top, tools, self.list, *self._fields.values(), spacing=4))
        self.source.picked.connect(partial(use_table, shell))
        self.search.textChanged.connect(self._narrow)
        self.list.currentRowChanged.connect(self._show_selected)
        self.list.itemChanged.connect(self._tick)
        self.kind.picked.connect(lambda kind: self._edit(partial(_of_kind, kind)))
        self.log.clicked.connect(lambda on: self._edit(partial(replace, log=on)))
        self.held_level.picked.connect(lambda level: self._edit(partial(replace, fixed=level)))
        typed: dict[QLineEdit, Callable[[str, Input], Input]] = {
            self.name: lambda text, old: replace(old, name=text.strip()),
            self.low: partial(_with_bound, True),
            self.high: partial(_with_bound, False),
            self.step: _with_step,
            self.levels: _with_levels,
            self.held: lambda text, old: replace(old, fixed=typed_setting(old, text)),
        }
        for box, change in typed.items():
            box.editingFinished.connect(partial(self._finish, box, change))

    @property
    def selected(self) -> Input | None:
        return self._inputs[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def show_inputs(
        self, inputs: tuple[Input, ...], typical: Mapping[str, Setting], ruled: tuple[Input, ...]
    ) -> None:
        """`ruled` are the same inputs with the steps that were found in the table."""
        old, self._inputs, self._typical, self._ruled = self._ruled, inputs, typical, ruled
        if tuple(self._short) != (names := tuple(each.name for each in inputs)):
            self._short = short_names(names)
        self.source.set_value(self._shell.project.study.of_table)
        place = max(0, self.list.currentRow())
        with QSignalBlocker(self.list):
            if len(inputs) != len(old):
                self.list.clear()
                self.list.addItems([""] * len(inputs))
                self.list.setCurrentRow(min(place, len(inputs) - 1))
            for index, each in enumerate(ruled):
                if len(inputs) != len(old) or each != old[index]:
                    self._describe(index)
        rows = int(np.clip(len(inputs), _FEWEST_ROWS, _MOST_ROWS))
        self.list.setFixedHeight(rows * max(self.list.sizeHintForRow(0), self.fontMetrics().height() + 6) + 4)
        self._narrow()
        self._show_selected()

    def _narrow(self) -> None:
        wanted = self.search.text().strip().casefold()
        shown = [index for index, each in enumerate(self._inputs) if wanted in each.name.casefold()]
        for index in range(len(self._inputs)):
            self.list.setRowHidden(index, wanted not in self._inputs[index].name.casefold())
        if shown and self.list.currentRow() not in shown:
            self.list.setCurrentRow(shown[0])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            with QSignalBlocker(self.list):
                for index in range(len(self._inputs)):
                    self._describe(index)

    def _describe(self, index: int) -> None:
        """A long name gives way to the bounds. It shows in full once it is selected."""
        each, item, metrics = self._ruled[index], self.list.item(index), self.fontMetrics()
        summary = f": {one_line(each.summary())}"
        room = self.width() - _TICK_WIDTH - metrics.horizontalAdvance(summary)
        room -= self.list.verticalScrollBar().sizeHint().width() * (len(self._inputs) > _MOST_ROWS)
        name = metrics.elidedText(
            one_line(self._short[each.name]), Qt.TextElideMode.ElideRight, max(_NARROWEST_NAME, room)
        )
        item.setText(name + summary)
        item.setToolTip(tip(f"{each.name}\n{each.summary()}"))
        item.setCheckState(Qt.CheckState.Checked if each.fixed is None else Qt.CheckState.Unchecked)

    def add(self) -> None:
        project = self._shell.project
        taken = {*(each.name for each in self._inputs), *project.study.goal_set(project.data).names}
        self.search.clear()
        name = next(name for number in itertools.count(1) if (name := f"x{number}") not in taken)
        change_study(self._shell, "Add an input", lambda study: study.with_input(name, Input(name)))
        self.list.setCurrentRow(len(self._inputs) - 1)
        self.name.setFocus()
        self.name.selectAll()

    def _remove(self) -> None:
        if (old := self.selected) is not None:
            change_study(self._shell, f"Remove {quoted(old.name)}", lambda s: s.without_input(old.name))

    def _show_selected(self) -> None:
        each, own = self.selected, not self._shell.project.study.of_table
        for tool in (self.add_button, self.remove_button):
            tool.setVisible(own)
        for control in (*self._bulk, self.remove_button):
            allow(control, None if each else "There are no inputs.")
        shown = set[str]()
        if each is not None:
            held = each.fixed is not None
            shown = {"name", "kind", *["levels"] * bool(each.levels)} if own else {"heading"}
            if each.levels:
                shown |= {"held_level"} if held else set()
            else:
                shown |= {"held"} if held else {"bounds"} if each.date else {"kind", "bounds"}
            self.heading.setText(one_line(each.name, 120))
            self.log.setVisible(not (each.date or each.levels or held))
            self._step_field.setVisible(not each.date)
            found = self._ruled[self.list.currentRow()].spacing
            self.step.setPlaceholderText(exact_number(found) if found and not each.step else "any")
            self.kind.set_choices(_KINDS if own else _KINDS[:2])
            self.kind.set_value("levels" if each.levels else "whole" if each.whole else "real")
            self.log.setChecked(each.log)
            self.held_level.set_choices((level, level) for level in each.levels)
            self.held_level.set_value(each.fixed)
            texts = {
                self.name: each.name,
                self.low: _brief(each, each.low),
                self.high: _brief(each, each.high),
                self.step: exact_number(each.step) if each.step else "",
                self.levels: ", ".join(each.levels),
                self.held: _exact(each, each.fixed) if isinstance(each.fixed, int | float) else "",
            }
            for box, text in texts.items():
                if box.text() != text and not box.isModified():
                    box.setText(text)
                    box.setCursorPosition(0)
        for name, widget in self._fields.items():
            widget.setVisible(name in shown)

    def _finish(self, box: QLineEdit, change: Callable[[str, Input], Input]) -> None:
        if box.isModified():
            box.setModified(False)
            self._edit(partial(change, box.text()))

    def _edit(self, change: Callable[[Input], Input], old: Input | None = None) -> None:
        if (edited := old or self.selected) is not None:
            label = f"Change {quoted(edited.name)}"
            change_study(self._shell, label, lambda study: study.with_input(edited.name, change(edited)))

    def _tick(self, item: QListWidgetItem) -> None:
        index, held = self.list.row(item), item.checkState() != Qt.CheckState.Checked
        self.list.setCurrentRow(index)
        self._edit(partial(self._held, held), self._inputs[index])

    def _held(self, held: bool, old: Input) -> Input:
        if not held or old.fixed is not None:
            return old if held else replace(old, fixed=None)
        usual = self._typical.get(old.name)
        # A logarithmic scale has no place for a table's typical value of 0.
        if usual is None or (old.log and not isinstance(usual, str) and usual <= 0):
            usual = typical_setting(old, np.empty(0))
        return replace(old, fixed=usual)

    def _hold_all(self, held: bool) -> None:
        """While a search narrows the list, it is for the inputs in view."""

        def change(study: Study) -> Study:
            pairs = enumerate(self._inputs)
            inputs = tuple(e if self.list.isRowHidden(index) else self._held(held, e) for index, e in pairs)
            return (
                replace(study, changed_inputs=inputs) if study.of_table else replace(study, own_inputs=inputs)
            )

        change_study(self._shell, "Hold all inputs" if held else "Free all inputs", change)


def _of_kind(kind: str, old: Input) -> Input:
    if kind == "levels":
        return old if old.levels else Input(old.name, levels=("A", "B"))
    old = Input(old.name) if old.levels else old
    return replace(old, whole=kind == "whole", step=0.0 if kind == "whole" and old.step % 1 else old.step)


def _with_bound(lower: bool, text: str, old: Input) -> Input:
    """A bound that passes the other takes it along, so that the two can be typed in either order."""
    value = typed_amount(old, text, "A bound")
    if lower:
        return replace(old, low=value, high=max(value, old.high))
    return replace(old, low=min(value, old.low), high=value)


def _with_step(text: str, old: Input) -> Input:
    """A fraction of a step says that the input is no whole number, whatever the table's values are."""
    step = typed_number(text, "A step") if text.strip() else 0.0
    return replace(old, step=step, offset=0.0, whole=old.whole and not step % 1)


def _with_levels(text: str, old: Input) -> Input:
    if not (levels := tuple(filter(None, map(str.strip, text.split(","))))):
        raise SpecError(f"{quoted(old.name)} needs at least one choice.")
    return replace(old, levels=levels, fixed=old.fixed if old.fixed in (None, *levels) else levels[0])


def _exact(described: Input, value: float) -> str:
    return described.text(value) if described.date else exact_number(value)


def _brief(described: Input, bound: float) -> str:
    """Short enough that its box cannot hide an exponent."""
    exact = _exact(described, bound)
    return exact if described.date or len(exact) <= 12 else f"{bound:.6g}"
