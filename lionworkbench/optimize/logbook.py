"""The trials that count under a study's present inputs: the table's rows, and then the experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import count, quoted
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.optimize.experiment import Experiment
from lionworkbench.optimize.from_table import table_points
from lionworkbench.optimize.region.formulas import PointFormula, point_formula
from lionworkbench.optimize.run_sheet import RunSheet, SheetLine
from lionworkbench.optimize.space import Constraint, Space
from lionworkbench.optimize.surrogate import MOST_TRIALS
from lionworkbench.optimize.trials import Trials
from lionworkbench.tables.formulas.tokens import spelled

_MOST_WITHOUT_RESULT = 200


@dataclass(frozen=True)
class Logbook:
    trials: Trials
    labels: tuple[str, ...]
    experiments: tuple[int | None, ...]
    """Each trial's position in the study; None for a row of the table."""
    notes: tuple[str, ...]
    limits: tuple[Constraint, ...] = ()
    """The trials' limits on outcomes, with the words in which the user gave them."""
    records: tuple[Experiment | None, ...] = ()
    """What the study holds of each trial, with its number."""
    unlisted: int = 0
    """The measured rows of a long table that are not among the trials."""

    def name(self, place: int) -> str:
        """As in "row 12" and "trial 3"."""
        return ("" if self.experiments[place] is None else "trial ") + self.labels[place]

    def with_experiments(self, experiments: Mapping[int, Experiment]) -> "Logbook":
        """They have their numbers, and come by their positions in the study."""
        rows, ours = self.trials, experiments.values()
        points = rows.space.stacked(rows.space.point(each.candidate.by_name) for each in ours)
        known = [each.outcomes(rows.name) for each in ours]
        outcomes = {name: np.array([each.get(name, np.nan) for each in known]) for name in rows.outcomes}
        # A trial that lacks a setting stays in view, so that the setting can be typed in.
        later = _like(rows, points, outcomes, np.array([each.failed for each in ours], bool))
        notes = self.notes
        if lacking := int(np.isnan(points).any(axis=1).sum()):
            notes += (f"Not used until the missing settings are typed in: {count(lacking, 'trial')}.",)
        labels = (*self.labels, *(str(each.number) for each in ours))
        places, records = (*self.experiments, *experiments), (*self.records, *ours)
        return Logbook(rows.joined(later), labels, places, notes, self.limits, records, self.unlisted)

    def next_pending(self, first: int = 0, *, from_the_top: bool = False) -> int | None:
        """The typed trial to run next, from the one at `first` on. A batch goes in its run order."""
        pending, start = self.trials.pending, self.records[first] if first < len(self.records) else None
        waiting = {place: each for place, each in enumerate(self.records) if each and pending[place]}

        def turn(place: int) -> tuple[int, ...]:
            each = waiting[place]
            if start and start.batch and each.batch == start.batch:
                return 0, each.run < start.run and not from_the_top, each.run
            return 1, place < first, not each.batch, each.batch, each.run, place

        return min(waiting, key=turn, default=None)

    def meeting(self, constraint: Constraint) -> tuple[int, int]:
        """How many trials keep to a constraint, and of how many that is known."""
        trials = self.trials.complete()
        if not len(trials.points):
            return 0, 0
        formula, truths = self._computed(constraint.text, trials, condition=True)
        if formula.outcomes:
            return int((truths == 1).sum()), int((~np.isnan(truths)).sum())
        judged, broken = _breaking(trials, [constraint])
        return int((judged & ~broken[0]).sum()), int(judged.sum())

    def span_of(self, formula: str) -> tuple[float, float] | None:
        """The least and the greatest value of a formula over the trials, if it has any."""
        goals = self.trials.goals
        named = (j for j, goal in enumerate(goals) if spelled(goal.name) == formula)
        try:
            if (place := next(named, None)) is not None:
                values = self.trials.values[:, place]
            else:
                values = self._computed(formula, self.trials, condition=False)[1]
        except DataError:
            return None
        values = values[np.isfinite(values)]
        return (float(values.min()), float(values.max())) if len(values) else None

    @staticmethod
    def _computed(text: str, trials: Trials, *, condition: bool) -> tuple[PointFormula, Floats]:
        names = [name for name in trials.outcomes if name not in trials.space.names]
        formula = point_formula(text, trials.space.inputs, names, condition=condition)
        outcomes = np.array([trials.outcomes[name] for name in names]).reshape(len(names), len(trials.points))
        return formula, formula(trials.points, outcomes.T)

    @cached_property
    def breaches(self) -> tuple[tuple[Constraint, ...], ...]:
        """For each trial, the constraints that it breaks and the limits that it was measured to miss."""
        trials, space = self.trials, self.trials.space
        if not len(trials.points):
            return ()
        typed = np.array([index is not None for index in self.experiments])
        pairs = zip(space.constraints, _breaking(trials, space.constraints)[1], strict=True)
        # The table's rows are where the rules came from.
        broken = [rows & (typed | (not each.key)) for each, rows in pairs]
        if trials.limits:
            broken += list(trials.yardsticks.met(trials.points, trials.outcomes).T == 0)
        every = (*space.constraints, *self.limits)
        return tuple(
            tuple(each for each, rows in zip(every, broken, strict=True) if rows[place])
            for place in range(len(typed))
        )

    @cached_property
    def elsewhere(self) -> Mask:
        """The trials at which a held input had another value, or that lie outside the user's bounds."""
        points, unconstrained = self.trials.points, replace(self.trials.space, constraints=())
        return ~unconstrained.allows(points) & ~np.isnan(points).any(axis=1)

    @cached_property
    def sheet(self) -> RunSheet:
        """Every trial that is no row of the table."""
        trials, lines = self.trials, []
        for index, each, point in zip(self.experiments, self.records, trials.points.tolist(), strict=True):
            if index is not None and each is not None:
                known = {name: v for name, v in each.outcomes(trials.name).items() if name in trials.outcomes}
                numbers = each.number, each.batch, each.run
                lines.append(SheetLine(index, *numbers, tuple(point), known, each.failed))
        return RunSheet(trials.space.inputs, tuple(trials.outcomes), tuple(lines))


def table_logbook(data: Dataset, empty: Logbook, ctx: Context, failed: Mask | None = None) -> Logbook:
    """The rows, with the inputs, outcomes and goals of an `empty` logbook.

    A row with no result is pending, unless it `failed`.
    """
    ctx, space = ctx.child(share=1.0), empty.trials.space
    usable, lacking = np.ones(len(data), bool), list[str]()
    for each in space.inputs:
        ctx.check()
        gaps = np.isnan(table_points(data, Space((each,)))[:, 0])
        usable &= ~gaps
        lacking += [quoted(each.name)] if gaps.any() else []
    if lacking:
        names = " or ".join([*lacking[:3], *["another input"] * (len(lacking) > 3)])
        ctx.note(f"Left out: {count(int((~usable).sum()), 'row')} with no usable value for {names}.")

    def trials_at(rows: Ints) -> Trials:
        outcomes = {name: data.values(name)[rows] for name in empty.trials.outcomes}
        failures = np.zeros(len(rows), bool) if failed is None else failed[rows]
        return _like(empty.trials, table_points(data.take(rows), space), outcomes, failures)

    measured = ~np.isnan([data.values(name) for name in empty.trials.outcomes]).all(axis=0)
    blank, rows = (
        np.flatnonzero(usable & ~measured)[-_MOST_WITHOUT_RESULT:],
        np.flatnonzero(usable & measured),
    )
    unlisted = max(0, len(rows) - MOST_TRIALS)
    if unlisted:
        half, order = MOST_TRIALS // 2, rows[_best_first(trials_at(rows))]
        ctx.note(f"Of {len(rows):,} results, kriging uses the best {half} and {half} others drawn at random.")
        rows = np.append(order[:half], ctx.rng("rows").choice(np.sort(order[half:]), half, replace=False))
    trials = trials_at(rows := np.sort(np.append(rows, blank)))
    if waiting := int(trials.pending.sum()):
        ctx.note(f"Taken as pending, and not proposed again: {count(waiting, 'row')} with no result.")
    labels = tuple(f"row {row_id + 1:,}" for row_id in data.row_ids[rows].tolist())
    of_table = (None,) * len(rows)
    return Logbook(trials, labels, of_table, ctx.notes, empty.limits, of_table, unlisted)


def _breaking(trials: Trials, constraints: Sequence[Constraint]) -> tuple[Mask, list[Mask]]:
    """The trials that can be judged, and those that break each constraint, whatever is held."""
    unheld = tuple(replace(each, fixed=None) for each in trials.space.inputs)
    judged = Space(unheld).allows(trials.points)
    spaces = (Space(unheld, (replace(each, key=""),)) for each in constraints)
    return judged, [judged & ~space.allows(trials.points) for space in spaces]


def _like(trials: Trials, points: Floats, outcomes: Mapping[str, Floats], failed: Mask) -> Trials:
    others = {name: outcomes[name] for name in trials.others}
    return replace(trials, points=points, results=outcomes[trials.name], others=others, failed=failed)


def _best_first(trials: Trials) -> Ints:
    """The front leads, so that thinning a long table changes neither it nor the best so far."""
    ranks = np.argsort(np.argsort(trials.costs, axis=0, kind="stable"), axis=0).min(axis=1)
    ranks[trials.front] = -1
    return np.lexsort((ranks, ~trials.eligible))
