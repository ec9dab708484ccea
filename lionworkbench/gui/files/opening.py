"""Opens tables and projects. Until one has been read in full, the work that is open stays."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError, OptionsError
from lionworkbench.core.wording import quoted
from lionworkbench.gui.files.document import Document
from lionworkbench.gui.files.recovery import Leftover
from lionworkbench.gui.files.requests import ImportRequest, Purpose, ReloadRequest
from lionworkbench.gui.jobs.runner import Lane
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.table_view import TABLE_TYPES
from lionworkbench.io.address import Address, is_url
from lionworkbench.io.databases.extract import is_extract
from lionworkbench.io.guessing.assignment import EvidentTarget, Wishes
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.saving.writing import write_dataset
from lionworkbench.io.source import ENDINGS, Source
from lionworkbench.lab.homework.files import SUFFIXES as HOMEWORK_SUFFIXES
from lionworkbench.lab.lesson_file import SUFFIX as LESSON_SUFFIX
from lionworkbench.optimize.space import Input
from lionworkbench.optimize.study import Study
from lionworkbench.project.files.project_file import SUFFIX, StoredWork, load_work
from lionworkbench.project.further_tables import with_new_rows, with_other_table
from lionworkbench.project.project import Project
from lionworkbench.project.reloading import asks_first, reload_fetches, reloaded
from lionworkbench.project.sealed import seal_of, unsealed
from lionworkbench.project.separate_test import with_changed_table, with_test_file
from lionworkbench.project.workspace import Workspace
from lionworkbench.tables.applying import OTHER_TABLE
from lionworkbench.tables.built_table import BuiltTable
from lionworkbench.tables.samples import BASKET_SAMPLE, SAMPLES, Sample

TABLE_FILTER = f"Tables ({' '.join(f'*.{ending}' for ending in ENDINGS)} *.gz);;All files (*)"
_OWN_FILES = " ".join(f"*{suffix}" for suffix in (SUFFIX, LESSON_SUFFIX, *HOMEWORK_SUFFIXES))
_OPEN_FILTER = TABLE_FILTER.replace("Tables (", f"Tables, projects, lessons and homework ({_OWN_FILES} ")

_SLOT = "open"
_ADDING = {
    Purpose.OTHER: (with_other_table, PageId.DATA),
    Purpose.TEST: (with_test_file, PageId.EVALUATE),
    Purpose.NEW_ROWS: (with_new_rows, PageId.PREDICT),
}


class Opener(QObject):
    request_changed = Signal()
    """The import view or the reload view is to be shown, or to be closed."""

    def __init__(self, shell: Shell, document: Document) -> None:
        super().__init__(shell)
        self._shell, self.document = shell, document
        self.request: ImportRequest | ReloadRequest | None = None
        shell.import_options_wanted.connect(self.review)
        shell.source_wanted.connect(self.offer)
        shell.opened.connect(self._forget)
        shell.changed.connect(self._follow_change)

    def browse(self) -> None:
        if path := self._shell.ask_open_path("Open", _OPEN_FILTER):
            self.open_path(path)

    def browse_with_options(self) -> None:
        if path := self._shell.ask_open_path("Open with options", TABLE_FILTER):
            self._ask(ImportRequest(Source.from_path(path), ReadOptions()))

    def open_path(self, path: Path) -> None:
        if path.suffix.lower() == LESSON_SUFFIX:
            self._shell.open_lesson(path)
            return
        if path.suffix.lower() in HOMEWORK_SUFFIXES:
            self._shell.open_homework(path)
            return
        if path.suffix.lower() != SUFFIX:
            self.open_source(Source.from_path(path))
            return

        def done(work: StoredWork) -> None:
            self.document.recent.add(path)
            self.document.open_work(work, path.absolute(), read_again=partial(self.open_path, path))

        self._shell.jobs.submit(
            Lane.FILES, f"Opening {path.name}", partial(load_work, path), done, slot=_SLOT
        )

    def recover(self, leftover: Leftover) -> None:
        self._shell.jobs.submit(
            Lane.FILES,
            f"Recovering {leftover.name}",
            partial(load_work, leftover.file),
            lambda work: self.document.open_work(work, leftover.path, leftover),
            slot=_SLOT,
        )

    def connect_to_server(self) -> None:
        self._ask(ImportRequest(Source.at_server(Address()), ReadOptions(), allowed=False))

    def reload(self) -> None:
        """Reads the project's source again, and asks where it is if it has moved."""
        home = self._shell.project.table.home
        if home is not None and (home.path is None or home.path.is_file()):
            self._announce_reload(home)
        else:
            self.reload_from()

    def reload_from(self) -> None:
        name = quoted(self._shell.project.table.source.name)
        if path := self._shell.ask_open_path(f"Find the newer version of {name}", TABLE_FILTER):
            self._announce_reload(Source.from_path(path))

    def _announce_reload(self, source: Source) -> None:
        table = self._shell.project.table
        if fetches := reload_fetches(table, source):
            self._ask(ReloadRequest(source, table, fetches))
        else:
            self._reload(source, ())

    def confirm_reload(self, servers: Sequence[Address]) -> None:
        """`servers` are those of the request, with their passwords."""
        if isinstance(request := self.request, ReloadRequest):
            known = {address.with_password(""): address for address in servers}
            server = request.source.server
            self._reload(request.source if server is None else Source.at_server(known[server]), servers)

    def _reload(self, source: Source, servers: Sequence[Address]) -> None:
        shell, workspace, base = self._shell, self._shell.workspace, self._shell.project

        def done(project: Project) -> None:
            if not shell.is_open or shell.workspace is not workspace:
                return
            if workspace.project is not base:
                self._reload(source, servers)
                return
            if self.request is not None:
                self.dismiss()
            workspace.commit("Reload the data", project)
            if project.table.reading is base.table.reading:
                shell.told.emit(f"{source.name} has not changed.")
            else:
                shell.go_to(PageId.DATA)

        work = partial(reloaded, base, source, servers=servers)
        shell.jobs.submit(Lane.FILES, f"Reloading {source.name}", work, done, slot=_SLOT)

    def open_sample(self, sample: Sample) -> None:
        # To guess the encoding would take longer than to read the table.
        options = ReadOptions(encoding="utf_8")
        self.open_source(sample.source, options, target=sample.target, others=sample.other_sources)

    def plan_experiment(self) -> None:
        """Opens a project with an empty table, and two inputs of the user's own to start from."""

        def start(ctx: Context) -> Workspace:
            table = BuiltTable.open(Source.from_text("result\n", "New experiment"), ReadOptions(), ctx)
            study = Study(of_table=False, own_inputs=(Input("x1"), Input("x2")))
            return Workspace(Project.start(table).replace(study=study))

        def done(workspace: Workspace) -> None:
            self.document.open(workspace)
            if self._shell.is_open and self._shell.workspace is workspace:
                self._shell.go_to(PageId.OPTIMIZE)

        self._shell.jobs.submit(Lane.FILES, "Starting an experiment", start, done, slot=_SLOT)

    def paste(self) -> None:
        """Opens the cells on the clipboard, or the file that was copied."""
        held = QApplication.clipboard().mimeData()
        paths = [url.toLocalFile() for url in held.urls() if url.isLocalFile()] if held else []
        text = held.text() if held else ""
        if not paths and not text.strip():
            self._shell.failed.emit(DataError("The clipboard holds no table. Copy some cells first."))
            return
        if not paths and is_url(text) and "\n" not in text.strip():
            self._offer_url(text.strip())
            return
        if paths and paths[0].lower().endswith(SUFFIX):
            self.open_path(Path(paths[0]))
            return
        self.offer(Source.from_path(paths[0]) if paths else Source.from_text(text))

    def _offer_url(self, url: str) -> None:
        """As a table of one cell, its password would be saved with the project."""
        try:
            source = Source.from_path(url)
        except DataError as error:
            self._shell.failed.emit(error)
        else:
            self._ask(ImportRequest(source, ReadOptions(), allowed=source.server is None))

    def offer(self, source: Source, target: str = "") -> None:
        if self._shell.is_open:
            # A stray Ctrl+V must not cost the open work.
            self._ask(ImportRequest(source, ReadOptions()))
        else:
            self.open_source(source, target=target)

    def open_source(
        self,
        source: Source,
        options: ReadOptions | None = None,
        *,
        target: str = "",
        others: Mapping[str, Source] | None = None,
    ) -> None:
        """Without `options`, an ambiguous source goes to the import view first."""
        used = options or ReadOptions()

        def read(ctx: Context) -> Workspace:
            table = BuiltTable.open(source, used, ctx, Wishes(target) if target else EvidentTarget())
            for stem, other in (others or {}).items():
                related = BuiltTable.open(other, ReadOptions(), ctx.child(), OTHER_TABLE)
                table = table.with_other(stem, related)
            return Workspace(Project.start(table).examined(ctx))

        def done(workspace: Workspace) -> None:
            if options is None and (doubts := workspace.project.table.reading.doubts):
                self._ask(ImportRequest(source, used, doubts))
                return
            if source.path is not None and all(
                source != sample.source for sample in (*SAMPLES, BASKET_SAMPLE)
            ):
                self.document.recent.add(source.path)
            self.document.open(workspace)

        def failed(error: Exception) -> None:
            if isinstance(error, OptionsError):
                self._ask(ImportRequest(source, used, failure=str(error)))
            else:
                self._shell.failed.emit(error)

        self._shell.jobs.submit(Lane.FILES, f"Opening {source.name}", read, done, on_error=failed, slot=_SLOT)

    def review(self) -> None:
        """Shows the import view for the open table."""
        table = self._shell.project.table
        request = ImportRequest(table.source, table.options, table.reading.doubts, table=table)
        if is_extract(table.source):
            request.home, request.allowed = table.home, not asks_first(table.home, table.options)
        if table.source.raw is not None:
            self._ask(request)
            return

        def done(_: object) -> None:
            if self._shell.is_open and self._shell.project.table is table:
                self._ask(request)

        self._shell.jobs.submit(
            Lane.FILES, f"Checking {table.source.name}", table.check_source, done, slot=_SLOT
        )

    def accept(self) -> None:
        """Reads the whole source as the import view says. The view stays until that has worked."""
        if not isinstance(request := self.request, ImportRequest):
            return
        source, options, home = request.source, request.options, request.home if request.allowed else None

        def reread(project: Project, ctx: Context) -> Project:
            return with_changed_table(project, project.table.reread(options, ctx, home), ctx)

        if request.table is not None:
            self._shell.change("Change the import options", reread, _SLOT)
        elif request.purpose is Purpose.MAIN:
            self.open_source(source, options)
        else:
            self._add(source, options, request.purpose)

    def _add(self, source: Source, options: ReadOptions, purpose: Purpose) -> None:
        """Gives the open project a further table."""
        shell, base = self._shell, self._shell.project
        work, page = _ADDING[purpose]

        def done(project: Project) -> None:
            if shell.is_open and shell.project is base:
                shell.commit(f"Add {source.name}", project)
                shell.go_to(page)
            elif shell.is_open:
                self._add(source, options, purpose)

        def read(ctx: Context) -> Project:
            return work(base, source, ctx, options).examined(ctx)

        shell.jobs.submit(Lane.FILES, f"Opening {source.name}", read, done, slot=_SLOT)

    def dismiss(self) -> None:
        self._ask(None)

    def _ask(self, request: ImportRequest | ReloadRequest | None) -> None:
        self._shell.jobs.drop(_SLOT)
        self.request = request
        self.request_changed.emit()

    def _forget(self) -> None:
        self.request = None

    def _follow_change(self) -> None:
        old = self.request.table if self.request else None
        if old is not None and old is not self._shell.project.table:
            self.dismiss()


def save_table(shell: Shell) -> None:
    """Saves the table as it is understood. Sealed rows are part of it, and must not be lost."""
    table = shell.project.table

    def write(path: Path, ctx: Context) -> None:
        whole = table if seal_of(table) is None else unsealed(table, ctx.child())
        write_dataset(path, whole.data, ctx)

    shell.save_as("Save the table", f"{Path(table.source.name).stem} clean", TABLE_TYPES, write)
