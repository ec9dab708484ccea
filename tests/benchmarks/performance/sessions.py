"""Works the real window, in a process of its own, and prints each finding as a line of JSON."""

import json
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer

import lionworkbench as lw
from lionworkbench.gui.files.document import Answer
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.launch.runtime import application, running_window
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.project.project import ModelEntry
from lionworkbench.tables.edits.roles import SetRole

FRAME_MILLISECONDS = 16
STOP_MOMENTS = (0.3, 0.9, 2.2)
"""Seconds after the start. Each is a run of its own, so Stop meets several phases of the work."""


def wait_until(condition):
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(2, loop.quit)
        loop.exec()


def tell(**finding):
    print(json.dumps(finding), flush=True)


class Scroller(QObject):
    """Scrolls a table by a page in every frame, and notes when it is really painted."""

    def __init__(self, view):
        super().__init__()
        self._view, self._paints = view, []
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS)
        self._timer.timeout.connect(self._scroll)
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._paints.append(time.perf_counter())
        return False

    def start(self):
        self._paints = [time.perf_counter()]
        self._timer.start()

    def longest_stall(self):
        self._timer.stop()
        return float(np.diff([*self._paints, time.perf_counter()]).max())

    def _scroll(self):
        bar = self._view.verticalScrollBar()
        bar.setValue((bar.value() + bar.pageStep()) % bar.maximum())


class Session:
    def __init__(self, window):
        self.window, self.shell = window, window.shell
        window.document.ask = lambda: Answer.Discard

    def is_idle(self):
        """Whether every thread has ended, apart from the autosave's, which Stop leaves alone."""
        jobs = self.shell.jobs
        working = any(worker.job.lane is not Lane.AUTOSAVE for worker in jobs._workers)
        return not (jobs.busy or working or jobs._steps)

    def settle(self):
        wait_until(self.is_idle)
        self.window.repaint()

    def open(self, path):
        self.window.opener.open_path(Path(path))
        self.settle()

    def choose(self, **changes):
        self.shell.commit("Choose", self.shell.project.replace(**changes))

    def compare(self):
        self.shell.run()
        self.settle()
        assert all(result.usable for result in self.shell.workspace.runs.results(self.shell.project))

    def interrupt(self, start, moments=STOP_MOMENTS):
        """The longest stall in scrolling, and the longest wait from Stop until the worker has ended."""
        scroller, stalls, stops = Scroller(self.window.page.rows.table), [], []
        for moment in moments:
            scroller.start()
            due = time.perf_counter() + moment
            start()
            wait_until(lambda due=due: time.perf_counter() > due or self.is_idle())
            if running := not self.is_idle():
                self.window.commands.stop.trigger()
                wait_until(self.is_idle)
                stops.append(time.perf_counter() - due)
            stalls.append(scroller.longest_stall())
            if not running:
                break
        return {"stall": max(stalls), "stop": max(stops, default=None)}


@contextmanager
def session():
    application()
    with tempfile.TemporaryDirectory() as folder, running_window(Path(folder)) as window:
        errors, ready = [], time.perf_counter() + 0.3
        window.shell.failed.connect(errors.append)
        window.shell.jobs.crashed.connect(errors.append)
        wait_until(lambda: time.perf_counter() > ready and window.shell.jobs.idle)
        yield Session(window)
        assert not errors, errors


def learners(specs, *paths):
    """Each learner runs on the first table that it accepts, for classes if it can."""
    waiting = specs.split(";")
    with session() as app:
        for path in paths:
            if waiting:
                app.open(path)
                _interrupt_accepted(app, waiting)
            if any(lw.Task.CLASSIFICATION not in lw.parse(spec).accepts.tasks for spec in waiting):
                app.shell.edit_table(SetRole("class", "ignored"), SetRole("x1", "target"))
                app.settle()
                _interrupt_accepted(app, waiting)
    assert not waiting, f"No table suits {waiting}."


def _interrupt_accepted(app, waiting):
    shell, data = app.shell, app.shell.project.data
    accepted = [spec for spec in waiting if lw.parse(spec).objection(data) is None]
    if not accepted:
        return
    # The baseline goes first in any run, so it is got out of the way.
    app.choose(models=())
    shell.comparison.start(shell.workspace)
    app.settle()
    for spec in accepted:
        waiting.remove(spec)
        app.choose(models=(ModelEntry(0, spec, lw.parse(spec)),))
        found = app.interrupt(lambda: shell.comparison.start(shell.workspace))
        evaluation = shell.workspace.runs.results(shell.project)[0].evaluation
        assert not (evaluation and evaluation.failure), evaluation.failure
        tell(name=spec, rows=len(data), **found)


def loading(shown, loaded):
    with session() as app:
        started = time.perf_counter()
        app.open(loaded)
        moments = np.array([0.05, 0.3, 0.55]) * (time.perf_counter() - started)
        app.open(shown)
        ready = time.perf_counter() + 0.5
        wait_until(lambda: time.perf_counter() > ready)
        tell(**app.interrupt(lambda: app.window.opener.open_path(Path(loaded)), moments))


def scale(path):
    with session() as app:

        def forest():
            app.choose(models=(ModelEntry(0, "forest", lw.Forest()),), plan=lw.parse("holdout"))
            app.compare()

        def plots():
            app.shell.go_to(PageId.EXPLORE)
            for index in range(app.window.page.tabs.count()):
                app.window.page.tabs.setCurrentIndex(index)
                app.settle()

        stages = {
            "Load and check": lambda: app.open(path),
            "Rank": lambda: app.shell.go_to(PageId.RANK),
            "Forest": forest,
            "Plots": plots,
        }
        tell(name="Empty")
        for name, stage in stages.items():
            started = time.perf_counter()
            stage()
            app.settle()
            tell(name=name, seconds=time.perf_counter() - started)


def repetition(runs):
    import psutil

    with session() as app:
        app.window.centralWidget().sample_buttons["churn"].click()
        app.settle()
        for seed in range(int(runs)):
            app.choose(seed=seed, plan=lw.parse("holdout"))
            app.compare()
            tell(bytes=psutil.Process().memory_info().rss)


if __name__ == "__main__":
    {work.__name__: work for work in (learners, loading, scale, repetition)}[sys.argv[1]](*sys.argv[2:])
