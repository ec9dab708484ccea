"""Deletes what the window no longer shows, a page in each frame: all at once, they would stall it."""

from functools import partial

import shiboken6
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from lionworkbench.gui.jobs.runner import JobRunner, Lane
from lionworkbench.gui.pages.page import Page


def dismantle(view: QWidget, pages: list[Page], jobs: JobRunner) -> None:
    """For a hidden view. No job's result reaches it meanwhile, since steps go first."""
    for timer in view.findChildren(QTimer):
        timer.stop()
    for part in (*pages, view):
        jobs.after_painting(part, partial(_delete, part, jobs))


def _delete(part: QWidget, jobs: JobRunner) -> None:
    held = [part, *part.findChildren(QObject)]
    part.deleteLater()
    jobs.after_painting(jobs, partial(_empty, held, jobs))


def _empty(deleted: list[QObject], jobs: JobRunner) -> None:
    """Their attributes refer to each other, and would keep the table until all garbage is looked through."""
    # Saving outlasts the page that asked for it, and may still read from it.
    if any(job.lane is Lane.FILES for job in jobs.jobs):
        return
    for each in deleted:
        if type(each).__module__.startswith("lionworkbench.") and not shiboken6.isValid(each):
            vars(each).clear()
