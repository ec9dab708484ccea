"""The learned surface over one or two inputs, with the trials on it."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.wording import number, short_names
from lionworkbench.gui.pages.optimize.tab import OptimizeSubject, OptimizeTab, OptimizeTabId
from lionworkbench.gui.pages.optimize.trying import kept_outlook
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, label
from lionworkbench.gui.widgets.framed import FramedPlot
from lionworkbench.numerics.arrays import Floats, Mask
from lionworkbench.optimize.beliefs import Belief, Quantity, Slice, importance, slice_through
from lionworkbench.optimize.judging import learn_taste, opinions_of
from lionworkbench.optimize.outlook import TrialOutlook
from lionworkbench.render.beliefs import Look, Markers, draw_slice

# The goal's position, or None for goodness; the quantity; and its name on the plot.
_Layer = tuple[int | None, Quantity, str]
_Source = tuple[Belief, Floats, list[Markers]]
_OF_OPINIONS: tuple[tuple[str, _Layer], ...] = (
    ("Your goodness", (None, "expected", "goodness")),
    ("Uncertainty of goodness", (None, "std", "std")),
    ("Improvement in goodness", (None, "improvement", "improvement")),
)


class MapTab(OptimizeTab):
    id = OptimizeTabId.MAP
    title = "Map"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.layer = Picker("What the map shows", characters=20)
        self.across, self.up = Picker("Input across", characters=14), Picker("Input up", characters=14)
        self.frame = FramedPlot(shell, "Map")
        self.slice: Slice | None = None
        self._outlook = kept_outlook(shell)
        self._markers: list[Markers] = []
        self._pair: tuple[str, str | None] | None = None
        self.layer.picked.connect(self._pick_layer)
        self.across.picked.connect(self._pick_sides)
        self.up.picked.connect(self._pick_sides)
        sides = label("Across", wrap=False), self.across, label("Up", wrap=False), self.up
        self.arrange(self.frame, self.layer, *sides, None)

    def refresh(self) -> None:
        subject, names = self.subject, self.subject.space.names
        measured = subject.obstacle is None and subject.logbook.trials.complete().informative
        judged = len(opinions_of(subject.study, subject.space)) > 0
        of_results = list(_layers(subject, measured)) if measured or not judged else []
        self.layer.set_choices([*of_results, *_OF_OPINIONS * judged])
        short = [(text, name) for name, text in short_names(names).items()]
        self.across.set_choices(short)
        self.up.set_choices([*short, ("(one input only)", None)])
        if not (measured or judged):
            if not self.lacks_trials():
                self.ask_for_trials()
            return
        goal = self.layer.value[0]
        pair = self._pair if self._pair and set(self._pair) <= {*names, None} else None

        def work(ctx: Context) -> tuple[Slice, list[Markers]]:
            outlook = self._outlook.of(subject, ctx.child(share=0.4))
            if goal is None:
                belief, centre, markers = _from_opinions(subject, outlook, ctx.child(share=0.1))
            else:
                belief, centre, markers = _from_results(subject, outlook, goal)
            across, up = pair or _telling(belief, ctx.child(share=0.3))
            tried = np.vstack([each.points for each in markers])
            return slice_through(belief, centre, tried, across, up, ctx, outlook), markers

        key = subject.key, subject.study.experiments, subject.study.opinions, goal, pair
        self.area.compute(key, "Mapping", work, self._show, seed=subject.project.seed)

    def _show(self, found: tuple[Slice, list[Markers]]) -> None:
        self.slice, self._markers = found
        self.across.set_value(self.slice.across.input.name)
        self.up.set_value(self.slice.up and self.slice.up.input.name)
        self._draw()

    def _draw(self) -> None:
        if self.slice is not None:
            _, quantity, title = self.layer.value
            draw_slice(self.frame.plot, self.slice, quantity, title, self._markers)
            self.frame.name = self.layer.currentText()
            self.frame.caption.setText(self.slice.caption)

    def _pick_layer(self) -> None:
        self.refresh()
        if not self.shell.jobs.busy:
            self._draw()

    def _pick_sides(self) -> None:
        across, up = self.across.value, self.up.value
        if across == up:
            # Choosing the other side's input swaps the two.
            old = self.slice
            across, up = (old.up.input.name, old.across.input.name) if old and old.up else (across, None)
        self._pair = across, up
        self.refresh()


def _layers(subject: OptimizeSubject, measured: bool) -> Iterator[tuple[str, _Layer]]:
    """Of the goals that can be predicted."""
    goals = subject.study.goals(subject.project.data)
    names, trials = (
        short_names(goal.name for goal in goals),
        subject.logbook.trials.complete() if measured else None,
    )
    for j, name in enumerate(names.values()):
        sources = (name,) if trials is None else trials.yardsticks.goal_sources[j]
        if trials is not None and not set(sources) <= set(trials.learnable):
            continue
        if len(goals) == 1:
            texts = "Predicted result", "Uncertainty", "Expected improvement"
        else:
            texts = (
                f"Predicted {name}" if sources else name,
                f"Uncertainty of {name}",
                f"Improvement in {name}",
            )
        yield texts[0], (j, "expected", name)
        if sources:
            yield texts[1], (j, "std", "std")
            yield texts[2], (j, "improvement", "improvement")


def _from_results(subject: OptimizeSubject, outlook: TrialOutlook | None, goal: int) -> _Source:
    book, trials = subject.logbook, subject.logbook.trials
    whole, values, every = (
        ~np.isnan(trials.points).any(axis=1),
        trials.values[:, goal],
        np.arange(len(trials.points)),
    )

    def marked(name: str, look: Look, which: Mask) -> Markers:
        places = np.flatnonzero(which & whole)
        results = values[places] if look in ("tried", "best") else None
        hints = [
            f"{book.name(p).capitalize()}: {name if results is None else number(values[p])}"
            for p in places.tolist()
        ]
        return Markers(name, look, trials.points[places], hints, results)

    several = len(trials.goals) > 1
    markers = [
        marked("trial", "tried", trials.measured),
        marked(
            "front" if several else "best",
            "best",
            np.isin(every, trials.front) if several else every == trials.best,
        ),
        marked("pending", "next", trials.pending),
        marked("failed", "failed", trials.failed),
    ]
    assert outlook is not None
    assert outlook.surrogate is not None
    # The same trial for every goal, so that their maps can be laid over each other.
    best = (
        outlook.trials.front[len(outlook.trials.front) // 2]
        if several and len(outlook.trials.front)
        else outlook.trials.best
    )
    centre = outlook.trials.points[outlook.trials.measured.argmax() if best is None else best]
    return outlook.surrogate.about(goal), centre, markers


def _from_opinions(subject: OptimizeSubject, outlook: TrialOutlook | None, ctx: Context) -> _Source:
    taste = learn_taste(subject.study, subject.space, outlook, ctx)
    assert taste is not None
    sets = ("candidate", "tried", taste.opinions.points), ("favourite", "best", taste.favourites[:1])
    markers = [
        Markers(name, cast(Look, look), points, list(map(subject.space.sentence, points)))
        for name, look, points in sets
    ]
    return taste, taste.favourite, markers


def _telling(belief: Belief, ctx: Context) -> tuple[str, str | None]:
    """The two free inputs that matter most, in their own order."""
    names = belief.space.names
    chosen = sorted(importance(belief, ctx).labels[:2] or names[:1], key=names.index)
    return chosen[0], chosen[1] if len(chosen) > 1 else None
