"""The answer to "whom should we act on, and what will it bring?", in words, figures and views."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lionworkbench.core.context import Context, start
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Cell, Chart, Series, Table
from lionworkbench.core.schema import Column
from lionworkbench.core.wording import amount, count, quoted
from lionworkbench.evaluation.decision.acting import affordable
from lionworkbench.evaluation.decision.margins import total_interval
from lionworkbench.evaluation.decision.rehearsal import Rehearsal, rehearse
from lionworkbench.evaluation.decision.stakes import Stakes
from lionworkbench.evaluation.scores.results import Evaluation
from lionworkbench.evaluation.scores.uncertainty import Interval
from lionworkbench.numerics.arrays import Ints
from lionworkbench.numerics.whole_numbers import distinct_ids

_CURVE_POINTS = 400


@dataclass(frozen=True, eq=False)
class Advice:
    """Gains are counted from acting on none: in money if `stakes.priced`, and else as `found` is."""

    stakes: Stakes
    headline: str
    """What to do, and what it brings."""
    comparison: str
    """The same for acting at random, on all and on none."""
    sureness: str
    beyond: str
    """What would be worth doing without the limit; empty unless that is clearly more."""
    rows: int
    population: int
    gain: Interval
    found: Interval
    """The hits among the rows, or their total of a numeric target."""
    at_random: float
    """The gain from as many rows, picked blindly."""
    on_all: float
    spent: float
    chart: Chart
    choices: Table
    deciles: Table
    row_ids: Ints
    """The scored rows that would have been acted on, the best first."""
    decile_ids: tuple[Ints, ...]
    notes: tuple[str, ...]

    @property
    def sentence(self) -> str:
        return f"{self.headline} {self.comparison}"

    @property
    def facts(self) -> dict[str, Any]:
        spans = {"gain": self.gain, "found": self.found}
        return {
            "sentence": " ".join(filter(None, (self.sentence, self.sureness, self.beyond))),
            "rows": self.rows,
            "among": self.population,
            "in_money": self.stakes.priced,
            **{key: {"value": s.value, "low": s.low, "high": s.high} for key, s in spans.items()},
            "at_random": self.at_random,
            "on_all": self.on_all,
            "spent": self.spent,
            "deciles": [dict(zip(self.deciles.header, row, strict=True)) for row in self.deciles.rows],
        }


def advise(
    evaluation: Evaluation, table: Dataset, stakes: Stakes, *, noun: str = "row", ctx: Context | None = None
) -> Advice:
    """What acting by this model brings. `table` is the one that it was scored on, and `noun` names a row."""
    trial, target = rehearse(stakes, evaluation, table, start(None, ctx)), evaluation.schema.target
    stakes, weight, taken = trial.stakes, trial.weight, trial.taken
    gain = total_interval(trial, evaluation, trial.gains, trial.worth)
    found = total_interval(trial, evaluation, trial.outcomes, np.ones(len(trial.order)))
    on_all = weight * float(trial.gains.sum())
    at_random = on_all * taken / len(trial.order)
    rows = _rows_acted_on(trial)
    fits = affordable(stakes, trial.contacts, len(trial.order), weight) == len(trial.order)
    words = _AdviceWords(stakes, target, noun)
    row_ids = evaluation.pooled.row_ids[trial.order]
    tenths = np.array_split(np.arange(len(row_ids)), min(10, len(row_ids)))
    return Advice(
        stakes,
        words.headline(rows, trial.population, gain.value, found.value),
        words.comparison(rows, at_random, on_all, trial.missed, fits),
        words.sureness(rows, trial.population, gain, at_random),
        _beyond(trial, gain, noun),
        rows,
        trial.population,
        gain,
        found,
        at_random,
        on_all,
        weight * float(trial.contacts[:taken].sum()),
        _chart(trial, words, rows, gain),
        _choices(trial, words, rows),
        _deciles(trial, words, tenths),
        _once(row_ids[:taken]),
        tuple(_once(row_ids[tenth]) for tenth in tenths),
        (*trial.notes, *_scaling_notes(trial, len(distinct_ids(row_ids)))),
    )


def about(value: float) -> str:
    """An estimate, without digits that it cannot vouch for."""
    return amount(float(f"{value:.3g}") if not 10 <= abs(value) < 100 else round(value))


@dataclass(frozen=True)
class _AdviceWords:
    stakes: Stakes
    target: Column
    noun: str

    @property
    def case(self) -> str:
        """As in "Churn = Yes"."""
        code = self.stakes.class_code(self.target)
        return self.target.name if code is None else f"{self.target.name} = {self.target.levels[code]}"

    @property
    def found(self) -> str:
        return "Hits" if self.target.levels else f"Total {self.target.name}"

    @property
    def gained(self) -> str:
        return "Gain" if self.stakes.priced else self.found

    def figure(self, value: float) -> str:
        return about(value) if self.stakes.priced or not self.target.levels else f"{round(value):,}"

    def headline(self, rows: int, population: int, gain: float, found: float) -> str:
        if not rows:
            return f"Act on no {self.noun}s: within these limits, none is expected to earn what it costs."
        which = "most promising" if self.stakes.priced else "likeliest"
        if not (self.target.levels or self.stakes.priced):
            which = "lowest" if self.stakes.lowest else "highest"
        whom = f"all {population:,}" if rows == population else f"the {rows:,} {which} of {population:,}"
        whom += f" {self.noun}s"
        held = f"Their {self.case} will add up to about {about(found)}."
        if self.target.levels:
            held = f"About {round(found):,} of them will have {self.case}."
        if not self.stakes.priced:
            return f"Act on {whom}. {held}"
        if gain < 0:
            return f"Acting on {whom} looks worthwhile to the model, but loses about {about(-gain)}."
        return f"Act on {whom}, for a gain of about {about(gain)}. {held}"

    def comparison(self, rows: int, at_random: float, on_all: float, missed: float, fits: bool) -> str:
        if not self.stakes.priced:
            return (
                f"Picking {rows:,} at random would find about {self.figure(at_random)}, "
                f"and acting on all would find {self.figure(on_all)}."
            )
        blind, every = (f"{'lose' if x < 0 else 'gain'} {about(abs(x))}" for x in (at_random, on_all))
        none = f"Gains are counted from acting on none, which costs {about(missed)}."
        none = none if missed else "Acting on none gains nothing."
        every += ", but exceed the limit" * (self.stakes.limited and on_all > 0 and not fits)
        if not rows:
            return f"Acting on all would {every}. {none}"
        return f"Picking {rows:,} at random would {blind}, and acting on all would {every}. {none}"

    def sureness(self, rows: int, population: int, gain: Interval, at_random: float) -> str:
        if not rows:
            return ""
        if math.isnan(gain.low):
            return "The rows are too few to say how sure that is."
        what = "gain" if self.stakes.priced else f"number with {self.case}" if self.target.levels else "total"
        span = f"{self.figure(gain.low)} to {self.figure(gain.high)}"
        sentence = f"On average, the {what} should be {span} (95% interval)."
        better = gain.high < at_random if self.stakes.lowest else gain.low > at_random
        if self.stakes.priced and gain.low <= 0:
            return f"{sentence} That is not clearly better than acting on none."
        if not better and rows < 0.5 * population:
            return f"{sentence} That is not clearly better than picking at random."
        return sentence


def _rows_acted_on(trial: Rehearsal) -> int:
    """Scored rows that each stand for several cannot hit a head count exactly."""
    rows, most = round(trial.taken * trial.weight), trial.stakes.head_count
    if most is not None and trial.taken == max(1, round(most / trial.weight)):
        return most
    return rows


def _beyond(trial: Rehearsal, gain: Interval, noun: str) -> str:
    unlimited = trial.weight * float(trial.gains[: trial.worthwhile].sum())
    if not (trial.stakes.priced and trial.taken < trial.worthwhile and unlimited > max(gain.high, 0)):
        return ""
    rows = about(round(trial.worthwhile * trial.weight))
    more = about(unlimited)
    return f"Without the limit, about {rows} {noun}s would be worth acting on, for a gain of about {more}."


def _once(row_ids: Ints) -> Ints:
    return row_ids[np.sort(np.unique(row_ids, return_index=True)[1])]


def _scaling_notes(trial: Rehearsal, scored: int) -> tuple[str, ...]:
    if scored == trial.population:
        return ()
    return (f"Measured on {count(scored, 'scored row')}, and scaled to {trial.population:,}.",)


def _chart(trial: Rehearsal, words: _AdviceWords, rows: int, gain: Interval) -> Chart:
    totals = trial.weight * np.append(0.0, np.cumsum(trial.gains))
    at = np.union1d(np.linspace(0, len(trial.gains), _CURVE_POINTS).astype(np.int64), [trial.taken])
    x, y, low, high = np.array([[rows], [gain.value], [gain.low], [gain.high]], np.float64)
    series = (
        Series("by the model", np.round(at * trial.weight), totals[at]),
        Series("at random", np.array([0.0, trial.population]), totals[[0, -1]], "dashed", reference=True),
        Series("advised", x, y, "rings", low, high),
        Series("", np.full(2, float(rows)), np.array([totals.min(), totals.max()]), reference=True),
    )
    return Chart(
        "Profit curve" if trial.stakes.priced else "Gains curve",
        f"{words.noun}s acted on, the best first",
        words.gained if words.gained != "Hits" else f"found with {words.case}",
        series,
        caption="Each row was ranked by a model that never saw it. The upright line marks the advice.",
    )


def _figures(trial: Rehearsal, share: float, rows: slice | Ints) -> tuple[float, float, float]:
    """What these rows find, cost and gain, when `share` of them are acted on."""
    found, spent, gain = (
        share * trial.weight * float(each[rows].sum())
        for each in (trial.outcomes, trial.contacts, trial.gains)
    )
    return found, spent, gain


def _choices(trial: Rehearsal, words: _AdviceWords, rows: int) -> Table:
    share, priced = trial.taken / len(trial.order), trial.stakes.priced
    ways = {
        "By the model": (rows, *_figures(trial, 1.0, slice(trial.taken))),
        "At random": (rows, *_figures(trial, share, slice(None))),
        "On all": (trial.population, *_figures(trial, 1.0, slice(None))),
        "On none": (0, 0.0, 0.0, 0.0),
    }
    shown = [True, True, bool(trial.stakes.contact), priced, bool(trial.missed)]
    names = ("Rows", words.found, "Spent", "Gain", "After misses")
    lines = []
    for name, (acted, found, spent, gain) in ways.items():
        cells = (acted, round(found) if words.target.levels else found, spent, gain, gain - trial.missed)
        lines.append((name, *(cell for cell, wanted in zip(cells, shown, strict=True) if wanted)))
    caption = "Gains are counted from acting on none. " * priced + "Acting on all ignores any limit."
    header = ("Act", *(name for name, wanted in zip(names, shown, strict=True) if wanted))
    return Table("Choices", header, tuple(lines), caption)


def _deciles(trial: Rehearsal, words: _AdviceWords, tenths: list[Ints]) -> Table:
    classes, priced = bool(words.target.levels), trial.stakes.priced
    found, _, gains = np.array([_figures(trial, 1.0, tenth) for tenth in tenths]).T
    sizes = trial.weight * np.array([len(tenth) for tenth in tenths])
    total = found.sum() if trial.outcomes.min() >= 0 and found.any() else math.nan
    columns: dict[str, Any] = {
        "Decile": np.arange(1, len(tenths) + 1),
        "Rows": np.round(sizes).astype(np.int64),
        words.found: np.round(found).astype(np.int64) if classes else found,
        "Hit rate, %" if classes else "Mean": found / sizes * (100 if classes else 1),
        "Lift": found / sizes * trial.population / total,
        "Found so far, %": 100 * np.cumsum(found) / total,
    }
    if priced:
        columns |= {"Gain": gains, "Gain so far": np.cumsum(gains)}
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        zip(*(each.tolist() for each in columns.values()), strict=True)
    )
    what = f"A hit is a row with {words.case}." if classes else f"The amounts are of {quoted(words.case)}."
    caption = f"The rows in tenths, the best first. {what} Lift is how many times the average that is."
    return Table("Deciles", tuple(columns), rows, caption)
