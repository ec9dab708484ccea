"""How far the gain of a rehearsal could be from what acting brings on average."""

import math

import numpy as np

from lionworkbench.evaluation.decision.rehearsal import Rehearsal
from lionworkbench.evaluation.scores.influence import blockings
from lionworkbench.evaluation.scores.results import Evaluation
from lionworkbench.evaluation.scores.uncertainty import Interval, Spread
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.whole_numbers import distinct_ids

_LEVEL = 0.95
_FEWEST_NEIGHBOURS = 15
_METHOD = "t, from the luck of the scored rows"


def total_interval(rehearsal: Rehearsal, evaluation: Evaluation, gains: Floats, worth: Floats) -> Interval:
    """Of the sum of `gains` over the rows that are acted on. `worth` is what an outcome of 1 adds to one."""
    taken, weight = rehearsal.taken, rehearsal.weight
    if not taken:
        return Interval(0.0, 0.0, 0.0, _METHOD)
    total, repeats = float(gains[:taken].sum()), evaluation.folds[-1].repeat + 1
    influence = np.zeros(len(gains))
    influence[rehearsal.order[:taken]] = (gains - _displaced(rehearsal, gains))[:taken]
    influence -= influence.mean()
    unseen, shift, least, most = 0.0, 0.0, -math.inf, math.inf
    if evaluation.classes:
        # Two more hits and two more failures, as Agresti and Coull add: a run of either is luck too.
        outcomes, each = rehearsal.outcomes[:taken], float(worth[:taken].mean()) * repeats
        rate, damping = float(outcomes.mean()), taken / (taken + 4 * repeats)
        unseen, shift = 2 * each**2 * (rate**2 + (1 - rate) ** 2) * damping, each * (2 - 4 * rate) * damping
        least = total - float(worth[:taken] @ outcomes)
        most = least + float(worth[:taken].sum()) if taken == rehearsal.population else math.inf
    bounds = [total]
    for blocks in blockings(evaluation):
        spread = Spread.of_blocks(np.asarray(np.bincount(blocks, influence), np.float64))
        degrees = max(1, min(spread.degrees, len(distinct_ids(blocks[rehearsal.order[:taken]])) - 1))
        margin = Spread(math.sqrt(spread.standard_error**2 + unseen), degrees).margin(_LEVEL)
        # A long tail hides more on its own side than a sample shows.
        bounds += [
            total + shift - margin * (1 + max(-spread.skew, 0)),
            total + shift + margin * (1 + max(spread.skew, 0)),
        ]
    if evaluation.classes and np.ptp(worth) == 0 and np.ptp(gains - worth * rehearsal.outcomes) < 1e-9:
        most = least + float(worth[:taken].sum()) if taken < rehearsal.worthwhile else most
    low, high = np.clip([np.min(bounds), np.max(bounds)], least, most)
    return Interval(weight * total, weight * float(low), weight * float(high), _METHOD)


def _displaced(rehearsal: Rehearsal, gains: Floats) -> Floats:
    """Under a limit, each row that is taken pushes out one at the edge, and with it that row's gain."""
    taken, stakes = rehearsal.taken, rehearsal.stakes
    if taken == rehearsal.worthwhile:
        return np.zeros(len(gains))
    reach = max(_FEWEST_NEIGHBOURS, taken // 4)
    edge = slice(max(0, taken - reach), taken + reach)
    by_heads = stakes.head_count is not None and taken >= round(stakes.head_count / rehearsal.weight)
    used = np.ones(len(gains)) if stakes.budget is None or by_heads else rehearsal.contacts
    return used * gains[edge].sum() / (used[edge].sum() or 1.0)
