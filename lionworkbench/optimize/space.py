"""The inputs of a search. A point is a row of floats, in which a category is its level's index."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lionworkbench.core.errors import SpecError
from lionworkbench.core.record import Record
from lionworkbench.core.schema import FIRST_DAY, LAST_DAY, iso_date, iso_days
from lionworkbench.core.wording import number, quoted, suggestion
from lionworkbench.numerics.arrays import Floats, Mask

Setting = float | str

_LARGEST = 1e150
_SECONDS_A_DAY = 86_400
_DIGITS = 3


class Input(Record, id="search_input", eq=True):
    """One thing that a search may set: a number between two bounds, or else one of `levels`."""

    name: str
    low: float = 0.0
    high: float = 1.0
    whole: bool = False
    log: bool = False
    """Whether ratios matter more than differences."""
    levels: tuple[str, ...] = ()
    fixed: float | str | None = None
    """The setting that it is held at, which may lie outside the bounds."""
    date: bool = False
    """Whether its numbers are days since 1970, which are shown and typed as dates."""

    def __post_init__(self) -> None:
        name = quoted(self.name)
        if not self.name.strip():
            raise SpecError("An input needs a name.")
        if len(set(self.levels)) < len(self.levels):
            raise SpecError(f"The choices of {name} must differ from each other.")
        if not (abs(self.low) <= _LARGEST and abs(self.high) <= _LARGEST):
            raise SpecError(f"The bounds of {name} must be finite numbers, of a size below 1e150.")
        if self.date and (self.log or not (self.low >= FIRST_DAY and self.high <= LAST_DAY)):
            raise SpecError(f"The bounds of {name} must be dates in the years 1 to 9999, on a plain scale.")
        if self.low > self.high:
            raise SpecError(f"The lower bound of {name} must not be above its upper bound.")
        if self.log and self.low <= 0:
            raise SpecError(f"{name} needs a lower bound above 0 for a logarithmic scale.")
        if self.whole and math.ceil(self.low) > self.high:
            raise SpecError(f"No whole number lies between the bounds of {name}.")
        if self.fixed is not None:
            self.code(self.fixed)

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value that it can take."""
        if self.levels:
            return 0.0, len(self.levels) - 1.0
        return (math.ceil(self.low), math.floor(self.high)) if self.whole else (self.low, self.high)

    @property
    def discrete(self) -> bool:
        return self.whole or bool(self.levels)

    @property
    def free(self) -> bool:
        return self.fixed is None and self.ends[0] < self.ends[1]

    @property
    def size(self) -> float:
        """How many values a search can give it."""
        if not self.free:
            return 1
        return self.ends[1] - self.ends[0] + 1 if self.discrete else math.inf

    def code(self, setting: Setting) -> float:
        """A setting as it stands in a point. Raises `SpecError` for one that makes no sense here."""
        name = quoted(self.name)
        if self.levels:
            if setting not in self.levels:
                hint = suggestion(str(setting), self.levels)
                raise SpecError(f"{name} has no choice {quoted(str(setting))}. {hint}")
            return float(self.levels.index(setting))
        if isinstance(setting, str) or not abs(setting) <= _LARGEST:
            raise SpecError(f"{name} takes a finite number, not {quoted(str(setting))}.")
        if self.date and not FIRST_DAY <= setting <= LAST_DAY:
            raise SpecError(f"{name} takes a date in the years 1 to 9999.")
        if self.log and setting <= 0:
            raise SpecError(f"{name} has a logarithmic scale, so it takes only numbers above 0.")
        return float(setting)

    def setting(self, code: float) -> Setting:
        if self.levels:
            return self.levels[int(code)]
        return int(code) if self.whole and float(code).is_integer() else float(code)

    def cell(self, code: float) -> Setting:
        """A setting for a table or a program, in which a date is ISO text."""
        return iso_date(code) if self.date else self.setting(code)

    def text(self, code: float) -> str:
        return cell if isinstance(cell := self.cell(code), str) else f"{code + 0.0:.10g}"

    def span(self, low: float, high: float) -> str:
        spell = iso_date if self.date else number
        return f"{spell(low)} to {spell(high)}"

    def summary(self) -> str:
        """As in "1 to 8, whole"."""
        if self.fixed is not None:
            return f"held at {self.text(self.code(self.fixed))}"
        if self.levels:
            return ", ".join(self.levels[:8]) + (", …" if len(self.levels) > 8 else "")
        manner = ", whole" * (self.whole and not self.date) + ", logarithmic" * self.log
        return self.span(self.low, self.high) + manner

    def stretched(self, values: Floats) -> Floats:
        """The values on the scale where equal steps matter equally."""
        return np.log10(values) if self.log else values

    def at(self, shares: Floats, *, tidy: bool = False) -> Floats:
        """The values these shares of the way along. `tidy` keeps only digits that are worth typing."""
        if not self.free:
            return np.full(len(shares), self.ends[0] if self.fixed is None else self.code(self.fixed))
        first, last = self._edges()
        places = first * (1 - shares) + last * shares
        values = 10**places if self.log else places
        if self.discrete:
            values = np.round(values)
        elif tidy and self.date:
            values = np.round(values * _SECONDS_A_DAY) / _SECONDS_A_DAY
        elif tidy:
            size = np.minimum(values, self.high - self.low) if self.log else self.high - self.low
            step = 10 ** (np.floor(np.log10(size)) - _DIGITS + self.log)
            values = np.round(values / step) * step
        low, high = self.ends
        return np.where(shares <= 0, low, np.where(shares >= 1, high, np.clip(values, low, high))) + 0.0

    def share(self, values: Floats) -> Floats:
        """The inverse of `at`. It passes 0 or 1 for a value outside the bounds."""
        first, last = self._edges()
        return (self.stretched(values) - first) / ((last - first) or 1.0)

    def _edges(self) -> Floats:
        # Half a step beyond each end gives the end values as much room as the others.
        margin = 0.5 * self.discrete
        return self.stretched(np.array([self.ends[0] - margin, self.ends[1] + margin]))


@dataclass(frozen=True)
class Space:
    inputs: tuple[Input, ...]

    def __post_init__(self) -> None:
        if not self.inputs:
            raise SpecError("There are no inputs to search. Give at least one, with its bounds.")
        if len(set(self.names)) < len(self.inputs):
            raise SpecError("Each input needs a name of its own.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.inputs)

    @cached_property
    def free(self) -> Mask:
        return np.array([each.free for each in self.inputs])

    @cached_property
    def categorical(self) -> Mask:
        return np.array([bool(each.levels) for each in self.inputs])

    @property
    def size(self) -> float:
        return math.prod(float(each.size) for each in self.inputs)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise SpecError(f"There is no input called {quoted(name)}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def at(self, shares: Floats, *, tidy: bool = False) -> Floats:
        return np.column_stack([each.at(shares[:, j], tidy=tidy) for j, each in enumerate(self.inputs)])

    def shares(self, points: Floats) -> Floats:
        return np.column_stack([each.share(points[:, j]) for j, each in enumerate(self.inputs)])

    def every_point(self) -> Floats:
        """For a space of a small, finite `size`."""
        axes = [
            np.arange(each.ends[0], each.ends[1] + 1) if each.free else each.at(np.zeros(1))
            for each in self.inputs
        ]
        return self.stacked(itertools.product(*axes))

    def stacked(self, points: Iterable[Sequence[float] | Floats]) -> Floats:
        return np.array(list(points), dtype=np.float64).reshape(-1, len(self.inputs))

    def point(self, settings: Mapping[str, Setting]) -> Floats:
        """NaN for an input that the settings lack, or give a value that it cannot take."""
        point = np.full(len(self.inputs), np.nan)
        for j, each in enumerate(self.inputs):
            try:
                point[j] = each.code(settings[each.name])
            except (KeyError, SpecError):
                continue
        return point

    def settings(self, point: Floats) -> dict[str, Setting]:
        return {each.name: each.setting(code) for each, code in zip(self.inputs, point, strict=True)}

    def cleaned(self, point: Floats) -> Floats:
        """A tidy point without the last bit of rounding error: 0.3, not 0.30000000000000004."""
        clean = [
            float(np.clip(float(f"{value:.15g}"), *each.ends)) if each.free else value
            for each, value in zip(self.inputs, point, strict=True)
        ]
        return np.array(clean)

    def sentence(self, point: Floats, most: int = 6) -> str:
        """As in "heat = 180, flour = rye"."""
        parts = [f"{each.name} = {each.text(code)}" for each, code in zip(self.inputs, point, strict=True)]
        return ", ".join(parts[:most]) + (f" and {len(parts) - most:,} more" if len(parts) > most else "")


@dataclass(frozen=True)
class Encoding:
    """Points as kriging sees them: each number within -1/2 to 1/2, and a column for each level.

    An input's units therefore play no part.
    """

    space: Space
    centres: Floats
    spans: Floats

    @classmethod
    def covering(cls, space: Space, points: Floats) -> "Encoding":
        """Scaled to the bounds, or further where the points lie outside them."""
        corners = space.at(np.outer([0.0, 1.0], np.ones(len(space.inputs))))
        every = np.vstack([corners, points])
        places = np.column_stack([each.stretched(every[:, j]) for j, each in enumerate(space.inputs)])
        low, high = places.min(axis=0), places.max(axis=0)
        return cls(space, (low + high) / 2, np.where(high > low, high - low, 1.0))

    def __call__(self, points: Floats) -> Floats:
        columns = [
            (points[:, j, None] == np.arange(len(each.levels))) / np.sqrt(2)
            if each.levels
            else (each.stretched(points[:, j, None]) - self.centres[j]) / self.spans[j]
            for j, each in enumerate(self.space.inputs)
        ]
        return np.hstack(columns)


def typed_setting(described: Input, text: str) -> Setting:
    """What a person typed for an input. Raises `SpecError` if it cannot take that."""
    if described.levels:
        return described.setting(described.code(text if text in described.levels else text.strip()))
    value = typed_amount(described, text, quoted(described.name))
    if described.whole and not value.is_integer():
        wanted = "a date with no time of day" if described.date else "a whole number"
        raise SpecError(f"{quoted(described.name)} takes {wanted}, not {described.text(value)}.")
    return described.code(value)


def typed_amount(described: Input, text: str, what: str) -> float:
    """A number or a date, as the input takes."""
    if not described.date:
        return typed_number(text, what)
    if math.isnan(days := iso_days(text)):
        raise SpecError(f"{what} must be a date such as 2024-03-31, not {quoted(text)}.")
    return days


def typed_number(text: str, what: str) -> float:
    """A comma is refused, since 1,250 could be either of two numbers."""
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) <= _LARGEST:
        hint = " Write it with a decimal point and no commas." if "," in text else ""
        raise SpecError(f"{what} must be a finite number, not {quoted(text)}.{hint}")
    return value
