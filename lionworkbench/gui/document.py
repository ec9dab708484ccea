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
from lionworkbench.project.project_file import SUFFIX, save_project
from lionworkbench.project.script import export_script
from lionworkbench.project.workspace import Snapshot, Workspace

Answer = QMessageBox.StandardButton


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
        self._asking = False
        shell.opened.connect(self._begin)
        shell.changed.connect(self._follow)

    @property
    def name(self) -> str:
        return self._shell.project.table.source.name if self.path is None else self.path.name

    @property
    def modified(self) -> bool:
        return self._shell.is_open and not (self._saved and self._saved.matches(self._shell.workspace))

    def open(self, workspace: Workspace | None, path: Path | None = None) -> None:
        """Puts other work in place of the present one, once that is saved or given up."""

        def replace() -> None:
            self._shell.open(workspace)
            self.path = path
            self.changed.emit()

        self.leave(replace)

    def recover(self, workspace: Workspace, leftover: Leftover) -> None:
        def replace() -> None:
            self._shell.open(workspace)
            self.autosave.adopt(leftover)
            self.path, self._saved = leftover.path, None
            self.changed.emit()

        self.leave(replace)

    def leave(self, then: Callable[[], object]) -> None:
        """Calls `then` when no change would be lost by it, which may be after a save, or never."""
        if self._asking:
            return
        self._asking = True
        try:
            answer = self.ask() if self.modified else Answer.Discard
        finally:
            self._asking = False
        if answer == Answer.Discard:
            then()
        elif answer == Answer.Save:
            # A result may arrive while the file is being written.
            self.save(lambda: self.leave(then))

    def ask(self) -> Answer:
        box = QMessageBox(self._window)
        box.setWindowTitle("Unsaved changes")
        box.setIcon(QMessageBox.Icon.Warning)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Save your work on {quoted(self.name)} as a project?\nOtherwise the changes are lost.")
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
        shell, workspace = self._shell, self._shell.workspace
        snapshot = workspace.snapshot()

        def done(_: object) -> None:
            self.recent.add(path)
            shell.told.emit(f"Saved {path.name}.")
            if shell.is_open and shell.workspace is workspace:
                self.path, self._saved, self._seen = path, snapshot, None
                shell.changed.emit()
                then()

        shell.jobs.submit(
            Lane.FILES, f"Saving {path.name}", lambda ctx: save_project(snapshot, path, ctx), done
        )

    def _begin(self) -> None:
        self.autosave.forget()
        self.path = None
        self._saved = self._seen = self._shell.workspace.snapshot() if self._shell.is_open else None

    def _follow(self) -> None:
        if not self._shell.is_open or (self._seen and self._seen.matches(self._shell.workspace)):
            return
        self._seen = self._shell.workspace.snapshot()
        if self.modified:
            self.autosave.schedule(self.name, self.path)
        else:
            self.autosave.forget()
        self.changed.emit()
