"""Changes to the table. They are specs, so they can be stored, exported and replayed on a newer file."""

from typing import ClassVar

from lionworkbench.core.dataset import Dataset
from lionworkbench.core.parameters import choice, column_name, text
from lionworkbench.core.schema import Kind, Role
from lionworkbench.core.spec import Spec
from lionworkbench.core.wording import quoted
from lionworkbench.io.retyping import retype, with_task
from lionworkbench.io.roles import guess_task


class Edit(Spec):
    family: ClassVar[str] = "table edit"
    listed: ClassVar[bool] = False

    @property
    def label(self) -> str:
        """What the edit does, as its entry in the undo history."""
        raise NotImplementedError

    def apply(self, data: Dataset) -> Dataset:
        raise NotImplementedError


class SetRole(Edit, id="set_role"):
    """Gives a column a role. For a new target, the task is guessed."""

    column: str = column_name(help="The column.")
    role: str = choice("feature", tuple(role.value for role in Role), help="Its role.")

    @property
    def label(self) -> str:
        return f"Set the role of {quoted(self.column)} to {self.role}"

    def apply(self, data: Dataset) -> Dataset:
        data = data.with_role(self.column, Role(self.role))
        if self.role == Role.TARGET:
            return with_task(data, guess_task(data.column(self.column), data.y))
        return data


class SetKind(Edit, id="set_kind"):
    """Reads a column's values as another kind. The target's kind decides the task."""

    column: str = column_name(help="The column.")
    kind: str = choice("categorical", tuple(kind.value for kind in Kind), help="Its kind.")

    @property
    def label(self) -> str:
        return f"Make {quoted(self.column)} {self.kind}"

    def apply(self, data: Dataset) -> Dataset:
        return retype(data, self.column, Kind(self.kind))


class SetPositive(Edit, id="set_positive"):
    """Names the class that precision, recall and the ROC curve refer to."""

    positive: str = text(help="One of the target's two classes.")

    @property
    def label(self) -> str:
        return f"Make {quoted(self.positive)} the positive class"

    def apply(self, data: Dataset) -> Dataset:
        return data.with_positive(self.positive)
