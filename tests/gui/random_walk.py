"""Does one random thing after another to whatever the window offers, so a new page joins by itself.

It also saves, opens, quits and crashes. Work may go only by Discard, and a file only by Yes.
"""

import random

import numpy as np
import shiboken6
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtPrintSupport import QPrintDialog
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

from lionworkbench.gui.files.document import Answer
from lionworkbench.gui.shell import save_dialog
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.project.files.project_file import load_work, save_work
from tests.gui.ledger import Ledger, summary

LEFT = Qt.MouseButton.LeftButton
TEXTS = ("", "0", "1", "2", "3", "7", "-1", "0.5", "1e-3", "40", "nan", "abc", "size", "<b>x</b>", "=1+1")
KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_End)
# Quitting is a move of its own, and the other waits for an answer.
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
    def __init__(self, app, seed, launch, monkeypatch):
        """`launch` starts another window."""
        self.random, self._launch = random.Random(seed), launch
        self.tables = write_tables(app.folder)
        self.files = list(self.tables)
        self.log, self.ledger = [], Ledger(app.folder)
        self._discarding, self._rivals = False, {}
        monkeypatch.setattr(save_dialog, "_browse", self._save_path)
        monkeypatch.setattr(save_dialog, "ask", self._answer)
        self._sit_at(app)
        self._ways = (
            (QAbstractButton, self._press),
            (QComboBox, self._pick),
            (QAbstractSpinBox | QLineEdit | QPlainTextEdit, self._type),
            (QTabBar, self._switch_tab),
            (QAbstractSlider, self._slide),
            (QAbstractItemView, self._touch_cell),
            (QGraphicsView, self._drag),
        )

    def take(self, steps, hurry=8):
        """`hurry` is the weight of saving and leaving, against 100 for all else."""
        self.app.open_file(self.random.choice(self.tables))
        self.window.commands.run.trigger()
        self._wait()
        moves = (self._use_control, self._use_menu, self._turn_page, self._use_command, self._keep_or_leave)
        self._check_files()
        for _ in range(steps):
            self.random.choices(moves, weights=(74, 6, 9, 11, hurry))[0]()
            if isinstance(menu := QApplication.activePopupWidget(), QMenu):
                self._choose(menu)
            while popup := QApplication.activePopupWidget():
                popup.close()
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self.random.random() < 0.7:
                self._wait()
            self._check_files()
            self._discarding = False
        self._wait()

    def finish(self):
        """Quits, saving all that the window asks about."""
        self.app.shell.jobs.stop()
        self.app.settle()
        self._check_files()
        self.window.document.ask = lambda: Answer.Save
        self.window.document.ask_about_other_version = lambda _: Answer.Save
        self.app.answer_dialogs_with(self.app.folder / "last.lion")
        self._discarding = False
        assert self._quit(), "the window did not close"
        assert not list(self.app.folder.glob(".*")) and not list(self.app.shell.folder.glob("recovery/*"))

    def _wait(self):
        """As a user would, it stops work that goes on and on."""
        jobs = self.app.shell.jobs
        self.app.wait_until(lambda: not jobs.busy or any(job.elapsed > 2 for job in jobs.jobs))
        if jobs.busy:
            self._trigger(self.window.commands.stop)

    def _launch_again(self):
        # A new window styles every widget anew, those of the closed windows too.
        self.window.takeCentralWidget().deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self._sit_at(self._launch())

    def _sit_at(self, app):
        self.app, self.window, shell = app, app.window, app.shell
        self._workspace = self._as_opened = self._own = None
        self.window.resize(1280, 720)
        shell.ask_open_path = lambda *_: self.random.choice([*self.files, None])
        shell.ask_folder = lambda *_: self.random.choice([app.folder, None])
        del self.window.document.ask
        answering = QTimer(self.window, interval=20)
        answering.timeout.connect(self._answer_dialog)
        answering.start()
        shell.opened.connect(self._follow_opening)
        start, close = shell.lab.start, shell.lab.close_lesson

        def start_lab(*arguments, **named):
            self._check_lessons(shell.lab.notebook.lessons)
            start(*arguments, **named)

        def close_lesson():
            self._check_lessons([shell.lab.lesson])
            close()

        shell.lab.start, shell.lab.close_lesson = start_lab, close_lesson

    def _save_path(self, _window, _title, _folder, _name, types):
        suffix = self.random.choice(types)[1]
        taken = [path for path in self.files if path.suffix == suffix]
        if taken and self.random.random() < 0.4:
            path = self.random.choice([*taken, None])
        else:
            self.files.append(path := self.app.folder / f"saved{len(self.files)}{suffix}")
        self.log.append(f"save as {path and path.name}")
        return path

    def _answer(self, _window, _title, text, answers, _names=None):
        answer = self.random.choice(answers)
        self.log.append(f"answer {answer.name} to {text!r}")
        self._discarding = answer == Answer.Discard
        if answer == Answer.Yes:
            self.ledger.allow(next(path for path in self.files if f"'{path.name}'" in text))
        return answer

    def _answer_dialog(self):
        """Any that the window opens, but nothing goes to a real printer."""
        # A menu that opens late runs an event loop of its own, inside any wait.
        if (popup := QApplication.activePopupWidget()) is not None:
            popup.close()
        elif (dialog := QApplication.activeModalWidget()) is not None:
            accepted = not isinstance(dialog, QPrintDialog) and self.random.random() < 0.7
            self.log.append(f"{'accept' if accepted else 'cancel'} {dialog.windowTitle()!r}")
            dialog.accept() if accepted else dialog.reject()

    def _check_files(self):
        """A project's file is the window's own, unless it holds a rival's work that was not opened."""
        shell, path = self.app.shell, self.window.document.path
        if shell.is_open and self._rivals.get(path) == shell.project.notes:
            del self._rivals[path]
        for changed in self.ledger.check_files({path, self._own} - self._rivals.keys()):
            self._rivals.pop(changed, None)
        self._own = path if path is not None or not shell.jobs.writing else self._own

    def _check_table(self):
        self._check_files()
        if self._workspace and not self._discarding and summary(self._workspace) != self._as_opened:
            self.ledger.check_stored(self._workspace)

    def _check_lessons(self, lessons):
        self._check_files()
        if not self._discarding:
            self.ledger.check_lessons(lessons)

    def _follow_opening(self):
        self._check_table()
        self._workspace = self.app.shell.workspace if self.app.shell.is_open else None
        self._as_opened = self._workspace and summary(self._workspace)

    def _keep_or_leave(self):
        commands = self.window.commands
        moves = {
            lambda: self._trigger(commands.save): 4,
            lambda: self._trigger(commands.save_as): 2,
            lambda: self._trigger(commands.close): 1,
            self._open_saved: 3,
            self._write_notes: 5,
            self._paint: 2,
            self._save_as_rival: 2,
            self._quit_and_launch: 2,
            self._crash_and_recover: 2,
        }
        self.random.choices(list(moves), list(moves.values()))[0]()

    def _open_saved(self):
        path = self.random.choice([p for p in self.files if p.suffix in (".lion", ".lesson")] or self.tables)
        self.log.append(f"open {path.name}")
        self.window.opener.open_path(path)

    def _write_notes(self):
        if not self.app.shell.is_open:
            self.app.open_file(self.random.choice(self.tables))
        if self.app.shell.is_open:
            self.log.append("write notes")
            self.app.shell.commit("Notes", self.app.project.replace(notes=f"step {len(self.log)}"))

    def _paint(self):
        self.app.shell.go_to(PageId.LAB)
        QApplication.processEvents()
        self.app.wait_until(lambda: not ((stage := self._stage()) and stage.preparing))
        if (stage := self._stage()) and stage.isVisible():
            assert stage.updatesEnabled()
            stage.brush.buttons["Paint"].click()
            self._drag(stage.cards[0].picture)

    def _stage(self):
        """Homework takes its place on the Lab's page."""
        shell = self.app.shell
        return self.window.page.stage if shell.lab_showing and not shell.homework_showing else None

    def _save_as_rival(self):
        """Another window changes the project's file."""
        path = self.window.document.path
        if path is not None and not self.app.shell.jobs.writing and (work := load_work(path)).workspace:
            self._check_files()
            self.log.append(notes := f"rival {len(self.log)}")
            work.workspace.commit("Notes", work.workspace.project.replace(notes=notes))
            save_work(work.workspace, work.notebook, work.in_lab, path)
            self.ledger.allow(path)
            self._check_files()
            self._rivals[path] = notes

    def _quit(self):
        self.log.append("quit")
        jobs, promised = self.app.shell.jobs, [job for job in self.app.shell.jobs.jobs if job.writes]
        self.window.close()
        for _ in range(4):  # It may wait for a file, ask, save, and only then close.
            self.app.wait_until(lambda: not jobs.writing)
            QApplication.processEvents()
        if self.window.isVisible():
            return False
        assert not any(job.ctx.cancelled for job in promised), "a file was not written"
        self._check_table()
        self._check_lessons(self.app.shell.lab.notebook.lessons)
        return True

    def _quit_and_launch(self):
        if self._quit():
            self._launch_again()
            assert not self.window.banner.texts
            self._open_saved()

    def _crash_and_recover(self):
        """The crash comes once the copy for recovery has been written."""
        shell, document = self.app.shell, self.window.document
        shell.jobs.stop()
        self.app.settle()
        if not document.modified:
            return
        self.log.append("crash")
        if document.autosave.timer.isActive():
            document.autosave.timer.start(0)
            self.app.wait_until(lambda: not document.autosave.timer.isActive())
            self.app.settle()
        before = self._all_work()
        self.app.crash()
        if self.random.random() < 0.5:
            self._save_as_rival()
        self._launch_again()
        self.app.click("Recover")
        self._as_opened = None
        assert self._all_work() == before and self.window.isWindowModified()

    def _all_work(self):
        shell = self.app.shell
        return shell.is_open and summary(shell.workspace), [each.work for each in shell.lab.notebook.lessons]

    def _note(self, verb, widget, detail=""):
        self.log.append(f"{verb} {type(widget).__name__} {widget.accessibleName()!r} {detail}")

    def _turn_page(self):
        if not self.app.shell.is_open:
            self.window.opener.open_path(self.random.choice(self.tables))
        page = self.random.choice(list(PageId))
        self.log.append(f"go to {page.value}")
        self.app.shell.go_to(page)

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
