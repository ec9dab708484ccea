"""The process-wide settings that keep a window with workers alive and fluid."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import cast

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from lionworkbench.gui.jobs import Lane
from lionworkbench.gui.window import NAME, MainWindow
from lionworkbench.numerics.kernels import warm_up

# How long a worker may keep the interpreter lock from a repaint, in seconds.
_SWITCH_INTERVAL = 0.001


def application() -> QApplication:
    app = cast(QApplication, QApplication.instance() or QApplication(sys.argv[:1]))
    app.setApplicationName(NAME)
    return app


@contextmanager
def sharing_the_interpreter() -> Iterator[None]:
    """Collects garbage on the GUI thread alone: a worker that collects a widget crashes Qt."""
    collector, interval = GarbageCollector(), sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield
    finally:
        collector.timer.stop()
        sys.setswitchinterval(interval)
        gc.collect()
        gc.enable()


@contextmanager
def running_window(folder: Path) -> Iterator[MainWindow]:
    """A window on screen that shows unexpected errors, and whose workers have all ended afterwards."""
    with sharing_the_interpreter():
        window, usual_hook = MainWindow(folder), sys.excepthook

        def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
            if isinstance(error, KeyboardInterrupt):
                window.close()
            else:
                usual_hook(kind, error, trace)
                window.shell.failed.emit(error)

        def prepare() -> None:
            # With no title, the status bar shows it only once it says that it is compiling.
            window.shell.jobs.submit(Lane.WARM_UP, "", warm_up)

        sys.excepthook = report
        window.show()
        QTimer.singleShot(100, window, prepare)
        try:
            yield window
        finally:
            window.hide()
            window.shell.jobs.close()
            sys.excepthook = usual_hook
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
