"""Rows sorted into a bounded number of groups by a category."""

from dataclasses import dataclass

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import count
from lionworkbench.numerics.arrays import Ints

OTHERS, MISSING = -1, -2
MOST_GROUPS = 30


@dataclass(frozen=True)
class Groups:
    title: str
    """The column's name; empty when all rows are one group."""
    names: tuple[str, ...]
    colour_codes: tuple[int, ...]
    """Each group's place in the palette, or else `OTHERS` or `MISSING`."""
    members: Ints
    """Each row's group."""
    sizes: Ints

    def __len__(self) -> int:
        return len(self.names)


def groups_by(data: Dataset, name: str | None, most: int = MOST_GROUPS) -> Groups:
    """A group for each level that occurs. The levels past the `most` commonest share one."""
    if name is None:
        return Groups("", ("all rows",), (0,), np.zeros(len(data), np.int64), np.array([len(data)]))
    labels, colours = data.column(name).levels, data.column(name).colour_codes
    codes = np.nan_to_num(data.values(name), nan=len(labels)).astype(np.int64)
    sizes = np.bincount(codes, minlength=len(labels) + 1)
    present = np.flatnonzero(sizes[:-1])
    kept = np.sort(present[np.argsort(-sizes[present], kind="stable")[:most]])
    named = [(labels[code], colours[code]) for code in kept.tolist()]
    group_of = np.full(len(sizes), len(kept))
    group_of[kept] = np.arange(len(kept))
    if len(kept) < len(present):
        named.append((f"({count(len(present) - len(kept), 'other')})", OTHERS))
    if sizes[-1]:
        group_of[-1] = len(named)
        named.append(("(missing)", MISSING))
    members = group_of[codes]
    names, places = tuple(text for text, _ in named), tuple(place for _, place in named)
    return Groups(name, names, places, members, np.bincount(members, minlength=len(named)))
