"""Putting a search's winners into a model, and owning up to what that does to its score."""

from collections.abc import Iterable
from dataclasses import replace

from lionworkbench.core.learner import Learner
from lionworkbench.core.wording import listing
from lionworkbench.optimize.tunings import Tuning, tunings_of
from lionworkbench.project.project import ModelEntry, Project
from lionworkbench.project.runs import Result
from lionworkbench.project.sealed import seal_key


def with_tuned_settings(project: Project, entry: ModelEntry, searched: Learner, best: Learner) -> Project:
    tuning = Tuning.between(searched, best, seal_key(project.table))
    tunings = tuple(dict.fromkeys((*project.study.tunings, tuning)))
    project = project.replace(study=replace(project.study, tunings=tunings))
    return project.with_model(replace(entry, learner=best))


def flattery(project: Project, results: Iterable[Result]) -> str:
    """A warning on the current scores whose own rows chose the model's settings, if there are any."""
    names = [r.entry.name for r in results if r.usable and tunings_of(r.entry.learner, project.study.tunings)]
    # A search never sees a separate test file.
    if not names or project.test is not None:
        return ""
    scores = "its validation score" if len(names) == 1 else "their validation scores"
    return (
        f"The settings of {listing(names)} were tuned on the scored rows, so {scores} may be too good. "
        "Quote a final test instead."
    )
