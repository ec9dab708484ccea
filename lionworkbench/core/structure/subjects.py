"""Finds the column that names a repeated subject, and leaves ordinary categories alone.

Both make the target alike within a level. A subject shows more: it has the name of one, or the other
features repeat with it, or it is measured once on each occasion, or it has one answer or a set few rows.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from lionworkbench.core.accepts import plain_features
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.core.structure import names
from lionworkbench.core.structure.hashing import cell_hashes
from lionworkbench.core.structure.key_columns import (
    grid_partner,
    is_whole,
    may_be_time,
    numbered,
    side_columns,
    spread_sample,
    values_at_a_glance,
)
from lionworkbench.core.structure.likeness import Likeness, Scored
from lionworkbench.numerics.arrays import Floats, Ints

_EDGE_COLUMNS = 50
_SAMPLE_ROWS = 20_000
_SAMPLE_LEVELS = 100
_MOST_ROWS_KEPT = 3 * _SAMPLE_ROWS
_MOST_COMPARED_FEATURES = 24
_CHANCE = 1e-4
_ONE_ANSWER = 0.97
_ALIKE = 0.6

_FEWEST_BEINGS = 4
_FEWEST_LOOKALIKES = 5
_FEWEST_IN_A_PANEL = 8
# One more than the months, so that no short list of choices counts.
_FEWEST_UNNAMED = 13
_FEWEST_SMALL_GROUPS = 30
_SMALL_GROUP = 12
_MODEST_GROUP = 30


def find_subject(data: Dataset, ctx: Context) -> str | None:
    """The rows all have a target, and none is a copy. Among several, the likeliest is taken."""
    found, known = [], _KnownColumns(data)
    columns = list(side_columns(data))
    for place, (column, values) in enumerate(columns):
        ctx.check()
        # Among thousands of counts, an unnamed identifier stands near an end.
        inner = _EDGE_COLUMNS <= place < len(columns) - _EDGE_COLUMNS
        if inner and not (
            column.has_levels or names.names_a_key(column.name) or names.names_a_being(column.name)
        ):
            continue
        candidate = _PossibleSubject.of(data, column, values, known, ctx)
        if candidate is not None and candidate.is_subject():
            found.append(candidate)
    return max(found, key=_PossibleSubject.rank).column.name if found else None


class _KnownColumns:
    """What all the candidates ask about the same columns. Little of a large table is kept."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._small = data, len(data) <= _MOST_ROWS_KEPT
        self._codes: dict[str, Ints] = {}
        self._scored: dict[str, Scored] = {}

    def codes(self, column: Column) -> Ints:
        if (codes := self._codes.get(column.name)) is None:
            codes = numbered(self._data.values(column.name))
            if self._small and len(self._codes) < 2 * _MOST_COMPARED_FEATURES:
                self._codes[column.name] = codes
        return codes

    def scored(self, column: Column, rows: Ints) -> Scored:
        if len(rows) < len(self._data):
            return Scored(
                column,
                self.codes(column)[rows] if self._small else numbered(self._data.values(column.name)[rows]),
            )
        if column.name not in self._scored:
            self._scored[column.name] = Scored(column, self.codes(column))
        return self._scored[column.name]


@dataclass
class _PossibleSubject:
    data: Dataset
    column: Column
    levels: Ints
    sizes: Ints
    known: _KnownColumns
    ctx: Context

    @classmethod
    def of(
        cls, data: Dataset, column: Column, values: Floats, known: _KnownColumns, ctx: Context
    ) -> "_PossibleSubject | None":
        """None unless it holds text or whole numbers that repeat. A telling name relaxes that."""
        name, glance = column.name, spread_sample(values)
        named = names.names_a_being(name) or names.names_a_key(name)
        if data.features == (column,) or (column.kind is Kind.DATETIME and not names.names_a_birth(name)):
            return None
        # Free text that repeats is a copy.
        if column.kind is Kind.TEXT and column.role is Role.FEATURE:
            return None
        if not (named or column.has_levels or is_whole(glance)) or names.names_a_calendar_part(name):
            return None
        few_levels = column.has_levels and len(column.levels) < _FEWEST_BEINGS
        if few_levels or values_at_a_glance(data, column) < _FEWEST_BEINGS:
            return None
        sizes = np.bincount(levels := known.codes(column))
        if sizes.max() > len(values) * (0.6 if named else 1 / 3) or not (
            named or column.has_levels or is_whole(values)
        ):
            return None
        sizes = sizes[:-1] if np.isnan(values).any() else sizes
        if sizes.sum() - len(sizes) < max(4, 0.02 * len(values)):
            return None
        return cls(data, column, levels, sizes, known, ctx)

    def is_subject(self) -> bool:
        name, count, typical = self.column.name, len(self.sizes), float(self.sizes.mean())
        is_key = names.names_a_key(name) and not names.names_a_category(name) and count >= _FEWEST_UNNAMED
        if (is_key and typical <= _MODEST_GROUP) or (names.names_a_being(name) and self._may_be_a_being()):
            return True
        if count < _FEWEST_LOOKALIKES or not self.target.reaches(0.05, _CHANCE):
            return False
        own_effect = self.target if self.column.has_levels else self._likeness(self.data.schema.target, True)
        # Numbers given out class by class show no effect beyond their trend, but then each has one answer.
        is_measurement = own_effect.share < self.target.share / 3 and self.target.share <= _ONE_ANSWER
        if is_key or (not is_measurement and self._features_repeat()):
            return True
        if count < _FEWEST_IN_A_PANEL:
            return False
        partner, is_category = (
            grid_partner(self.data, name, self.levels, self.ctx),
            names.names_a_category(name),
        )
        stands_out = own_effect.reaches(0.1, 10 * _CHANCE)
        # Firms that are numbered by size have a trend too, but one row a year gives them away.
        if partner is not None and may_be_time(partner) and (stands_out or not is_category):
            return True
        if count < _FEWEST_UNNAMED or is_category or not stands_out:
            return False
        if partner is not None or (name.casefold().endswith("id") and typical <= _MODEST_GROUP):
            return True
        if typical > _MODEST_GROUP:
            return False
        if not self.column.has_levels and (typical < 2 or self.sizes.max() > 5 * typical + 5):
            return False
        if self._features_are_alike():
            return True
        if count < _FEWEST_SMALL_GROUPS or not own_effect.reaches(0.3, _CHANCE):
            return False
        # A category's levels come as chance deals them, while a study sets the number of visits.
        planned = self.sizes.var() < typical / 2 and typical >= 2
        coded = not self.column.has_levels and min(own_effect.share, self.target.share) >= 0.5
        return self.target.share > _ONE_ANSWER or (typical <= _SMALL_GROUP and (planned or coded))

    def rank(self) -> tuple[bool, bool, float, bool, int]:
        name, alike = self.column.name, round(self.target.share + float(np.mean(self.features or [0])), 1)
        return (
            names.names_a_being(name),
            names.names_a_key(name),
            alike,
            self.column.has_levels,
            len(self.sizes),
        )

    @cached_property
    def target(self) -> Likeness:
        return self._likeness(self.data.schema.target, False)

    @cached_property
    def features(self) -> list[float]:
        """The likeness within a level of each of the other features that vary."""
        return [share for share in map(self._share_of, self._compared) if share is not None]

    @cached_property
    def _compared(self) -> list[Column]:
        others = [column for column in plain_features(self.data) if column.name != self.column.name]
        return others[:: max(1, len(others) // _MOST_COMPARED_FEATURES)]

    def _share_of(self, feature: Column) -> float | None:
        found = self._likeness(feature, not self.column.has_levels)
        return None if found == Likeness() else found.share if found.p_value < 0.01 else 0.0

    def _may_be_a_being(self) -> bool:
        """A few school subjects or kinds of customer, with many rows each, are a category after all."""
        if len(self.sizes) >= _FEWEST_UNNAMED:
            return True
        in_grid = grid_partner(self.data, self.column.name, self.levels, self.ctx) is not None
        coded = not self.column.has_levels or all(level[-1:].isdigit() for level in self.column.levels)
        return len(self.sizes) >= _FEWEST_BEINGS and (in_grid or coded or names.names_a_key(self.column.name))

    def _features_repeat(self) -> bool:
        """Whether a model could tell the level from the other features."""
        unlike = (
            share for share in map(self._share_of, self._compared) if share is not None and share < _ALIKE
        )
        # For an ordinary category, the first half of the features settles the median.
        if next(islice(unlike, len(self._compared) // 2, None), None) is not None:
            return False
        shares = self.features
        if len(self.sizes) < _FEWEST_UNNAMED or names.names_a_category(self.column.name):
            least = 0.8 if len(self.sizes) >= _FEWEST_IN_A_PANEL else 0.9
            return len(shares) > 2 and float(np.median(shares)) >= least
        return bool(shares) and float(np.median(shares) if len(shares) > 2 else min(shares)) >= _ALIKE

    def _features_are_alike(self) -> bool:
        """As when age and sex stay the same from visit to visit, and the rest varies."""
        constant = sum(share > 0.9 for share in self.features)
        return constant >= 2 or float(np.median(self.features or [0.0])) >= 0.4

    @cached_property
    def _sample(self) -> tuple[Ints, Ints, Ints]:
        """Whole levels of a large table, picked by their number and not by where they stand.

        These are its rows, their groups, and the groups' sizes.
        """
        share = max(_SAMPLE_ROWS / len(self.levels), _SAMPLE_LEVELS / len(self.sizes))
        rows = np.arange(len(self.levels))
        if share < 1:
            picked = cell_hashes(np.arange(len(self.sizes) + 1, dtype=np.float64)) < share * 2.0**64
            rows = rows[picked[self.levels]]
        rows = rows[:: max(1, len(rows) // _SAMPLE_ROWS)]
        rows = rows[~np.isnan(self.data.values(self.column.name)[rows])]
        groups = numbered(self.levels[rows])
        return rows, groups, np.bincount(groups)

    def _likeness(self, column: Column, beyond_trend: bool) -> Likeness:
        self.ctx.check()
        rows, groups, sizes = self._sample
        if len(groups) < 2:
            return Likeness()
        return self.known.scored(column, rows).within_groups(groups, sizes, beyond_trend=beyond_trend)
