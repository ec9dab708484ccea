"""Explains any model by what it does when its inputs are changed."""

import numpy as np

from lionworkbench.core.attribution import model_outputs
from lionworkbench.core.context import Context, start
from lionworkbench.core.curves import Track
from lionworkbench.core.dataset import Dataset, require_dataset
from lionworkbench.core.description import Bars, Chart, Heatmap, Series, View
from lionworkbench.core.errors import DataError, FitError, SpecError
from lionworkbench.core.learner import Learner, Model
from lionworkbench.core.matching import conform
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.spec_text import as_spec
from lionworkbench.core.wording import count, number, quoted
from lionworkbench.evaluation.diagnosis.sweeps import QUICK_PLAN, Diagnosis
from lionworkbench.evaluation.scores.metrics import Metric, find_metric
from lionworkbench.evaluation.scores.scoring import ScoredRows, Scores
from lionworkbench.evaluation.splits.design import Division, EvaluationDesign
from lionworkbench.evaluation.splits.plans import GroupKFold, KFold, LeaveOneOut, Plan
from lionworkbench.evaluation.surfaces import model_feature
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.whole_numbers import distinct_ids

_MOST_SHUFFLED_ROWS = 10_000
_FEWEST_SHUFFLED_ROWS = 3
_USUAL_FOLDS = 5
_MOST_AVERAGED_ROWS = 1000
_MOST_BARS = 40
_GRID_POINTS = 30


def permutation_importance(
    learner: Learner,
    data: Dataset,
    plan: Plan | None = None,
    seed: int | None = None,
    *,
    test: Dataset | None = None,
    metric: str | None = None,
    repeats: int = 5,
    ctx: Context | None = None,
) -> Diagnosis:
    """How much worse the score on held-out rows gets when one of the file's features is shuffled.

    The score is the AUC for classes and the RMSE for a number, unless `metric` names another.
    Facts: metric, and features, importance and std, the most important first.
    """
    if repeats < 1:
        raise SpecError("Permutation importance needs at least 1 repeat.")
    ctx = start(seed, ctx)
    if test is None:
        data, plan = _with_rows_to_shuffle(data, as_spec(plan or QUICK_PLAN, Plan), ctx)
    design = EvaluationDesign(data, plan, test, ctx)
    schema, names = design.data.schema, design.data.schema.feature_names
    # An error rate does not move while a rare class is never predicted, but labels alone have no AUC.
    keys = (metric,) if metric else ("auc", "balanced_accuracy") if schema.classes else ("error",)
    metrics = [find_metric(key, schema.task) for key in keys]
    sample = max(100, _MOST_SHUFFLED_ROWS // len(design))

    def measure_fold(part: Division, fold_ctx: Context) -> Floats:
        model = learner.fit(part.train, ctx=fold_ctx.child(share=0.3))
        return _shuffling_losses(model, part, metrics, repeats, sample, fold_ctx.child(share=0.7))

    by_metric = np.concatenate(design.map(measure_fold, ctx), axis=1)
    for declared, losses in zip(metrics, by_metric, strict=True):  # noqa: B007
        if len(losses := losses[~np.isnan(losses).any(axis=1)]):
            break
    else:
        raise FitError(f"The {metrics[0].in_prose} of this model is undefined. Choose another metric.")
    order = np.argsort(-losses.mean(axis=0), kind="stable")
    features, means, spreads = (
        [names[j] for j in order],
        losses.mean(axis=0)[order],
        losses.std(axis=0)[order],
    )
    change = f"{'fall' if declared.higher_is_better else 'rise'} in {declared.in_prose}"
    caption = "Measured on held-out rows. Features that stand in for each other can each look unimportant."
    if len(names) > _MOST_BARS:
        caption += f" The first {_MOST_BARS} of {len(names):,} are shown."
    shown, first = slice(_MOST_BARS), quoted(features[0])
    summary = f"The model leans most on {first}: shuffling it gives a {change} of {number(means[0], 3)}."
    return Diagnosis(
        summary if means[0] > 0 else "Shuffling a feature never makes this model worse.",
        {"metric": declared.key, "features": features, "importance": means.tolist(), "std": spreads.tolist()},
        (
            Bars(
                "Permutation importance",
                change,
                tuple(features[shown]),
                means[shown],
                spreads[shown],
                caption,
            ),
        ),
        ctx.notes,
    )


def _with_rows_to_shuffle(data: Dataset, plan: Plan, ctx: Context) -> tuple[Dataset, Plan]:
    """The plan; or, if its folds hold too few rows or subjects, fewer folds that obey the same ties."""
    require_dataset(data)
    running, tied = plan.resolved(data, ctx), plan.usable(data, ctx)
    independent = len(tied) if tied.units is None else len(distinct_ids(tied.units))
    folds = running.folds if isinstance(running, KFold | GroupKFold) else 1
    folds = independent if isinstance(running, LeaveOneOut) else folds
    fewer = int(np.clip(independent // _FEWEST_SHUFFLED_ROWS, 2, _USUAL_FOLDS))
    if folds <= fewer or independent >= _FEWEST_SHUFFLED_ROWS * folds:
        return data, plan
    ctx.note(f"The plan's folds are too small to shuffle, so {fewer} folds were used.")
    return tied, QUICK_PLAN.replace(folds=fewer)


def _shuffling_losses(
    model: Model, part: Division, metrics: list[Metric], repeats: int, sample: int, ctx: Context
) -> Floats:
    """Metrics by repeats by features."""
    chosen = ctx.rng("shuffled_rows").permutation(len(part.test))[:sample]
    needed = set(model.predictor.needed_features(model.schema))
    rows, truth = conform(part.test.take(chosen), model.schema, ctx, needed), part.truth[chosen]
    copies = rows.take(np.tile(np.arange(len(rows)), repeats))
    units = None if part.units is None else part.units[chosen]
    donors = np.concatenate([_donors(len(rows), units, ctx.rng("donors", k)) for k in range(repeats)])

    def loss(prediction: Prediction) -> Floats:
        scores = Scores([ScoredRows(rows.row_ids, truth, prediction)], model.schema)
        return np.array([scores.value(each.key) * (-1 if each.higher_is_better else 1) for each in metrics])

    unshuffled = loss(model.predict(rows, ctx=ctx.child()))

    def shuffle(name: str, feature_ctx: Context) -> list[Floats]:
        if name not in needed:
            return [0 * unshuffled] * repeats
        values = rows.values(name)[donors]
        prediction = model.predict(copies.with_column(name, rows.column(name), values), ctx=feature_ctx)
        return [
            loss(prediction.take(own)) - unshuffled for own in np.arange(len(copies)).reshape(repeats, -1)
        ]

    return np.array(ctx.map(shuffle, part.train.schema.feature_names, name="shuffle")).T + 0.0


def _donors(rows: int, units: Ints | None, rng: np.random.Generator) -> Ints:
    """The row that lends each row its value: one of another unit, since a unit's own rows are alike."""
    order = rng.permutation(rows)
    if units is not None:
        numbers = np.unique(units, return_inverse=True)[1]
        order = order[np.argsort(rng.permutation(numbers.max() + 1)[numbers[order]], kind="stable")]
    donors = np.empty(rows, np.int64)
    donors[order] = np.roll(order, rows // 2)
    return donors


def partial_dependence(
    model: Model, data: Dataset, feature: str, class_code: int | None = None, *, ctx: Context | None = None
) -> Diagnosis:
    """The mean prediction when every row is given the same value of one feature.

    For classes it is the probability, or else the score, of `class_code`: by default the positive
    class, or beyond two classes each of them. Facts: feature, values, and dependence by class or target.
    """
    ctx = start(None, ctx)
    column = model_feature(model, feature)
    rows = conform(data, model.schema, ctx)
    grid = _grid(column, rows.values(feature))
    rows = rows.take(np.sort(ctx.rng("averaged_rows").permutation(len(rows))[:_MOST_AVERAGED_ROWS]))
    code = model.schema.positive_code if class_code is None else class_code
    codes = list(range(len(model.classes))) if code is None else [code]
    names = [model.classes[code] for code in codes] or [model.schema.target.name]
    dates = column.kind is Kind.DATETIME
    means = np.empty((len(grid), len(names)))
    for i, value in enumerate(grid):
        changed = rows.with_column(feature, column, np.full(len(rows), value))
        outputs, kind = model_outputs(model.predict(changed, ctx=ctx.child(share=1 / len(grid), quiet=True)))
        means[i] = outputs[:, codes or [0]].mean(axis=0)
        quantity = f"mean {kind}" if len(names) > 1 else f"mean {kind} of {names[0]}"
        # A curve in progress has no axis of dates.
        for name, mean in () if dates else zip(names, means[i], strict=True):
            ctx.record(Track(quantity, feature, name), value, mean)
    title = f"Partial dependence on {feature}"
    caption = f"The mean over {count(len(rows), 'row')}. It shows what the model does, not what causes what."
    labels = tuple(map(column.label, grid))
    view: View
    if not column.has_levels:
        series = tuple(
            Series(name, grid, means[:, j], "marked_line", class_code=codes[j] if codes else None)
            for j, name in enumerate(names)
        )
        view = Chart(title, feature, quantity, series, caption=caption, dates_x=dates)
    elif len(names) == 1:
        view = Bars(title, quantity, labels, means[:, 0], caption=caption)
    else:
        view = Heatmap(title, feature, quantity, labels, tuple(names), means, caption)
    widest = np.ptp(means, axis=0).argmax()
    return Diagnosis(
        f"Across {quoted(feature)}, the mean {kind} of {quoted(names[widest])} ranges from "
        f"{number(means[:, widest].min(), 3)} to {number(means[:, widest].max(), 3)}.",
        {
            "feature": feature,
            "values": [column.cell(value) for value in grid],
            "dependence": dict(zip(names, means.T.tolist(), strict=True)),
        },
        (view,),
        ctx.notes,
    )


def _grid(column: Column, values: Floats) -> Floats:
    """The commonest levels, a few distinct numbers as they are, or even steps across the bulk of them."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        raise DataError(f"{quoted(column.name)} has no values to vary. Choose another feature.")
    if column.has_levels or len(distinct) <= _GRID_POINTS:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:_MOST_BARS]])
    low, high = np.nanquantile(values, [0.02, 0.98])
    if low == high:
        low, high = distinct[0], distinct[-1]
    steps = np.linspace(low, high, _GRID_POINTS)
    whole_days = column.kind is Kind.DATETIME and np.array_equal(distinct, np.round(distinct))
    return np.unique(np.round(steps)) if whole_days else steps
