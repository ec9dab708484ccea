"""Everything that a user configures is a spec: a frozen, validated dataclass."""

import dataclasses
import inspect
import json
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from lionworkbench.core.errors import SpecError
from lionworkbench.core.parameters import Choice, Parameter, Several
from lionworkbench.core.wording import exact_number

SPECS: dict[str, type["Spec"]] = {}


@dataclass_transform(frozen_default=True)
class Spec:
    """A subclass with an `id` is registered under that name.

    The first paragraph of its docstring is its line of help, and the rest gives its formula.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    id: ClassVar[str]
    title: ClassVar[str]
    family: ClassVar[str] = "method"
    listed: ClassVar[bool] = True
    """Whether menus and the reference offer it."""

    def __init_subclass__(cls, id: str = "", title: str = "") -> None:
        dataclasses.dataclass(frozen=True)(cls)
        if id:
            if id in SPECS:
                raise TypeError(f"Two specs are called {id!r}.")
            cls.id = id
            cls.title = title or id.replace("_", " ").capitalize()
            SPECS[id] = cls

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            try:
                object.__setattr__(self, name, parameter.clean(getattr(self, name)))
            except SpecError as error:
                raise SpecError(f"{self.id}: {name} {error}") from None
        self._validate()

    def _validate(self) -> None:
        """Raises `SpecError` for values that are valid one by one but not together."""

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """The declarations, in the order of positional arguments."""
        ordered = sorted(dataclasses.fields(cls), key=lambda field: bool(field.kw_only))
        return {field.name: field.metadata["parameter"] for field in ordered}

    @classmethod
    def summary(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def details(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[2]

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def uses(self, name: str) -> bool:
        """Whether a parameter has any effect, given the others."""
        when = self.parameters()[name].when
        return when is None or getattr(self, when[0]) in when[1]

    def text(self, *, full: bool = False) -> str:
        """The spec as `parse` reads it. Files store it in full, so that a new default changes nothing."""
        arguments = self._arguments(full)
        return f"{self.id}({arguments})" if arguments else self.id

    def titled(self) -> str:
        """For a person, as in "Cross-validation (folds=5)"."""
        arguments = self._arguments(False)
        return f"{self.title} ({arguments})" if arguments else self.title

    def _arguments(self, full: bool) -> str:
        return ", ".join(
            f"{name}={value_text(getattr(self, name), parameter, full=full)}"
            for name, parameter in self.parameters().items()
            if full or getattr(self, name) != parameter.default
        )

    def __str__(self) -> str:
        return self.text()


def value_text(value: Any, parameter: Parameter, *, full: bool = False) -> str:
    """One parameter's value in spec text."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(parameter, Several):
        return f"[{', '.join(value_text(item, parameter.item, full=full) for item in value)}]"
    if isinstance(value, Spec):
        return value.text(full=full)
    if isinstance(value, str):
        return value if isinstance(parameter, Choice) else json.dumps(value, ensure_ascii=False)
    return exact_number(value)


_Kind = TypeVar("_Kind", bound=Spec)


def catalog(base: type[_Kind]) -> list[type[_Kind]]:
    """The listed specs of one kind, such as every `Learner`, by title."""
    found = [spec for spec in SPECS.values() if issubclass(spec, base) and spec.listed]
    return sorted(found, key=lambda spec: spec.title.casefold())
