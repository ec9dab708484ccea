"""Imports the pages while the start screen shows, so that no first visit waits for an import."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer

from lionworkbench.core.context import Context
from lionworkbench.gui.jobs.runner import JobRunner, Lane
from lionworkbench.gui.pages.loading import page_type
from lionworkbench.gui.shell.page_id import PageId

_FIRST_PAGES = (PageId.DATA, PageId.EVALUATE)
_SLICE_SECONDS = 0.01
_WAIT_SECONDS = 0.05


class Preloader(QObject):
    """PySide makes a class when it is first named, which is not safe on two threads at once, and pyqtgraph
    names them all. So they are made here first, a few in each turn of the event loop."""

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__(jobs)
        self._jobs, self._classes = jobs, _qt_classes()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._make_classes)
        self._timer.start()

    def _make_classes(self) -> None:
        due = time.monotonic() + _SLICE_SECONDS
        if any(time.monotonic() > due for _ in self._classes):
            return
        self._timer.stop()
        self._jobs.submit(Lane.AUTOSAVE, "", partial(_import_pages, _FIRST_PAGES, None))
        self._jobs.submit(Lane.WARM_UP, "", partial(_import_pages, PageId, self._jobs))
        self._jobs.submit(Lane.WARM_UP, "", _read_lessons)


def wait_while(condition: Callable[[], bool], ctx: Context) -> None:
    """For a worker whose work nobody waits for."""
    while condition() and not ctx.cancelled:
        time.sleep(_WAIT_SECONDS)


def _qt_classes() -> Iterator[object]:
    return (getattr(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module))


def _read_lessons(_: Context) -> None:
    from lionworkbench.lab.lesson_file import bundled_lessons

    bundled_lessons()


def _import_pages(pages: Iterable[PageId], gives_way_to: JobRunner | None, ctx: Context) -> None:
    for page in pages:
        if gives_way_to is not None:
            wait_while(lambda: gives_way_to.busy, ctx)
        ctx.check()
        page_type(page)
