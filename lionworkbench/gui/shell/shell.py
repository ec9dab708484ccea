"""What the window gives its pages. Pages know this object, and never each other."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QStandardPaths, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from lionworkbench.core.context import Context
from lionworkbench.gui.jobs.autopilot import AutopilotRun, with_autopilot
from lionworkbench.gui.jobs.comparison import Comparison
from lionworkbench.gui.jobs.runner import JobRunner, Lane
from lionworkbench.gui.shell.homework_desk import HomeworkDesk
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.save_dialog import FileTypes as FileTypes
from lionworkbench.gui.shell.save_dialog import choose_destination
from lionworkbench.io.saving.file_kinds import check_replaceable
from lionworkbench.lab.desk import Desk
from lionworkbench.lab.homework.assignment import Assignment, HandIn
from lionworkbench.lab.homework.files import load_homework
from lionworkbench.lab.lesson import Lesson
from lionworkbench.lab.lesson_file import SUFFIX as LESSON_SUFFIX
from lionworkbench.lab.lesson_file import read_lesson, write_lesson
from lionworkbench.lab.notebook import Notebook
from lionworkbench.project.files.project_file import save_work
from lionworkbench.project.project import Project
from lionworkbench.project.separate_test import with_changed_table
from lionworkbench.project.workspace import WorkSnapshot, Workspace
from lionworkbench.storage.container import stamp_of
from lionworkbench.tables.built_table import BuiltTable
from lionworkbench.tables.edit import Edit

_MOST_SAVE_FOLDERS = 4


@dataclass(frozen=True)
class Unsaved:
    """All of the work at one moment, for a worker to save."""

    snapshot: WorkSnapshot | None
    notebook: Notebook
    in_lab: bool

    def save(self, path: Path, ctx: Context, over: str | None = None) -> str:
        return save_work(self.snapshot, self.notebook, self.in_lab, path, ctx, over)


class Shell(QObject):
    opened = Signal()
    """Another workspace has taken the place of the last."""
    changed = Signal()
    """The project, its results or the picked rows have changed."""
    lab_changed = Signal()
    page_wanted = Signal(PageId)
    model_wanted = Signal(int)
    """The Models page is to show the model with this key."""
    call_list_wanted = Signal()
    predictions_wanted = Signal()
    """The Predict page is to show the ranked list."""
    weak_spots_wanted = Signal()
    """The Evaluate page is to show where the model fails."""
    start_wanted = Signal()
    """The start screen is to take the place of the Lab, while no table is open."""
    source_wanted = Signal(object, str)
    """A table that was made in the window is to be opened, with this target."""
    import_options_wanted = Signal()
    lesson_close_wanted = Signal()
    write_failed = Signal()
    """A file was not written, through an error or Stop."""
    failed = Signal(object)
    told = Signal(str)
    """A passing word for the status bar."""

    def __init__(self, folder: Path, window: QWidget) -> None:
        """`folder` is where this user's settings are kept."""
        super().__init__(window)
        self.folder, self.window = folder, window
        self.settings = QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat, self)
        self.jobs = JobRunner(self)
        self.jobs.failed.connect(self.failed)
        self.comparison = Comparison(self.jobs, self)
        self.comparison.changed.connect(self.changed)
        self.autopilot = AutopilotRun(self.jobs, self)
        self.autopilot.changed.connect(self.changed)
        self.autopilot.completed.connect(
            lambda: self.comparison.running or self.comparison.start(self.workspace)
        )
        self._workspace: Workspace | None = None
        self.lab = Desk(self.lab_changed.emit)
        self.lab_showing = False
        self.homework = HomeworkDesk(folder / "homework", self)
        self.homework.failed.connect(self.failed)
        self.homework.turned.connect(self.lab_changed)

    @property
    def is_open(self) -> bool:
        return self._workspace is not None

    @property
    def workspace(self) -> Workspace:
        assert self._workspace is not None, "Pages that need a table exist only while one is open."
        return self._workspace

    @property
    def project(self) -> Project:
        return self.workspace.project

    @property
    def history(self) -> Desk | Workspace | None:
        """What Undo and Redo act on."""
        if self.homework_showing:
            return None
        return self.lab if self.lab_showing else self._workspace

    @property
    def homework_showing(self) -> bool:
        return self.lab_showing and self.homework.showing

    @property
    def save_folders(self) -> list[Path]:
        """Where files were saved last, the latest first."""
        names = self.settings.value("save_folders", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    @property
    def _input_files(self) -> tuple[Path, ...]:
        return self.project.input_files if self.is_open else ()

    def finish_typing(self) -> None:
        """A value that is still being typed counts: its editor commits on losing the focus."""
        if (editor := self.window.focusWidget()) and editor.hasFocus():
            editor.clearFocus()
            editor.setFocus()

    def unsaved(self) -> Unsaved:
        snapshot = None if self._workspace is None else self._workspace.snapshot()
        return Unsaved(snapshot, self.lab.notebook, self.lab_showing)

    def open_lesson(self, path: Path) -> None:
        self.jobs.submit(Lane.FILES, f"Opening {path.name}", lambda _: read_lesson(path), self.show_lesson)

    def open_homework(self, path: Path) -> None:
        def done(found: tuple[str | None, Assignment | HandIn]) -> None:
            self.finish_typing()
            self.homework.open(found[1], path.absolute(), found[0])
            self.go_to(PageId.LAB)

        title = f"Opening {path.name}"
        self.jobs.submit(Lane.FILES, title, lambda ctx: (stamp_of(path), load_homework(path, ctx)), done)

    def save_lesson(self, then: Callable[[], object] = lambda: None) -> None:
        """Asks where to save the open lesson, which is one of the user's own."""
        lesson = self.lab.lesson
        notes = lesson.notes
        assert notes is not None

        def done(_: object) -> None:
            self.lab.note_in_file(lesson)
            then()

        if path := self.ask_save_path("Save the lesson", notes.title, (("Lesson", LESSON_SUFFIX),)):
            self.write(path, lambda path, _: write_lesson(path, notes, lesson.scene, lesson.dig), done)

    def show_lesson(self, lesson: Lesson) -> None:
        self.homework.show(False)
        self.lab.open(lesson)
        self.go_to(PageId.LAB)

    def open(self, workspace: Workspace | None) -> None:
        self.homework.show(False)
        self.autopilot.drop()
        self.jobs.stop(Lane.TRAINING)
        self.jobs.stop(Lane.PREVIEW)
        self._workspace = workspace
        if workspace is not None:
            workspace.on_change = self.changed.emit
        self.opened.emit()

    def commit(self, label: str, project: Project) -> None:
        self.workspace.commit(label, project)

    def edit_table(self, *edits: Edit, label: str = "") -> None:
        """Applies edits on a worker, as one step of the undo history."""
        self.change_table(label or edits[0].label, lambda table, ctx: table.edited(*edits, ctx=ctx))

    def change_table(
        self, label: str, change: Callable[[BuiltTable, Context], BuiltTable], slot: object = None
    ) -> None:
        self.change(
            label, lambda project, ctx: with_changed_table(project, change(project.table, ctx), ctx), slot
        )

    def change(self, label: str, change: Callable[[Project, Context], Project], slot: object = None) -> None:
        """Runs `change` on a worker, and again if the project has become another in the meantime."""
        workspace, base = self.workspace, self.project

        def done(project: Project) -> None:
            if workspace is not self._workspace:
                return
            if workspace.project is base:
                workspace.commit(label, project)
            else:
                self.change(label, change, slot)

        def refused(error: Exception) -> None:
            # The control that asked for the edit goes back to showing what holds.
            self.changed.emit()
            self.failed.emit(error)

        self.jobs.submit(
            Lane.FILES,
            label,
            lambda ctx: change(base, ctx).examined(ctx),
            done,
            on_error=refused,
            on_stopped=self.changed.emit,
            slot=slot,
        )

    def go_to(self, page: PageId) -> None:
        self.page_wanted.emit(page)

    def link_to(self, page: PageId) -> tuple[str, Callable[[], object]]:
        """The text and the action of a button that goes there."""
        return f"Go to {page.title}", lambda: self.go_to(page)

    def why_not_run(self, needs_models: bool = True) -> str | None:
        if not self.is_open:
            return "Open a table first."
        if self.comparison.running:
            return "The models are being compared now."
        if self.autopilot.model_key is not None:
            return "Autopilot is running."
        lacking = needs_models and not self.project.models
        return self.project.obstacle() or ("Add a model on the Models page." if lacking else None)

    def run(self) -> None:
        """Compares the models that have no current result, and shows the comparison."""
        if self.why_not_run() is None:
            if not self.comparison.start(self.workspace):
                self.told.emit("Every result is up to date.")
            self.go_to(PageId.EVALUATE)

    def run_autopilot(self) -> None:
        """Finds a model on all the rows, makes it the chosen one, and then scores it beside the others."""
        if self.why_not_run(needs_models=False) is None:
            self.commit("Autopilot", project := with_autopilot(self.project))
            assert project.chosen_model is not None
            self.autopilot.start(self.workspace, project.chosen_model)
            self.go_to(PageId.MODELS)
            self.model_wanted.emit(project.chosen_model.key)

    def ask_open_path(self, title: str, name_filter: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self.window, title, self._last_folder(), name_filter)
        return self._remember(name)

    def ask_folder(self, title: str) -> Path | None:
        return self._remember(QFileDialog.getExistingDirectory(self.window, title, self._last_folder()))

    def ask_save_path(self, title: str, stem: str, types: FileTypes) -> Path | None:
        """The path ends in one of the types' suffixes."""
        path = choose_destination(self.window, title, self._last_folder(), stem, types, self._input_files)
        return path and self._remember(str(path))

    def save_as(
        self, title: str, stem: str, types: FileTypes, write: Callable[[Path, Context], object]
    ) -> None:
        """Asks where, and then calls `write` on a worker."""
        if path := self.ask_save_path(title, stem, types):
            self.write(path, write)

    def write(
        self,
        path: Path,
        write: Callable[[Path, Context], Any],
        on_done: Callable[[Any], object] = lambda _: None,
        *,
        on_error: Callable[[Exception], object] | None = None,
        on_progress: Callable[[Context], object] | None = None,
    ) -> None:
        """Every file that the user asks for is written through here, so that quitting waits for it."""
        inputs = self._input_files
        folders = dict.fromkeys((path.absolute().parent, *self.save_folders))
        self.settings.setValue("save_folders", list(map(str, folders))[:_MOST_SAVE_FOLDERS])
        # At once, since this is for the launch after a save that was killed.
        self.settings.sync()

        def work(ctx: Context) -> Any:
            check_replaceable(path, None, inputs)
            return write(path, ctx)

        def done(result: Any) -> None:
            self.told.emit(f"Saved {path.name}.")
            on_done(result)

        def failed(error: Exception) -> None:
            self.write_failed.emit()
            (on_error or self.failed.emit)(error)

        self.jobs.submit(
            Lane.FILES,
            f"Saving {path.name}",
            work,
            done,
            on_error=failed,
            on_progress=on_progress,
            on_stopped=self.write_failed.emit,
            writes=True,
        )

    def _last_folder(self) -> str:
        # From the Start menu or the Finder, the working folder is the program's or the system's.
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        return str(self.settings.value("folder", "" if sys.platform == "linux" else documents))

    def _remember(self, name: str) -> Path | None:
        if name:
            self.settings.setValue("folder", str(Path(name).parent))
        return Path(name) if name else None
