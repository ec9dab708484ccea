"""The user picks the better of two recipes, and the workbench learns what they like."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QFrame, QGridLayout

from lionworkbench.core.context import Context
from lionworkbench.core.description import Lines, Table
from lionworkbench.core.wording import number, short_names
from lionworkbench.gui.pages.optimize.settings_table import SettingsTable
from lionworkbench.gui.pages.optimize.steering_box import SteeringBox
from lionworkbench.gui.pages.optimize.tab import OptimizeTab, OptimizeTabId, change_study
from lionworkbench.gui.pages.optimize.trying import add_trial, kept_outlook
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import allow, button, column, label, panel, row, show_text
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import Look, TableGrid
from lionworkbench.gui.widgets.views import ViewPanel
from lionworkbench.optimize.goals import MOST_GOALS
from lionworkbench.optimize.judging import Duel, learn_taste, next_duel, opinions_of
from lionworkbench.optimize.learned import LearnedTaste, learned_from
from lionworkbench.optimize.outlook import trial_at
from lionworkbench.optimize.preferences import RATINGS
from lionworkbench.optimize.study import Study
from lionworkbench.render import theme
from lionworkbench.render.markup import one_line

_PURPOSE = "Each answer teaches the search what you like."
_NOTHING_LEARNED = Lines("What matters to you", ("Your answers will show here what matters to you.",))


@dataclass(frozen=True)
class _Round:
    key: object
    duel: Duel
    origins: tuple[str, ...]
    """For each recipe, the trial that it is, if any."""
    learned: LearnedTaste | None


class _RecipeCard(QFrame):
    """One recipe's outcomes, above the button that chooses it."""

    def __init__(self, name: str, choose: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("recipe")
        self.setStyleSheet(f"#recipe {{ border: 1px solid {theme.current().border}; border-radius: 6px }}")
        self.heading = label(name, "heading")
        self.figures = [
            (label(look="muted"), label(look="title"), label(look="help")) for _ in range(MOST_GOALS)
        ]
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(0)
        for j, labels in enumerate(self.figures):
            for line, each in enumerate(labels):
                self._grid.addWidget(each, line, j)
        chooser = button(f"{name} is better", choose, primary=True)
        self.setLayout(column(self.heading, self._grid, None, chooser, spacing=4, margin=8))

    def show_side(self, heading: str, duel: Duel, side: int) -> None:
        self.heading.setText(heading)
        for j, (name, value, source) in enumerate(self.figures):
            self._grid.setColumnStretch(j, j < len(duel.goals))
            if j >= len(duel.goals):
                for each in (name, value, source):
                    show_text(each, "")
                continue
            goal, (ours, theirs) = duel.goals[j], duel.said.expected[[side, 1 - side], j]
            better = number(ours) != number(theirs) and goal.costs(ours) < goal.costs(theirs)
            how = "by its formula" if goal.formula else "measured"
            if not duel.measured[side, j] and (not goal.formula or duel.said.std[side, j] > 0):
                how = f"± {number(duel.said.std[side, j], 2)}, predicted"
            show_text(name, one_line(short_names(each.name for each in duel.goals)[goal.name], 40))
            show_text(value, number(ours) + " ✓" * bool(better))
            value.setStyleSheet(f"color: {theme.current().accent}" if better else "")
            show_text(source, how)


class PreferencesTab(OptimizeTab):
    id = OptimizeTabId.PREFERENCES
    title = "Preferences"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.summary, self.rates, self.matters = label(look="muted"), label(), ViewPanel(shell)
        self.frame = FramedTable(shell, "", SettingsTable(shell, "Candidates"))
        self.cards = [_RecipeCard(name, partial(self._choose, side)) for side, name in enumerate("AB")]
        self.steering, self.forget_button = SteeringBox(shell), button("Forget my answers", self._forget)
        self.try_button = button("Add A as a trial", self._add_trial)
        self._round: _Round | None = None
        self._outlook = kept_outlook(shell)
        stars = [button(str(rating), partial(self._rate, rating)) for rating in RATINGS]
        for rating, star in zip(RATINGS, stars, strict=True):
            star.setAccessibleName(f"Rate B {rating} of {RATINGS[-1]}")
            star.setFixedWidth(3 * self.fontMetrics().height())
        ends = label("or rate B: poor", wrap=False), label("excellent", wrap=False)
        answers = row(self.summary, ends[0], *stars, ends[1])
        answers.setStretch(0, 1)
        recipes = column(self.frame, row(self.try_button, None))
        recipes.setStretch(0, 1)
        learned = column(label("What matters to you", "heading"), self.rates, self.matters, spacing=4)
        learned.setStretch(2, 1)
        cards, sides = row(*self.cards, spacing=12), row(recipes, learned, spacing=12)
        for pair in (cards, sides):
            pair.setStretch(0, 1)
            pair.setStretch(1, 1)
        layout = column(cards, answers, sides, spacing=8)
        layout.setStretch(2, 1)
        question = label("Which do you prefer?", "heading", wrap=False)
        self.arrange(panel(layout), question, None, self.steering, self.forget_button, margin=8)

    @property
    def _key(self) -> tuple[object, ...]:
        return self.subject.key, self.subject.study.experiments, self.subject.study.opinions

    @property
    def duel(self) -> Duel | None:
        """None once it has been judged, so that a double click counts once."""
        return self._round.duel if self._round is not None and self._round.key == self._key else None

    def refresh(self) -> None:
        key, subject = self._key, self.subject
        opinions = opinions_of(subject.study, subject.space)
        self.summary.setText(f"Learned from {opinions.tally()}." if len(opinions) else _PURPOSE)
        self.steering.follow(subject)
        judged = any(each.of_table == subject.study.of_table for each in subject.study.opinions)
        allow(self.forget_button, None if judged else "You have judged nothing yet.")
        allow(self.try_button, subject.obstacle, "Lists these settings under Trials, as pending.")
        if subject.setup.objection:
            self.area.show_message(subject.setup.objection)
            return

        def work(ctx: Context) -> _Round:
            outlook = self._outlook.of(subject, ctx.child(share=0.4))
            taste = learn_taste(subject.study, subject.space, outlook, ctx.child(share=0.2))
            duel = next_duel(subject.space, outlook, taste, ctx.child(len(opinions), share=0.3))
            places = [None if outlook is None else trial_at(subject.logbook.trials, p) for p in duel.points]
            origins = tuple("" if place is None else subject.logbook.name(place) for place in places)
            return _Round(key, duel, origins, learned_from(taste, ctx.child(share=0.1)) if taste else None)

        # Between two answers the cards stay, so that the button keeps the focus.
        staying = (
            self._round is not None and self._round.duel.space == subject.space and not self.area.message
        )
        seed = subject.project.seed
        if self.area.compute(
            key, "Choosing candidates", work, self._show, seed=seed, show_partial=lambda _: staying
        ):
            for card in self.cards:
                card.heading.setText("Choosing the next pair…")

    def _show(self, found: _Round) -> None:
        self._round, duel, learned = found, found.duel, found.learned
        roles = ("A, your favourite so far", "B, its rival") if learned else ("A", "B")
        for side, (card, origin) in enumerate(zip(self.cards, found.origins, strict=True)):
            origin = origin or ("untried" + ", far from the data" * bool(duel.said.far[side])) * bool(
                duel.goals
            )
            card.show_side(f"{roles[side]} ({origin})" if origin else roles[side], duel, side)
        short = short_names(duel.space.names)
        rows = tuple(
            (short[each.name], each.text(a), each.text(b))
            for each, a, b in zip(duel.space.inputs, *duel.points, strict=True)
        )

        def decorate(place: int, cell: int, look: Look) -> None:
            look.muted, look.right = rows[place][1] == rows[place][2], cell > 0

        grid = TableGrid(Table("Candidates", ("Input", "A", "B"), rows), decorate)
        grid.headings = tuple(replace(each, right=j > 0) for j, each in enumerate(grid.headings))
        self.frame.table.set_grid(grid)
        self.matters.show_view(learned.bars if learned else _NOTHING_LEARNED)
        show_text(self.rates, " ".join(learned.rates) if learned else "")

    def _choose(self, side: int) -> None:
        if (duel := self.duel) is not None:
            change_study(
                self.shell, "Choose a candidate", lambda study: study.with_opinion(duel.choice(side))
            )

    def _rate(self, rating: int) -> None:
        if (duel := self.duel) is not None:
            change_study(
                self.shell, "Rate a candidate", lambda study: study.with_opinion(duel.rating(rating))
            )

    def _add_trial(self) -> None:
        if (duel := self.duel) is not None:
            # What was measured once is no prediction of a repeat.
            goals = () if duel.measured[0].any() else duel.goals
            add_trial(self, goals, duel.points[0], duel.said.take(slice(1)))

    def _forget(self) -> None:
        change_study(self.shell, "Forget the choices and ratings", Study.without_opinions)
