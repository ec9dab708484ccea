"""Rules or frequent sets in a table that spells only the rows on screen."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from lionworkbench.core.description import Cell
from lionworkbench.core.wording import shortener
from lionworkbench.gui.widgets.grids import Grid, GridHeading, Look
from lionworkbench.mining.rules.found import MEANINGS, AssociationRule, ItemSet, ItemSets, RuleList, spelled
from lionworkbench.numerics.arrays import Floats
from lionworkbench.render.markup import one_line

_LONGEST_LINE = 75
_MEASURED = 50


class ListingGrid(Grid):
    def __init__(self, entries: RuleList | ItemSets, with_folding: bool, columns: Sequence[str]) -> None:
        self.entries, self._shortened = entries, shortener(columns)
        self._header = entries.header(with_folding)
        self._entry: Callable[[int], AssociationRule | ItemSet] = lru_cache(200)(lambda row: entries[row])
        headings = [
            GridHeading(name, right=place > 0 and name != "Folded as", tip=MEANINGS.get(name, ""))
            for place, name in enumerate(self._header)
        ]
        self.two_lines = any(
            len(self._shortened(str(entry))) > _LONGEST_LINE for entry in entries[:_MEASURED]
        )
        super().__init__(headings, len(entries))

    def cell(self, row: int, column: int) -> Cell:
        return self._entry(row).cells[column]

    def look(self, row: int, column: int) -> Look:
        entry, value = self._entry(row), self.cell(row, column)
        muted = isinstance(entry, AssociationRule) and bool(entry.folded)
        if isinstance(value, str):
            text = one_line(self._shortened(value), 400)
            if self.two_lines and not column and isinstance(entry, AssociationRule):
                # The then part has a line of its own, so that it is never the part that is cut off.
                text = "\n".join(one_line(self._shortened(part), 400) for part in entry.clauses)
            return Look(text, muted=muted, tip=value, wrapped=self.two_lines)
        if not isinstance(value, float):
            return Look(f"{value:,}", right=True, muted=muted)
        bar = value if self._header[column] == "Confidence" else None
        return Look(spelled(self._header[column], value), right=True, muted=muted, bar=bar)

    def sort_key(self, column: int) -> Floats:
        return self.entries.measure(self._header[column])
