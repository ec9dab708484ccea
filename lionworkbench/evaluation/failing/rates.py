"""One rate, such as the share of wrong answers, for each value of a column."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from lionworkbench.core.context import Context, start
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Cell, Table
from lionworkbench.core.errors import SpecError
from lionworkbench.core.schema import Column, Schema
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.core.wording import amount, quoted, suggestion
from lionworkbench.evaluation.failing.conditions import cuts_at
from lionworkbench.evaluation.failing.mistakes import Mistakes, design_effect
from lionworkbench.evaluation.scores.results import Evaluation, places_in
from lionworkbench.evaluation.scores.uncertainty import Spread, wilson
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.whole_numbers import distinct_ids

_MOST_GROUPS = 30
_MOST_UNBINNED = 20
_FIFTHS = np.arange(1, 5) / 5


@dataclass(frozen=True, eq=False)
class GroupRates:
    table: Table
    """A row for each group: its name, its rows, the rate and the ends of its 95% interval."""
    sentence: str
    row_ids: tuple[Ints, ...]
    """For each group, the rows that its rate is of, the worst first."""
    facts: list[dict[str, Cell]]
    """The table for a program, with shares from 0 to 1."""


def rates_for(schema: Schema) -> dict[str, str]:
    """The keys and titles of the rates that suit a target."""
    if not schema.classes:
        return {"error": "Mean error", "bias": "Predicted minus actual", "actual": "Actual mean"}
    if schema.target.positive is None:
        return {"error": "Wrong answers"}
    positive = quoted(schema.target.positive, 20)
    return {
        "error": "Wrong answers",
        "missed": f"Missed, of the true {positive}",
        "alarms": "False alarms, of the others",
        "precision": f"Right, of the answers {positive}",
        "answered": f"Answered {positive}",
        "actual": f"Truly {positive}",
    }


def rates_across(
    evaluation: Evaluation, table: Dataset, column: str, rate: str = "error", *, ctx: Context | None = None
) -> GroupRates:
    """`table` is the one that was scored, and `column` any of its columns. Numbers are cut into fifths."""
    ctx, titles, mistakes = start(None, ctx), rates_for(evaluation.schema), Mistakes.of(evaluation)
    if rate not in titles:
        raise SpecError(f"There is no rate called {quoted(rate)} here. {suggestion(rate, titles)}")
    cells = table.values(column)[places_in(table, mistakes.row_ids)]
    values, weights = _values(evaluation, mistakes, rate)
    groups = {name: rows & (weights > 0) for name, rows in _groups(table.column(column), cells).items()}
    shares, strict = bool(evaluation.classes), 1 - 0.05 / len(groups)
    residuals = np.zeros(len(values))
    for inside in groups.values():
        residuals[inside] = values[inside] - (values[inside].mean() if inside.any() else 0)
    scale, lines, spans, ids = 100 if shares else 1, list[tuple[Cell, ...]](), {}, []
    facts = list[dict[str, Cell]]()
    for name, inside in groups.items():
        ctx.check()
        usual, wide = _intervals(values, weights, residuals, inside, mistakes, shares, (0.95, strict))
        lines.append((name, int(inside.sum()), *(scale * each for each in usual)))
        facts.append(
            dict(zip(("group", "rows", "value", "low", "high"), (*lines[-1][:2], *usual), strict=True))
        )
        ids.append(mistakes.row_ids[inside][np.argsort(-mistakes.errors[inside], kind="stable")])
        if not math.isnan(wide[1]):
            spans[name] = wide
    header = (column, "Rows", titles[rate] + ", %" * shares, "95% from", "95% to")
    caption = "Each row was answered by a model that never saw it."
    view = Table(f"{titles[rate]}, by {column}", header, tuple(lines), caption)
    return GroupRates(view, _sentence(titles[rate], column, spans, shares), tuple(ids), facts)


def _values(evaluation: Evaluation, mistakes: Mistakes, rate: str) -> tuple[Floats, Floats]:
    """What is averaged, and how much of each row counts: in repeats, an answer may come only sometimes."""
    truth, answers = evaluation.pooled.truth, evaluation.pooled.prediction.estimates
    counted = np.ones(len(truth), bool) if evaluation.classes else ~np.isnan(answers)
    values: Floats | Mask
    if not evaluation.classes:
        values = {"error": np.abs(answers - truth), "bias": answers - truth, "actual": truth}[rate]
    else:
        true, said = (each == evaluation.schema.positive_code for each in (truth, answers))
        values, counted = {
            "error": (answers != truth, counted),
            "missed": (~said, true),
            "alarms": (said, ~true),
            "precision": (true, said),
            "answered": (said, counted),
            "actual": (true, counted),
        }[rate]
    weights = mistakes.by_row(counted)
    return mistakes.by_row(np.where(counted, values, 0.0)) / np.where(weights > 0, weights, 1), weights


def _groups(column: Column, cells: Floats) -> dict[str, Mask]:
    blank = np.isnan(cells)
    levels, counts = np.unique(cells[~blank], return_counts=True)
    if column.has_levels or len(levels) <= _MOST_UNBINNED:
        kept = np.sort(levels[np.argsort(-counts, kind="stable")[:_MOST_GROUPS]])
        groups = {column.label(level): cells == level for level in kept.tolist()}
        rest = {f"({len(levels) - len(kept):,} other values)": ~blank & ~np.isin(cells, kept)}
    else:
        cuts = cuts_at(cells[~blank], _FIFTHS) or [float(levels[-2])]
        groups = {f"≤ {column.label(cuts[0])}": cells <= cuts[0]}
        for low, high in pairwise(cuts):
            groups[f"> {column.label(low)}, ≤ {column.label(high)}"] = (cells > low) & (cells <= high)
        rest = {f"> {column.label(cuts[-1])}": cells > cuts[-1]}
    for name, rows in (*rest.items(), ("(blank)", blank)):
        groups[name + " " * (name in groups)] = rows
    return {name: rows for name, rows in groups.items() if rows.any()}


def _intervals(
    values: Floats,
    weights: Floats,
    residuals: Floats,
    inside: Mask,
    mistakes: Mistakes,
    shares: bool,
    levels: tuple[float, ...],
) -> list[tuple[float, float, float]]:
    """The group's mean and the ends of its interval, at each level."""
    if not (rows := int(inside.sum())):
        return [(math.nan, math.nan, math.nan)] * len(levels)
    mean = float(np.average(values[inside], weights=weights[inside]))
    blockings = [each for each in mistakes.blocks if len(distinct_ids(each[inside])) > 1]
    effect = max(
        [1.0, *(design_effect(residuals, inside.astype(np.float64), each) for each in mistakes.blocks)]
    )
    degrees = min([rows, *(numbered(each[inside]).max() + 1 for each in blockings)]) - 1
    spread, found = Spread.of_blocks((values[inside] - mean) / rows, effect), []
    for level in levels:
        if shares:
            # Few subjects leave the design effect itself in doubt, as Korn and Graubard allow for.
            tail = (1 + level) / 2
            doubt = scipy.special.stdtrit(degrees, tail) / scipy.special.ndtri(tail) if blockings else 1.0
            found.append((mean, *wilson(mean, max(1.0, rows / effect / doubt**2), level)))
            continue
        margin = Spread(spread.standard_error, max(1, degrees)).margin(level)
        down, up = (margin * (1 + 2 * max(skew, 0)) for skew in (-spread.skew, spread.skew))
        floor = 0.0 if values.min() >= 0 and margin >= 0 else -math.inf
        found.append((mean, max(mean - down, floor), mean + up))
    return found


def _sentence(title: str, column: str, spans: dict[str, tuple[float, float, float]], shares: bool) -> str:
    if len(spans) < 2:
        return f"{quoted(column)} does not divide these rows into groups to compare."
    high, low = max(spans, key=lambda name: spans[name][1]), min(spans, key=lambda name: spans[name][2])
    if spans[high][1] <= spans[low][2]:
        return f"{title}: no clear difference across {quoted(column)}, allowing for {len(spans)} groups."
    most, least = (f"{spans[name][0]:.1%}" if shares else amount(spans[name][0]) for name in (high, low))
    return f"{title}: clearly higher for {quoted(high)} ({most}) than for {quoted(low)} ({least})."
