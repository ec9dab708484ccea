"""Guesses which columns to ignore, which to predict, and whether its values are classes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind, Role, Task
from lionworkbench.numerics.arrays import Floats

IDENTIFIER = "looks like an identifier"
_IDENTIFIER_WORDS = {"id", "uuid", "guid", "rid", "rowid", "idx"}
_IDENTIFIER_NAMES = {"index", "no", "nr", "key", "row", "rownames", "row number", "unnamed", "unnamed 0", ""}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "plz"}
_SMALLEST_SERIAL = 10_000
_TARGET_NAMES = (
    {"target", "label", "labels", "outcome"},
    {"churn", "churned", "survived", "species", "diagnosis", "attrition", "exited", "fraud", "spam"},
    {"class", "y", "response"},
)
_CLASS_WORDS = {"class", "label", "labels", "type", "category", "species", "digit", "cluster", "group"}
_AMOUNT_WORDS = {"quality", "score", "rating", "count", "price", "age", "amount", "total", "number", "years"}
_MOST_CODES = 10
_MOST_LEVELS = 1000
_GLANCE = 5000


def words(name: str) -> list[str]:
    """The words of a name in lower case: "customerID" has two."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def reason_to_ignore(column: Column, values: Floats, *, first: bool, unnamed: bool) -> str:
    """Why a column is unlikely to help a model; empty if there is no such reason."""
    named = unnamed or _named_like_an_identifier(column.name)
    if column.kind is Kind.DATETIME:
        return "a date; as a feature it counts days"
    if column.has_levels:
        filled, distinct = np.count_nonzero(~np.isnan(values)), len(column.levels)
        if distinct >= 0.9 * filled and filled >= (3 if named else 10):
            spaces = sum(level.count(" ") for level in column.levels[:100]) / min(distinct, 100)
            return "looks like free text" if spaces > 4 else IDENTIFIER
        if distinct > _MOST_LEVELS or (distinct > 50 and distinct > filled / 2):
            return f"has {distinct:,} different values in {filled:,} rows"
        return ""
    if len(values) < 3 or not (named or first) or not _whole(values[:_GLANCE]):
        return ""
    counting = first and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return IDENTIFIER if counting or (named and len(np.unique(values)) == len(values)) else ""


def may_hold_codes(data: Dataset) -> list[str]:
    """The numeric features that may name things and not measure them. Since they repeat, they are in use."""
    found = []
    for column in data.features:
        nameless_first = not data.has_header and column.name == data.names[0]
        named = _named_like_an_identifier(column.name) or _CODE_WORDS.intersection(words(column.name)[-1:])
        if column.kind is Kind.NUMERIC and (named or nameless_first):
            values = data.values(column.name)[:_GLANCE]
            values = values[~np.isnan(values)]
            distinct = len(np.unique(values))
            serial = distinct >= max(20, 0.9 * len(values)) and values.min() >= _SMALLEST_SERIAL
            if distinct > 2 and _whole(values) and (named or serial):
                found.append(column.name)
    return found if len(data.features) > 1 else []


def with_guessed_roles(
    data: Dataset, unnamed: Collection[str], settled: Collection[str], ctx: Context
) -> Dataset:
    """The table with identifiers, free text and dates ignored, apart from the `settled` columns."""
    columns = list(data.columns)
    for j, (column, values) in enumerate(zip(data.columns, data.arrays, strict=True)):
        ctx.check()
        if column.role is not Role.FEATURE or column.name in settled:
            continue
        if remark := reason_to_ignore(column, values, first=j == 0, unnamed=column.name in unnamed):
            kind = Kind.TEXT if column.has_levels else column.kind
            columns[j] = replace(column, kind=kind, role=Role.IGNORED, remark=remark)
    return data.with_columns(columns, data.arrays)


def guess_target(
    data: Dataset, avoid: Collection[str] = (), task: Task | None = None
) -> tuple[str, str] | None:
    """The likeliest column to predict and the reason, or None if no column will do."""
    usable = [c for c in data.features if c.name not in avoid and c.kind is not Kind.DATETIME]
    usable = [column for column in usable if not np.isnan(data.values(column.name)).all()]
    if task is Task.REGRESSION:
        usable = [column for column in usable if not column.has_levels]
    if not usable or len(data.columns) < 2:
        return None
    if data.has_header and (named := _named_like_a_target(usable)):
        return named.name, "of its name"
    while len(usable) > 1 and not _varies(data.values(usable[-1].name)):
        usable.pop()
    if len(usable) > 3 and _first_stands_out(data, usable):
        return usable[0].name, "it comes first and is unlike the other columns"
    return usable[-1].name, "it is the last usable column"


def guess_task(column: Column, values: Floats) -> Task:
    """Numbers are classes if there are two of them, or if they are a few codes that count from 0 or 1."""
    if column.has_levels:
        return Task.CLASSIFICATION
    known = values[~np.isnan(values)]
    if column.kind is Kind.DATETIME or not len(known) or not _whole(known):
        return Task.REGRESSION
    distinct, parts = np.unique(known), set(words(column.name))
    if len(distinct) == 2 and (len(known) > 3 or distinct[1] == 1):
        return Task.CLASSIFICATION
    if parts & _AMOUNT_WORDS or len(known) < 2 * len(distinct) or len(distinct) < 2:
        return Task.REGRESSION
    codes = len(distinct) <= _MOST_CODES and distinct[0] in (-1, 0, 1) and distinct[-1] <= _MOST_CODES
    named = parts & _CLASS_WORDS and len(distinct) <= min(50, len(known) / 5)
    return Task.CLASSIFICATION if codes or named else Task.REGRESSION


def _named_like_an_identifier(name: str) -> bool:
    parts = words(name)
    return " ".join(parts) in _IDENTIFIER_NAMES or bool(_IDENTIFIER_WORDS & {parts[0], parts[-1]})


def _named_like_a_target(columns: Sequence[Column]) -> Column | None:
    names = [words(column.name) or [""] for column in columns]
    if any(tier & {names[-1][0], names[-1][-1]} for tier in _TARGET_NAMES[:2]) or names[-1] == ["class"]:
        return columns[-1]
    # Beside x, a y that is not last is a coordinate.
    coordinate = {"y"} if ["x"] in names and len(columns) > 2 and names[-1] != ["y"] else set()
    for tier in _TARGET_NAMES:
        for column, parts in zip(columns[::-1], names[::-1], strict=True):
            if parts[-1] in tier - coordinate and parts[:-1] in ([], ["is"], ["has"]):
                return column
    return next((c for c, parts in zip(columns, names, strict=True) if "target" in parts), None)


def _first_stands_out(data: Dataset, columns: Sequence[Column]) -> bool:
    """Tables put the answer at one end. It is the first column when only that one is unlike the rest."""

    def sort_of(column: Column) -> object:
        values = data.values(column.name)[:_GLANCE]
        values = values[~np.isnan(values)]
        return column.levels if column.has_levels else (_whole(values), len(np.unique(values)) <= 2)

    first, last, middle = columns[0], columns[-1], columns[1:-1][-50:]
    sorts = [sort_of(column) for column in middle]
    if not data.has_header and all(column.has_levels for column in columns) and len(first.levels) == 2:
        return sort_of(last) in sorts or len(last.levels) > 5
    if last.has_levels or any(column.has_levels for column in middle):
        return False
    last_blends_in = sorts.count(sort_of(last)) > len(sorts) / 2
    if first.has_levels:
        return last_blends_in and (not data.has_header or first.name == "column_1")
    # A file without a header that ends in a label for each row starts with its answer.
    return not data.has_header and data.columns[-1].kind is Kind.TEXT


def _whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool(known.min() < known.max())
