"""suggest."""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lionworkbench.cli.output import Output
from lionworkbench.cli.suggest_options import SearchWishes, brief_keys, lifted_keys
from lionworkbench.cli.suggest_table import TrialTable, trial_table
from lionworkbench.cli.text import NumberText, page
from lionworkbench.core.context import Context
from lionworkbench.core.description import Lines, Table, View
from lionworkbench.core.errors import SpecError
from lionworkbench.core.wording import count, listing, number, quoted, short_names
from lionworkbench.numerics.arrays import Floats
from lionworkbench.optimize.from_table import table_inputs
from lionworkbench.optimize.goal_set import GoalSet
from lionworkbench.optimize.goals import Goal, check_goals
from lionworkbench.optimize.logbook import Logbook
from lionworkbench.optimize.region.rules import Rule
from lionworkbench.optimize.search import Proposal, propose
from lionworkbench.optimize.setting_up import StudySetup, TableSurvey, set_up, survey_table
from lionworkbench.optimize.space import Setting, Space
from lionworkbench.optimize.study import Study
from lionworkbench.optimize.trials import Trials

_MOST_FRONT_LINES = 30


def suggest(options: Namespace, ctx: Context) -> Output:
    wishes = SearchWishes.of(options)
    table = trial_table(options, wishes, ctx.child(share=0.2))
    ctx = ctx.reseeded(options.seed)
    ctx.announce("Choosing the next trials")
    study, setup = _set_up(options, wishes, table, ctx)
    assert setup.table_rows is not None
    book, space = setup.table_rows, setup.space
    trials = book.trials
    if failures := int(trials.failed.sum()):
        ctx.note(f"Taken as failed, so the search avoids settings like theirs: {count(failures, 'row')}.")
    proposals = propose(trials, options.count, ctx.child("trials", len(trials.points), share=1.0))
    _note_guesses(space, wishes, options.feature, ctx)

    document: dict[str, Any] = {
        "suggestions": [_suggestion(book, each) for each in proposals],
        "rules": [
            {"key": each.key, "text": each.sentence, "lifted": each.key in study.lifted}
            for each in setup.rules
        ],
        "best": None if trials.best is None else _row(trials, trials.best),
    }
    if several := len(trials.goals) > 1:
        document["front"] = [_row(trials, place) for place in trials.front.tolist()]
    parts: list[str | View] = [
        _front_table(book) if several and len(trials.front) else _best_so_far(trials),
        _proposal_table(book, proposals),
        "Searched: " + "; ".join(f"{each.name} {each.summary()}" for each in space.inputs) + ".",
        _rule_list(setup.rules, study.lifted),
    ]
    return Output(document, page(*parts), (*table.data.notes, *ctx.notes))


def _set_up(
    options: Namespace, wishes: SearchWishes, table: TrialTable, ctx: Context
) -> tuple[Study, StudySetup]:
    """The study that the window would hold, so that both give the same numbers."""
    data, of_table = table.data, options.file is not None
    goals = [wishes.goal(name, table.formulas.get(name, "")) for name in wishes.objectives]
    if options.minimize or options.maximize:
        first = Goal(table.outcomes[0], "max" if options.maximize else "min")
        if first.name in wishes.objectives and first not in goals:
            raise SpecError(f"{quoted(first.name)} has an --objective, so drop --minimize or --maximize.")
        goals = [first, *(goal for goal in goals if goal != first)]
    texts = tuple(options.constraint)
    study = Study(
        of_table,
        goal_sets=(GoalSet(table.outcomes[0] * of_table, table.outcomes, tuple(goals)),),
        table_constraints=texts,
        own_constraints=texts,
        probability=options.probability,
    )
    survey = survey_table(study, data, ctx) if of_table else TableSurvey(table_inputs(data, ctx))
    inputs = tuple(wishes.input(each, bool(np.isnan(data.values(each.name)).all())) for each in survey.inputs)
    check_goals(Space(inputs), table.outcomes, goals)
    study = replace(study, own_inputs=inputs, lifted=lifted_keys(options.lift, survey.rules))
    rules = tuple(rule for rule in survey.rules if not wishes.overrule(rule))
    setup = set_up(study, data, replace(survey, inputs=inputs, rules=rules), ctx, table.failed)
    for text, fault in setup.faults.items():
        raise SpecError(f"Cannot use --constraint {quoted(text)}. {fault}")
    if setup.conflict is not None:
        keys = brief_keys([rule for rule in setup.rules if setup.conflict.involves(rule)]).values()
        raise SpecError(f"{setup.conflict}{f' --lift takes {listing(keys)}.' * bool(keys)}")
    if setup.obstacle:
        raise SpecError(setup.obstacle)
    for rule in setup.rules:
        if rule.kind in ("total", "band") and rule.key not in study.lifted:
            ctx.note(f"Kept to what every row obeys, unless you add --lift {rule.kind}: {rule.sentence}")
    return study, setup


def _note_guesses(space: Space, wishes: SearchWishes, features: Sequence[str], ctx: Context) -> None:
    if assumed := [name for name in space.names if name not in (*wishes.inputs, *features)]:
        names = listing(map(short_names(space.names).__getitem__, assumed), most=12)
        ctx.note(f"Taken as settings: {names}. If one is measured and not set, name it with --outcome.")
    for each in space.inputs:
        guessed = "integer" not in wishes.bounds.get(each.name, "") and not each.step
        if each.free and each.whole and not each.date and guessed:
            ctx.note(f"{quoted(each.name)} is kept whole, like its values. End its bounds in :real if not.")
        elif each.name not in wishes.holds and not each.free:
            ctx.note(f"{quoted(each.name)} has only one value to take. Give it --bounds to vary it.")


def _forecasts(trials: Trials, proposal: Proposal) -> list[tuple[float | None, float | None]]:
    """What is expected of each goal, and its standard deviation."""
    known = list(zip(proposal.expectations, proposal.stds, strict=True)) or [
        (proposal.expected, proposal.std)
    ]
    return known + [(None, None)] * (len(trials.goals) - len(known))


def _chances(book: Logbook, proposal: Proposal) -> Sequence[float | None]:
    return proposal.chances or [None] * len(book.limits)


def _suggestion(book: Logbook, proposal: Proposal) -> dict[str, Any]:
    forecasts = zip(book.trials.goals, _forecasts(book.trials, proposal), strict=True)
    return {
        "point": _cells(book.trials.space, proposal.point),
        "expected": proposal.expected,
        "std": proposal.std,
        "objectives": {goal.name: {"expected": mean, "std": std} for goal, (mean, std) in forecasts},
        "chances": dict(zip((each.label for each in book.limits), _chances(book, proposal), strict=True)),
        "far": proposal.far,
    }


def _row(trials: Trials, place: int) -> dict[str, Setting | None]:
    known = {name: values[place] for name, values in trials.outcomes.items()}
    known |= {goal.name: value for goal, value in zip(trials.goals, trials.values[place], strict=True)}
    numbers = {name: None if math.isnan(value) else float(value) for name, value in known.items()}
    return {**_cells(trials.space, trials.points[place]), **numbers}


def _cells(space: Space, point: Floats) -> dict[str, Setting]:
    return {each.name: each.cell(code) for each, code in zip(space.inputs, point, strict=True)}


def _shown(space: Space, point: Floats) -> list[str]:
    pairs = zip(space.inputs, point, strict=True)
    return [each.text(code) if each.levels else NumberText(each.text(code)) for each, code in pairs]


def _headings(trials: Trials) -> tuple[list[str], list[str]]:
    """Of the inputs, and of the goals."""
    goals = [goal.name for goal in trials.goals]
    short = short_names([*trials.space.names, *goals])
    return [short[name] for name in trials.space.names], [short[name] for name in goals]


def _best_so_far(trials: Trials) -> str:
    measured, eligible = int(trials.measured.sum()), int(trials.eligible.sum())
    if trials.best is None:
        return f"None of {count(measured, 'result')} keeps to the held settings and constraints." * bool(
            measured
        )
    among = count(eligible, "result") + " within the held settings and constraints" * (eligible < measured)
    best = f"{number(trials.values[trials.best, 0])}, at {trials.space.sentence(trials.points[trials.best])}"
    return f"The best of {among} is {best}."


def _front_table(book: Logbook) -> Table:
    trials, front = book.trials, book.trials.front
    shown = front[np.unique(np.linspace(0, len(front) - 1, _MOST_FRONT_LINES).round().astype(np.intp))]
    rows = tuple(
        (book.name(place), *_shown(trials.space, trials.points[place]), *trials.values[place].tolist())
        for place in shown.tolist()
    )
    title = f"The front: {count(len(front), 'row')} that no other beats"
    title += f", of which {len(shown)} are shown" * (len(shown) < len(front))
    inputs, goals = _headings(trials)
    return Table(title, ("", *inputs, *goals), rows)


def _proposal_table(book: Logbook, proposals: Sequence[Proposal]) -> Table:
    trials = book.trials
    inputs, goals = _headings(trials)
    forecasts = ["expected", "std"] if len(goals) == 1 else [each for goal in goals for each in (goal, "std")]
    chances = [f"chance of {each.label}" for each in book.limits]
    any_far = any(each.far for each in proposals)
    rows = tuple(
        (
            *_shown(trials.space, each.point),
            *(value for pair in _forecasts(trials, each) for value in pair),
            *_chances(book, each),
            *["far from the data" * each.far] * any_far,
        )
        for each in proposals
    )
    title = "The next trials, and what is expected of them" * (len(goals) > 1)
    return Table(title, (*inputs, *forecasts, *chances, *[""] * any_far), rows)


def _rule_list(rules: Sequence[Rule], lifted: Sequence[str]) -> Lines | str:
    keys = brief_keys(rules)
    lines = [f"{keys[each.key]}{' (lifted)' * (each.key in lifted)}: {each.sentence}" for each in rules]
    title = "Every row obeys these rules. To set one aside, give its name to --lift."
    return Lines(title, tuple(f"  {line}" for line in lines)) if rules else ""
