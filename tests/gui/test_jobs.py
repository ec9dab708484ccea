import threading
from types import SimpleNamespace

import pytest
import shiboken6
from PySide6.QtCore import QObject

from lionworkbench import DataError
from lionworkbench.core.errors import Cancelled
from lionworkbench.gui.jobs.giving_way import YieldingContext
from lionworkbench.gui.jobs.runner import Lane


def until_stopped(ctx):
    while True:
        ctx.progress(0.5)
        threading.Event().wait(0.001)


def watched(jobs, work, lane=Lane.PREVIEW, **options):
    endings = []
    jobs.submit(
        lane,
        "work",
        work,
        lambda result: endings.append(("done", result)),
        on_error=lambda error: endings.append(("error", str(error))),
        on_stopped=lambda: endings.append(("stopped",)),
        **options,
    )
    return endings


def test_work_runs_on_a_worker_and_its_callback_on_the_gui_thread(jobs, qtbot):
    threads = []
    jobs.submit(
        Lane.FILES,
        "",
        lambda _: threading.get_ident(),
        lambda worker: threads.extend([worker, threading.get_ident()]),
    )
    qtbot.waitUntil(lambda: jobs.idle)
    assert threads[0] != threads[1] == threading.get_ident()


def test_each_job_ends_exactly_once(jobs, qtbot):
    def fail(_):
        raise DataError("no")

    done, failed = watched(jobs, lambda _: 7), watched(jobs, fail)
    running, queued = (watched(jobs, until_stopped, Lane.TRAINING) for _ in range(2))
    qtbot.waitUntil(lambda: bool(done and failed))
    jobs.stop()
    jobs.stop()
    qtbot.waitUntil(lambda: jobs.idle)
    assert (done, failed, running, queued) == (
        [("done", 7)],
        [("error", "no")],
        [("stopped",)],
        [("stopped",)],
    )


def test_stop_answers_at_once_even_if_the_worker_cannot(jobs, qtbot):
    release = threading.Event()
    endings = watched(jobs, lambda _: release.wait())
    jobs.stop()
    assert endings == [("stopped",)] and not jobs.busy and not jobs.idle
    release.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert endings == [("stopped",)]


def test_a_newer_request_replaces_only_its_own_older_one(jobs, qtbot):
    older, other = watched(jobs, until_stopped, slot="a"), watched(jobs, lambda _: "b", slot="b")
    newer = watched(jobs, lambda _: "a", slot="a")
    qtbot.waitUntil(lambda: jobs.idle)
    assert (older, other, newer) == ([], [("done", "b")], [("done", "a")])


def test_a_deleted_owner_hears_nothing(jobs, qtbot):
    owner = QObject()
    endings = watched(jobs, until_stopped, owner=owner)
    shiboken6.delete(owner)
    qtbot.waitUntil(lambda: jobs.idle)
    assert endings == []


def test_progress_is_polled(jobs, qtbot):
    seen = []
    watched(jobs, until_stopped, on_progress=lambda ctx: seen.append(ctx.done))
    qtbot.waitUntil(lambda: 0.5 in seen)
    assert jobs.busy


def test_stop_leaves_the_warm_up_alone(jobs):
    endings = watched(jobs, until_stopped, Lane.WARM_UP)
    jobs.stop()
    assert endings == [] and not jobs.busy and len(jobs.jobs) == 1


def test_closing_waits_and_takes_no_more_work(jobs):
    watched(jobs, until_stopped)
    jobs.close()
    watched(jobs, until_stopped)
    assert jobs.idle


def test_a_worker_waits_while_the_window_is_behind_but_still_hears_stop():
    behind = iter([True, True, False])
    ctx = YieldingContext(0, SimpleNamespace(is_behind=lambda: next(behind, True)))
    ctx.child("part").progress(0.5)
    assert next(behind, None) is None
    ctx.cancel()
    with pytest.raises(Cancelled):
        ctx.check()
