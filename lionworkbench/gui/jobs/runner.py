"""The only owner of QThreads.

A job closes over immutable inputs and never touches a widget. Its callbacks run on the GUI
thread, from a timer that polls it, so a fast worker cannot flood the event queue.
"""

import time
import traceback
from collections import deque
from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any

import shiboken6
from PySide6.QtCore import QObject, QThread, QTimer, Signal

from lionworkbench.core.context import Context
from lionworkbench.core.errors import Cancelled, WorkbenchError
from lionworkbench.gui.jobs.giving_way import Heartbeat, NextFrame, YieldingContext

_POLL_MILLISECONDS = 33
# Some systems give threads a small stack, and LAPACK and the compiler need a large one.
_STACK_BYTES = 16 * 2**20


class Lane(Enum):
    FILES = "files"
    TRAINING = "training"
    PREVIEW = "preview"
    WARM_UP = "warm-up"
    AUTOSAVE = "autosave"


# The user did not ask for these, so Stop leaves them alone.
_UNASKED = (Lane.WARM_UP, Lane.AUTOSAVE)
# One slow preview must not hold up every other view.
_WIDTH = {Lane.PREVIEW: 3}
# Quick jobs take turns, since a repaint must win the interpreter lock from each that runs.
_QUICK_SECONDS = 0.15
# Once showing results has taken this long, the others wait until the window has painted.
_DELIVERY_SECONDS = 0.005


class Job:
    def __init__(self, lane: Lane, title: str, work: Callable[[Context], Any], ctx: Context) -> None:
        self.lane, self.title, self.work, self.ctx = lane, title, work, ctx
        self.owner: QObject | None = None
        self.slot: Hashable = None
        self.writes = False
        self.on_done: Callable[[Any], object] | None = None
        self.on_error: Callable[[Exception], object] | None = None
        self.on_progress: Callable[[Context], object] | None = None
        self.on_stopped: Callable[[], object] | None = None
        self.started: float | None = None

    @property
    def elapsed(self) -> float:
        return 0.0 if self.started is None else time.monotonic() - self.started

    @property
    def seconds_left(self) -> float | None:
        """None until there is enough progress to tell."""
        done = self.ctx.done
        return self.elapsed * (1 - done) / done if done > 0.02 and self.elapsed > 1.5 else None

    @property
    def orphaned(self) -> bool:
        return self.owner is not None and not shiboken6.isValid(self.owner)


class _Worker(QThread):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job
        self.result: Any = None
        self.error: BaseException | None = None
        self.setStackSize(_STACK_BYTES)

    def run(self) -> None:
        try:
            self.result = self.job.work(self.job.ctx)
        except (Exception, Cancelled) as error:
            # The frames' variables would keep whole tables alive for as long as the error is shown.
            traceback.clear_frames(error.__traceback__)
            self.error = error


class JobRunner(QObject):
    changed = Signal()
    """A job was submitted, made progress or ended."""
    failed = Signal(object)
    """The error of a job that has no `on_error`."""
    crashed = Signal(object)
    """Any job's error that is not the user's doing, whoever shows it."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._live: list[Job] = []
        self._workers: list[_Worker] = []
        self._steps: deque[tuple[QObject, Callable[[], object]]] = deque()
        self._closed = False
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._next_poll = NextFrame(self, self._poll)
        self._timer.timeout.connect(self._next_poll.ask)
        self._heartbeat = Heartbeat(self)

    def submit(
        self,
        lane: Lane,
        title: str,
        work: Callable[[Context], Any],
        on_done: Callable[[Any], object] | None = None,
        *,
        on_error: Callable[[Exception], object] | None = None,
        on_progress: Callable[[Context], object] | None = None,
        on_stopped: Callable[[], object] | None = None,
        owner: QObject | None = None,
        slot: Hashable = None,
        seed: int = 0,
        writes: bool = False,
    ) -> Job:
        """Runs `work(ctx)` on a worker. It ends in just one of done, error and stopped.

        A newer job with the same `slot` silently replaces it, and so does its `owner`'s deletion.
        """
        job = Job(lane, title, work, YieldingContext(seed, self._heartbeat))
        job.owner, job.slot, job.writes = owner, slot, writes
        job.on_done, job.on_error, job.on_progress, job.on_stopped = (
            on_done,
            on_error,
            on_progress,
            on_stopped,
        )
        if slot is not None:
            self.drop(slot)
        if not self._closed:
            self._live.append(job)
            self._wake()
            self._start_waiting()
            self.changed.emit()
        return job

    def after_painting(self, owner: QObject, step: Callable[[], object]) -> None:
        """For slow work of the GUI thread itself: each step gets a frame, unless its `owner` is deleted."""
        if not self._closed:
            self._steps.append((owner, step))
            self._wake()
            self._next_poll.ask()

    @property
    def jobs(self) -> tuple[Job, ...]:
        """Those that run or wait, the oldest first."""
        return tuple(self._live)

    @property
    def busy(self) -> bool:
        """Whether there is anything for Stop to stop."""
        return any(job.lane not in _UNASKED for job in self._live)

    @property
    def writing(self) -> bool:
        """Whether a file that the user has asked for is not written yet."""
        return any(job.writes for job in self._live)

    @property
    def idle(self) -> bool:
        """Whether every job, thread and step has ended."""
        return not self._live and not self._workers and not self._steps

    def stop(self, lane: Lane | None = None) -> None:
        """Ends the jobs now. Their threads unwind by themselves at their next check."""
        for job in self.jobs:
            if job.lane is lane or (lane is None and job.lane not in _UNASKED):
                self.cancel(job)

    def cancel(self, job: Job) -> None:
        if self._end(job) and job.on_stopped and not job.orphaned:
            job.on_stopped()
        self.changed.emit()

    def drop(self, slot: Hashable) -> None:
        for job in self.jobs:
            if job.slot == slot:
                self._end(job)

    def close(self) -> None:
        """Cancels everything and waits: a QThread that outlives the program aborts it."""
        self._closed = True
        self._timer.stop()
        self._heartbeat.stop()
        self._steps.clear()
        for job in self.jobs:
            self._end(job)
        for worker in self._workers:
            worker.wait()
        self._workers.clear()

    def _wake(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
            self._heartbeat.start()
            self._heartbeat.beat()

    def _end(self, job: Job) -> bool:
        if job not in self._live:
            return False
        self._live.remove(job)
        job.ctx.cancel()
        return True

    def _start_waiting(self) -> None:
        for job in self._live:
            running = [worker.job.elapsed for worker in self._workers if worker.job.lane is job.lane]
            has_room = len(running) < _WIDTH.get(job.lane, 1) and all(t > _QUICK_SECONDS for t in running)
            if job.started is None and has_room:
                job.started = time.monotonic()
                worker = _Worker(job)
                worker.finished.connect(self._next_poll.ask)
                self._workers.append(worker)
                worker.start()

    def _poll(self) -> None:
        if self._steps:
            owner, step = self._steps.popleft()
            if shiboken6.isValid(owner):
                step()
            self._next_poll.ask()
            return
        for job in self.jobs:
            if job.orphaned:
                self._end(job)
            elif job in self._live and job.started is not None and job.on_progress:
                job.on_progress(job.ctx)
        due = time.perf_counter() + _DELIVERY_SECONDS
        # One at a time, since a callback may open a dialog, whose event loop polls again.
        while worker := next((worker for worker in self._workers if worker.isFinished()), None):
            worker.wait()
            self._workers.remove(worker)
            self._deliver(worker)
            if time.perf_counter() > due:
                self._next_poll.ask()
                break
        self._start_waiting()
        if self.idle:
            self._timer.stop()
            self._heartbeat.stop()
        self.changed.emit()

    def _deliver(self, worker: _Worker) -> None:
        job = worker.job
        if isinstance(worker.error, Cancelled):
            self.cancel(job)
        elif job in self._live:
            self._live.remove(job)
            if isinstance(worker.error, Exception):
                if not isinstance(worker.error, WorkbenchError):
                    self.crashed.emit(worker.error)
                (job.on_error or self.failed.emit)(worker.error)
            elif job.on_done:
                job.on_done(worker.result)
