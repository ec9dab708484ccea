"""Proposes the columns on which two tables match."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.structure.names import names_a_being, names_a_birth, names_a_calendar_part
from lionworkbench.io.guessing.roles import named_like_a_code
from lionworkbench.io.values.dates import is_date
from lionworkbench.numerics.whole_numbers import distinct_ids
from lionworkbench.tables.related.columns import folded_name
from lionworkbench.tables.related.key_index import KeyIndex

_SAMPLE = 5000
_MOST_COLUMNS = 30
_MOST_PAIRS = 8
_MOST_PARTS = 5
_NEARLY_UNIQUE = 0.98
_LEAST_MATCHED = 0.05
_SURELY_MATCHED = 0.5
_FEWEST_VALUES = 3
_FEWEST_ROWS_TO_NARROW = 200_000


class Keys(NamedTuple):
    ours: tuple[str, ...]
    theirs: tuple[str, ...]


class _KeyPair(NamedTuple):
    ours: str
    theirs: str
    named: bool
    """Whether the two names say that they are the same thing."""
    key_like: bool
    matched: float
    distinct: int


def proposed_keys(data: Dataset, other: Dataset, stem: str, ctx: Context, *, events: bool = False) -> Keys:
    """The fewest columns that pick one row of the other table, and that most rows find there.

    For `events`, which repeat, it is the likeliest single column that is no date. Empty if nothing fits.
    """
    sample = data.take(slice(None, None, max(1, len(data) // _SAMPLE)))
    pairs = [pair for pair in _pairs(sample, other, stem, ctx) if not (events and _is_time(other, pair))]
    pairs.sort(key=lambda p: (p.key_like, p.named, round(p.distinct * p.matched), p.matched), reverse=True)
    if events:
        # In a table that summarises itself, a row's own number would match best, and find no other row.
        own = set(other.names) <= set(data.names)
        return _keys(sorted(pairs, key=lambda pair: pair.distinct == len(other) and own)[:1])
    pairs = pairs[:_MOST_PAIRS]
    best: tuple[tuple[bool, bool, int, bool, float], Sequence[_KeyPair]] | None = None
    for size in range(1, _MOST_PARTS + 1):
        for chosen in combinations(pairs, size):
            keys = _keys(chosen)
            too_few = np.prod([float(pair.distinct) for pair in chosen]) < _NEARLY_UNIQUE * len(other) / 2
            if too_few or len(set(keys.ours)) < size or len(set(keys.theirs)) < size:
                continue
            unique, matched = _tried(sample, other, keys, ctx)
            if unique >= _NEARLY_UNIQUE and matched >= _LEAST_MATCHED:
                alike = (sum(pair.key_like for pair in chosen), all(pair.named for pair in chosen))
                merit = (matched >= _SURELY_MATCHED, alike[0] == size, alike[0], alike[1], matched)
                best = (merit, chosen) if best is None or merit > best[0] else best
        if best is not None:
            # A measurement can be unique by chance, beside a real key that repeats a little.
            if best[0][2] or not pairs[0].key_like:
                return _keys(best[1])
            best = None
    return _keys(pairs[:1])


def date_columns(data: Dataset) -> list[str]:
    """Those that could say when a row happened. Stray words may have turned one into text."""
    return [column.name for column in data.columns if _holds_dates(column) and not names_a_birth(column.name)]


def _holds_dates(column: Column) -> bool:
    glance = column.levels[:_MOST_COLUMNS]
    return column.kind is Kind.DATETIME or (bool(glance) and 2 * sum(map(is_date, glance)) >= len(glance))


def _keys(pairs: Sequence[_KeyPair]) -> Keys:
    return Keys(tuple(pair.ours for pair in pairs), tuple(pair.theirs for pair in pairs))


def _is_time(other: Dataset, pair: _KeyPair) -> bool:
    return other.column(pair.theirs).kind is Kind.DATETIME or names_a_calendar_part(pair.theirs)


def _tried(sample: Dataset, other: Dataset, keys: Keys, ctx: Context) -> tuple[float, float]:
    """How nearly unique the other table's keys are, and the share of rows that find one."""
    index = KeyIndex(other, keys.theirs, "", "loose", ctx)
    matched = float(np.mean(index.find(sample, keys.ours, ctx).groups >= 0))
    return index.count / max(1, int(np.count_nonzero(index.groups >= 0))), matched


def _pairs(sample: Dataset, other: Dataset, stem: str, ctx: Context) -> Iterator[_KeyPair]:
    if not len(sample):
        return
    ours = [column for column in sample.columns if _may_be_key(sample, column)]
    texts = [column for column in ours if column.has_levels][:_MOST_COLUMNS]
    dates = [column for column in ours if column.kind is Kind.DATETIME]
    by_name = {folded_name(column.name): column for column in ours}
    for place, theirs in enumerate(other.columns):
        ctx.check()
        named = [by_name[name] for name in _names_for(theirs.name, stem) if name in by_name]
        # Small whole numbers match each other by chance, so they need their names to agree.
        others = texts if theirs.has_levels else dates if theirs.kind is Kind.DATETIME else []
        if named or place >= _MOST_COLUMNS or (len(other) > _FEWEST_ROWS_TO_NARROW and place):
            others = []
        if not (named or others) or not _may_be_key(other, theirs):
            continue
        index = KeyIndex(other, [theirs.name], stem, "loose", ctx)
        for column in named or others:
            try:
                groups = index.find(sample, [column.name], ctx).groups
            except DataError:
                continue
            matched = np.count_nonzero(groups >= 0) / len(sample)
            enough = matched >= _SURELY_MATCHED and len(distinct_ids(groups[groups >= 0])) >= _FEWEST_VALUES
            if enough or (named and matched):
                key_like = theirs.kind is not Kind.NUMERIC or any(
                    named_like_a_code(name) or names_a_being(name) for name in (column.name, theirs.name)
                )
                yield _KeyPair(column.name, theirs.name, bool(named), key_like, matched, index.count)


def _names_for(name: str, stem: str) -> list[str]:
    """What the main table may call a column: `id` in customers is customer_id there, and else `id`."""
    name, stem = folded_name(name), folded_name(stem)
    things = dict.fromkeys((stem.removesuffix("s"), stem.removesuffix("es"), stem.removesuffix("ies") + "y"))
    if named_like_a_code(name):
        return [*(thing + name for thing in things), *things, name]
    return [name, "id"] if name.endswith("id") else [name]


def _may_be_key(data: Dataset, column: Column) -> bool:
    glance = data.values(column.name)[:_SAMPLE]
    return column.kind is not Kind.NUMERIC or not (np.floor(glance) < glance).any()
