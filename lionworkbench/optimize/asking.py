"""Asks a trained model which settings give its best prediction, or its best trade-offs with other goals."""

from dataclasses import dataclass

import numpy as np
import scipy

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Chart, Series
from lionworkbench.core.errors import DataError
from lionworkbench.core.learner import Model
from lionworkbench.core.matching import known_levels
from lionworkbench.core.wording import listing, quoted, short_names
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.pareto import unbeaten
from lionworkbench.optimize.from_table import table_points
from lionworkbench.optimize.model_outlook import ModelOutlook
from lionworkbench.optimize.outlook import GoalProspects
from lionworkbench.optimize.sampling import highest, random_points
from lionworkbench.optimize.space import Input, Space

MOST_TRADE_OFFS = 15

_SAMPLE_CELLS = 200_000
_MOST_SAMPLE_ROWS = 2000
_SWEEP_POINTS = 17
_USUAL_SHARE = 0.99
_HINTS, _BLENDS = 20, 5
_UNLIKELY = 1e6


@dataclass(frozen=True)
class Recipe:
    point: Floats
    said: GoalProspects
    """Of this one point."""
    nearest: Floats | None
    """The most similar real row, if a row has all the inputs."""
    nearest_id: int | None
    warnings: tuple[str, ...]
    """Why the answer lies outside the data, or may miss a limit."""


@dataclass(frozen=True)
class ModelAdvice:
    outlook: ModelOutlook
    recipes: tuple[Recipe, ...]
    """With several goals, trade-offs of which none beats another, from the best by the first goal."""
    balanced: int
    """The place of the recipe whose worst goal is the least far behind."""

    @property
    def space(self) -> Space:
        return self.outlook.space

    @property
    def values(self) -> Floats:
        """Recipes by goals."""
        return np.vstack([each.said.expected for each in self.recipes])


def ask_model(outlook: ModelOutlook, table: Dataset | None, ctx: Context) -> ModelAdvice:
    """The best points of the space by the outlook's goals. `table` is what the model learned from."""
    space, goals = outlook.space, outlook.goals
    rows, ids = (space.stacked([]), np.empty(0, np.int64)) if table is None else _sample(table, space, ctx)
    search = _FrontKeeper(outlook, ctx)
    # Real rows go first, so that where a model is flat the answer stays among the data.
    search.sift(space.at(np.clip(space.shares(rows), 0, 1)))
    search.keep(random_points(space, 100, ctx, tidy=True))
    blends = np.eye(len(goals))
    if len(goals) > 1:
        mixed = np.linspace(0, 1, _BLENDS + 2)[1:-1]
        drawn = ctx.rng("blends").dirichlet(np.full(len(goals), 2.0), 2 * len(goals))
        blends = np.vstack([blends, np.column_stack([mixed, 1 - mixed]) if len(goals) == 2 else drawn])
    for done, weights in enumerate(blends):
        search.climb(weights, ctx.child("blend", done, share=1 / len(blends)))
    points, balanced = search.spread_front()
    recipes = []
    for point, (nearest, lonely) in zip(points, _nearest(space, rows, points), strict=True):
        said, warnings = (
            outlook.prospects(point[None], ctx),
            beyond_training(outlook.oracle.model, space, point),
        )
        if lonely:
            warnings.append(
                "No row of the data resembles this combination of settings, so the prediction is a guess. "
                "Hold more inputs, or narrow their bounds."
            )
        if said.chance[0] < outlook.probability:
            warnings.append(
                f"No settings were found that meet the limits with a chance of {outlook.probability:.0%}. "
                f"These have a chance of {said.chance[0]:.0%}."
            )
        row, row_id = (None, None) if nearest is None else (rows[nearest], int(ids[nearest]))
        recipes.append(Recipe(point, said, row, row_id, tuple(warnings)))
    return ModelAdvice(outlook, tuple(recipes), balanced)


def trade_off_chart(advice: ModelAdvice, chosen: int) -> Chart:
    """The first goal against the second."""
    values, names = advice.values, list(short_names(goal.name for goal in advice.outlook.goals).values())
    low, high = np.array([(each.said.low[0, 0], each.said.high[0, 0]) for each in advice.recipes]).T
    every = Series("trade-off", values[:, 1], values[:, 0], "points", low, high)
    ring = Series("shown", values[[chosen], 1], values[[chosen], 0], "rings")
    caption = "Each point is a prediction" + ", with its 95% band" * bool((high > low).any())
    return Chart("The model's trade-offs", names[1], names[0], (every, ring), caption=f"{caption}.")


class _FrontKeeper:
    """It keeps the points that no other has beaten, of which a climb passes many on its way."""

    def __init__(self, outlook: ModelOutlook, ctx: Context) -> None:
        self._outlook, self._ctx = outlook, ctx
        self._points, self._costs = outlook.space.stacked([]), np.empty((0, len(outlook.goals)))
        self._short = np.empty(0)

    def keep(self, points: Floats) -> None:
        """For points that can be made as they are."""
        costs, short = self._judged(points)
        sound = np.isfinite(short) & self._outlook.space.contains(points)
        self._points = np.vstack([self._points, points[sound]])
        self._costs, self._short = (
            np.vstack([self._costs, costs[sound]]),
            np.append(self._short, short[sound]),
        )

    def sift(self, points: Floats, judged: tuple[Floats, Floats] | None = None) -> None:
        """Keeps the best of points that may be off their steps or outside the constraints, once mended."""
        if not len(points):
            return
        costs, short = judged or self._judged(points)
        leaders = [np.lexsort((column, short))[:_HINTS] for column in costs.T]
        front = _front(costs, short)
        rows = np.concatenate([*leaders, front[_spread(costs[front], 2 * MOST_TRADE_OFFS)]])
        self.keep(self._outlook.space.nearest(points[rows], self._ctx, tidy=True)[0])

    def climb(self, weights: Floats, ctx: Context) -> None:
        """Makes the greatest of the weighted costs least, which also reaches the hollows of a front."""
        space, front, passed = self._outlook.space, self._costs[self._front()], []
        least, spans = front.min(axis=0), np.ptp(front, axis=0)
        spans = np.where(spans > 0, spans, np.ptp(self._costs, axis=0))
        spans, single = np.where(spans > 0, spans, 1.0), weights.max() == 1

        def scored(costs: Floats, short: Floats) -> Floats:
            behind = (costs - least) / spans
            worst = (behind * weights)[:, weights > 0].max(axis=1) + 1e-3 * behind.sum(axis=1)
            return np.where(np.isfinite(short), -worst - _UNLIKELY * (short + (short > 0)), -np.inf)

        def score(points: Floats) -> Floats:
            passed.append((points, *(judged := self._judged(points))))
            return scored(*judged)

        hints = self._points[np.argsort(-scored(self._costs, self._short), kind="stable")[:_HINTS]]
        point, found = highest(score, space, hints, ctx, tidy=True, quick=not single)
        # Random moves seldom reach the very corner where a linear model is best.
        for j in np.tile(np.flatnonzero(space.free), 2 * single):
            line = np.tile(point, (len(values := _along(space.inputs[j])), 1))
            line[:, j] = values
            if len(line := line[space.contains(line)]) and (scores := score(line)).max() > found:
                point, found = line[scores.argmax()], float(scores.max())
        self.keep(point[None])
        if len(weights) > 1:
            points, costs, short = map(np.concatenate, zip(*passed, strict=True))
            self.sift(points, (costs, short))

    def spread_front(self) -> tuple[Floats, int]:
        """Some of the front, from the best by the first goal; and the place of the most balanced."""
        space, front = self._outlook.space, self._front()
        chosen = front[_spread(self._costs[front], MOST_TRADE_OFFS)]
        order = np.lexsort(self._costs[chosen].T[::-1])
        return space.stacked(map(space.cleaned, self._points[chosen[order]])), int(order.argmin())

    def _judged(self, points: Floats) -> tuple[Floats, Floats]:
        """The costs, and how far the chance of meeting the limits falls short: infinitely, without a cost."""
        said, goals = self._outlook.prospects(points, self._ctx), self._outlook.goals
        costs = np.column_stack([goal.costs(said.expected[:, j]) for j, goal in enumerate(goals)])
        short = np.maximum(self._outlook.probability - said.chance, 0.0)
        return costs, np.where(np.isfinite(costs).all(axis=1), short, np.inf)

    def _front(self) -> Ints:
        if not len(self._points):
            raise DataError("The goals have no value anywhere within the bounds and the constraints.")
        return _front(self._costs, self._short)


def _front(costs: Floats, short: Floats) -> Ints:
    """Among the points that come closest to meeting the limits. Of equals, the first is kept."""
    rows = np.flatnonzero((short == short.min()) & np.isfinite(short))
    rows = rows[unbeaten(costs[rows])]
    return rows[np.unique(costs[rows], axis=0, return_index=True)[1]]


def _spread(costs: Floats, most: int) -> Ints:
    """The most balanced row of a front, the best for each goal, and then those furthest from the chosen."""
    if not len(costs):
        return np.empty(0, np.int64)
    behind = (costs - costs.min(axis=0)) / np.where(np.ptp(costs, axis=0) > 0, np.ptp(costs, axis=0), 1.0)
    chosen = list(dict.fromkeys([int(behind.max(axis=1).argmin()), *behind.argmin(axis=0).tolist()]))
    while len(chosen) < min(most, len(costs)):
        chosen.append(int(scipy.spatial.distance.cdist(behind, behind[chosen]).min(axis=1).argmax()))
    return np.array(chosen)


def _sample(table: Dataset, space: Space, ctx: Context) -> tuple[Floats, Ints]:
    """Some of the rows that have every input, and their ids."""
    size = min(_MOST_SAMPLE_ROWS, _SAMPLE_CELLS // len(space.inputs) + 2, len(table))
    sample = table.take(np.sort(ctx.rng("rows").choice(len(table), size, replace=False)))
    rows = table_points(sample, space)
    complete = ~np.isnan(rows).any(axis=1)
    return rows[complete], sample.row_ids[complete]


def _along(described: Input) -> Floats:
    steps = max(_SWEEP_POINTS, len(described.levels))
    return np.unique(described.at(np.linspace(0, 1, steps), tidy=True))


def beyond_training(model: Model, space: Space, point: Floats) -> list[str]:
    """Which settings the model's training rows never had."""
    warnings, unseen = [], []
    edges = {} if model.extent is None else dict(zip(model.extent.names, model.extent.edges, strict=True))
    levels = {column.name: column.levels for column in model.schema.features if column.has_levels}
    for each, value in zip(space.inputs, point, strict=True):
        if each.levels and each.name in levels:
            unseen += [] if known_levels([each.text(value)], levels[each.name]) else [each.text(value)]
        elif each.name in edges and (value < edges[each.name][0] or value > edges[each.name][1]):
            span = each.span(*edges[each.name])
            warnings.append(
                f"{quoted(each.name)} at {each.text(value)} is outside the data, which runs from {span}."
            )
    return warnings + ([f"No row of the data has {listing(unseen)}."] if unseen else [])


def _nearest(space: Space, rows: Floats, points: Floats) -> list[tuple[int | None, bool]]:
    """Each point's nearest row, and whether it is further off than nearly every row is from its nearest.

    A number counts in standard deviations, and another level counts as 1.
    """
    if len(rows) < 3:
        return [(None, False)] * len(points)
    every, real = np.vstack([rows, points]), len(rows)
    numbers, levels = every[:, ~space.categorical], every[:, space.categorical]
    spreads = numbers[:real].std(axis=0)
    numbers = (numbers - numbers[0]) / np.where(spreads > 0, spreads, np.inf)
    squares = np.zeros((len(every), real))
    if numbers.size:
        squares += scipy.spatial.distance.cdist(numbers, numbers[:real], "sqeuclidean")
    if levels.size:
        squares += levels.shape[1] * scipy.spatial.distance.cdist(levels, levels[:real], "hamming")
    ours = squares[real:].copy()
    # Copies of a row would make any other point look far away.
    squares[squares == 0] = np.inf
    usual = np.quantile(squares[:real].min(axis=1), _USUAL_SHARE, method="higher")
    return [(int(each.argmin()), bool(each.min() > usual)) for each in ours]
