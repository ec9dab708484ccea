"""The best trade-offs between several goals: those that were measured, and those that kriging predicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.description import Chart, Series
from lionworkbench.core.wording import count, exact_number, short_names
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.blas import single_blas_thread
from lionworkbench.numerics.pareto import spread_out, unbeaten
from lionworkbench.optimize.goals import Goal
from lionworkbench.optimize.promise import sure_points
from lionworkbench.optimize.sampling import random_points
from lionworkbench.optimize.search import Proposal, as_proposals
from lionworkbench.optimize.surrogate import Surrogate
from lionworkbench.optimize.trials import Trials

_FIRST, _GENERATIONS, _PARENTS, _CHILDREN = 500, 12, 80, 240
_SHOWN_PER_GOAL = 12


@dataclass(frozen=True)
class TradeOffs:
    trials: Trials
    recent: Mask
    """The trials whose results came last."""
    predicted: tuple[Proposal, ...]
    """Settings that no others are expected to beat, from the best by the first goal."""
    pending: dict[int, Proposal]
    """What to expect of the trials that still lack a goal's value, by their positions."""

    @cached_property
    def judged(self) -> Mask:
        """The trials that have a value for every goal."""
        return _judged(self.trials)

    @cached_property
    def earlier(self) -> Ints:
        """The positions of the front as it was without the recent trials."""
        before = np.flatnonzero(~self.recent)
        return before[self.trials.take(before).front]

    def summary(self) -> str:
        front, rivals = self.trials.front, int((self.judged & self.trials.eligible).sum())
        if not rivals:
            return "No measured trial is within the limits yet."
        within = " within the limits" * (rivals < int(self.judged.sum()))
        text = f"The front has {len(front):,} of the {count(rivals, 'trial')}{within}."
        if not (recent := int((self.recent & self.judged).sum())) or not len(self.earlier):
            return text
        latest = "The latest result" if recent == 1 else f"The latest {recent:,} results"
        if not (joined := int(self.recent[front].sum())):
            return f"{text} {latest} did not move it."
        beaten = len(np.setdiff1d(self.earlier, front))
        return f"{text} {latest} added {joined:,}" + (f" and displaced {beaten:,}." if beaten else ".")


def trade_offs(trials: Trials, ctx: Context, recent: Mask | None = None) -> TradeOffs:
    complete = trials.complete()
    waiting = np.flatnonzero(~_judged(trials) & ~trials.failed & ~np.isnan(trials.points).any(axis=1))
    with single_blas_thread():
        surrogate = Surrogate.fit(complete, ctx.child(share=0.5)) if complete.informative else None
        points = trials.space.stacked([])
        if surrogate is not None and len(surrogate.known_goals) == len(trials.goals):
            points = predicted_front(surrogate, ctx.child("front", share=0.5))
        predicted = as_proposals(trials, surrogate, points, ctx)
        expected = as_proposals(trials, surrogate, trials.points[waiting], ctx)
    pending = {p: e for p, e in zip(waiting.tolist(), expected, strict=True) if None not in e.expectations}
    recent = np.zeros(len(trials.points), bool) if recent is None else recent
    return TradeOffs(trials, recent, tuple(predicted), pending)


def predicted_front(surrogate: Surrogate, ctx: Context) -> Floats:
    """Feasible settings that are sure enough of the limits, and whose expected values no others beat.

    Each generation's unbeaten settings breed the next, by random moves and by their differences.
    """
    trials, space, rng = surrogate.trials, surrogate.space, ctx.rng("breeding")

    def placed(shares: Floats, *, tidy: bool = False) -> Floats:
        points, found = space.nearest(space.at(np.clip(shares, 0, 1), tidy=tidy), ctx, tidy=tidy)
        return points[found]

    def fittest(points: Floats, most: int) -> Floats:
        points = sure_points(surrogate, points, float(np.log(trials.probability)), ctx)
        if surrogate.keeps_near and not (far := surrogate.far(points)).all():
            points = points[~far]
        beliefs = surrogate.beliefs(points, ctx)
        values = (surrogate.estimate(goal, points, beliefs)[0] for goal in range(len(trials.goals)))
        costs = np.column_stack([goal.costs(each) for goal, each in zip(trials.goals, values, strict=True)])
        kept = np.flatnonzero(~np.isnan(costs).any(axis=1))
        kept = kept[unbeaten(costs[kept])]
        kept = kept[spread_out(costs[kept], most)]
        return points[kept[np.argsort(costs[kept, 0], kind="stable")]]

    known = fittest(trials.points[trials.measured], _PARENTS)
    starts = placed(space.shares(np.vstack([trials.points[trials.front], known])))
    points = fittest(np.vstack([starts, random_points(space, _FIRST, ctx)]), _PARENTS)
    if not len(points):
        return points
    for done in range(_GENERATIONS):
        ctx.progress(done / _GENERATIONS)
        parent, first, second = space.shares(points)[rng.integers(len(points), size=(3, _CHILDREN))]
        moves = rng.normal(size=parent.shape) * 10 ** rng.uniform(-2, -0.4, (_CHILDREN, 1))
        moves *= rng.random(parent.shape) < rng.uniform(0.1, 1, (_CHILDREN, 1))
        children = placed(parent + moves + rng.random((_CHILDREN, 1)) ** 2 * (first - second))
        points = fittest(np.vstack([points, children]), _PARENTS)
    tidied = space.stacked(map(space.cleaned, placed(space.shares(points), tidy=True)))
    return fittest(tidied, _SHOWN_PER_GOAL * len(trials.goals))


def plotted(goal: Goal, values: Floats) -> Floats:
    """A goal that is a value to hit is drawn as the distance from it, so that its front is an edge."""
    return goal.costs(values) if goal.aim == "value" else values


def plotted_band(goal: Goal, values: Floats, stds: Floats) -> tuple[Floats, Floats]:
    """Two deviations to either side."""
    middle = plotted(goal, values)
    return np.maximum(middle - 2 * stds, 0.0 if goal.aim == "value" else -np.inf), middle + 2 * stds


def axis_title(goal: Goal) -> str:
    name = short_names([goal.name])[goal.name]
    if goal.aim == "value":
        return f"{name}: distance from {exact_number(goal.value or 0.0)}"
    return f"{name} ({'more' if goal.aim == 'max' else 'less'} is better)"


def staircase(trials: Trials, rows: Ints, across: int, up: int) -> tuple[Floats, Floats]:
    """The edge of all that these trials beat by two goals."""
    costs = trials.costs[rows][:, [across, up]]
    rows = rows[unbeaten(costs)]
    rows = rows[np.argsort(trials.costs[rows, across], kind="stable")]
    x, y = (plotted(trials.goals[goal], trials.values[rows, goal]) for goal in (across, up))
    return np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]


def front_chart(trials: Trials, across: int = 0, up: int = 1) -> Chart:
    """The measured trials within the limits, by two of the goals."""
    x, y = (plotted(trials.goals[goal], trials.values[:, goal]) for goal in (across, up))
    beaten = np.setdiff1d(np.flatnonzero(_judged(trials) & trials.eligible), trials.front)
    series = (
        Series("front", x[trials.front], y[trials.front], "points"),
        Series("beaten", x[beaten], y[beaten], "points", reference=True),
        Series("edge", *staircase(trials, trials.front, across, up), "line", reference=True),
    )
    caption = "The coloured trials are the front. No other is as good by every goal, and better by one."
    titles = axis_title(trials.goals[across]), axis_title(trials.goals[up])
    return Chart("Trade-offs", *titles, tuple(each for each in series if len(each.x)), caption=caption)


def _judged(trials: Trials) -> Mask:
    return trials.measured & ~trials.failed & ~np.isnan(trials.values).any(axis=1)
