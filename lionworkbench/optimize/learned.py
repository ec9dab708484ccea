"""What choices and ratings have taught, in words and bars."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.description import Bars
from lionworkbench.core.wording import exact_number, number, short_names
from lionworkbench.numerics.arrays import Floats
from lionworkbench.optimize.beliefs import importance
from lionworkbench.optimize.goals import Goal
from lionworkbench.optimize.preferences import Taste
from lionworkbench.optimize.sampling import random_points
from lionworkbench.optimize.worth import OutcomeWorth

OF_SETTINGS = "the settings themselves"

_TITLE = "What matters to you"
_DRAWS, _SAMPLE = 4000, 300
# Slopes are taken this far to each side of the favourite, in a goal's own unit.
_REACH = 0.3


@dataclass(frozen=True)
class LearnedTaste:
    bars: Bars
    rates: tuple[str, ...]
    """What the first goal is worth in each of the others."""


def learned_from(taste: Taste, ctx: Context) -> LearnedTaste:
    if (worth := taste.worth) is None:
        return LearnedTaste(importance(taste, ctx), ())
    short = short_names(goal.name for goal in worth.goals)
    worth = replace(worth, goals=tuple(replace(goal, name=short[goal.name]) for goal in worth.goals))
    here = worth.merits(taste.standings[1].expected[0])
    swings = _gains(
        taste, worth, here, *((worth.middling - end) / worth.units for end in (worth.poor, worth.fine))
    )
    sample = random_points(taste.space, _SAMPLE, ctx)
    likings = taste.utility(sample, np.tile(taste.standings[1].expected[0], (len(sample), 1)))
    bars = Bars(
        _TITLE,
        "points of a rating",
        (*(goal.name for goal in worth.goals), OF_SETTINGS),
        np.append(swings.mean(axis=0), np.ptp(np.quantile(likings, [0.05, 0.95]))),
        np.append(swings.std(axis=0), 0.0),
        caption="The gain from a poor value to the best so far, ± 1 std.",
    )
    slopes = _gains(taste, worth, here, here - _REACH, here + _REACH) / worth.units
    return LearnedTaste(bars, tuple(_rates(worth, slopes)))


def _gains(taste: Taste, worth: OutcomeWorth, here: Floats, lows: Floats, highs: Floats) -> Floats:
    """Draws by goals: what each goal's rise in merit is worth, while the others stay `here`."""
    own = np.eye(len(here), dtype=bool)
    changes = worth.terms(np.where(own, highs, here)) - worth.terms(np.where(own, lows, here))
    return taste.drawn_weights(_DRAWS) @ changes.T


def _rates(worth: OutcomeWorth, slopes: Floats) -> Iterator[str]:
    first, amount = worth.goals[0], float(f"{worth.units[0] / 3:.1g}")
    for j, goal in enumerate(worth.goals[1:], 1):
        # An angle, since a ratio has no quantiles where its divisor may be 0.
        angles = np.arctan2(slopes[:, 0] * worth.units[0], slopes[:, j] * worth.units[j])
        least, usual, most = np.quantile(angles, [0.1, 0.5, 0.9])
        if not 0 < usual < np.pi / 2:
            idle = goal if usual > 0 else first
            yield f"Near your favourite, a better {idle.name} seems to be worth nothing more to you."
            continue
        prices = [
            number(amount * np.tan(a) * worth.units[j] / worth.units[0], 2) for a in (least, usual, most)
        ]
        span = f"{prices[0] if least > 0 else 0} to {prices[2] if most < np.pi / 2 else 'any amount'}"
        gain, price = (
            _change(first, exact_number(amount), better=True),
            _change(goal, prices[1], better=False),
        )
        opening = f"Near your favourite, {gain}" if j == 1 else f"And {gain}"
        yield f"{opening} is worth about {price} to you (probably {span})."


def _change(goal: Goal, amount: str, *, better: bool) -> str:
    if goal.aim == "value":
        return f"{amount} {'less' if better else 'more'} distance of {goal.name} from {number(goal.value)}"
    return f"{amount} {'more' if better == (goal.aim == 'max') else 'less'} {goal.name}"
