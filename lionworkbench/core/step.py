"""Steps change the data before a learner sees it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

from lionworkbench.core.accepts import Accepts
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import View
from lionworkbench.core.errors import DataError
from lionworkbench.core.parameters import column_name, several
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column, Role
from lionworkbench.core.spec import Spec
from lionworkbench.core.wording import quoted, suggestion
from lionworkbench.numerics.arrays import Floats


@dataclass(frozen=True)
class Condition:
    """What the features may be like at some point in a recipe. It decides the automatic steps."""

    categorical: bool
    missing: bool = True
    scaled: bool = False


class Transform(Record):
    """What a step learned from the training rows, to be replayed on any rows."""

    def apply(self, data: Dataset) -> Dataset:
        """The rows have the features that the step was fitted on, and perhaps no target."""
        raise NotImplementedError

    def views(self) -> tuple[View, ...]:
        """What is worth showing of what the step learned."""
        return ()

    def sources(self, made: Collection[str]) -> Collection[str] | None:
        """The incoming features that the outgoing ones in `made` depend on; None for all of them."""
        return None


class Step(Spec):
    """Either a `Transformer` or a `Resampler`."""

    family: ClassVar[str] = "step"

    @property
    def accepts(self) -> Accepts:
        return Accepts()

    def leaves(self, condition: Condition) -> Condition:
        """The condition of the features after this step."""
        return condition

    def objection(self, data: Dataset) -> str | None:
        """Why the step cannot run on a table of this task and size, with a way out. Reads no values."""
        return self.accepts.task_objection(self.id, data.task)


class Transformer(Step):
    """A step that is fitted on the training rows and replayed on all others."""

    _: KW_ONLY
    columns: tuple[str, ...] = several(
        column_name(help="A feature."), help="The features to work on. With none chosen, all that suit."
    )

    def fit(self, data: Dataset, ctx: Context) -> Transform:
        raise NotImplementedError

    def chosen(self, data: Dataset) -> tuple[Column, ...]:
        """The features to work on. A name also stands for the columns that steps made from it."""
        if not self.columns:
            return data.features
        known = {name for column in data.features for name in (column.name, column.source)}
        original = data if data.upstream is None else data.upstream.source
        # A feature that an earlier step dropped is no mistake: it may survive in another fold.
        known.update(column.name for column in original.features)
        for name in self.columns:
            if name not in known:
                raise DataError(f"{self.id}: there is no feature {quoted(name)}. {suggestion(name, known)}")
        wanted = set(self.columns)
        return tuple(column for column in data.features if {column.name, column.source} & wanted)


class Resampler(Step):
    """A step that changes which rows train. Rows to be predicted never pass through it."""

    def resample(self, data: Dataset, ctx: Context) -> Dataset:
        raise NotImplementedError


def replace_features(data: Dataset, made: Mapping[str, Sequence[tuple[Column, Floats]]]) -> Dataset:
    """The table with each named feature replaced, in its place, by any number of new ones."""
    if not made:
        return data
    pairs = [
        pair
        for column, values in zip(data.columns, data.arrays, strict=True)
        for pair in made.get(column.name, [(column, values)])
    ]
    # Features keep their names over the other columns, which rows to be predicted may not have.
    taken: set[str] = set()
    for j in sorted(range(len(pairs)), key=lambda j: pairs[j][0].role is not Role.FEATURE):
        column, values = pairs[j]
        while column.name in taken:
            column = replace(column, name=column.name + "'")
        taken.add(column.name)
        pairs[j] = column, values
    return data.with_columns([column for column, _ in pairs], [values for _, values in pairs])
