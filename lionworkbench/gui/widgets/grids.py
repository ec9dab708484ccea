"""Table models over arrays and over plain rows. Sorting is a permutation; nothing is copied."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Cell, Table
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.core.wording import UNDEFINED, exact_number, number
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line, tip

Index = QModelIndex | QPersistentModelIndex

_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
_TOOLTIP_ROLE = Qt.ItemDataRole.ToolTipRole
_HORIZONTAL = Qt.Orientation.Horizontal
_TOP = QModelIndex()
_SORTED_PREFIX = "S64"
_SAMPLED_NUMBERS = 500
_MOST_ALIGNED = 2
"""Decimals. With three, 1.250 could be taken for 1,250."""


@dataclass(slots=True)
class Look:
    """How one cell is drawn."""

    text: str
    right: bool = False
    muted: bool = False
    bold: bool = False
    wash: QColor | None = None
    swatch: QColor | None = None
    lead: QColor | None = None
    """The colour of a sign that opens the text, before a space."""
    bar: float | None = None
    """The share of the cell's width that a bar behind the text fills."""
    tip: str = ""
    wrapped: bool = False
    """Runs on to a second line, at a line break or where it must, in a row that is tall enough for two."""
    outlined: bool = False
    """When selected it gets a frame and keeps its wash, because that colour means something."""


@dataclass(slots=True)
class GridHeading:
    text: str
    detail: str = ""
    """A smaller second line."""
    right: bool = False
    muted: bool = False
    accented: bool = False
    tip: str = ""
    wrapped: bool = False
    """Breaks the text itself over the two lines, which keeps a column narrow."""
    brief: str = ""
    """Drawn in place of the text, which copies and the tooltip keep."""

    @property
    def lines(self) -> tuple[str, str]:
        upper, _, lower = one_line(self.text).partition(" ")
        return (upper, lower) if self.wrapped else (one_line(self.brief or self.text), self.detail)


class Grid(QAbstractTableModel):
    """Subclasses speak of source rows. `order` maps the rows on screen to those."""

    def __init__(self, headings: Sequence[GridHeading], size: int) -> None:
        super().__init__()
        self.headings, self.size = tuple(headings), size
        self.order: Ints | None = None

    def cell(self, row: int, column: int) -> Cell:
        """The exact value, for copying and saving. Workers call it too."""
        raise NotImplementedError

    def look(self, row: int, column: int) -> Look:
        raise NotImplementedError

    def sort_key(self, column: int) -> Floats:
        """A number for each row, NaN to sort last. Workers call it too."""
        raise NotImplementedError

    def row_label(self, row: int) -> str:
        return ""

    def source_row(self, shown: int) -> int:
        return shown if self.order is None else int(self.order[shown])

    def source_rows(self) -> Ints:
        return np.arange(self.size) if self.order is None else self.order

    def sorted_rows(self, column: int, descending: bool) -> Ints:
        key = self.sort_key(column)
        return np.argsort(-key if descending else key, kind="stable")

    def set_order(self, order: Ints | None) -> None:
        self.order = order
        if self.size and self.headings:
            self.dataChanged.emit(self.index(0, 0), self.index(self.size - 1, len(self.headings) - 1))
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else self.size

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in _TEXT_ROLES:
            return self.look(self.source_row(index.row()), index.column()).text
        if role == _TOOLTIP_ROLE:
            look = self.look(self.source_row(index.row()), index.column())
            return tip(look.tip[:2000] or (look.text if len(look.text) > 12 else ""))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != _HORIZONTAL:
            return self.row_label(self.source_row(section)) if role in _TEXT_ROLES else None
        heading = self.headings[section]
        if role == _TOOLTIP_ROLE:
            return tip(f"{heading.text}\n{heading.tip}".strip())
        return heading.text if role in _TEXT_ROLES else None


class TableGrid(Grid):
    """A plain `Table`. `decorate(row, column, look)` may change how any cell is drawn."""

    def __init__(
        self,
        table: Table,
        decorate: Callable[[int, int, Look], object] | None = None,
        headings: Sequence[GridHeading] = (),
    ) -> None:
        self.table, self._decorate = table, decorate
        self._numeric = [
            any(isinstance(cells[column], int | float) for cells in table.rows[:200])
            for column in range(len(table.header))
        ]
        plain = [
            GridHeading(name, right=right) for name, right in zip(table.header, self._numeric, strict=True)
        ]
        super().__init__(headings or plain, len(table.rows))

    def cell(self, row: int, column: int) -> Cell:
        value = self.table.rows[row][column]
        return None if isinstance(value, float) and math.isnan(value) else value

    def look(self, row: int, column: int) -> Look:
        value = self.cell(row, column)
        if isinstance(value, str):
            look = Look(one_line(value), self._numeric[column], tip=value if len(value) > 12 else "")
        elif value is None:
            look = Look(UNDEFINED, self._numeric[column], muted=True)
        else:
            look = Look(number(value) if isinstance(value, float) else f"{value:,}", right=True)
        if self._decorate is not None:
            self._decorate(row, column, look)
        return look

    def sort_key(self, column: int) -> Floats:
        cells = [self.cell(row, column) for row in range(self.size)]
        if self._numeric[column]:
            return np.array(
                [cell if isinstance(cell, int | float) else np.nan for cell in cells], dtype=float
            )
        return np.where([cell is None for cell in cells], np.nan, _text_ranks([str(cell) for cell in cells]))


class DatasetGrid(Grid):
    """A dataset's rows, with missing cells marked. `rounded` suits values that steps computed.

    `bare` numbers have no separators or padding, for judging how a file was read.
    The columns at the positions in `answers` are a model's output, whatever their role.
    """

    def __init__(
        self, data: Dataset, *, rounded: bool = False, bare: bool = False, answers: Sequence[int] = ()
    ) -> None:
        self.dataset, self._rounded, self._answers = data, rounded, frozenset(answers)
        self._patterns = dict.fromkeys(range(len(data.columns) if bare else 0), "")
        headings = [
            GridHeading(
                column.name,
                column.kind if column.role is Role.FEATURE else column.role,
                right=column.kind is Kind.NUMERIC,
                muted=column.role is Role.IGNORED,
                accented=column.role is Role.TARGET,
                tip=f"{column.kind!s}, {column.role!s}\n{column.remark}",
            )
            for column in data.columns
        ]
        for position in answers:
            headings[position] = replace(
                headings[position], detail="model", muted=False, accented=True, tip=""
            )
        super().__init__(headings, len(data))

    def cell(self, row: int, column: int) -> Cell:
        return self.dataset.columns[column].cell(self.dataset.arrays[column][row])

    def look(self, row: int, column: int) -> Look:
        described, value = self.dataset.columns[column], float(self.dataset.arrays[column][row])
        numeric, answer = described.kind is Kind.NUMERIC, column in self._answers
        if math.isnan(value):
            return Look(
                "no answer" if answer else "missing",
                numeric,
                muted=True,
                wash=QColor(theme.current().warning_wash),
            )
        # The file's own 1,250 would hide whether it was read as 1.25 or as 1250.
        text = exact_number(value) if numeric and described.notation else described.label(value)
        if numeric:
            shown = number(value) if self._rounded or answer else text if len(text) <= 12 else f"{value:.10g}"
            shown = text if value.is_integer() and len(text) <= 17 else shown
            if not (self._rounded or answer) and (pattern := self._pattern(column)):
                lined_up = format(value, pattern)
                shown = lined_up if float(lined_up.replace(",", "")) == value else shown
        else:
            shown = one_line(text)
        look = Look(
            shown,
            numeric,
            muted=described.role is Role.IGNORED and not answer,
            tip=text if shown != text else "",
        )
        if (answer or described.role is Role.TARGET) and described.has_levels:
            look.swatch = theme.current().colour(described.colour_codes[int(value)])
        return look

    def _pattern(self, column: int) -> str:
        if column not in self._patterns:
            self._patterns[column] = _number_pattern(
                self.dataset.columns[column], self.dataset.arrays[column]
            )
        return self._patterns[column]

    def sort_key(self, column: int) -> Floats:
        described, values = self.dataset.columns[column], self.dataset.arrays[column]
        if not described.has_levels:
            return values
        ranks = np.append(_text_ranks(described.levels), np.nan)
        return ranks[np.nan_to_num(values, nan=-1).astype(np.int64)]

    def row_label(self, row: int) -> str:
        return f"{self.dataset.row_ids[row] + 1:,}"


def _number_pattern(column: Column, values: Floats) -> str:
    """The same decimals down a column, and separators where it holds large numbers and no years or names."""
    sample = values[:: max(1, len(values) // _SAMPLED_NUMBERS)]
    sample = np.abs(sample[np.isfinite(sample)])
    if not len(sample) or sample.max() >= 1e15:
        return ""
    decimals = next((d for d in range(_MOST_ALIGNED + 1) if (sample.round(d) == sample).all()), None)
    if decimals is None:
        return ""
    is_name = not decimals and column.role is Role.IGNORED
    large = sample.max() >= (1000 if decimals else 10_000)
    return f"{',' * bool(large and not is_name)}.{decimals}f"


def _text_ranks(texts: Sequence[str]) -> Floats:
    """Each text's place in alphabetical order, or in numeric order if all are numbers."""
    try:
        return np.array([float(text) for text in texts])
    except ValueError:
        # NumPy sorts bytes of a fixed width without the interpreter lock, unlike Python's strings.
        folded = (text.casefold().encode(errors="replace") for text in texts)
        return np.unique(np.fromiter(folded, _SORTED_PREFIX, len(texts)), return_inverse=True)[1].astype(
            float
        )
