"""Lines new rows up with the columns that a model was trained on."""

import math
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.schema import Column, Convention, Kind, Role, Schema
from lionworkbench.core.tally import NoteTally
from lionworkbench.core.units import in_trained_unit
from lionworkbench.core.unseen import UNSEEN
from lionworkbench.core.wording import count, listing, quoted
from lionworkbench.numerics.arrays import Floats

_MOST_COUNTED = 10_000
TRUTHS: dict[str | float, bool] = {
    **dict.fromkeys((1.0, "true", "t", "yes", "y", "wahr", "vrai", "vero", "verdadero"), True),
    **dict.fromkeys((0.0, "false", "f", "no", "n", "falsch", "faux", "falso"), False),
}


def fold_text(text: str) -> str:
    """Text without the differences that people do not mean: letter case and outer spaces."""
    return text.strip().casefold()


def _fold_name(name: str) -> str:
    """The same for "Monthly Fee" and monthly_fee."""
    return " ".join(fold_text(name).replace("_", " ").split())


def match_names(names: Sequence[str], has_header: bool, schema: Schema, ctx: Context) -> dict[str, str]:
    """For each of the schema's features and its target that a table has, the name it has there."""
    wanted = [*schema.feature_names, schema.target.name]
    if not (has_header and schema.has_header) and not (has_header and set(wanted[:-1]) <= set(names)):
        return _match_positions(names, has_header, schema, ctx)
    present, taken = set(names), set(wanted)
    loose: dict[str, list[str]] = {}
    for name in names:
        if name not in taken:
            loose.setdefault(_fold_name(name), []).append(name)
    matches = {}
    for name in wanted:
        candidates = [name] if name in present else loose.pop(_fold_name(name), [])
        if len(candidates) > 1:
            raise DataError(f"The columns {listing(candidates)} could each be {quoted(name)}. Rename one.")
        if candidates:
            matches[name] = candidates[0]
            if candidates[0] != name:
                ctx.note(f"The column {quoted(candidates[0])} was taken to be {quoted(name)}.")
    return matches


def _match_positions(names: Sequence[str], has_header: bool, schema: Schema, ctx: Context) -> dict[str, str]:
    wanted = {*schema.feature_names, schema.target.name}
    without_target = [name for name in schema.layout if name != schema.target.name]
    for layout in (schema.layout, without_target, schema.feature_names):
        if len(layout) == len(names):
            if has_header or schema.has_header or len(layout) != len(schema.layout):
                side = "training" if has_header else "new"
                ctx.note(f"The {side} table has no header, so columns were matched by position.")
            return {ours: theirs for ours, theirs in zip(layout, names, strict=True) if ours in wanted}
    raise DataError(
        f"Without a header on both sides, columns are matched by position. The new table has "
        f"{count(len(names), 'column')}, but training had {len(schema.layout)}, "
        f"or {len(without_target)} without the target."
    )


def conform(data: Dataset, schema: Schema, ctx: Context, needed: Collection[str] | None = None) -> Dataset:
    """The rows with the schema's features. One that is not `needed` may be absent.

    Free text keeps the rows' own texts as its levels, after any that the schema lists.
    """
    if data.features == schema.features and all(
        ours.convention == theirs.convention
        for ours, theirs in zip(data.features, schema.features, strict=True)
    ):
        return data
    matches = match_names(data.names, data.has_header, schema, ctx)
    lacking = [n for n in schema.feature_names if n not in matches and (needed is None or n in needed)]
    if lacking:
        raise DataError(f"The data lacks {listing(lacking, most=10)}, which the model needs.")
    pairs = [
        _feature(data, matches[column.name], column, ctx)
        if column.name in matches
        else (column, np.full(len(data), np.nan))
        for column in schema.features
    ]
    return data.with_columns([column for column, _ in pairs], [values for _, values in pairs])


def true_answers(data: Dataset, schema: Schema, ctx: Context) -> Floats | None:
    """The rows' target in the schema's coding, NaN where unknown; None if the table has no target."""
    name = match_names(data.names, data.has_header, schema, ctx).get(schema.target.name)
    if name is None:
        return None
    answers, unknown = _recode(data.column(name), data.values(name), schema.target, ctx)
    if unknown and np.isnan(answers).all():
        raise DataError(
            f"No label in {quoted(name)} is known to the model: the data has {listing(unknown)}, "
            f"but training had {listing(schema.classes)}."
        )
    if unknown:
        rows = count(sum(unknown.values()), "row")
        ctx.note(f"Training never saw the class {listing(unknown)}, so {rows} cannot be scored.")
    return answers


def drop_unseen_levels(data: Dataset) -> Dataset:
    """The table with each category's levels cut to those that its rows hold."""
    columns, arrays = list(data.columns), list(data.arrays)
    for column in data.features:
        if column.kind is Kind.CATEGORICAL:
            j = data.position(column.name)
            seen = np.bincount(_level_indices(arrays[j], column), minlength=len(column.levels) + 1)[:-1] > 0
            if not seen.all():
                codes = np.append(np.cumsum(seen) - 1.0, np.nan)
                arrays[j] = codes[_level_indices(arrays[j], column)]
                columns[j] = replace(column, levels=tuple(column.levels[i] for i in np.flatnonzero(seen)))
    return data if tuple(columns) == data.columns else data.with_columns(columns, arrays)


def _feature(data: Dataset, name: str, wanted: Column, ctx: Context) -> tuple[Column, Floats]:
    if wanted.kind is Kind.TEXT:
        return _with_own_texts(data.column(name), data.values(name), wanted)
    values, unknown = _recode(data.column(name), data.values(name), wanted, ctx)
    if unknown:
        values = np.where(np.isnan(values) & ~np.isnan(data.values(name)), UNSEEN, values)
        ctx.tell(_UnseenLevels(wanted.name, tuple(unknown), sum(unknown.values())))
    return wanted, values


@dataclass(frozen=True)
class _UnseenLevels(NoteTally):
    column: str
    levels: tuple[str, ...]
    rows: int

    @property
    def topic(self) -> str:
        return self.column

    def plus(self, later: Self) -> Self:
        # Sorted as a file's levels are: numbers by value, and words alphabetically.
        levels = sorted({*self.levels, *later.levels}, key=lambda level: (level.casefold(), level))
        if not any(math.isnan(_as_number(level)) for level in levels):
            levels.sort(key=_as_number)
        return replace(self, levels=tuple(levels[: _MOST_COUNTED + 1]), rows=self.rows + later.rows)

    def sentence(self) -> str:
        levels = listing(self.levels)
        if len(self.levels) > _MOST_COUNTED:
            levels = f"over {_MOST_COUNTED:,} values, such as {listing(self.levels[:2])},"
        return (
            f"Training never saw {levels} in {quoted(self.column)}: "
            f"it gives no evidence in {count(self.rows, 'row')}."
        )


def _with_own_texts(found: Column, values: Floats, wanted: Column) -> tuple[Column, Floats]:
    if (found.name, found.kind, found.role) == (wanted.name, wanted.kind, wanted.role) and not wanted.levels:
        return found, values  # The very column, whose words may be known already.
    texts, indices = _texts(found, values)
    codes = {text: code for code, text in enumerate(dict.fromkeys((*wanted.levels, *texts)))}
    return replace(wanted, levels=tuple(codes)), np.array([*map(codes.get, texts), np.nan])[indices]


def _texts(found: Column, values: Floats) -> tuple[tuple[str, ...], np.ndarray]:
    """The different cells as text, and each row's place among them: one past the last if it is missing."""
    if found.has_levels:
        return found.levels, _level_indices(values, found)
    distinct = np.unique(values[~np.isnan(values)])
    return tuple(map(found.label, distinct)), np.searchsorted(distinct, values)


def _level_indices(values: Floats, column: Column) -> np.ndarray:
    """Level codes, with one past the last for a missing value."""
    return np.where(np.isnan(values), len(column.levels), values).astype(np.int64)


def _recode(found: Column, values: Floats, wanted: Column, ctx: Context) -> tuple[Floats, dict[str, int]]:
    """The values in the wanted column's coding, and the row count of each level that it lacks."""
    if not found.has_levels and not wanted.has_levels:
        if found.kind is not wanted.kind and not np.isnan(values).all():
            raise DataError(f"{quoted(found.name)} was {wanted.kind} in training, but is {found.kind} here.")
        return _in_convention(found, values, wanted, ctx), {}
    if found.has_levels and wanted.has_levels and found.levels == wanted.levels:
        return values, {}
    texts, indices = _texts(found, values)
    codes = _level_codes(texts, wanted.levels) if wanted.has_levels else _numbers(texts, wanted)
    if wanted.has_levels and wanted.role is Role.FEATURE and wanted.convention and np.isnan(codes).any():
        codes = np.where(np.isnan(codes), _level_codes(_bare(texts), _bare(wanted.levels)), codes).tolist()
    rows = np.bincount(indices, minlength=len(texts) + 1)
    unknown = {
        text: int(n) for text, code, n in zip(texts, codes, rows, strict=False) if n and np.isnan(code)
    }
    if not wanted.has_levels and (unknown or (wanted.kind is Kind.DATETIME and rows[:-1].any())):
        examples = listing(unknown or texts)
        raise DataError(f"{quoted(found.name)} was {wanted.kind} in training, but here it holds {examples}.")
    return np.array([*codes, np.nan])[indices], unknown


def _in_convention(found: Column, values: Floats, wanted: Column, ctx: Context) -> Floats:
    """For numbers that were read without regard to the training table."""
    if wanted.convention is None or found.convention == wanted.convention:
        return values
    if (coded := np.isin(values, wanted.convention.codes)).any():
        ctx.note(
            f"Took training's codes as missing: {count(int(coded.sum()), 'cell')} in {quoted(found.name)}."
        )
        values = np.where(coded, np.nan, values)
    if found.convention is None:
        return values
    values, note = in_trained_unit(found.name, values, found.convention.unit, wanted.convention)
    if note:
        ctx.note(note)
    return values


def respelled(found: Column, values: Floats, wanted: Column) -> tuple[Column, Floats]:
    """A column of levels in the wanted column's spellings. A level that it lacks keeps its own."""
    codes = np.array(_level_codes(found.levels, wanted.levels), float)
    if wanted.levels and wanted.convention and np.isnan(codes).any():
        codes = np.where(np.isnan(codes), _level_codes(_bare(found.levels), _bare(wanted.levels)), codes)
    pairs = zip(found.levels, codes.tolist(), strict=True)
    texts = [text if math.isnan(code) else wanted.levels[int(code)] for text, code in pairs]
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    recoded = np.array([*(places[text] for text in texts), np.nan])[_level_indices(values, found)]
    return replace(found, kind=wanted.kind, levels=tuple(places), notation=wanted.notation), recoded


def truth(text: str) -> bool | None:
    """What a word such as True, no or 1 says; None for any other."""
    return TRUTHS.get(_loose_key(text))


def is_flag(convention: Convention | None) -> bool:
    """Whether a column of numbers may have held 0 and 1 for no and yes."""
    return convention is not None and convention.span == (0, 1)


def known_levels(texts: Sequence[str], levels: Sequence[str]) -> int:
    """How many of the texts stand for one of the levels."""
    return int(np.isfinite(_level_codes(texts, levels)).sum())


def _bare(texts: Sequence[str]) -> list[str]:
    """Without full-width letters and a closing full stop."""
    return [unicodedata.normalize("NFKC", text).removesuffix(".") for text in texts]


def _numbers(texts: Sequence[str], wanted: Column) -> list[float]:
    if is_flag(wanted.convention) and None not in map(truth, texts):
        return [float(bool(truth(text))) for text in texts]
    return [_as_number(text) for text in texts]


def _level_codes(texts: Sequence[str], levels: Sequence[str]) -> list[float]:
    """Matches by exact text, then apart from case and spaces, then by value: 1 is 1.0 and True."""
    if not levels:
        return [np.nan] * len(texts)
    exact = {level: code for code, level in enumerate(levels)}
    loose = {} if all(text in exact for text in texts) else loose_levels(levels)
    return [exact[text] if text in exact else loose.get(_loose_key(text), np.nan) for text in texts]


def loose_levels(levels: Sequence[str]) -> dict[str | float, float]:
    """The code for each folded text or number that stands for a level; NaN if it stands for two."""
    loose: dict[str | float, float] = {}
    for code, key in enumerate(map(_loose_key, levels)):
        loose[key] = np.nan if key in loose else code
    by_truth = {truth(level): code for code, level in enumerate(levels[:3])}
    if None not in by_truth and len(by_truth) == len(levels) == 2:
        loose = {key: by_truth[said] for key, said in TRUTHS.items()} | loose
    return loose


# Every fold asks about the same levels.
@lru_cache(maxsize=4096)
def _loose_key(text: str) -> str | float:
    value = _as_number(text)
    # Past 15 digits, different codes would round to the same float.
    return value if abs(value) < 1e15 else fold_text(text)


def _as_number(text: str) -> float:
    try:
        value = np.nan if "_" in text else float(text.replace("−", "-"))
    except ValueError:
        return np.nan
    return value if np.isfinite(value) else np.nan
