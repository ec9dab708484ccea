"""The section on the Optimize page's work: its goals and limits, its trials, and what was preferred."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from lionworkbench.core.context import Context
from lionworkbench.core.description import Cell, Table
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import count, exact_number, number, quoted, short_names
from lionworkbench.export.report.parts import Block, Figure, Items, Numeral, Paragraph, Sheet
from lionworkbench.numerics.arrays import Floats
from lionworkbench.optimize.beliefs import progress_chart
from lionworkbench.optimize.front import front_chart
from lionworkbench.optimize.goals import Goal
from lionworkbench.optimize.judging import learn_taste, opinions_of
from lionworkbench.optimize.learned import LearnedTaste, learned_from
from lionworkbench.optimize.outlook import TrialOutlook
from lionworkbench.optimize.phrasing import formula_in_brief
from lionworkbench.optimize.preferences import Taste
from lionworkbench.optimize.setting_up import StudySetup, set_up, survey_table
from lionworkbench.optimize.space import Space
from lionworkbench.optimize.study import Logbook, Study
from lionworkbench.optimize.surrogate import check_size
from lionworkbench.project.project import Project

_MOST_COLUMNS_ACROSS, _WIDEST_HEADER = 8, 57
_MOST_TRIALS_DOWN, _MOST_SETTINGS_TOLD = 200, 10
_TRIALS_ACROSS, _MOST_TRIALS_ACROSS = 5, 20

_AIMS = {"max": "highest", "min": "lowest"}

_Trial = dict[str, Cell]


@dataclass(frozen=True)
class StudySide:
    """What was tried and judged on one side of a study."""

    study: Study
    setup: StudySetup
    goals: tuple[Goal, ...]
    book: Logbook | None
    """None if there can be no trials."""
    taste: Taste | None
    learned: LearnedTaste | None

    @property
    def space(self) -> Space:
        return self.setup.space

    @cached_property
    def typed(self) -> list[int]:
        """The places of the trials that are not rows of the table."""
        experiments = self.book.experiments if self.book else ()
        return [place for place, index in enumerate(experiments) if index is not None]

    @cached_property
    def short(self) -> dict[str, str]:
        outcomes = self.book.trials.outcomes if self.book else ()
        return short_names(dict.fromkeys((*self.space.names, *outcomes, *(goal.name for goal in self.goals))))

    @property
    def plain(self) -> bool:
        """Whether one result is all that is measured and sought."""
        return len(self.goals) == 1 and (
            self.book is None or [*self.book.trials.outcomes] == [self.goals[0].name]
        )


def work_done(project: Project, ctx: Context) -> list[StudySide]:
    """For the table's features and for the user's own inputs, wherever there is something to tell."""
    found, data = [], project.data
    for of_table in (True, False):
        study = replace(project.study, of_table=of_table)
        aimed = study.own_experiments(data) or study.constraints or len(study.goals(data)) > 1
        tried = bool(aimed) and study.obstacle(data) is None
        if not (tried or any(each.of_table == of_table for each in study.opinions)):
            continue
        # The page's own random numbers, so that both pick the same rows of a long table.
        part = ctx.child(quiet=True).reseeded(project.seed)
        survey = survey_table(study, project.training_data, part)
        if not study.inputs(survey.inputs):
            continue
        setup = set_up(study, data, survey, part)
        try:
            check_size(setup.space)
        except DataError:
            continue
        book = None if setup.table_rows is None else study.logbook(setup.table_rows, data)
        taste = learned = None
        if len(opinions_of(study, setup.space)):
            outlook = None if book is None or setup.conflict else TrialOutlook.fit(book.trials, part)
            taste = learn_taste(study, setup.space, outlook, part)
            learned = learned_from(taste, part) if taste and not setup.conflict else None
        if tried or taste is not None:
            found.append(StudySide(study, setup, study.goals(data), book if tried else None, taste, learned))
    return found


def work_sentence(work: StudySide) -> str:
    """Where things stand."""
    sentences = []
    if (book := work.book) is not None:
        trials, typed = book.trials, work.typed
        states = {"measured": trials.measured, "pending": trials.pending, "failed": trials.failed}
        tally = ", ".join(
            f"{n:,} {state}" for state, which in states.items() if (n := int(which[typed].sum()))
        )
        *firsts, last = (_aim(work, goal) for goal in work.goals)
        aims = f"{', '.join(firsts)} and {last}" if firsts else last
        beside = " beside the table's rows" * work.study.of_table
        made = f"{count(len(typed), 'trial')}{beside}: {tally}" if typed else f"no trials{beside} yet"
        sentences.append(f"The search for {aims} has {made}.")
        within = " within the limits" * bool(work.study.constraints)
        if len(work.goals) > 1 and len(trials.front):
            new = len(set(trials.front.tolist()) & set(typed))
            ours = f", {new or 'none'} of them from these trials" if typed and work.study.of_table else ""
            sentences.append(f"The front{within} has {count(len(trials.front), 'trade-off')}{ours}.")
        elif (best := trials.best) is not None and len(work.goals) == 1:
            value = number(trials.values[best, 0])
            sentences.append(f"The best result so far{within} is {value}, in {book.name(best)}.")
    if (taste := work.taste) is not None:
        brief = Space(tuple(replace(each, name=work.short[each.name]) for each in work.space.inputs))
        favourite = brief.sentence(taste.favourite, _MOST_SETTINGS_TOLD)
        sentences.append(f"After {taste.opinions.tally()}, the favourite is {favourite}.")
    return " ".join(sentences)


def work_blocks(work: StudySide) -> Iterator[Block]:
    book = work.book
    yield Paragraph(work_sentence(work))
    if objection := work.setup.objection:
        yield Paragraph(objection, "warning")
    yield from _aims_and_limits(work)
    points = {} if work.taste is None else {"The favourite": work.taste.favourite}
    if book is not None and len(work.goals) == 1 and (best := book.trials.best) is not None:
        points[f"The best ({book.name(best)})"] = book.trials.points[best]
    columns = [_settings(work.space, point) for point in points.values()]
    rows = tuple(zip(work.space.names, (each.summary() for each in work.space.inputs), *columns, strict=True))
    yield Sheet(Table("Inputs", ("Input", "Allowed", *points), rows))
    if book is not None:
        yield from _trial_blocks(work, book)
    yield from _learned_blocks(work)


def _aim(work: StudySide, goal: Goal) -> str:
    name = quoted(goal.name) if work.study.of_table else goal.name
    if goal.aim == "value":
        return f"{name} near {exact_number(goal.value or 0.0)}"
    return f"the {_AIMS[goal.aim]} {name}"


def _aims_and_limits(work: StudySide) -> Iterator[Block]:
    study, short = work.study, work.short
    if work.book is not None and not work.plain:
        sources = (
            formula_in_brief(goal.formula, short) if goal.formula else "measured" for goal in work.goals
        )
        aims = (_AIMS.get(goal.aim) or f"near {exact_number(goal.value or 0.0)}" for goal in work.goals)
        rows = tuple(zip((goal.name for goal in work.goals), aims, sources, strict=True))
        yield Sheet(Table("Goals", ("Goal", "Aim", "How it is known"), rows))
    unsure = {each.label for each in work.book.limits} if work.book else set()
    sure = f", with a probability of {100 * study.probability:g}%"
    yield from Items.of(
        "Limits", (formula_in_brief(text, short) + sure * (text in unsure) for text in study.constraints)
    )
    rules = (
        ("Lifted: " if rule.key in study.lifted else "") + _in_brief(rule.sentence, short)
        for rule in work.setup.rules
    )
    yield from Items.of("Rules found in the table", rules)


def _in_brief(sentence: str, short: dict[str, str]) -> str:
    for name in sorted(short, key=len, reverse=True):
        sentence = sentence.replace(name, short[name])
    return sentence


def _trial_blocks(work: StudySide, book: Logbook) -> Iterator[Block]:
    trials = book.trials
    caption = (
        "What was expected is what was predicted when the trial was proposed, with its standard deviation."
    )
    made = {book.labels[place]: _trial(work, book, place) for place in work.typed}
    leading = trials.front.tolist() if len(work.goals) > 1 else [] if trials.best is None else [trials.best]
    yield from _sheets(work, "Trials", made, caption, {book.labels[place] for place in leading})
    if len(work.goals) > 1 and leading:
        yield Figure(front_chart(trials, across=1, up=0))
        # Thinned evenly, since its two ends matter as much as its middle.
        stride = max(1.0, (len(leading) - 1) / (_MOST_TRIALS_ACROSS - 1))
        some = [leading[round(step * stride)] for step in range(min(len(leading), _MOST_TRIALS_ACROSS))]
        caption = "No other trial within the limits is as good in every goal and better in one."
        caption += f" These are {len(some)} of {len(leading):,}, spread along it." * (
            len(some) < len(leading)
        )
        front = {book.name(place): (_goal_cells(work, book, place), place) for place in some}
        yield from _sheets(work, "The front", front, caption, set())
    elif trials.measured[work.typed].any() and trials.measured.sum() > 1:
        chart = progress_chart(trials, work.goals[0].name)
        yield Figure(replace(chart, caption="Each point is a result, and the line is the best up to there."))
    yield from Items.of("Notes on the trials", (*book.notes, *_remarks(work, book)))


def _sheets(
    work: StudySide, title: str, trials: dict[str, tuple[_Trial, int]], caption: str, strong: set[str]
) -> Iterator[Sheet]:
    """A row for each trial or, where the inputs would not fit across a page, a column."""
    if not trials:
        return
    assert work.book is not None
    header = (*next(iter(trials.values()))[0], *(work.short[name] for name in work.space.names))
    down = len(header) <= _MOST_COLUMNS_ACROSS and len("".join(header)) <= _WIDEST_HEADER
    points = work.book.trials.points
    rows = [
        (name, *cells.values(), *_settings(work.space, points[place]))
        for name, (cells, place) in trials.items()
    ]
    rows = rows[-(_MOST_TRIALS_DOWN if down else _MOST_TRIALS_ACROSS) :]
    if len(rows) < len(trials):
        caption += f" The last {len(rows)} of {len(trials):,} are listed."
    if down:
        marked = frozenset((place, 1) for place, row in enumerate(rows) if row[0] in strong)
        yield Sheet(Table(title, ("Trial", *header), tuple(rows), caption), marked)
        return
    for first in range(0, len(rows), _TRIALS_ACROSS):
        top, *rest = zip(("Trial", *header), *rows[first : first + _TRIALS_ACROSS], strict=True)
        marked = frozenset((0, place) for place, name in enumerate(top) if place and name in strong)
        table = Table(f"{title}, continued" if first else title, top, tuple(rest), "" if first else caption)
        yield Sheet(table, marked)


def _trial(work: StudySide, book: Logbook, place: int) -> tuple[_Trial, int]:
    own, trials = book.records[place], book.trials
    assert own is not None
    state = "failed" if own.failed else "pending" if trials.pending[place] else number(None)
    known, foreseen = own.outcomes(trials.name), own.expectations(trials.name)
    texts = {work.short[name]: f"{known[name]:.10g}" if name in known else state for name in trials.outcomes}
    if work.plain:
        texts = {"Result": texts.popitem()[1], "Expected": number(own.expected), "Std": number(own.std, 2)}
        return {name: Numeral(text) for name, text in texts.items()}, place
    for j, goal in enumerate(work.goals):
        if goal.formula:
            texts[work.short[goal.name]] = number(trials.values[place, j])
        if trials.yardsticks.goal_sources[j]:
            value, std = foreseen.get(goal.name, (None, None))
            texts[f"Expected {work.short[goal.name]}"] = number(value) + (
                f" ± {number(std, 2)}" if std else ""
            )
    chances = {each.name: f"{min(each.value, 0.99):.0%}" for each in own.chances}
    for limit in book.limits:
        texts[f"Chance of {formula_in_brief(limit.label, work.short)}"] = chances.get(
            limit.text, number(None)
        )
    return {name: Numeral(text) for name, text in texts.items()}, place


def _goal_cells(work: StudySide, book: Logbook, place: int) -> _Trial:
    pairs = zip(work.goals, book.trials.values[place], strict=True)
    return {work.short[goal.name]: Numeral(number(value)) for goal, value in pairs}


def _remarks(work: StudySide, book: Logbook) -> Iterator[str]:
    for place in work.typed:
        name, own = book.name(place).capitalize(), book.records[place]
        if broken := book.breaches[place]:
            labels = "; ".join(
                (_in_brief if each.key else formula_in_brief)(each.label, work.short) for each in broken
            )
            yield f"{name} does not keep to: {labels}"
        if own is not None and own.far and book.trials.pending[place]:
            yield f"{name} lies far from all the data, so what is expected of it is a guess."


def _learned_blocks(work: StudySide) -> Iterator[Block]:
    if work.taste is None or work.learned is None:
        return
    lines, known = list(work.learned.rates), work.taste.standings[1]
    if (outlook := work.taste.outlook) is not None:
        figures = (
            f"{work.short[goal.name]} {number(value)}" + f" (predicted, ± {number(std, 2)})" * bool(std > 0)
            for goal, value, std in zip(outlook.goals, known.expected[0], known.std[0], strict=True)
        )
        lines.insert(0, f"The favourite has {' and '.join(figures)}.")
    if work.setup.obstacle is None:
        lines.append(
            f"The answers {'steer' if work.study.steering.steered else 'do not steer'} new proposals."
        )
    yield from Items.of(f"What was learned from {work.taste.opinions.tally()}", lines)
    yield Figure(work.learned.bars)


def _settings(space: Space, point: Floats) -> list[Cell]:
    """They are to be carried out, so they are not rounded."""
    pairs = zip(space.inputs, point.tolist(), strict=True)
    return [None if math.isnan(code) else Numeral(each.text(code)) for each, code in pairs]
