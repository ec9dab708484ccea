"""Everything that a user configures is a spec: a frozen, validated dataclass."""

import dataclasses
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, ClassVar, Self, TypeVar, cast, dataclass_transform

from lionworkbench.core.errors import SpecError
from lionworkbench.core.parameters import Choice, Parameter, Several
from lionworkbench.core.plugins import Registry, is_own, load_plugins
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.record import fields_text
from lionworkbench.core.wording import exact_number


def _check_definition(kind: type["Spec"]) -> None:
    """Menus and forms make every spec with its defaults, and read all that its base classes declare."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", kind.id):
        raise TypeError(f"The id {kind.id!r} must be lower-case letters, digits and underscores.")
    for field in dataclasses.fields(kind):
        if "parameter" not in field.metadata:
            raise TypeError(f"{kind.id}: {field.name} must be declared with real, choice or the like.")
    spec = kind()
    for base in filter(is_own, kind.__mro__):
        for name in (*inspect.get_annotations(base), *vars(base)):
            if not name.startswith("_") and not _defines(spec, name):
                raise TypeError(f"{kind.id} must define {name}.")


def _defines(spec: "Spec", name: str) -> bool:
    try:
        return hasattr(spec, name)
    except NotImplementedError:
        return False


SPECS: Registry["Spec"] = Registry("spec", _check_definition)


@cache
def _declarations(kind: Any) -> tuple[tuple[str, Parameter], ...]:
    ordered = sorted(dataclasses.fields(kind), key=lambda field: bool(field.kw_only))
    return tuple((field.name, field.metadata["parameter"]) for field in ordered)


@dataclass_transform(frozen_default=True)
class Spec:
    """A subclass with an `id` is registered under that name.

    The first paragraph of its docstring is its line of help, and the rest gives its formula.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    id: ClassVar[str]
    title: ClassVar[str]
    _field_names: ClassVar[tuple[str, ...]] = ()
    family: ClassVar[str] = "method"
    purpose: ClassVar[MethodPurpose] = MethodPurpose.OTHER
    listed: ClassVar[bool] = True
    """Whether menus and the reference offer it."""
    shares_id: ClassVar[bool] = False
    """Whether a spec of another family has its id. Text then means it only where its family is needed."""

    def __init_subclass__(cls, id: str = "", title: str = "") -> None:
        # Generating these methods for each of a hundred classes would slow every start.
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        cls._field_names = tuple(field.name for field in dataclasses.fields(cls))
        if id:
            cls.id = id
            cls.title = title or id.replace("_", " ").capitalize()
            SPECS.add(f"{id} {cls.family}" if cls.shares_id else id, cls)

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
        return dict(_declarations(cast(Any, cls)))

    @classmethod
    def summary(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def details(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[2]

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def with_parts(self) -> Iterator["Spec"]:
        """This spec, and every one that it holds at any depth."""
        yield self
        for value in map(partial(getattr, self), self.parameters()):
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Spec):
                    yield from part.with_parts()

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

    def __eq__(self, other: object) -> bool:
        return self._values() == other._values() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        return fields_text(self, self._field_names)

    def _values(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self._field_names])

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
    """The listed specs of one kind, such as every `Learner`, by title. Plug-ins' are among them."""
    load_plugins()
    found = [spec for spec in SPECS.copy().values() if issubclass(spec, base) and spec.listed]
    return sorted(found, key=lambda spec: spec.title.casefold())
