"""Searches one or two conditions for rows with clearly more error than the others.

The bar is Bonferroni's, over every subgroup that the search could have tried. Wrong answers are tested
by the likelihood ratio, and the sizes of errors by their ranks, since both keep their tails in small groups.
"""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import scipy

from lionworkbench.core.context import Context, start
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Cell, Table
from lionworkbench.core.matching import conform
from lionworkbench.core.wording import amount, count
from lionworkbench.evaluation.failing.conditions import RowCondition, conditions_on
from lionworkbench.evaluation.failing.mistakes import Mistakes, design_effect
from lionworkbench.evaluation.scores.results import Evaluation, places_in
from lionworkbench.evaluation.scores.verdict import chance_of_luck
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.numerics.association import mean_ranks
from lionworkbench.numerics.whole_numbers import distinct_ids

FALSE_ALARMS = 0.05
FEWEST_ROWS = 15
LEAST_RATIO = 1.25
_LARGEST_SHARE = 0.7
_FEWEST_UNITS = 5
_MOST_SPOTS = 4
_MOST_SEARCHED_ROWS = 30_000
_MOST_PAIRED = 400
_SHORTLIST = 12


@dataclass(frozen=True, eq=False)
class WeakSpot:
    conditions: tuple[RowCondition, ...]
    row_ids: Ints
    """The worst first."""
    error: float
    """The share of wrong answers, or the mean absolute error."""
    elsewhere: float

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))


@dataclass(frozen=True, eq=False)
class WeakSpots:
    spots: tuple[WeakSpot, ...]
    """The clearest first. Each is weak even without the rows of those before it."""
    rows: int
    tried: int
    of_classes: bool
    guesses: bool = False
    """Whether the model is no clear improvement on guessing, so that nothing was searched."""

    @property
    def sentence(self) -> str:
        if self.guesses:
            return "This model is not clearly better than guessing, so no group of rows is singled out."
        if not self.spots:
            return (
                f"No group of rows has clearly more error than the others, among {self.rows:,} scored rows."
            )
        spot = self.spots[0]
        where = f"The model is weakest where {spot} ({count(len(spot.row_ids), 'row')})"
        if self.of_classes:
            return f"{where}: wrong for {spot.error:.0%} of them, against {spot.elsewhere:.0%} elsewhere."
        return f"{where}: off by {amount(spot.error)} on average, against {amount(spot.elsewhere)} elsewhere."

    @property
    def table(self) -> Table:
        scale, measure = (100, "Wrong, %") if self.of_classes else (1, "Mean error")
        rows: list[tuple[Cell, ...]] = [
            (str(s), len(s.row_ids), scale * s.error, scale * s.elsewhere) for s in self.spots
        ]
        caption = f"Only what stands out after allowing for the {count(self.tried, 'group')} searched."
        return Table("Weak spots", ("Rows where", "Rows", measure, "Elsewhere"), tuple(rows), caption)

    @property
    def facts(self) -> list[dict[str, Any]]:
        return [
            {"where": str(s), "rows": len(s.row_ids), "error": s.error, "elsewhere": s.elsewhere}
            for s in self.spots
        ]


def weak_spots(evaluation: Evaluation, table: Dataset, *, ctx: Context | None = None) -> WeakSpots:
    """Subgroups, by the model's features, with clearly more error. `table` is the one that was scored."""
    ctx, mistakes = start(None, ctx), Mistakes.of(evaluation)
    if _guesses(evaluation, mistakes, ctx):
        return WeakSpots((), len(mistakes.row_ids), 0, bool(evaluation.classes), guesses=True)
    features = conform(table, evaluation.schema, ctx.child(quiet=True, share=0.0), needed=())
    search = _SpotSearch(mistakes, features, bool(evaluation.classes), ctx)
    left, spots = ~np.isnan(mistakes.errors), list[WeakSpot]()
    scored = left.copy()
    while len(spots) < _MOST_SPOTS and (found := search.clearest(left)):
        inside, errors = search.members(found) & scored, mistakes.errors
        row_ids = mistakes.row_ids[inside][np.argsort(-errors[inside], kind="stable")]
        spot = WeakSpot(found, row_ids, float(errors[inside].mean()), float(errors[scored & ~inside].mean()))
        # Once the worst rows are gone, merely average ones stand out from the rest.
        if spot.error < LEAST_RATIO * spot.elsewhere:
            break
        spots.append(spot)
        left &= ~inside
        ctx.progress(len(spots) / _MOST_SPOTS)
    return WeakSpots(tuple(spots), int(scored.sum()), sum(search.tried), bool(evaluation.classes))


def _guesses(evaluation: Evaluation, mistakes: Mistakes, ctx: Context) -> bool:
    """A model of noise errs more wherever it happens to give a rare answer, whatever the rows."""
    if evaluation.classes:
        return chance_of_luck(evaluation, None, ctx) > FALSE_ALARMS
    # By ranks, since the very group that is sought may be what wrecks R².
    pooled = evaluation.pooled
    truth, answers = (mistakes.by_row(each) for each in (pooled.truth, pooled.prediction.estimates))
    known = ~np.isnan(answers)
    if known.sum() < 2 * FEWEST_ROWS:
        return False
    if np.ptp(truth[known]) == 0 or np.ptp(answers[known]) == 0:
        return True
    agreement = np.corrcoef(mean_ranks(truth[known]), mean_ranks(answers[known]))[0, 1]
    # Under chance, (1 + Spearman's correlation) / 2 is about Beta(n / 2 - 1, n / 2 - 1).
    shape = known.sum() / 2 - 1
    return not scipy.special.betainc(shape, shape, (1 - agreement) / 2) < FALSE_ALARMS


class _SpotSearch:
    def __init__(self, mistakes: Mistakes, table: Dataset, of_classes: bool, ctx: Context) -> None:
        self._mistakes, self._table, self._of_classes, self._ctx = mistakes, table, of_classes, ctx
        self._places = places_in(table, mistakes.row_ids)
        rows = len(self._places)
        self._sample = np.sort(Context().rng("weak_spots").permutation(rows)[:_MOST_SEARCHED_ROWS])
        self._conditions = []
        for column in table.features:
            ctx.check()
            values = table.values(column.name)[self._places[self._sample]]
            self._conditions.append(conditions_on(column, values, FEWEST_ROWS))
        singles = sum(map(len, self._conditions))
        self.tried = (singles, math.comb(singles, 2))

    def members(self, conditions: tuple[RowCondition, ...], rows: Ints | slice = slice(None)) -> Mask:
        places = self._places[rows]
        return reduce(
            np.logical_and, (c.holds(self._table.values(c.column.name)[places]) for c in conditions)
        )

    def clearest(self, left: Mask) -> tuple[RowCondition, ...]:
        """Among the rows that are left; empty if nothing passes the bar."""
        rows, errors = np.flatnonzero(left), self._mistakes.errors[left]
        if len(rows) < 2 * FEWEST_ROWS or not self.tried[0] or np.ptp(errors) == 0:
            return ()
        values = np.zeros(len(left))
        values[left] = errors if self._of_classes else mean_ranks(errors) / len(rows)
        sampled = self._sample[left[self._sample]]
        best, least = tuple[RowCondition, ...](), math.log(FALSE_ALARMS / 2)
        for conditions in self._shortlist(sampled, values[sampled]):
            self._ctx.check()
            inside = self.members(conditions, rows)
            if errors[inside].mean() >= LEAST_RATIO * errors[~inside].mean():
                z = self._z_with_ties(inside, values[left], left)
                chance = scipy.special.log_ndtr(-z) + math.log(self.tried[len(conditions) - 1])
                if chance < least:
                    best, least = conditions, chance
        return best

    def _shortlist(self, rows: Ints, values: Floats) -> list[tuple[RowCondition, ...]]:
        """The best single conditions and pairs, as if the rows were independent."""
        if len(rows) < 2 * FEWEST_ROWS:
            return []
        every, counts, places = [], [], self._places[rows]
        for conditions in filter(None, self._conditions):
            self._ctx.check()
            cells = self._table.values(conditions[0].column.name)[places]
            every += conditions
            counts += [(inside.sum(), values @ inside) for inside in (c.holds(cells) for c in conditions)]
        sizes, sums = np.array(counts).T
        alone = self._z(sizes, sums, values)
        paired = np.argsort(-self._z(sizes, sums, values, largest=1.0), kind="stable")[:_MOST_PAIRED]
        marks = np.array([self.members((every[j],), rows) for j in paired], np.float32)
        both = self._z(marks @ marks.T, (marks * values.astype(np.float32)) @ marks.T, values)
        first, second = np.triu_indices(len(paired), 1)
        singles = [(every[j],) for j in _top(alone)]
        pairs = [sorted((paired[first[j]], paired[second[j]])) for j in _top(both[first, second])]
        return [*singles, *((every[one], every[other]) for one, other in pairs)]

    def _z(self, sizes: Any, sums: Any, values: Floats, largest: float = _LARGEST_SHARE) -> Floats:
        """How many standard errors each group lies above the other rows; -inf for one of the wrong size."""
        rows, mean = len(values), float(values.mean())
        allowed = (sizes >= FEWEST_ROWS) & (sizes <= min(largest * rows, rows - FEWEST_ROWS))
        sizes = np.where(allowed, sizes, 1).astype(np.float64)
        sums = np.where(allowed, sums, mean).astype(np.float64)
        excess = sums - sizes * mean
        if self._of_classes:
            groups = (sizes, sums), (rows - sizes, rows * mean - sums)
            deviance = sum(n * _divergence(np.clip(wrong / n, 0, 1), mean) for n, wrong in groups)
            z = np.sign(excess) * np.sqrt(2 * np.maximum(deviance, 0))
        else:
            z = excess / np.sqrt((values.var() or 1.0) * sizes * (rows - sizes) / (rows - 1))
        return np.where(allowed, z, -np.inf)

    def _z_with_ties(self, inside: Mask, values: Floats, left: Mask) -> float:
        z = float(self._z(np.array(inside.sum()), np.array(values @ inside), values))
        residuals = values - np.where(inside, values[inside].mean(), values[~inside].mean())
        effect = 1.0
        for blocks in (each[left] for each in self._mistakes.blocks):
            effect = max(effect, design_effect(residuals, inside - inside.mean(), blocks))
            # A few subjects with nothing but errors leave no residual to tell how alike rows are.
            if len(distinct_ids(blocks[inside])) < _FEWEST_UNITS or not residuals.any():
                effect = max(effect, design_effect(values - values.mean(), inside - inside.mean(), blocks))
        return z / math.sqrt(effect)


def _divergence(rate: Floats, usual: float) -> Floats:
    return scipy.special.rel_entr(rate, usual) + scipy.special.rel_entr(1 - rate, 1 - usual)


def _top(z: Floats) -> Ints:
    best = np.argsort(-z, kind="stable")[:_SHORTLIST]
    return best[z[best] > 0]
