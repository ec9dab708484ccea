"""The process-wide settings that keep a window with workers alive and fluid."""

import signal
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import cast

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication

from lionworkbench.core.context import Context
from lionworkbench.core.plugins import load_plugins
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.launch.garbage import Collector
from lionworkbench.gui.launch.preloading import Preloader, wait_while
from lionworkbench.gui.window.main_window import NAME, MainWindow
from lionworkbench.io.saving.atomic import remove_partial_files
from lionworkbench.numerics.kernels import warm_up

# How long a worker may keep the interpreter lock from a repaint, in seconds.
_SWITCH_INTERVAL = 0.001


def application() -> QApplication:
    app = cast(QApplication, QApplication.instance() or QApplication(sys.argv[:1]))
    app.setApplicationName(NAME)
    # Wayland finds the icon by this name.
    app.setDesktopFileName("lionworkbench")
    return app


@contextmanager
def sharing_the_interpreter() -> Iterator[Collector]:
    collector, interval = Collector(), sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield collector
    finally:
        sys.setswitchinterval(interval)
        collector.close()


def _tidy(folders: list[Path], ctx: Context) -> None:
    for folder in folders:
        ctx.check()
        remove_partial_files(folder)


@contextmanager
def running_window(folder: Path) -> Iterator[MainWindow]:
    """A window on screen that shows unexpected errors, and whose workers have all ended afterwards."""
    with sharing_the_interpreter() as collector:
        window, usual_hook = MainWindow(folder), sys.excepthook
        shown: tuple[Callable[[], object], int] | None = None

        def release_table() -> None:
            nonlocal shown
            if shown is not None:
                collector.release_soon(*shown)
            data = window.shell.project.table.reading.data if window.shell.is_open else None
            shown = None if data is None else (weakref.ref(data), sum(each.nbytes for each in data.arrays))

        def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
            if isinstance(error, KeyboardInterrupt):
                window.close()
            else:
                usual_hook(kind, error, trace)
                window.shell.failed.emit(error)

        def load_kernels(ctx: Context) -> None:
            warm_up(ctx, partial(wait_while, lambda: window.shell.comparison.running, ctx))

        def prepare() -> None:
            # With no title, the status bar shows it only once it says that it is compiling.
            window.shell.jobs.submit(Lane.WARM_UP, "", load_kernels)
            window.shell.jobs.submit(Lane.AUTOSAVE, "", lambda ctx: load_plugins())
            window.shell.jobs.submit(Lane.AUTOSAVE, "", partial(_tidy, window.shell.save_folders))
            Preloader(window.shell.jobs)

        def keep_and_end() -> None:
            window.document.autosave.keep_now()
            signal.raise_signal(signal.SIGTERM)

        def terminated(*_: object) -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            QTimer.singleShot(0, window, keep_and_end)

        sys.excepthook = report
        # A desktop without a session manager logs out by this signal.
        usual_handler = signal.signal(signal.SIGTERM, terminated)
        application().commitDataRequest.connect(window.end_session, Qt.ConnectionType.DirectConnection)
        window.shell.opened.connect(release_table)
        window.show()
        QTimer.singleShot(100, window, prepare)
        try:
            yield window
        finally:
            signal.signal(signal.SIGTERM, usual_handler)
            if window.isVisible():  # The program is ending without the user's leave.
                window.document.autosave.keep_now()
            window.hide()
            window.shell.jobs.close()
            sys.excepthook = usual_hook
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
