"""Names for the columns that steps make."""

from collections.abc import Iterable

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column


def operand(column: Column) -> str:
    """A feature as it appears in a formula. The square of a rescaled feature is not the file's square."""
    return column.name if (column.offset, column.scale) == (0.0, 1.0) else f"scaled({column.name})"


def unused_names(wanted: Iterable[str], data: Dataset) -> tuple[str, ...]:
    """The names, with a prime added to any that the table or an earlier one already has."""
    taken, names = set(data.names), []
    for name in wanted:
        while name in taken:
            name += "'"
        taken.add(name)
        names.append(name)
    return tuple(names)
