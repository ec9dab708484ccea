"""What a search believes, as plain data to draw."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.description import Bars, Chart, Series
from lionworkbench.core.wording import short_names
from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.numerics.blas import single_blas_thread
from lionworkbench.optimize.making_up import Totals
from lionworkbench.optimize.outlook import Outlook
from lionworkbench.optimize.preferences import Taste
from lionworkbench.optimize.space import Input, Space
from lionworkbench.optimize.surrogate import Surrogate, Trials

Belief = Surrogate | Taste
Quantity = Literal["expected", "std", "improvement"]

_LINE_CELLS, _GRID_CELLS = 240, 90
_PAIRS = 512
_MOST_BARS = 25


@dataclass(frozen=True)
class Side:
    """One input as the side of a map, in even cells of its own scale."""

    input: Input
    position: int
    values: Floats
    low: float
    high: float
    """The outer edges of the cells; logarithms for a logarithmic input."""

    @classmethod
    def of(cls, space: Space, name: str, tried: Floats, cells: int) -> "Side":
        """Over the bounds, and as far beyond them as trials lie."""
        j = space.position(name)
        each = space.inputs[j]
        reach = np.append(tried[:, j], [*each.ends, each.at(np.zeros(1))[0]])
        low, high = each.stretched(np.array([reach.min(), reach.max()]))
        if each.levels or (each.whole and not each.log and high - low < cells):
            values = np.arange(np.floor(low), np.ceil(high) + 1)
            return cls(each, j, values, values[0] - 0.5, values[-1] + 0.5)
        low, high = (low, high) if high > low else (low - 0.5, high + 0.5)
        places = low + (high - low) * (np.arange(cells) + 0.5) / cells
        return cls(each, j, 10**places if each.log else places, low, high)


@dataclass(frozen=True)
class Slice:
    """A belief over one or two inputs. Arrays have a row for each value of `up`, or a single row."""

    across: Side
    up: Side | None
    expected: Floats
    std: Floats
    improvement: Floats
    caption: str
    """How the other inputs are held."""
    broken: Mask | None = None
    """Where a bound or a constraint is broken."""
    risky: Mask | None = None
    """Where the limits on outcomes are not likely enough to be met."""


def slice_through(
    belief: Belief,
    centre: Floats,
    tried: Floats,
    across: str,
    up: str | None,
    ctx: Context,
    outlook: Outlook | None = None,
) -> Slice:
    """The other inputs stay at `centre`, or where they are held, unless they must make up a total.

    The `outlook` tells where the limits are at risk.
    """
    space, cells = belief.space, _LINE_CELLS if up is None else _GRID_CELLS
    sides = [Side.of(space, name, tried, cells) for name in (across, up) if name is not None]
    centre = np.where(space.free, centre, space.at(np.zeros((1, len(centre))))[0])
    grids, shown = np.meshgrid(*(side.values for side in sides)), [side.position for side in sides]
    points = np.tile(centre, (grids[0].size, 1))
    points[:, shown] = np.column_stack([grid.ravel() for grid in grids])
    # A held input can be a side too, and is not ruled out all along it.
    unheld = tuple(replace(each, fixed=None) if j in shown else each for j, each in enumerate(space.inputs))
    region = replace(space, inputs=unheld)
    totals, risky = Totals.of(region), np.zeros(len(points), bool)
    making_up = totals.parts & totals.parts[shown].any()
    making_up[shown] = False
    if making_up.any():
        points = np.vstack([totals.made_up(part, shown, ctx) for part in np.array_split(points, 20)])
    with single_blas_thread():
        layers = (*belief.predict(points, ctx), belief.improvement(points, ctx))
        if outlook is not None and outlook.limited:
            risky = outlook.prospects(points, ctx).chance < outlook.probability
    shape = (-1, len(sides[0].values))
    expected, std, improvement = (layer.reshape(shape) for layer in layers)
    short, rest = short_names(space.names), [j for j in np.flatnonzero(~making_up) if j not in shown]
    others = tuple(replace(space.inputs[j], name=short[space.names[j]]) for j in rest)
    parts = [f"At {Space(others).sentence(centre[rest], 4)}."] if rest else []
    parts += ["The other parts of the total make it up, in proportion."] * bool(making_up.any())
    caption = " ".join([*parts, "Trials at other values of these are drawn too."]) if parts else ""
    ruled_out = ~region.contains(points).reshape(shape), risky.reshape(shape)
    return Slice(
        sides[0], sides[1] if up is not None else None, expected, std, improvement, caption, *ruled_out
    )


def importance(belief: Belief, ctx: Context) -> Bars:
    """Each free input's total effect: the share of the variance that goes when it alone is fixed.

    This is Jansen's estimator, on the predicted surface within the bounds.
    """
    space, rng = belief.space, ctx.rng("importance")
    strata = np.tile(np.arange(_PAIRS), (2, len(space.inputs), 1))
    first, second = (space.at((each.T + 0.5) / _PAIRS) for each in rng.permuted(strata, axis=2))
    free, effects = np.flatnonzero(space.free), []
    with single_blas_thread():
        base = belief.predict(first, ctx)[0]
        unit = float(np.ptp(base)) or 1.0
        for done, j in enumerate(free):
            ctx.progress(done / len(free))
            changed = np.where(np.arange(len(space.inputs)) == j, second, first)
            effects.append(np.mean(np.square((belief.predict(changed, ctx)[0] - base) / unit)) / 2)
    shares = np.minimum(np.array(effects) / (np.var(base / unit) or 1.0), 1.0)
    order = np.argsort(-shares, kind="stable")[:_MOST_BARS]
    return Bars(
        "Which inputs matter",
        "share of the variation",
        tuple(space.names[j] for j in free[order]),
        shares[order],
        caption="Of the learned surface within the bounds. Inputs that act together each get the credit.",
    )


def progress_chart(trials: Trials, result: str, goal: int = 0) -> Chart:
    """The line passes over trials that break a hold, a constraint or a limit."""
    values, costs = trials.values[:, goal], trials.costs[:, goal]
    known = trials.measured & ~np.isnan(values)
    rows, ruled_out = np.flatnonzero(known & trials.eligible), np.flatnonzero(known & ~trials.eligible)
    records = costs[rows] <= np.minimum.accumulate(costs[rows])
    best = values[rows[np.maximum.accumulate(np.where(records, np.arange(len(rows)), 0))]]
    series = [
        Series("result", rows.astype(np.float64) + 1, values[rows], "points"),
        Series("best so far", np.repeat(rows + 1.0, 2)[1:], np.repeat(best, 2)[:-1], "line"),
    ]
    if len(ruled_out):
        places = ruled_out.astype(np.float64) + 1
        series.append(Series("outside the limits", places, values[ruled_out], "points", reference=True))
    return Chart("Best so far", "trials so far", result, tuple(series))
