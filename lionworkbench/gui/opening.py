"""Opens tables. Until one has been read in full, the work that is open stays."""

from pathlib import Path

from lionworkbench.core.context import Context
from lionworkbench.gui.jobs import Lane
from lionworkbench.gui.shell import Shell
from lionworkbench.gui.widgets.table_view import TABLE_TYPES
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.samples import Sample
from lionworkbench.io.source import Source
from lionworkbench.io.writing import write_dataset
from lionworkbench.project.edits import SetRole
from lionworkbench.project.project import Project
from lionworkbench.project.table import ProjectTable
from lionworkbench.project.workspace import Workspace

TABLE_FILTER = "Tables (*.csv *.tsv *.txt *.data *.dat *.tab *.arff *.xlsx *.xls *.ods *.gz);;All files (*)"


class Opener:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def browse(self) -> None:
        if path := self._shell.ask_open_path("Open", TABLE_FILTER):
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        self.open_source(Source.from_path(path))

    def open_sample(self, sample: Sample) -> None:
        self.open_source(sample.source, target=sample.target)

    def open_source(self, source: Source, options: ReadOptions | None = None, *, target: str = "") -> None:
        def read(ctx: Context) -> Workspace:
            table = ProjectTable.open(source, options or ReadOptions(), ctx)
            if target and (table.data.target is None or table.data.target.name != target):
                table = table.edited(SetRole(target, "target"))
            return Workspace(Project.start(table))

        self._shell.jobs.submit(Lane.FILES, f"Opening {source.name}", read, self._shell.open, slot="open")


def save_table(shell: Shell) -> None:
    """Saves the table as it is understood."""
    data, stem = shell.project.data, Path(shell.project.table.source.name).stem
    shell.save_as(
        "Save the table", f"{stem} clean", TABLE_TYPES, lambda path, ctx: write_dataset(path, data, ctx)
    )
