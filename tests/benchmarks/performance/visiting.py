"""Opens a table and visits every page and tab, in a process of its own. Each action's longest stall is
printed as a line of JSON."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QAbstractButton, QTabWidget

import lionworkbench as lw
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.widgets.tab_paths import open_path, tab_paths
from lionworkbench.io.source import Source
from lionworkbench.project.project import ModelEntry
from tests.benchmarks.performance.sessions import FRAME_MILLISECONDS, session, tell, wait_until

STARTS = ("Start", "Search", "Train", "Find segments", "Find rules", "Rank the table's rows")
PATIENCE_SECONDS = 3
"""Work that takes longer is stopped, unless later pages need its result."""
PAUSE_SECONDS = 0.1
FREEING_SECONDS = 2


class Pulse(QObject):
    """Asks for a repaint of the status bar in every frame, and notes the longest wait for one.

    The processor time of the window's thread in that wait tells its own work from a wait for the lock.
    """

    def __init__(self, window):
        super().__init__()
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS)
        self._timer.timeout.connect(window.status.update)
        self._timer.start()
        window.status.installEventFilter(self)
        self.restart()

    def restart(self):
        self.painted, self._worked = time.perf_counter(), time.thread_time()
        self.stall = self.work = 0.0

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.beat(time.perf_counter(), time.thread_time())
        return False

    def beat(self, now, worked):
        self.stall, self.work = max(self.stall, now - self.painted), max(self.work, worked - self._worked)
        self.painted, self._worked = now, worked


class Visitor:
    def __init__(self, app):
        self.app, self.window, self.shell = app, app.window, app.shell
        self.window.resize(1280, 720)
        _wait(PAUSE_SECONDS)
        self._pulse = Pulse(self.window)

    def do(self, page, name, action, patience=PATIENCE_SECONDS):
        """From the action until its result has been drawn."""
        self._pulse.restart()
        due = time.perf_counter() + patience
        action()
        stopped = False
        while True:
            _wait(PAUSE_SECONDS)
            if self.app.is_idle():
                break
            wait_until(lambda: self.app.is_idle() or time.perf_counter() > due)
            if not self.app.is_idle():
                stopped = True
                self.window.commands.stop.trigger()
                wait_until(self.app.is_idle)
        ended = time.perf_counter()
        wait_until(lambda: self._pulse.painted > ended)
        tell(page=page, name=name, stall=self._pulse.stall, work=self._pulse.work, stopped=stopped)

    def visit(self, page):
        self.do(page.title, "first visit", lambda: self.shell.go_to(page))
        tabs = next((each for each in self.window.page.findChildren(QTabWidget) if each.isVisible()), None)
        if tabs is None:
            self._press(page, "", STARTS)
            return
        for title, path in list(tab_paths(tabs)):
            self.do(page.title, title, lambda path=path: open_path(path))
            self._press(page, title, STARTS)
            for inner in path[-1][0].currentWidget().findChildren(QTabWidget):
                for part, way in list(tab_paths(inner)) if inner.isVisible() else ():
                    self.do(page.title, f"{title}, {part}", lambda way=way: open_path(way))

    def _press(self, page, place, texts):
        for button in self.window.page.findChildren(QAbstractButton):
            if button.isVisible() and button.isEnabled() and button.text() in texts:
                self.do(page.title, f"{place} ({button.text()})".strip(), button.click)
                return


def visit_all(path, target, new_rows, *specs):
    """With `specs`, those models are compared on a holdout, in place of the default comparison."""
    with session() as app:
        visitor, window, shell, forever = Visitor(app), app.window, app.shell, float("inf")
        source = Source.from_path(path)
        visitor.do("Start", "opening", lambda: window.opener.open_source(source, target=target), forever)
        if specs:
            models = tuple(ModelEntry(key, spec, lw.parse(spec)) for key, spec in enumerate(specs))
            app.choose(models=models, plan=lw.parse("holdout"))
        visitor.do("Evaluate", "Run", shell.run, forever)
        for page in PageId:
            if page is PageId.PREDICT:
                visitor.do(page.title, "first visit", lambda: shell.go_to(PageId.PREDICT), forever)
                visitor.do(page.title, "new rows", lambda: window.page.open_path(Path(new_rows)), forever)
            visitor.visit(page)
        lessons = window.page.lessons
        for row in range(1, lessons.count()):
            visitor.do("Lab", lessons.itemText(row), lambda row=row: _pick(lessons, row))
        visitor.do("Start", "closing", window.commands.close.trigger)
        visitor.do("Start", "freeing the table", lambda: _wait(FREEING_SECONDS))


def _wait(seconds):
    due = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > due)


def _pick(picker, row):
    picker.setCurrentIndex(row)
    picker.activated.emit(row)


if __name__ == "__main__":
    visit_all(*sys.argv[1:])
