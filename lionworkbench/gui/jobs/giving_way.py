"""Workers, and the showing of their results, stand aside while the window is behind with its events.

Building or painting a page calls Qt thousands of times, and after many of those calls the GUI thread must
win the interpreter lock back. Beside a worker that runs Python, it would take three times as long.
"""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from lionworkbench.core.context import Context

_BEAT_MILLISECONDS = 10
# Past the second, the window is more likely waiting for a worker than working.
_BEHIND_SECONDS, _STUCK_SECONDS = 0.018, 0.15
_NAP_SECONDS = 0.004


class Heartbeat(QTimer):
    """Notes when the event loop last had its turn."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_BEAT_MILLISECONDS)
        self._latest = -_STUCK_SECONDS
        self.timeout.connect(self.beat)

    def beat(self) -> None:
        # A system may slow the timers of a program in the background, and that must not slow its work.
        if QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive:
            self._latest = time.perf_counter()

    def is_behind(self) -> bool:
        """Any thread may ask."""
        return _BEHIND_SECONDS < time.perf_counter() - self._latest < _STUCK_SECONDS


class YieldingContext(Context):
    """Waits for the window wherever the work listens for Stop."""

    def __init__(self, seed: int, heartbeat: Heartbeat) -> None:
        super().__init__(seed)
        self._window_is_behind = heartbeat.is_behind

    def check(self) -> None:
        while self._window_is_behind() and not self.cancelled:
            time.sleep(_NAP_SECONDS)
        super().check()


class NextFrame(QTimer):
    """Calls back once the window has listened and painted, so that two slow steps make no long stall."""

    def __init__(self, parent: QObject, then: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=0)
        self._then, self._turns = then, 0
        self.timeout.connect(self._turn)

    def ask(self) -> None:
        if not self.isActive():
            # One turn of the event loop for the events that wait, and one for the painting that they cause.
            self._turns = 2
            self.start()

    def _turn(self) -> None:
        self._turns -= 1
        if self._turns:
            self.start()
        else:
            self._then()
