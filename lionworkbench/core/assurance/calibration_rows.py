"""Answers for training rows by models that did not learn from them, nor from rows tied to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lionworkbench.core.context import Context, HeldOutAnswers
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError, FitError
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.whole_numbers import distinct_ids

FOLDS = 5
MOST_ROWS = 5000
_ENOUGH_ROWS, _ENOUGH_UNITS = 1500, 500
_ENOUGH_OFFERED, _OFFERED_SHARE, _OFFERED_SHARE_IN_TIME = 900, 0.8, 0.6
_MOST_TRAINING_ROWS, _LEAST_TRAINING_SHARE = 40_000, 1 / 3
_LEAST_VARIATION = 0.05
_ORIGINS, _HORIZON = (0.85, 0.7, 0.55, 0.4), 0.3
"""In time order: after which shares of the rows a model is trained, and what share it then answers."""

TrialFit = Callable[[Dataset, Dataset, Context], Prediction]


@dataclass(frozen=True, eq=False)
class CalibrationRows:
    rows: Ints
    """Positions in the training table. In time order a row may come twice, from two origins."""
    estimates: Floats
    std: Floats | None
    failure: str = ""

    def take(self, kept: Ints) -> "CalibrationRows":
        std = None if self.std is None else self.std[kept]
        return CalibrationRows(self.rows[kept], self.estimates[kept], std, self.failure)


def units_of(data: Dataset) -> Ints:
    """Numbered from 0, and shared by rows that belong together."""
    return numbered(data.row_ids if data.units is None else data.units)


def calibration_rows(
    trial: TrialFit, data: Dataset, offered: Sequence[HeldOutAnswers], ctx: Context
) -> CalibrationRows:
    """The learner's own held-out answers if they are enough, and otherwise those of trial fits."""
    found = _offered(offered[-1], data) if offered else None
    found = found or _by_refitting(trial, data, ctx)
    with np.errstate(over="ignore"):
        usable = np.isfinite(found.estimates - data.y[found.rows])
    kept = np.flatnonzero(usable if data.weights is None else usable & (data.weights[found.rows] > 0))
    return found.take(_at_most(kept, MOST_ROWS, ctx.rng("kept")))


def _offered(offer: HeldOutAnswers, data: Dataset) -> CalibrationRows | None:
    if data.times is None:
        enough = min(_ENOUGH_OFFERED, _OFFERED_SHARE * len(data))
    else:
        enough = _OFFERED_SHARE_IN_TIME * len(data)
    if len(offer.row_ids) < enough and not offer.costly:
        return None
    ids, first = np.unique(data.row_ids, return_index=True)
    return CalibrationRows(first[np.searchsorted(ids, offer.row_ids)], offer.estimates, offer.std)


def _by_refitting(trial: TrialFit, data: Dataset, ctx: Context) -> CalibrationRows:
    parts = ([] if data.times is None else _parts_in_time(data, ctx)) or _parts(data, ctx)
    most = int(max(_MOST_TRAINING_ROWS, _LEAST_TRAINING_SHARE * len(data)) / max(1, len(parts) / 2))
    most = max(most, _MOST_TRAINING_ROWS // 2)

    def run(part: tuple[Ints, Ints], ctx: Context) -> tuple[Ints, Prediction] | str:
        train, test = _at_most(part[0], most, ctx.rng("train")), _at_most(part[1], MOST_ROWS, ctx.rng("test"))
        ctx.only_predicts = True
        try:
            return test, trial(data.take(train, ctx), data.take(test, ctx), ctx)
        except (FitError, DataError) as error:
            return str(error)

    results = ctx.map(run, parts, name="trial", quiet=True)
    if not (done := [result for result in results if not isinstance(result, str)]):
        return CalibrationRows(np.empty(0, np.int64), np.empty(0), None, str(results[0]) if results else "")
    said = Prediction.joined([said for _, said in done])
    std = said.std if _bars_tell_rows_apart([part.std for _, part in done]) else None
    return CalibrationRows(np.concatenate([rows for rows, _ in done]), said.estimates, std)


def _bars_tell_rows_apart(bars: list[Floats | None]) -> bool:
    """Error bars that differ more from fit to fit than from row to row would only pass on that luck."""
    logs = [np.log(each) for each in bars if each is not None and ((each > 0) & (each < np.inf)).all()]
    if len(logs) < len(bars):
        return False
    within, between = np.mean([each.std() for each in logs]), np.std([each.mean() for each in logs])
    return bool(within > max(_LEAST_VARIATION, 2 * between))


def dealt(units: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each row. Whole units are dealt out, the largest first."""
    sizes = np.bincount(units)
    order = rng.permutation(len(sizes))
    return np.argsort(order[np.argsort(-sizes[order], kind="stable")])[units] % folds


def _parts(data: Dataset, ctx: Context) -> list[tuple[Ints, Ints]]:
    """As few of the folds as hold out enough."""
    units, parts = units_of(data), []
    folds = dealt(units, FOLDS, ctx.rng("folds"))
    for fold in range(FOLDS):
        if (tested := folds == fold).any() and not tested.all():
            parts.append((np.flatnonzero(~tested), np.flatnonzero(tested)))
        held = units[folds <= fold]
        if len(held) >= _ENOUGH_ROWS and len(distinct_ids(held)) >= _ENOUGH_UNITS:
            break
    return parts


def _parts_in_time(data: Dataset, ctx: Context) -> list[tuple[Ints, Ints]]:
    """Each model answers far ahead, as the final one will have to. No moment is cut in two."""
    times, units, parts = data.times, units_of(data), []
    assert times is not None
    if not len(moments := np.sort(times[~np.isnan(times)])):
        return []
    folds = dealt(units, len(_ORIGINS), ctx.rng("folds"))
    for fold, origin in enumerate(_ORIGINS):
        start, end = (
            moments[int(min(share, 1) * (len(moments) - 1))] for share in (origin, origin + _HORIZON)
        )
        earlier, tested = times < start, (times >= start) & (times <= end)
        if np.isin(units[earlier], units[tested]).sum() > 0.2 * earlier.sum():
            # Of a panel, each origin tests other subjects, and learns from the rest.
            tested &= folds == fold
        earlier &= ~np.isin(units, units[tested])
        if earlier.any() and tested.any():
            parts.append((np.flatnonzero(earlier), np.flatnonzero(tested)))
    return parts


def _at_most(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))
