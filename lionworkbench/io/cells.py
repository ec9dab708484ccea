"""A table after it is split into cells, and before its columns have kinds."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lionworkbench.core.context import Context
from lionworkbench.core.schema import Kind, Role, Schema, iso_date
from lionworkbench.core.wording import exact_number
from lionworkbench.io.options import ReadOptions
from lionworkbench.numerics.arrays import Floats

Codes = NDArray[np.int32]
SLICE = 20_000
"""How many texts are worked on between two looks at Stop."""


@dataclass
class Cells:
    """One column. Each distinct text is held once, so that it is examined once."""

    texts: list[str]
    codes: Codes
    """For each row that holds text, an index into `texts`."""
    numbers: Floats | None = None
    """If some rows are numbers already: a value for every row, to be overwritten at `text_rows`."""
    text_rows: NDArray[np.intp] | None = None
    mark: str = ""
    """The decimal mark by which `numbers` were parsed."""
    dated: bool = False
    """Whether `numbers` are days since 1970."""

    def __len__(self) -> int:
        return len(self.codes if self.numbers is None else self.numbers)

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.texts))

    def spread(self, by_text: Floats) -> Floats:
        """A value for each row, from a value for each text."""
        if self.numbers is None:
            return by_text[self.codes]
        self.numbers[self.text_rows] = by_text[self.codes]
        return self.numbers

    def all_as_text(self, ctx: Context) -> "Cells":
        if self.numbers is None:
            return self
        gatherer = Gatherer()
        for start in range(0, len(self), SLICE):
            ctx.check()
            numbers = self.numbers[start : start + SLICE].tolist()
            spell = iso_date if self.dated else lambda x: exact_number(x).replace(".", self.mark or ".")
            gatherer.add_texts(["" if math.isnan(x) else spell(x) for x in numbers])
        gatherer.add_coded(self.texts, self.codes)
        whole = gatherer.finish()
        codes = whole.codes[: len(self)]
        codes[self.text_rows] = whole.codes[len(self) :]
        return Cells(whole.texts, codes)


class Gatherer:
    """Builds `Cells` from one run of rows after another."""

    def __init__(self) -> None:
        self.index: dict[str, int] = defaultdict(itertools.count().__next__)
        """Each text's code. Looking up a new text gives it the next one."""
        self.mark = ""
        self._parts: list[np.ndarray] = []

    def add_texts(self, texts: Sequence[str]) -> None:
        self._parts.append(self._codes(texts))

    def add_coded(self, texts: Sequence[str], codes: np.ndarray) -> None:
        self._parts.append(self._codes(texts)[codes])

    def add_numbers(self, numbers: np.ndarray) -> None:
        self._parts.append(np.asarray(numbers, np.float64))

    def finish(self) -> Cells:
        parts, self._parts = self._parts, []
        coded = [part for part in parts if part.dtype == np.int32]
        cells = Cells(list(self.index), np.concatenate([np.empty(0, np.int32), *coded]))
        if len(coded) < len(parts):
            starts = itertools.accumulate(map(len, parts), initial=0)
            spans = zip(parts, starts, strict=False)
            rows = [np.arange(start, start + len(part)) for part, start in spans if part.dtype == np.int32]
            cells.text_rows = np.concatenate([np.empty(0, np.intp), *rows])
            cells.numbers, cells.mark = np.concatenate(parts, dtype=np.float64), self.mark
            cells.numbers[cells.text_rows] = np.nan
        return cells

    def _codes(self, texts: Sequence[str]) -> Codes:
        return np.fromiter(map(self.index.__getitem__, map(str.strip, texts)), np.int32, len(texts))


def finish_all(gatherers: Sequence[Gatherer], ctx: Context) -> list[Cells]:
    columns = []
    for gatherer in gatherers:
        ctx.check()
        columns.append(gatherer.finish())
    return columns


@dataclass(frozen=True)
class Declared:
    """What a file format, or a model's training table, says about a column."""

    kind: Kind | None = None
    role: Role | None = None
    levels: tuple[str, ...] = ()
    notation: str = ""
    from_training: bool = False
    as_written: bool = False
    """Whether the column is only carried along, so that no cell may change."""


@dataclass(frozen=True)
class Request:
    """What the reader of a format is asked for."""

    options: ReadOptions
    like: Schema | None = None
    limit: int | None = None
    as_text: frozenset[int] = frozenset()
    """The positions of the columns whose cells must not be parsed as numbers on the way."""
    keeps_unused: bool = False
    """Whether the columns that `like` lacks stay as written, to be saved again beside predictions."""


@dataclass
class RawTable:
    names: list[str] | None
    """As written, or None without a header."""
    columns: list[Cells]
    resolved: ReadOptions
    declared: dict[int, Declared] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
