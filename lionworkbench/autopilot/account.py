"""What autopilot tried and found, in words and views: while it works, and afterwards."""

import numpy as np

from lionworkbench.autopilot.search import Attempt, PortfolioSearch
from lionworkbench.core.description import Chart, Description, Series, Table
from lionworkbench.core.learner import Learner
from lionworkbench.core.record import Record
from lionworkbench.core.wording import count, number
from lionworkbench.learners.ensembles.stack import Blend

_NEARLY = 0.02
_NO_SCORE = (
    "These rows chose the blend, so its loss here is too good. The honest score is on the Evaluate page."
)


class Tried(Record, id="tried", eq=True):
    name: str
    learner: Learner
    loss: float
    """On held-out rows; NaN if it failed."""
    weight: float
    outcome: str


def tried_list(found: PortfolioSearch, blend: Blend) -> tuple[Tried, ...]:
    weights = dict(zip(found.finished, blend.weights.tolist(), strict=True))

    def outcome(attempt: Attempt) -> str:
        if attempt in weights:
            return "in the blend" if weights[attempt] else "added nothing"
        return f"failed: {attempt.failure}" if attempt.failure else "dropped early"

    return tuple(
        Tried(each.candidate.name, each.candidate.learner, each.loss, weights.get(each, 0.0), outcome(each))
        for each in found.attempts
    )


def simplest(found: PortfolioSearch, blend: Blend) -> int:
    """The position of the simplest candidate within 2% of the blend's loss, or else of the best one's."""
    finished = found.finished
    near = max(blend.losses[-1] * (1 + _NEARLY), min(each.loss for each in finished) * (1 + _NEARLY / 2))
    best = min(
        (each for each in finished if each.loss <= near), key=lambda e: (e.candidate.complexity, e.loss)
    )
    return found.attempts.index(best)


def account(tried: tuple[Tried, ...], simple: Tried, blend_loss: float, classifies: bool) -> Description:
    loss = _loss_name(classifies)
    held = sorted((each for each in tried if each.weight), key=lambda each: -each.weight)
    parts = [f"{each.name} ({each.weight:.0%})" for each in held]
    holds = (
        f"blends {', '.join(parts[:-1])} and {parts[-1]}" if len(held) > 1 else f"uses {held[0].name} alone"
    )
    behind = simple.loss / blend_loss - 1 if blend_loss else 0.0
    verdict = (
        "The simplest model that is nearly as good"
        if behind <= _NEARLY
        else "No single model comes near. The simplest of the best"
    )
    gap = (
        ", the one that it uses"
        if held == [simple]
        else f", with {behind:.1%} more {loss}"
        if behind >= 0.0005
        else f", with about the same {loss}"
    )
    summary = (
        f"Autopilot tried {count(len(tried), 'candidate')}, and {holds}. {verdict} is {simple.name}{gap}."
    )
    ranked = sorted(tried, key=lambda each: (np.isnan(each.loss), each.loss))
    rows = [
        (e.name, None if np.isnan(e.loss) else e.loss, e.weight or None, e.outcome, str(e.learner))
        for e in ranked
    ]
    table = Table(
        "What was tried",
        ("Candidate", f"Held-out {loss}", "Weight", "Outcome", "Method"),
        (("the blend", blend_loss, None, "", ""), *rows),
        _NO_SCORE,
    )
    facts = {
        "tried": [
            {
                "name": e.name,
                "model": str(e.learner),
                "loss": None if np.isnan(e.loss) else e.loss,
                "weight": e.weight,
                "outcome": e.outcome,
            }
            for e in tried
        ],
        "simplest": str(simple.learner),
    }
    return Description(summary, facts, (table,))


def leaderboard(found: PortfolioSearch) -> Description:
    """The search so far, against the clock."""
    loss, scored = _loss_name(found.classifies), [each for each in found.attempts if not each.failure]
    # The baseline would squeeze the others into a line.
    drawn = scored[1:] or scored
    seconds = np.array([each.seconds for each in drawn])
    series = (
        Series(
            "the best blend so far", seconds, np.array([each.blend_loss for each in drawn]), "marked_line"
        ),
        Series("each candidate", seconds, np.array([each.loss for each in drawn]), "rings"),
    )
    rows = tuple(
        (each.candidate.name, each.loss, each.seconds, "" if each in found.finished else "dropped early")
        for each in sorted(scored, key=lambda each: each.loss)
    )
    done, total = len(found.attempts), len(found.candidates)
    doing = f"Trying {found.candidates[done].name}, {done + 1} of {total}." if done < total else "Blending."
    best = f" The least {loss} so far is {number(scored[-1].blend_loss)}." if scored else ""
    return Description(
        f"{doing}{best}",
        views=(
            Chart("Loss against time", "seconds", f"held-out {loss}", series),
            Table("Leaderboard", ("Candidate", f"Held-out {loss}", "At second", ""), rows, _NO_SCORE),
        ),
    )


def _loss_name(classifies: bool) -> str:
    return "log-loss" if classifies else "RMSE"
