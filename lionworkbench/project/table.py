"""A project's table: how it was read, and the edits made to it since."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import Reading, load
from lionworkbench.io.source import Source
from lionworkbench.project.edits import Edit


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

    @classmethod
    def open(cls, source: Source, options: ReadOptions, ctx: Context) -> "ProjectTable":
        reading = load(source, options, ctx.child(share=0.9))
        return cls(source, options, reading, (), reading.data, _content_key(reading.data, ctx))

    def edited(self, *edits: Edit) -> "ProjectTable":
        table = self
        for edit in edits:
            key = digest(table.key, edit.text(full=True))
            table = replace(table, edits=(*table.edits, edit), data=edit.apply(table.data), key=key)
        return table


def _content_key(data: Dataset, ctx: Context) -> str:
    content = hashlib.sha256()
    for column, values in zip(data.columns, data.arrays, strict=True):
        ctx.check()
        content.update(ascii((column.name, column.kind.value, column.role.value, column.positive)).encode())
        content.update("\0".join(column.levels).encode(errors="replace"))
        content.update(np.ascontiguousarray(values).data)
    return content.hexdigest()[:32]
