"""What a learner or a step can work on."""

from dataclasses import dataclass

import numpy as np

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Task
from lionworkbench.core.wording import listing

CLASSES = frozenset({Task.CLASSIFICATION})
NUMBERS = frozenset({Task.REGRESSION})
BOTH = CLASSES | NUMBERS

_AUTOMATIC = "or let a pipeline add its automatic steps"


@dataclass(frozen=True)
class Accepts:
    tasks: frozenset[Task] = BOTH
    categorical: bool = True
    missing: bool = True
    weights: bool = False
    wants_scaling: bool = False
    wants_independent_columns: bool = False
    """Encodes a category without its first level, so that coefficients are identifiable."""
    easily_misled: bool = False
    """Wants cleaning although it needs no scaling, and telling blanks marked, since it skips them."""

    @property
    def wants_cleaning(self) -> bool:
        """Whether wild values are clipped and useless levels pooled. A classical fit keeps every value."""
        return self.easily_misled or (self.wants_scaling and not self.wants_independent_columns)

    def task_objection(self, name: str, task: Task | None) -> str | None:
        if task is None or task in self.tasks:
            return None
        wanted, found = ("classes", "a number") if task is Task.REGRESSION else ("a number", "classes")
        return f"{name} needs a target that is {wanted}, but this one is {found}."

    def feature_objection(self, name: str, data: Dataset) -> str | None:
        if not self.categorical and (found := [c.name for c in data.features if c.has_levels]):
            return (
                f"{name} needs numbers, unlike the categories in {listing(found)}. Add one_hot, {_AUTOMATIC}."
            )
        # The minimum is NaN if any value is, and takes no memory to find.
        if not self.missing and data.X.size and np.isnan(data.X.min()):
            found = [c.name for c in data.features if np.isnan(data.values(c.name)).any()]
            return f"{name} cannot use the missing values in {listing(found)}. Add impute, {_AUTOMATIC}."
        return None
