"""Turns the spread between a committee's members into error bars that hold for new rows."""

import math
from collections.abc import Callable

import numpy as np

from lionworkbench.core.context import Context, HeldOutAnswers
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import FitError, require
from lionworkbench.core.learner import Predictor
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.record import Record
from lionworkbench.evaluation.splits.inner import inner_folds
from lionworkbench.learners.trees.held_out import HeldOut, steps_saw_the_target
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.whole_numbers import distinct_ids

COVERAGE, NORMAL_QUANTILE = 0.95, 1.96
# Below these, even the largest error is passed by over 5% of new rows, or by about 10% of new subjects.
_FEWEST_ROWS, _FEWEST_UNITS = 19, 10
_SPREAD_SHARES = (0.0, 0.25, 0.5, 0.7, 0.85, 0.95)
_FOLDS, _ENOUGH_ROWS = 5, 300
TOO_FEW_ERRORS = "There are no error bars: held-out rows gave too few independent errors to size them."

Training = Callable[[Dataset, Context], Predictor]


class ErrorBars(Record, id="error_bars"):
    """std = sqrt(floor^2 + (factor * spread)^2)."""

    floor: float
    factor: float

    def verify(self) -> None:
        require(0 <= self.floor < math.inf and 0 <= self.factor < math.inf)


BARE_SPREAD = ErrorBars(0.0, 1.0)


def with_error_bars(mean: Floats, spread: Floats, bars: ErrorBars | None) -> Prediction:
    return Prediction(mean, std=None if bars is None else np.hypot(bars.floor, bars.factor * spread))


def covering_factor(sizes: Floats, units: Ints | None) -> float | None:
    """What to multiply error bars by, for errors of these sizes in bars. None if they are too few.

    Of n independent errors, a new one exceeds the k-th smallest with a chance of 1 - k / (n + 1).
    """
    independent = len(sizes) if units is None else len(distinct_ids(units))
    if len(sizes) < _FEWEST_ROWS or independent < _FEWEST_UNITS:
        return None
    rank = min(math.ceil(len(sizes) * COVERAGE * (1 + 1 / independent) - 1e-9), len(sizes))
    return float(np.partition(sizes, rank - 1)[rank - 1]) / NORMAL_QUANTILE


def fit_error_bars(errors: Floats, spreads: Floats, units: Ints | None, ctx: Context) -> ErrorBars | None:
    """From rows that the members did not train on.

    The normal likelihood decides how much of the variance follows the spread, and the errors' quantile
    how wide the bars are.
    """
    sizes = np.abs(errors)
    if covering_factor(sizes, units) is None:
        ctx.note(TOO_FEW_ERRORS)
        return None
    largest, typical = float(sizes.max()) or 1.0, _root_mean_square(spreads)
    squares, relative = (sizes / largest) ** 2 + 1e-300, (spreads / (typical or 1.0)) ** 2

    def misfit(share: float) -> float:
        shape = 1 - share + share * relative
        return float(np.log(np.mean(squares / shape)) + np.log(shape).mean())

    share = min(_SPREAD_SHARES, key=misfit) if typical else 0.0
    width = covering_factor(sizes / np.sqrt(1 - share + share * relative), units) or 0.0
    return ErrorBars(width * math.sqrt(1 - share), width * math.sqrt(share) / (typical or 1.0))


def error_bars_by_refitting(train: Training, data: Dataset, ctx: Context) -> ErrorBars | None:
    """From the errors of committees that `train` makes on part of the rows. Their bars are bare spreads."""
    # Their errors are not the final committee's, so they are offered to nobody.
    trials = ctx.child(share=1.0, quiet=True)
    return fit_error_bars(*held_out_errors(train, data, _FOLDS, trials), ctx)


def held_out_errors(train: Training, data: Dataset, folds: int, ctx: Context) -> tuple[Floats, Floats, Ints]:
    """The error, the error bar and the unit of rows that a model trained on the others predicts.

    There are none if the errors drift with time, since they then say little about those to come.
    """

    def try_out(parts: tuple[Dataset, Dataset], ctx: Context) -> Floats:
        training, test = parts
        try:
            said = train(training, ctx.child(share=0.9)).predict(test, ctx.child(share=0.1))
        except FitError:
            return np.empty((6, 0))
        kept = ~said.abstained if test.weights is None else ~said.abstained & (test.weights > 0)
        units = test.row_ids if test.units is None else test.units
        times = np.zeros(len(test)) if test.times is None else test.times
        return np.array([said.estimates - test.y, said.std, units, times, test.row_ids, said.estimates])[
            :, kept
        ]

    found = ctx.map(try_out, _folds(data, folds, ctx), name="error bars", quiet=True, parallel=False)
    errors, bars, units, times, row_ids, estimates = np.hstack([np.empty((6, 0)), *found])
    ctx.offer(HeldOutAnswers(row_ids.astype(np.int64), estimates, bars))
    kept = slice(0) if data.times is not None and errors_drift(errors, times) else slice(None)
    return errors[kept], bars[kept], units[kept].astype(np.int64)


def even_error_bars(
    errors: Floats, rows: Ints, data: Dataset, ctx: Context, *, costly: bool = False
) -> ErrorBars | None:
    """One size for all rows, from the errors at these positions of a model that did not train on them."""
    if steps_saw_the_target(data):
        ctx.note("There are no error bars: an earlier step looked at the target of every row.")
        return None
    ctx.offer(HeldOutAnswers(data.row_ids[rows], data.y[rows] + errors, costly=costly))
    if data.times is not None and errors_drift(errors, data.times[rows]):
        errors, rows = errors[:0], rows[:0]
    return fit_error_bars(errors, np.zeros(len(rows)), None if data.units is None else data.units[rows], ctx)


def errors_drift(errors: Floats, times: Floats) -> bool:
    """Whether too few are independent. If neighbours in time correlate by r, n (1 - r) / (1 + r) are."""
    scaled = errors[np.argsort(times, kind="stable")] / (np.abs(errors).max(initial=0.0) or 1.0)
    alike = max(0.0, float(scaled[1:] @ scaled[:-1] / (scaled @ scaled or 1.0)))
    return len(errors) * (1 - alike) / (1 + alike) < _FEWEST_UNITS


def _folds(data: Dataset, folds: int, ctx: Context) -> list[tuple[Dataset, Dataset]]:
    if not steps_saw_the_target(data):
        return HeldOut(data, folds, _ENOUGH_ROWS, ctx).tables(ctx)
    # Such steps are fitted again in each fold, and may be slow.
    try:
        return inner_folds(data, 3, ctx)
    except FitError:
        return []


def _root_mean_square(values: Floats) -> float:
    largest = float(values.max())
    return largest * float(np.sqrt(np.mean((values / largest) ** 2))) if largest else 0.0
