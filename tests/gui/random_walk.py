"""Does one random thing after another to whatever the window offers, so a new page joins by itself."""

import random

import numpy as np
import shiboken6
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from lionworkbench.gui.document import Answer
from lionworkbench.gui.pages import PAGES

LEFT = Qt.MouseButton.LeftButton
TEXTS = ("", "0", "1", "2", "3", "7", "-1", "0.5", "1e-3", "40", "nan", "abc", "size", "<b>x</b>", "=1+1")
KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_End)
# One would end the walk, and the other waits for an answer.
SKIPPED = ("Quit", "About LION Workbench")


def write_tables(folder):
    """Two classes, three classes and a number to predict, with gaps, dates and odd names."""
    rng, paths = np.random.default_rng(0), []
    for name, classes in (("two", ("no", "yes")), ("three", ("a", "<i>b</i>", "c&d")), ("number", ())):
        lines = ["id,size,weight (kg),colour,day,outcome"]
        for row in range(70):
            size, weight = rng.normal(size=2)
            value = size + weight / 2 + rng.normal() / 2
            outcome = classes[int(np.clip(value + 1, 0, len(classes) - 1))] if classes else f"{value:.3f}"
            kept = "" if row % 11 == 0 else f"{weight:.2f}"
            colour = rng.choice(["red", "green", "blue", ""])
            lines.append(f"{row},{size:.2f},{kept},{colour},2024-03-{row % 28 + 1:02},{outcome}")
        paths.append(folder / f"{name}.csv")
        paths[-1].write_text("\n".join(lines), encoding="utf-8")
    return paths


class Walk:
    def __init__(self, app, seed):
        self.app, self.window, self.random = app, app.window, random.Random(seed)
        self.tables = write_tables(app.folder)
        self.files = list(self.tables)
        self.log = []
        app.shell.ask_open_path = lambda *_: self.random.choice([*self.files, None])
        app.shell.ask_save_path = self._save_path
        app.window.document.ask = lambda: self.random.choice([Answer.Save, Answer.Discard, Answer.Cancel])
        self._ways = (
            (QAbstractButton, self._press),
            (QComboBox, self._pick),
            (QAbstractSpinBox | QLineEdit | QPlainTextEdit, self._type),
            (QTabBar, self._switch_tab),
            (QAbstractSlider, self._slide),
            (QAbstractItemView, self._touch_cell),
            (QGraphicsView, self._drag),
        )

    def take(self, steps):
        self.app.open_file(self.random.choice(self.tables))
        self.window.commands.run.trigger()
        self._wait()
        moves = (self._use_control, self._use_menu, self._turn_page, self._use_command)
        for _ in range(steps):
            self.random.choices(moves, weights=(74, 6, 9, 11))[0]()
            if isinstance(menu := QApplication.activePopupWidget(), QMenu):
                self._choose(menu)
            while popup := QApplication.activePopupWidget():
                popup.close()
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self.random.random() < 0.7:
                self._wait()
        self._wait()

    def _wait(self):
        """As a user would, it stops work that goes on and on."""
        jobs = self.app.shell.jobs
        self.app.wait_until(lambda: not jobs.busy or any(job.elapsed > 2 for job in jobs.jobs))
        if jobs.busy:
            self._trigger(self.window.commands.stop)

    def _save_path(self, _title, _stem, types):
        self.files.append(self.app.folder / f"saved{len(self.files)}{self.random.choice(types)[1]}")
        return self.files[-1]

    def _note(self, verb, widget, detail=""):
        self.log.append(f"{verb} {type(widget).__name__} {widget.accessibleName()!r} {detail}")

    def _turn_page(self):
        if not self.app.shell.is_open:
            self.window.opener.open_path(self.random.choice(self.tables))
        title = self.random.choice(PAGES).title
        self.log.append(f"go to {title}")
        self.app.shell.go_to(title)

    def _use_command(self):
        commands = self.window.commands
        self._trigger(self.random.choice([commands.run, commands.stop, commands.undo, commands.redo]))

    def _use_menu(self):
        self._choose(self.random.choice([m for m in self.window.menuBar().findChildren(QMenu) if m.title()]))

    def _choose(self, menu):
        menu.aboutToShow.emit()
        offered = [a for a in menu.actions() if a.isEnabled() and a.isVisible() and not a.isSeparator()]
        if offered := [action for action in offered if action.text() not in SKIPPED]:
            action = self.random.choice(offered)
            inner = [each for each in menu.findChildren(QMenu) if each.menuAction() is action]
            self._choose(inner[0]) if inner else self._trigger(action)

    def _trigger(self, action):
        self.log.append(f"choose {action.text()!r}")
        action.trigger()

    def _use_control(self):
        controls = [
            (widget, use)
            for widget in self.window.centralWidget().findChildren(QWidget)
            if widget.isVisible() and widget.isEnabled() and not isinstance(widget, QScrollBar)
            for kind, use in self._ways
            if isinstance(widget, kind) and widget.objectName() != "rail"
        ]
        if controls:
            weights = [3 if isinstance(widget, QTabBar | QAbstractItemView) else 1 for widget, _ in controls]
            widget, use = self.random.choices(controls, weights)[0]
            widget.setFocus()
            if shiboken6.isValid(widget):
                use(widget)

    def _press(self, button):
        self._note("press", button, button.text())
        if menu := getattr(button, "menu", lambda: None)():
            self._choose(menu)
        else:
            button.click()

    def _pick(self, box):
        if box.count():
            index = self.random.randrange(box.count())
            self._note("pick", box, box.itemText(index))
            if box.model().flags(box.model().index(index, 0)) & Qt.ItemFlag.ItemIsEnabled:
                box.setCurrentIndex(index)
                box.activated.emit(index)

    def _type(self, field):
        text = self.random.choice(TEXTS)
        self._note("type", field, text)
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        if self.random.random() < 0.85:
            QTest.keyClick(field, Qt.Key.Key_Return)

    def _switch_tab(self, bar):
        if tabs := [i for i in range(bar.count()) if bar.isTabVisible(i) and bar.isTabEnabled(i)]:
            index = self.random.choice(tabs)
            self._note("show", bar, bar.tabText(index))
            bar.setCurrentIndex(index)

    def _slide(self, slider):
        value = self.random.randint(slider.minimum(), slider.maximum())
        self._note("slide", slider, value)
        slider.setSliderDown(True)
        slider.setValue(value)
        slider.setSliderDown(False)

    def _place(self, area):
        """Mostly near the top, where a short list has its rows."""
        x, y = self.random.random(), self.random.random() ** 2
        return QPoint(int(x * area.width()) + 1, int(y * area.height()) + 1)

    def _touch_cell(self, view):
        area, how = view.viewport(), self.random.choice(("click", "click", "edit", "key", "menu", "extend"))
        place = self._place(area)
        self._note(how, view, place.toTuple())
        held = Qt.KeyboardModifier.ShiftModifier if how == "extend" else Qt.KeyboardModifier.NoModifier
        QTest.mouseClick(area, LEFT, held, place)
        if how == "edit":
            QTest.mouseDClick(area, LEFT, pos=place)
            if isinstance(editor := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
                self._type(editor)
        elif how == "key":
            QTest.keyClick(view, self.random.choice(KEYS))
        elif how == "menu":
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, area.mapToGlobal(place))
            QApplication.sendEvent(area, event)

    def _drag(self, view):
        area = view.viewport()
        places = [self._place(area) for _ in range(self.random.choice((1, 4)))]
        self._note("drag", view, [place.toTuple() for place in places])
        QTest.mousePress(area, LEFT, pos=places[0])
        for place in places[1:]:
            QTest.mouseMove(area, place)
        QTest.mouseRelease(area, LEFT, pos=places[-1])
