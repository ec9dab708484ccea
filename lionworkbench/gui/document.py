"""The open work as a file: where it is saved, and whether it has changed since."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from lionworkbench.core.wording import quoted
from lionworkbench.gui.jobs import Lane
from lionworkbench.gui.recent import RecentFiles
from lionworkbench.gui.recovery import Autosave, Leftover
from lionworkbench.gui.shell import Shell
from lionworkbench.lab.notebook import Notebook
from lionworkbench.project.project_file import SUFFIX, Work
from lionworkbench.project.script import export_script
from lionworkbench.project.workspace import Snapshot, Workspace

Answer = QMessageBox.StandardButton
_LAB_WORK = "Lab work"


class Document(QObject):
    changed = Signal()
    """Its name or its modified mark may have changed."""

    def __init__(self, shell: Shell, window: QWidget) -> None:
        super().__init__(shell)
        self._shell, self._window = shell, window
        self.path: Path | None = None
        self.recent, self.autosave = RecentFiles(shell.settings), Autosave(shell)
        self._saved: Snapshot | None = None
        self._seen: Snapshot | None = None
        self._seen_in_lab: object = None
        self._asking, self._lab_too = False, True
        self._generation = 0
        """Rises whenever other work is opened."""
        shell.opened.connect(self._begin)
        shell.changed.connect(self._follow)
        shell.lab_changed.connect(self._follow_lab)

    @property
    def name(self) -> str:
        if self.path is not None:
            return self.path.name
        return self._shell.project.table.source.name if self._shell.is_open else _LAB_WORK

    @property
    def exists(self) -> bool:
        """Whether there is anything to save or close."""
        shell = self._shell
        return shell.is_open or self.path is not None or self.modified or not shell.lab.notebook.is_blank

    @property
    def modified(self) -> bool:
        return self._project_modified or bool(self._shell.lab.unsaved)

    @property
    def _project_modified(self) -> bool:
        return self._shell.is_open and not (self._saved and self._saved.matches(self._shell.workspace))

    def open(self, workspace: Workspace | None) -> None:
        """Puts another table in place of the present one, once that is saved or given up. The Lab stays."""
        self.leave(lambda: self._shell.open(workspace), lab_too=False)

    def open_work(self, work: Work, path: Path | None, recovered: Leftover | None = None) -> None:
        """Puts other work in place of the table and the Lab's, once they are saved or given up."""

        def replace() -> None:
            self._shell.open(work.workspace)
            self.path = path
            self._shell.lab.start(work.notebook, saved=recovered is None)
            if recovered is not None:
                self.autosave.adopt(recovered)
                self._saved = None
            if work.in_lab:
                self._shell.go_to("Lab")
            self.changed.emit()

        self.leave(replace)

    def close(self) -> None:
        self.open_work(Work(None, Notebook.blank(), False), None)

    def leave(self, then: Callable[[], object], *, lab_too: bool = True) -> None:
        """Calls `then` when no change would be lost by it, which may be after a save, or never."""
        if self._asking:
            return
        self._asking, self._lab_too = True, lab_too
        try:
            at_stake = self.modified if lab_too else self._project_modified
            answer = self.ask() if at_stake else Answer.Discard
        finally:
            self._asking = False
        if answer == Answer.Discard:
            then()
        elif answer == Answer.Save:
            # A result may arrive while the file is being written.
            self.save(lambda: self.leave(then, lab_too=lab_too))

    def ask(self) -> Answer:
        box = QMessageBox(self._window)
        box.setWindowTitle("Unsaved changes")
        box.setIcon(QMessageBox.Icon.Warning)
        box.setTextFormat(Qt.TextFormat.PlainText)
        subject = f"on {quoted(self.name)}" if self._project_modified else "in the Lab"
        box.setText(f"Save your work {subject} as a project?\nOtherwise the changes are lost.")
        if self._lab_too and (titles := [quoted(lesson.title) for lesson in self._shell.lab.unsaved]):
            box.setText(f"{box.text()}\n\nChanged in the Lab: {', '.join(titles)}.")
        box.setStandardButtons(Answer.Save | Answer.Discard | Answer.Cancel)
        box.setDefaultButton(Answer.Save)
        answer = Answer(box.exec())
        box.deleteLater()
        return answer

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self._write(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        types = (("LION Workbench project", SUFFIX),)
        if path := self._shell.ask_save_path("Save the project", Path(self.name).stem, types):
            self._write(path, then)

    def export_script(self) -> None:
        project, shell = self._shell.project, self._shell
        if path := shell.ask_save_path("Export a script", Path(self.name).stem, (("Python script", ".py"),)):
            shell.jobs.submit(
                Lane.FILES,
                f"Saving {path.name}",
                lambda ctx: export_script(project, path, ctx),
                lambda files: shell.told.emit(
                    f"Saved {path.name}, with {', '.join(file.name for file in files)} beside it."
                ),
            )

    def _write(self, path: Path, then: Callable[[], object]) -> None:
        shell, generation, lessons = self._shell, self._generation, self._shell.lab.notebook.lessons
        snapshot = shell.workspace.snapshot() if shell.is_open else None

        def done(_: object) -> None:
            self.recent.add(path)
            shell.told.emit(f"Saved {path.name}.")
            if self._generation == generation:
                self.path, self._saved, self._seen = path, snapshot, None
                shell.lab.note_saved(*lessons)
                shell.changed.emit()
                self._note_change()
                then()

        shell.jobs.submit(Lane.FILES, f"Saving {path.name}", shell.saver(path), done)

    def _begin(self) -> None:
        self._generation += 1
        self.path = None
        self._saved = self._seen = self._shell.workspace.snapshot() if self._shell.is_open else None
        self.autosave.forget()
        self._note_change()

    def _follow(self) -> None:
        if self._shell.is_open and not (self._seen and self._seen.matches(self._shell.workspace)):
            self._seen = self._shell.workspace.snapshot()
            self._note_change()

    def _follow_lab(self) -> None:
        """The Lab also reports each move of the pointer, which is no change."""
        state = [lesson.work for lesson in self._shell.lab.unsaved], self.exists
        if state != self._seen_in_lab:
            self._seen_in_lab = state
            self._note_change()

    def _note_change(self) -> None:
        if self.modified:
            self.autosave.schedule(self.name, self.path)
        else:
            self.autosave.forget()
        self.changed.emit()
