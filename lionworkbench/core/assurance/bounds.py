"""Conformal bounds: held-out errors, measured in a learned scale, say how far off a new answer may be."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from statistics import NormalDist

import numpy as np
import scipy

from lionworkbench.core.assurance.calibration_rows import FOLDS, CalibrationRows, dealt, units_of
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import SpecError, require
from lionworkbench.core.extent import Extent
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Kind, Schema
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.core.unseen import is_unseen
from lionworkbench.core.wording import count
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.chance import agreement_within
from lionworkbench.numerics.error_scale import learn_scale, log_factors
from lionworkbench.numerics.groups import stretches
from lionworkbench.numerics.whole_numbers import distinct_ids

COVERAGE = 0.95
NO_BOUNDS = "There are no bounds"
UNCALIBRATED = f"{NO_BOUNDS}: the model was stored by an earlier version, or fitted bare. Train it again."

_MOST_INPUTS, _MOST_SCORES = 24, 1000
_FEWEST_UNITS, _PERIODS = 4, (4, 12)
_ANSWER, _OWN_BAR = -2, -1
_POWERS, _ROWS_TO_CHOOSE = (0.0, 0.5, 1.0), 30
_FURTHEST_SCALE = 30.0
_WANDERING_ROWS = 6.0
"""Errors that wander tell as much as this many, by the coverage on simulated random walks."""
_SLACK_IN_TIME = 0.5


def checked_coverage(coverage: float) -> float:
    if isinstance(coverage, bool) or not isinstance(coverage, int | float | np.floating):
        raise SpecError(f"The coverage must be a number such as 0.95, not {coverage!r}.")
    if not 0 < coverage < 1:
        hint = f" For {coverage:g}%, write {coverage / 100:g}." if 1 < coverage < 100 else ""
        raise SpecError(f"The coverage must lie above 0 and below 1, but is {coverage:g}.{hint}")
    return float(coverage)


def percent(coverage: float) -> str:
    return f"{100 * coverage:.10g}%"


class ScaleCurve(Record, id="scale_curve"):
    input: int
    """A feature's place; or -2 for the answer, and -1 for the model's own error bar."""
    knots: Floats
    logs: Floats


class ErrorScale(Record, id="error_scale"):
    """How large a row's error tends to be: size * (answer / middle)^a * (own bar / middle)^b * the curves."""

    size: float
    powers: tuple[float, float]
    middles: tuple[float, float]
    floors: tuple[float, float]
    """Below these, the answer and the bar narrow nothing further."""
    curves: tuple[ScaleCurve, ...] = ()

    def of(self, data: Dataset, schema: Schema, said: Prediction) -> Floats:
        own = said.estimates, np.full(len(said), np.nan) if said.std is None else said.std
        logs = np.zeros(len(said))
        for curve in self.curves:
            column = schema.features[curve.input] if curve.input >= 0 else None
            values = own[curve.input] if column is None else data.values(column.name)
            logs += log_factors(values, curve.knots, curve.logs, column is not None and column.has_levels)
        return self.size * self.base(*own) * np.exp(logs)

    def base(self, *own: Floats) -> Floats:
        factor = np.ones(len(own[0]))
        for values, power, middle, floor in zip(own, self.powers, self.middles, self.floors, strict=True):
            if power:
                factor *= (np.maximum(np.where(np.isnan(values), middle, values), floor) / middle) ** power
        return factor


class ConformalBounds(Record, id="bounds"):
    scores: Floats
    """Held-out errors in units of the scale, rising. Of many, only evenly spaced ranks are kept."""
    rows: int
    independent: float
    """How many unrelated rows would tell as much."""
    scale: ErrorScale | None = None
    sides: tuple[float, float] = (1.0, 1.0)
    """How far errors reach below and above the answer, in units of the scale."""
    sign: int = 0
    """1 if the target was never negative, and -1 if it was never positive."""
    slopes: Floats | None = None
    """For each feature, how fast the answer moves with it."""
    unknowns: Floats | None = None
    """For each feature, the standard deviation that not knowing it adds to the answer."""
    had_blanks: Mask | None = None
    in_time: bool = False
    obstacle: str = ""
    """Why there are no bounds at any coverage."""

    def verify(self, schema: Schema) -> None:
        require(not schema.classes and self.scores.ndim == 1 and len(self.scores) <= self.rows)
        require(self.obstacle or (len(self.scores) and self.scale is not None and self.independent >= 1))
        if self.scale is not None:
            width, numbers = len(schema.features), (*self.sides, *self.scale.middles, *self.scale.floors)
            require(all(a is not None and a.shape == (width,) for a in self._by_feature))
            require(all(0 < each < math.inf for each in numbers) and 0 <= self.scale.size < math.inf)
            require(np.isfinite(self.scores).all() and (np.diff(self.scores, prepend=0) >= 0).all())
            for curve in self.scale.curves:
                require(_ANSWER <= curve.input < width and curve.knots.ndim == 1 and len(curve.knots))
                require(curve.logs.shape == (len(curve.knots) + 2,))

    @property
    def _by_feature(self) -> tuple[Floats | Mask | None, ...]:
        return self.slopes, self.unknowns, self.had_blanks

    def objection(self, coverage: float) -> str | None:
        if self.obstacle:
            return f"{NO_BOUNDS}: {self.obstacle}"
        if self.rows >= (needed := math.ceil(coverage / (1 - coverage) - 1e-6)):
            return None
        most = math.floor(1000 * self.rows / (self.rows + 1)) / 1000
        return (
            f"{NO_BOUNDS} at {percent(coverage)}: that takes {count(needed, 'held-out row')}, and the model "
            f"had {self.rows:,}. Ask for a coverage of at most {most:g}, or train on more rows."
        )

    def reach(self, coverage: float) -> float:
        """Of n errors, a new one exceeds the k-th smallest with a chance of 1 - k / (n + 1).

        Rows that depend on each other know less, and Student's t widens the reach by as much.
        """
        rank = math.ceil(coverage * (self.rows + 1) - 1e-9)
        reach = float(self.scores[min(-(-rank * len(self.scores) // self.rows), len(self.scores)) - 1])
        if self.independent >= self.rows:
            return reach
        few, many = scipy.special.stdtrit([self.independent, self.rows], (1 + coverage) / 2)
        return reach * float(few / many)

    def around(
        self, said: Prediction, data: Dataset, schema: Schema, extent: Extent | None, coverage: float
    ) -> tuple[Floats, Floats]:
        """The lower and upper bounds for conformed rows, at a coverage that meets no objection."""
        assert self.scale is not None
        answers = said.estimates
        with np.errstate(over="ignore", invalid="ignore"):
            stretch, beyond = self._beyond(data, schema, extent)
            width = self.reach(coverage) * self.scale.of(data, schema, said) * stretch
            unknown = NormalDist().inv_cdf((1 + coverage) / 2) * self._unknown(data, schema)
            below, above = (np.hypot(side * width, unknown) + beyond for side in self.sides)
            lower, upper = answers - below, answers + above
        inside = True if said.outside is None else ~said.outside
        if self.sign > 0:
            lower = np.where(inside, np.minimum(np.maximum(lower, 0.0), answers), lower)
        elif self.sign < 0:
            upper = np.where(inside, np.maximum(np.minimum(upper, 0.0), answers), upper)
        largest = np.finfo(np.float64).max
        return lower.clip(min=-largest), upper.clip(max=largest)

    def _beyond(self, data: Dataset, schema: Schema, extent: Extent | None) -> tuple[Floats, Floats]:
        """Past the training range, errors may grow, and a trend may go on without the model."""
        assert self.slopes is not None and self.scale is not None
        stretch, beyond = np.ones(len(data)), np.zeros(len(data))
        if extent is not None:
            slopes = dict(zip(schema.feature_names, self.slopes.tolist(), strict=True))
            spans = np.diff(extent.edges)
            # In time order, the held-out rows lay beyond the range too.
            edges = extent.edges + self.in_time * _SLACK_IN_TIME * spans * [-1, 1]
            for j, rows in Extent(extent.names, edges, edges).beyond(data):
                if slope := slopes[extent.names[j]]:
                    values = data.values(extent.names[j])[rows]
                    distance = np.maximum(edges[j, 0] - values, values - edges[j, 1])
                    beyond[rows] += 2 * slope * distance
                    if swing := slope * spans[j, 0]:
                        share = swing / (swing + self.scale.size * self.scores[-1])
                        stretch[rows] += share * np.minimum(distance / spans[j, 0], _FURTHEST_SCALE)
        return stretch, beyond

    def _unknown(self, data: Dataset, schema: Schema) -> Floats:
        """The held-out errors say nothing of a level, or a blank, that training never saw."""
        assert self.unknowns is not None and self.had_blanks is not None
        spread = np.zeros(len(data))
        for j in np.flatnonzero(self.unknowns).tolist():
            values = data.values(schema.features[j].name)
            if (blank := np.isnan(values)).any():
                rows = is_unseen(values) if self.had_blanks[j] else blank
                spread[rows] = np.hypot(spread[rows], self.unknowns[j])
        return spread


def fit_bounds(
    held: CalibrationRows,
    data: Dataset,
    needed: Collection[str],
    changes: Floats,
    steps: Floats,
    ctx: Context,
) -> ConformalBounds:
    """`changes` and `steps` are those of `reliance`."""
    units = numbered(units_of(data)[held.rows])
    rows, distinct = len(distinct_ids(data.row_ids[held.rows])), len(distinct_ids(units))
    if held.failure or not rows:
        why = f"the model could not be trained on a part of its rows. {held.failure}"
        return ConformalBounds(
            np.empty(0), 0, 0.0, obstacle=why if held.failure else "no row could be held out."
        )
    if distinct < min(rows, _FEWEST_UNITS):
        why = f"the rows belong to {count(distinct, 'subject')}, too few to tell how far off a new one is."
        return ConformalBounds(np.empty(0), 0, 0.0, obstacle=why)
    errors, times = data.y[held.rows] - held.estimates, None if data.times is None else data.times[held.rows]
    folds = dealt(units, FOLDS, ctx.rng("scale")) if times is None else stretches(times, FOLDS)
    telling = [j for j in np.argsort(-changes, kind="stable").tolist() if data.features[j].name in needed]
    # Errors that wander were large or small by the luck of a few periods, which teaches no scale.
    even = times is not None and _independent(errors, rows, units, times) < _ROWS_TO_CHOOSE
    scale, scales = _fit_scale(held, np.abs(errors), data, None if even else telling, folds)
    relative = errors / scales
    independent = _independent(relative, rows, units, times)
    independent = min(independent, _WANDERING_ROWS) if even else independent
    below, above = _sides(relative, independent)
    scores = np.sort(np.maximum(relative / above, -relative / below)) + 0.0
    kept = min(rows, _MOST_SCORES)
    numeric = np.array([not column.has_levels for column in data.features]) & (steps > 0)
    with np.errstate(over="ignore"):
        slopes = np.nan_to_num(np.divide(changes, steps, out=np.zeros(len(steps)), where=numeric))
    return ConformalBounds(
        scores[-(-np.arange(1, kept + 1) * len(scores) // kept) - 1],
        rows,
        independent,
        scale,
        (below, above),
        1 if data.y.min() >= 0 else -1 if data.y.max() <= 0 else 0,
        slopes,
        # Two normal values lie 2 / sqrt(pi) standard deviations apart on average.
        changes * (math.sqrt(math.pi) / 2),
        np.array([bool(np.isnan(data.values(column.name)).any()) for column in data.features]),
        times is not None,
    )


def _fit_scale(
    held: CalibrationRows, sizes: Floats, data: Dataset, telling: list[int] | None, folds: Ints
) -> tuple[ErrorScale, Floats]:
    """With each row's scale as learned from the other folds, so that no error sets its own.

    `telling` are the features that it may follow. With None, it is the same for all rows.
    """
    own = held.estimates, np.full(len(sizes), np.nan) if held.std is None else held.std
    ranges = [np.quantile(values, [0.05, 0.5]) for values in own]
    usable = [bool(0 < middle < math.inf and len(sizes) >= _ROWS_TO_CHOOSE) for _, middle in ranges]
    usable[0] &= bool(data.y.min() >= 0)
    (low, middle), (least, bar) = (
        each if ok else (1.0, 1.0) for each, ok in zip(ranges, usable, strict=True)
    )
    middles, floors = (float(middle), float(bar)), (float(max(low, middle / 10)), float(max(least, bar / 10)))
    if not (largest := float(sizes.max())):
        return ErrorScale(0.0, (0.0, 0.0), middles, floors), np.ones(len(sizes))

    if telling is None:
        return ErrorScale(largest, (0.0, 0.0), middles, floors), np.full(len(sizes), largest)

    def misfit(scale: ErrorScale) -> float:
        base = scale.base(*own)
        cost = sum(map(bool, scale.powers)) / len(sizes)
        return float(np.log(np.mean(sizes / largest / base)) + np.log(base).mean()) + cost

    choices = (_POWERS if ok else _POWERS[:1] for ok in usable)
    best = min((ErrorScale(1.0, (a, b), middles, floors) for a, b in product(*choices)), key=misfit)
    base = best.base(*own)
    size = float(np.mean(sizes / largest / base)) * largest
    features = [j for j in telling if data.features[j].kind is not Kind.TEXT][:_MOST_INPUTS]
    if data.ties is not None and data.ties.made_by is not None:
        # All new rows lie past the last knot of time.
        features = [j for j in features if data.features[j].name != data.ties.made_by.time]
    inputs = np.array([*own, *(data.values(data.features[j].name)[held.rows] for j in features)])
    levels = np.array([False, False, *(data.features[j].has_levels for j in features)])
    found, crossed = learn_scale(inputs, levels, sizes / base / size, folds)
    places = [_ANSWER, _OWN_BAR, *features]
    curves = tuple(ScaleCurve(places[curve.input], curve.knots, curve.logs) for curve in found)
    return replace(best, size=size, curves=curves), size * base * crossed


def _sides(relative: Floats, independent: float) -> tuple[float, float]:
    """The reach of the errors below and above the answer. Few rows leave the two nearly equal."""
    low, high = np.quantile(relative, [0.025, 0.975])
    lean = (low + high) / (high - low) if low < 0 < high else np.sign(low + high)
    lean = float(np.clip(lean * independent / (independent + 100), -0.8, 0.8))
    return 1 - lean, 1 + lean


def _independent(relative: Floats, rows: int, units: Ints, times: Floats | None) -> float:
    """By how alike the errors of one subject are, and those of neighbours in time."""
    sizes = np.bincount(units)
    signs = (relative > np.median(relative)).astype(np.int32)
    large = (np.abs(relative) > np.median(np.abs(relative))).astype(np.int32)
    # Two normal values that correlate by r agree in sign by 2 asin(r) / pi.
    alike = math.sin(math.pi / 2 * max(agreement_within(each, units) for each in (signs, large)))
    independent = len(units) / (1 + (sizes @ sizes / len(units) - 1) * alike)
    for periods in [] if times is None else [stretches(times, many) for many in _PERIODS]:
        alike = math.sin(math.pi / 2 * max(agreement_within(each, periods) for each in (signs, large)))
        by_period = len(units) / (1 + (len(units) / (periods.max() + 1) - 1) * alike)
        independent = min(independent, max(by_period, _PERIODS[0]))
    return float(min(independent, rows))
