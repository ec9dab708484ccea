"""How each goal changes along each setting, while the others stay where they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import number, short_names
from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.numerics.blas import single_blas_thread
from lionworkbench.optimize.asking import beyond_training
from lionworkbench.optimize.making_up import Totals
from lionworkbench.optimize.model_outlook import ModelOutlook
from lionworkbench.optimize.outlook import GoalProspects, Outlook
from lionworkbench.optimize.phrasing import formula_in_brief
from lionworkbench.optimize.preferences import Taste
from lionworkbench.optimize.space import Input, Space

GOODNESS = "your goodness"

_CELLS, _STRIDES = 49, 50
_MARGIN = 0.06


@dataclass(frozen=True)
class Trace:
    """One setting from end to end."""

    input: Input
    name: str
    """Without any long remark in brackets."""
    position: int
    values: Floats
    shares: Floats
    prospects: GoalProspects
    broken: Mask
    """Where a constraint is broken."""
    risky: Mask
    """Where the limits on outcomes are not likely enough to be met."""


@dataclass(frozen=True)
class Profile:
    space: Space
    position: Floats
    rows: tuple[str, ...]
    """The goals, and then any goodness that choices have taught."""
    aims: tuple[float | None, ...]
    """For each row, any value to hit."""
    traces: tuple[Trace, ...]
    here: GoalProspects
    faults: tuple[str, ...]
    """What the position breaks."""
    extents: Floats
    """Rows by their low and high ends."""

    def figures(self, said: GoalProspects | None = None) -> Iterator[str]:
        """As in "strength 41.2 (35.3 to 47.1)", for each row at one point."""
        said = said or self.here
        for name, value, low, high in zip(
            self.rows, said.expected[0], said.low[0], said.high[0], strict=True
        ):
            yield f"{name} {number(value)}" + (
                f" ({number(low, 3)} to {number(high, 3)})" if high > low else ""
            )

    def told(self, index: int, share: float) -> str:
        """What a trace says this share of the way along."""
        trace = self.traces[index]
        cell = int(np.abs(trace.shares - share).argmin())
        lines = [f"{trace.input.name} = {trace.input.text(trace.values[cell])}"]
        lines += self.figures(trace.prospects.take(slice(cell, cell + 1)))
        lines += ["Breaks a constraint"] * bool(trace.broken[cell])
        if trace.risky[cell]:
            lines.append(f"Chance of meeting the limits: {trace.prospects.chance[cell]:.0%}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Profiler:
    """It needs an outlook or a taste. With both, the taste is of that outlook's goals."""

    space: Space
    outlook: Outlook | None
    taste: Taste | None = None

    def __post_init__(self) -> None:
        if not self.space.free.any():
            raise DataError("Every input is held. Free one to see its curve.")

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.space)

    @property
    def caption(self) -> str:
        parts = ["Bands are ± 2 std of the mean."]
        if isinstance(self.outlook, ModelOutlook):
            banded = self.outlook.oracle.label is None
            parts = ["Any band should hold 95% of new results." if banded else "A probability has no band."]
        if self.space.constraints:
            parts.append("Hatched: breaks a constraint.")
        if self.outlook is not None and self.outlook.limited:
            parts.append("Yellow: may miss a limit.")
        if self.totals.parts.any():
            parts.append("Other parts make up a total.")
        if (held := ~self.space.free).any():
            inputs = Space(tuple(each for each, kept in zip(self.space.inputs, held, strict=True) if kept))
            parts.append(f"Held: {inputs.sentence(inputs.at(np.zeros((1, held.sum())))[0], 2)}.")
        return " ".join(parts)

    def doubts(self, profile: Profile) -> list[str]:
        """What else is to be said of the position."""
        doubts, outlook = ["It is far from all the trials."] * bool(profile.here.far[0]), self.outlook
        if outlook is not None and outlook.limited:
            doubts.append(f"The chance of meeting the limits is {min(profile.here.chance[0], 0.99):.0%}.")
        if isinstance(outlook, ModelOutlook):
            doubts += beyond_training(outlook.oracle.model, self.space, profile.position)
        return doubts

    def placed(self, point: Floats, ctx: Context) -> Floats:
        """Within the bounds, with the held inputs at their values, and with every total made up."""
        space = self.space
        low, high = np.array([each.ends for each in space.inputs]).T
        point = np.where(space.free, np.clip(point, low, high), space.at(np.zeros((1, len(point))))[0])
        return point if space.contains(point[None])[0] else self.totals.settled(point, None, ctx)

    def moved(self, start: Floats, position: int, value: float, ctx: Context) -> Floats:
        """With one setting changed, and the other parts of any total that it is in making up for that."""
        return self.totals.settled(
            self.totals.along(start, position, np.array([value]), ctx)[0], position, ctx
        )

    def profile(self, position: Floats, ctx: Context, earlier: Profile | None = None) -> Profile:
        """The scales only grow from those of an `earlier` profile, so the curves move and not the axes."""
        space, free = self.space, np.flatnonzero(self.space.free).tolist()
        lines = [self.totals.along(position, j, _values(space.inputs[j], position[j]), ctx) for j in free]
        points = np.vstack([position, *lines])
        said, broken = self._prospects(points, ctx), ~space.contains(points)
        risky = said.chance < (0.0 if self.outlook is None else self.outlook.probability)
        short = short_names(space.names)
        ends, traces = np.cumsum([1, *map(len, lines)]).tolist(), []
        for j, line, part in zip(free, lines, map(slice, ends, ends[1:]), strict=True):
            each, values = space.inputs[j], line[:, j]
            shares = np.clip(each.share(values), 0, 1)
            traces.append(
                Trace(each, short[each.name], j, values, shares, said.take(part), broken[part], risky[part])
            )
        goals = () if self.outlook is None else self.outlook.goals
        names = tuple(short_names(goal.name for goal in goals).values()) + (GOODNESS,) * (
            self.taste is not None
        )
        aims = tuple(goal.value if goal.aim == "value" else None for goal in goals) + (None,) * bool(
            self.taste
        )
        faults = tuple(self._faults(position)) if broken[0] else ()
        extents = _extents(said, aims, None if earlier is None else earlier.extents)
        return Profile(space, position, names, aims, tuple(traces), said.take(slice(1)), faults, extents)

    def _prospects(self, points: Floats, ctx: Context) -> GoalProspects:
        said = (
            GoalProspects.of_nothing(len(points))
            if self.outlook is None
            else self.outlook.prospects(points, ctx)
        )
        if self.taste is None:
            return said
        with single_blas_thread():
            goodness, doubt = self.taste.given(points, said.expected)
        return said.beside(GoalProspects.around(goodness[:, None], doubt[:, None], said.chance, said.far))

    def _faults(self, position: Floats) -> Iterator[str]:
        for each in self.space.constraints:
            if not replace(self.space, constraints=(each,)).contains(position[None])[0]:
                yield formula_in_brief(each.label, short_names(self.space.names))


def stepped(each: Input, value: float, strides: int) -> float:
    """The value some presses of an arrow key further on. A press is 2% of the range, or else one step."""
    share = float(each.share(np.array([value]))[0])
    there = each.at(np.array([min(max(share + strides / min(each.size, _STRIDES), 0.0), 1.0)]), tidy=True)
    if there[0] == value and each.discrete:
        there = np.clip(each.rounded(there + np.sign(strides) * each.spacing), *each.ends)
    return float(there[0])


def _values(each: Input, present: float) -> Floats:
    few = bool(each.levels) or each.size <= _CELLS
    return np.union1d(each.every_value() if few else each.at(np.linspace(0, 1, _CELLS), tidy=True), present)


def _extents(said: GoalProspects, aims: tuple[float | None, ...], earlier: Floats | None) -> Floats:
    extents = np.empty((len(aims), 2))
    for row, aim in enumerate(aims):
        values = np.append(said.expected[:, row], [] if aim is None else aim)
        ends = np.append(said.low[:, row], said.high[:, row])
        values, ends = values[np.isfinite(values)], ends[np.isfinite(ends)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        if earlier is not None and earlier[row, 0] <= low and high <= earlier[row, 1]:
            extents[row] = earlier[row]
            continue
        if len(ends):
            # The widest bands, far from all data, would flatten the curves.
            low, high = min(low, np.quantile(ends, 0.03)), max(high, np.quantile(ends, 0.97))
        margin = _MARGIN * (high - low) if high - low > 1e-12 * abs(low) else max(0.5, 1e-3 * abs(low))
        extents[row] = low - margin, high + margin
        if earlier is not None:
            extents[row] = min(extents[row, 0], earlier[row, 0]), max(extents[row, 1], earlier[row, 1])
    return extents
