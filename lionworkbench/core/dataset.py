"""A read-only table: arrays with a schema."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.omissions import Omission
from lionworkbench.core.positive import with_positive_class
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column, Kind, Role, Schema, Task, task_of
from lionworkbench.core.ties import Ties
from lionworkbench.core.wording import count, exact_number, listing, quoted, suggestion
from lionworkbench.numerics.arrays import Floats, Ints, Mask, read_only, take_rows

_Found = TypeVar("_Found")

MOST_CELLS_AT_ONCE = 4_000_000
"""A larger table is copied in parts, so that Stop is heard."""


class Upstream(Protocol):
    """How prepared rows were made, so that inner validation can make them again in each fold."""

    @property
    def source(self) -> "Dataset":
        """The rows before the steps."""

    def refit(self, train: "Dataset", test: "Dataset", ctx: Context) -> tuple["Dataset", "Dataset"]:
        """Fits the steps on `train` alone, and returns both parts prepared."""

    def limited_to(self, row_ids: Ints) -> "Upstream": ...


class Preparation(Record):
    """How a table was made from its file, so that new rows can be made into the same columns."""

    def narrowed(self, names: Iterable[str]) -> "Preparation":
        """The part that these columns need."""
        raise NotImplementedError

    def apply(self, rows: "Dataset", schema: Schema, needed: Collection[str], ctx: Context) -> "Dataset":
        """Does to a file's rows what they have not had yet. Rows that no file gave are left alone."""
        raise NotImplementedError

    def verify(self) -> None:
        """Raises `DataError` if what a file says that it holds does not fit together."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """One float array per column; see `Column` for what the values mean. Build one with `of`."""

    columns: tuple[Column, ...]
    arrays: tuple[Floats, ...]
    row_ids: Ints
    """Each row's position in the table as it was read. Copies of a row share its id."""
    weights: Floats | None = None
    """How many times each row counts."""
    partner_ids: Ints | None = None
    """For a synthetic row, the id of its second parent; -1 for a real row."""
    has_header: bool = True
    notes: tuple[str, ...] = ()
    """What was assumed or changed while the table was read."""
    upstream: Upstream | None = None
    ties: Ties | None = None
    """How the rows depend on each other; None until a plan, or a fit without one, has looked."""
    preparation: Preparation | None = None
    parents: Ints | None = None
    """By row id, the row that an edit multiplied to make it. Rows of one parent stay in one fold."""
    unused_id: int = 0
    """No row that an edit has left out had this id or a later one."""
    omissions: tuple[Omission, ...] = ()
    """The rows that edits left out for what they hold, which every score must mention."""
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        columns: Iterable[Column],
        arrays: Iterable[ArrayLike],
        *,
        has_header: bool = True,
        notes: Iterable[str] = (),
    ) -> "Dataset":
        values = tuple(np.asarray(array, dtype=np.float64) for array in arrays)
        row_ids = np.arange(len(values[0]) if values else 0, dtype=np.int64)
        empty = cls((), (), row_ids, has_header=has_header, notes=tuple(notes))
        return empty.with_columns(columns, values)

    @classmethod
    def from_arrays(
        cls, X: ArrayLike, y: ArrayLike, *, task: Task | str | None = None, names: Sequence[str] = ()
    ) -> "Dataset":
        """Numeric features x1, x2, ... and a target y, which is classes unless it holds floats.

        An infinite value becomes missing, with a note, as it does in a file.
        """
        matrix, answers = np.asarray(X, dtype=np.float64), np.asarray(y)
        if matrix.ndim != 2 or answers.shape != matrix.shape[:1]:
            raise DataError("X must be a matrix with one row for each value of y.")
        if len(names) and len(names) != matrix.shape[1]:
            raise DataError("names must hold one name for each column of X.")
        numeric = answers.dtype.kind == "f"
        notes = []
        if infinite := int(np.isinf(matrix).sum() + (numeric and np.isinf(answers).sum())):
            notes.append(f"Took infinite values as missing: {count(infinite, 'cell')}.")
            matrix = np.where(np.isinf(matrix), np.nan, matrix)
            answers = np.where(np.isinf(answers), np.nan, answers) if numeric else answers
        target = Column("y", role=Role.TARGET)
        if Task(task) is Task.CLASSIFICATION if task else not numeric:
            labels, codes = np.unique(answers, return_inverse=True)
            if numeric:
                labels, codes = labels[~np.isnan(labels)], np.where(np.isnan(answers), np.nan, codes)
            levels = tuple(exact_number(label) if numeric else str(label) for label in labels)
            target, answers = replace(target, kind=Kind.CATEGORICAL, levels=levels), codes
        features = map(Column, list(names) or [f"x{j + 1}" for j in range(matrix.shape[1])])
        return cls.of([target], [answers], notes=notes).with_features(features, matrix)

    def __post_init__(self) -> None:
        object.__setattr__(self, "arrays", tuple(map(read_only, self.arrays)))
        for name in ("row_ids", "weights", "partner_ids"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, read_only(getattr(self, name)))
        positions = {column.name: position for position, column in enumerate(self.columns)}
        if not len(positions) == len(self.columns) == len(self.arrays):
            raise DataError("Each column needs a name of its own and one array.")
        if any(array.shape != self.row_ids.shape for array in self.arrays):
            raise DataError("All columns must have the same number of rows.")
        self._cache["positions"] = positions
        self._cache["features"] = tuple(c for c in self.columns if c.role is Role.FEATURE)
        self._cache["single"] = {c.role: c for c in self.columns if c.role in (Role.TARGET, Role.SIGMA)}

    def __len__(self) -> int:
        return len(self.row_ids)

    def __contains__(self, name: str) -> bool:
        return name in self._cache["positions"]

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {len(self.columns):,} columns>"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._cache["positions"])

    def position(self, name: str) -> int:
        if name not in self:
            raise DataError(f"There is no column called {quoted(name)}. {suggestion(name, self.names)}")
        return self._cache["positions"][name]

    def column(self, name: str) -> Column:
        return self.columns[self.position(name)]

    def values(self, name: str) -> Floats:
        return self.arrays[self.position(name)]

    @property
    def features(self) -> tuple[Column, ...]:
        return self._cache["features"]

    @property
    def target(self) -> Column | None:
        return self._cache["single"].get(Role.TARGET)

    @property
    def task(self) -> Task | None:
        return None if self.target is None else task_of(self.target)

    @property
    def classes(self) -> tuple[str, ...]:
        """Every class of the target, whether or not these rows hold it; empty for regression."""
        return () if self.target is None else self.target.levels

    @property
    def schema(self) -> Schema:
        features = self.remembered("described", lambda: tuple(c.without_texts for c in self.features))
        return Schema(features, self._required_target(), self.has_header, self.names)

    @property
    def X(self) -> Floats:
        """The features, rows by columns, in either memory order."""
        if "X" not in self._cache:
            matrix = np.empty((len(self), len(self.features)), order="F")
            for j, column in enumerate(self.features):
                matrix[:, j] = self.values(column.name)
            self._cache["X"] = read_only(matrix)
        return self._cache["X"]

    @property
    def matrix_bytes(self) -> int:
        """The size of `X` if it has been built, and otherwise 0."""
        return self._cache["X"].nbytes if "X" in self._cache else 0

    @property
    def y(self) -> Floats:
        """The target's numbers, or its class codes as floats."""
        return self.values(self._required_target().name)

    @property
    def codes(self) -> Ints:
        """The class codes, for rows that all have a class."""
        return self.y.astype(np.int64)

    @property
    def sigma(self) -> Floats | None:
        column = self._cache["single"].get(Role.SIGMA)
        return None if column is None else self.values(column.name)

    @property
    def units(self) -> Ints | None:
        """A number for each row, shared by copies and by one subject's rows; None if all are independent."""
        return None if self.ties is None or self.ties.units is None else self.ties.units[self.row_ids]

    @property
    def times(self) -> Floats | None:
        """Each row's moment, if models must be scored on later rows than they learned from."""
        return None if self.ties is None or self.ties.times is None else self.ties.times[self.row_ids]

    def class_counts(self) -> Ints:
        def counted() -> Ints:
            return np.bincount(self.y[~np.isnan(self.y)].astype(np.int64), minlength=len(self.classes))

        return self.remembered("class counts", counted).copy()

    def take(self, rows: Ints | Mask | slice, ctx: Context | None = None) -> "Dataset":
        """The rows at these positions, which may repeat. With `ctx`, a large table can be stopped."""
        if not isinstance(rows, slice):
            rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows, np.int64)
        matrix, gathered = self._cache.get("X"), {}
        if ctx and not isinstance(rows, slice) and len(rows) * len(self.features) > MOST_CELLS_AT_ONCE:
            matrix = np.empty((len(rows), len(self.features)), order="F")
            for j, column in enumerate(self.features):
                ctx.check()
                matrix[:, j] = self.values(column.name)[rows]
        elif matrix is not None:
            matrix = matrix[rows] if isinstance(rows, slice) else take_rows(matrix, rows)
        if matrix is not None:
            matrix = read_only(matrix)
            gathered = {column.name: values for column, values in zip(self.features, matrix.T, strict=True)}
        row_ids = self.row_ids[rows]
        taken = replace(
            self,
            arrays=tuple(
                gathered[name] if name in gathered else array[rows]
                for name, array in zip(self.names, self.arrays, strict=True)
            ),
            row_ids=row_ids,
            weights=None if self.weights is None else self.weights[rows],
            partner_ids=None if self.partner_ids is None else self.partner_ids[rows],
            upstream=self.upstream and self.upstream.limited_to(row_ids),
        )
        return taken.holding(matrix)

    def labelled(self, ctx: Context | None = None) -> "Dataset":
        """The rows that have a target."""
        known = ~np.isnan(self.y)
        return self if known.all() else self.take(known, ctx)

    def with_columns(self, columns: Iterable[Column], arrays: Iterable[Floats]) -> "Dataset":
        """The same rows with other columns."""
        values = tuple(arrays)
        columns = tuple(with_positive_class(*pair) for pair in zip(columns, values, strict=True))
        return replace(self, columns=columns, arrays=values, upstream=None)

    def with_column(self, name: str, column: Column, values: Floats | None = None) -> "Dataset":
        """The table with the named column, and perhaps its values, replaced."""
        columns, arrays, position = list(self.columns), list(self.arrays), self.position(name)
        columns[position] = column
        if values is not None:
            arrays[position] = values
        return self.with_columns(columns, arrays)

    def with_features(self, features: Iterable[Column], matrix: Floats) -> "Dataset":
        """The same rows with these features in place of the present ones. The matrix is not copied."""
        others = [j for j, column in enumerate(self.columns) if column.role is not Role.FEATURE]
        matrix = read_only(matrix)
        columns = [*features, *(self.columns[j] for j in others)]
        return self.with_columns(columns, [*matrix.T, *(self.arrays[j] for j in others)]).holding(matrix)

    def keep_features(self, names: Iterable[str]) -> "Dataset":
        """The table without its other features. The order of columns stays."""
        kept = set(names)
        staying = [j for j, c in enumerate(self.columns) if c.role is not Role.FEATURE or c.name in kept]
        return self.with_columns([self.columns[j] for j in staying], [self.arrays[j] for j in staying])

    def with_role(self, name: str, role: Role) -> "Dataset":
        """A former target becomes a feature when another takes its place; a former sigma is ignored."""
        column, data = self.column(name), self
        if (
            column.kind is Kind.TEXT
            and role is not Role.IGNORED
            and not (role is Role.FEATURE and column.wordy)
        ):
            column = replace(column, kind=Kind.CATEGORICAL)
        if role is Role.SIGMA and column.kind is not Kind.NUMERIC:
            raise DataError(f"{quoted(name)} cannot be the sigma column, because it is not numeric.")
        former = self._cache["single"].get(role)
        if former is not None and former.name != name:
            data = self.with_role(former.name, Role.FEATURE if role is Role.TARGET else Role.IGNORED)
        return data.with_column(name, replace(column, role=role, remark=""))

    def with_positive(self, label: str) -> "Dataset":
        target = self._required_target()
        if len(target.levels) != 2:
            raise DataError(
                f"A positive class needs a target with two classes, unlike {quoted(target.name)}."
            )
        matches = [level for level in target.levels if level.strip().casefold() == label.strip().casefold()]
        if not matches:
            raise DataError(f"{quoted(label)} is not a class. The classes are {listing(target.levels)}.")
        return self.with_column(
            target.name, replace(target, positive=label if label in matches else matches[0])
        )

    def with_weights(self, weights: Floats | None) -> "Dataset":
        return replace(self, weights=weights).holding(self._cache.get("X"))

    def with_upstream(self, upstream: Upstream | None) -> "Dataset":
        return replace(self, upstream=upstream).holding(self._cache.get("X"))

    def with_ties(self, ties: Ties | None) -> "Dataset":
        return replace(self, ties=ties).holding(self._cache.get("X"))

    def prepared_by(self, preparation: Preparation | None) -> "Dataset":
        return replace(self, preparation=preparation).holding(self._cache.get("X"))

    def with_notes(self, *notes: str) -> "Dataset":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes)))).holding(self._cache.get("X"))

    def remembered(self, key: Hashable, find: Callable[[], _Found]) -> _Found:
        """What `find` says about this table, which is asked only once."""
        if key not in self._cache:
            self._cache[key] = find()
        return self._cache[key]

    def holding(self, matrix: Floats | None) -> "Dataset":
        """The table, which now knows that `matrix` is its `X`. Its feature arrays must be those columns."""
        if matrix is not None:
            self._cache["X"] = matrix
        return self

    def _required_target(self) -> Column:
        if self.target is None:
            raise DataError("No target is set. Choose the column to predict.")
        return self.target


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise DataError(
            f"A Dataset is needed here, not {type(data).__name__}. Make one with read(table), "
            "or with read(table, like=model) for new rows."
        )
