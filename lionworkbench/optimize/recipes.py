"""Each mark on the plot of trade-offs as a recipe: its settings, and what they gave or should give."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.description import Table
from lionworkbench.core.wording import number, short_names
from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.optimize.front import TradeOffs, trade_offs
from lionworkbench.optimize.logbook import Logbook
from lionworkbench.optimize.phrasing import formula_in_brief
from lionworkbench.optimize.search import Proposal

Standing = Literal["front", "beaten", "outside", "pending", "predicted"]

_STANDINGS: dict[Standing, str] = {
    "front": "Measured. No other trial beats it.",
    "beaten": "Measured. Another trial is as good by every goal, and better by one.",
    "outside": "Measured, but not known to be within the held settings and the limits.",
    "pending": "Awaits its results. These are predictions.",
    "predicted": "Predicted, not measured. Try it to be sure.",
}


@dataclass(frozen=True)
class FrontRecipe:
    name: str
    standing: Standing
    point: Floats
    values: Floats
    stds: Floats
    """For each goal; 0 for a value that was measured."""
    forecast: Proposal | None = None
    recent: bool = False

    @classmethod
    def foretold(cls, name: str, standing: Standing, forecast: Proposal) -> "FrontRecipe":
        values, stds = np.array([forecast.expectations, forecast.stds], np.float64)
        return cls(name, standing, forecast.point, values, stds, forecast)

    @property
    def far(self) -> bool:
        return self.forecast is not None and self.forecast.far

    @property
    def remark(self) -> str:
        return (
            _STANDINGS[self.standing] + " It is far from all the data, so the figures are guesses." * self.far
        )

    def value_text(self, goal: int) -> str:
        return number(self.values[goal]) + (f" ± {number(self.stds[goal], 2)}" if self.stds[goal] else "")


@dataclass(frozen=True)
class Recipes:
    book: Logbook
    found: TradeOffs
    every: tuple[FrontRecipe, ...]
    """The measured front first, and then the pending, the predicted and the rest."""

    @classmethod
    def of(cls, book: Logbook, ctx: Context) -> "Recipes":
        found, trials = trade_offs(book.trials, ctx, _latest(book)), book.trials

        def measured(place: int, standing: Standing) -> FrontRecipe:
            name, values = book.name(place).capitalize(), trials.values[place]
            recent, stds = bool(found.recent[place]), np.zeros(len(values))
            return FrontRecipe(name, standing, trials.points[place], values, stds, recent=recent)

        rest = np.setdiff1d(np.flatnonzero(found.judged), trials.front).tolist()
        every = (
            *(measured(place, "front") for place in trials.front.tolist()),
            *(
                FrontRecipe.foretold(book.name(p).capitalize(), "pending", e)
                for p, e in found.pending.items()
            ),
            *(
                FrontRecipe.foretold(f"Prediction {i}", "predicted", e)
                for i, e in enumerate(found.predicted, 1)
            ),
            *(measured(place, "beaten" if trials.eligible[place] else "outside") for place in rest),
        )
        return cls(book, found, every)

    def hint(self, recipe: FrontRecipe, *drawn: int) -> str:
        """Its name, and the goals that its place on the plot does not give."""
        goals = self.book.trials.goals
        rest = (f"{goal.name}: {recipe.value_text(j)}" for j, goal in enumerate(goals) if j not in drawn)
        return "\n".join([recipe.name + ", far from all the data" * recipe.far, *rest])

    def table(self, recipe: FrontRecipe) -> Table:
        """The goals, the chance of meeting each limit, and then the settings."""
        trials = self.book.trials
        short = short_names([*trials.space.names, *trials.outcomes, *(goal.name for goal in trials.goals)])
        rows = [(short[goal.name], recipe.value_text(j)) for j, goal in enumerate(trials.goals)]
        chances = recipe.forecast.chances if recipe.forecast else ()
        for limit, chance in zip(self.book.limits, chances, strict=False):
            odds = "unknown" if chance is None else f"{min(100 * chance, 99):.0f}% likely"
            rows.append((formula_in_brief(limit.label, short), odds))
        for each, code in zip(trials.space.inputs, recipe.point, strict=True):
            rows.append((short[each.name], "" if np.isnan(code) else each.text(code)))
        return Table(recipe.name, (recipe.name, "Value"), tuple(rows))


def _latest(book: Logbook) -> Mask:
    """The typed trials that share a run sheet, or the lack of one, with the last that has a result."""
    batches = np.array([-1 if each is None else each.batch for each in book.records], np.int64)
    done = book.trials.measured & (batches >= 0)
    return done & (batches == batches[done][-1]) if done.any() else done
