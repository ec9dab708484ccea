"""A project's table: how it was read, and the edits made to it since."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import Reading, load
from lionworkbench.io.source import Source
from lionworkbench.project.edits import Edit, ExcludeRows, RenameColumn
from lionworkbench.project.renaming import with_new_names


def digest(*parts: object) -> str:
    """A key that stands for these inputs."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class ProjectTable:
    source: Source
    options: ReadOptions
    """As the user set them; `reading.resolved` has the guesses filled in."""
    reading: Reading
    edits: tuple[Edit, ...]
    data: Dataset
    """The table after the edits."""
    key: str
    """Differs whenever `data` does."""
    rows_lost: tuple[int, ...] = ()
    """How many rows each edit left out."""
    dropped: tuple[str, ...] = ()
    """A sentence on each edit that the last replay had to give up."""

    @classmethod
    def open(cls, source: Source, options: ReadOptions, ctx: Context) -> "ProjectTable":
        reading = load(source, options, ctx.child(share=0.9))
        return cls(source, options, reading, (), reading.data, content_key(reading.data, ctx))

    def edited(self, *edits: Edit, ctx: Context | None = None) -> "ProjectTable":
        table, ctx = self, ctx or Context()
        for edit in edits:
            data = edit.apply(table.data, ctx.child(share=1 / len(edits)))
            table = replace(
                table,
                edits=(*table.edits, edit),
                data=data,
                key=digest(table.key, edit.text(full=True)),
                rows_lost=(*table.rows_lost, len(table.data) - len(data)),
            )
        return table

    def without_edit(self, edit: Edit, ctx: Context) -> "ProjectTable":
        """The other edits are replayed. One that needed this edit is dropped, with a note."""
        others, old_name = [], dict[str, str]()
        for other in self.edits:
            if other is edit:
                old_name = {edit.name.strip(): edit.column} if isinstance(edit, RenameColumn) else {}
                continue
            # Later edits know a renamed column by its new name, until it is renamed again.
            others.append(with_new_names(other, old_name) if old_name else other)
            if isinstance(other, RenameColumn):
                old_name.pop(other.column, None)
        return self.with_edits(others, ctx)

    def with_edits(self, edits: Sequence[Edit], ctx: Context) -> "ProjectTable":
        """The table as it was read, with these edits in place of its own."""
        data = self.reading.data
        as_read = ProjectTable(self.source, self.options, self.reading, (), data, content_key(data, ctx))
        return as_read._replayed(edits, ctx)

    def reread(self, options: ReadOptions, ctx: Context) -> "ProjectTable":
        """The source as other options read it, with the edits that still apply."""
        fresh = ProjectTable.open(self.source, options, ctx.child(share=0.8))
        edits = [e for e in self.edits if self.has_rows_of(fresh) or not isinstance(e, ExcludeRows)]
        if len(edits) < len(self.edits):
            fresh = fresh._noting(
                "The excluded and sealed rows are back, because the rows are now numbered differently."
            )
        return fresh._replayed(edits, ctx.child(share=0.2))

    def new_names(self, before: "ProjectTable") -> dict[str, str]:
        """The present name of each column that had another name `before`."""
        if self.reading is not before.reading:
            return {}
        return {old: new for old, new in zip(before.data.names, self.data.names, strict=True) if old != new}

    def has_rows_of(self, other: "ProjectTable") -> bool:
        """Whether a row id means the same row of the source in both."""
        ours, theirs = (
            (len(reading.data), reading.data.has_header, reading.resolved.skip_rows, reading.resolved.sheet)
            for reading in (self.reading, other.reading)
        )
        return ours == theirs

    def _replayed(self, edits: Sequence[Edit], ctx: Context) -> "ProjectTable":
        table = self
        for edit in edits:
            try:
                table = table.edited(edit, ctx=ctx.child(share=1 / len(edits)))
            except DataError as error:
                table = table._noting(f"Dropped a change that no longer applies: {edit.label}. {error}")
        return table

    def _noting(self, loss: str) -> "ProjectTable":
        return replace(self, dropped=(*self.dropped, loss))


def content_key(data: Dataset, ctx: Context) -> str:
    content = hashlib.sha256()
    for column, values in zip(data.columns, data.arrays, strict=True):
        ctx.check()
        content.update(ascii((column.name, column.kind.value, column.role.value, column.positive)).encode())
        content.update("\0".join(column.levels).encode(errors="replace"))
        content.update(np.ascontiguousarray(values).data)
    return content.hexdigest()[:32]
