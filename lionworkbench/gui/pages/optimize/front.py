"""The best trade-offs between the goals, and the recipe behind each."""

import numpy as np

from lionworkbench.core.wording import short_names
from lionworkbench.gui.pages.optimize.settings_table import SettingsTable
from lionworkbench.gui.pages.optimize.tab import OptimizeTab, OptimizeTabId, change_study
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, label, panel
from lionworkbench.gui.widgets.framed import FramedPlot, FramedTable
from lionworkbench.gui.widgets.grids import Look, TableGrid
from lionworkbench.gui.widgets.splitter import split
from lionworkbench.optimize.recipes import FrontRecipe, Recipes
from lionworkbench.optimize.search import Proposal
from lionworkbench.render.front import FrontDrawing

_LISTED = {"front": "Measured front", "pending": "Pending", "predicted": "Predicted front"}


class FrontTab(OptimizeTab):
    id = OptimizeTabId.FRONT
    title = "Trade-offs"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.across, self.up = Picker("Goal across", characters=12), Picker("Goal up", characters=12)
        self.frame, self.remark = FramedPlot(shell, "Trade-offs"), label(look="help")
        self.choice = Picker("Recipe")
        self.details = FramedTable(shell, "", SettingsTable(shell, "Recipe"))
        self.try_button = button("Add as a trial", self._add_trial)
        self.drawing: FrontDrawing | None = None
        self.recipe: FrontRecipe | None = None
        self._key: object = None
        self._shown_key: object = None
        prefer = button("Which do you prefer?", lambda: self.tab_wanted.emit(OptimizeTabId.PREFERENCES))
        allow(prefer, None, "Choose between trade-offs, and your choices steer the next proposals.")
        self.frame.clicked.connect(self._click)
        self.choice.picked.connect(self._pick_recipe)
        self.across.picked.connect(self._pick_sides)
        self.up.picked.connect(self._pick_sides)
        side = column(self.choice, self.remark, self.details, self.try_button, margin=6)
        side.setStretch(2, 1)
        sides = label("Across", wrap=False), self.across, label("Up", wrap=False), self.up
        self.arrange(split(self.frame, panel(side), 0.7), *sides, None, prefer)

    def refresh(self) -> None:
        subject = self.subject
        if self.lacks_trials():
            return
        book = subject.logbook
        names = [goal.name for goal in book.trials.goals]
        if len(names) < 2:
            self.area.show_message("Add a second goal, such as a cost, to see the best trade-offs.")
            return
        self._offer_sides(names)
        self._key = key = subject.key, subject.study.experiments
        self.area.compute(
            key,
            "Finding the trade-offs",
            lambda ctx: Recipes.of(book, ctx),
            self._show,
            seed=subject.project.seed,
        )

    def _offer_sides(self, names: list[str]) -> None:
        kept, short = {self.across.value, self.up.value}, short_names(names)
        for picker in (self.across, self.up):
            picker.set_choices((short[name], name) for name in names)
        if not kept <= set(names):
            self.across.set_value(names[1])
            self.up.set_value(names[0])

    def _show(self, recipes: Recipes) -> None:
        if not recipes.every:
            go = ("Go to Trials", lambda: self.tab_wanted.emit(OptimizeTabId.TRIALS))
            self.area.show_message("This shows once a trial has a result for every goal.", (go,))
            return
        self._shown_key = self._key
        self._draw(recipes)
        self.frame.caption.setText(f"{recipes.found.summary()} Click a point for its recipe.")
        old, drawn = self.recipe, self.drawing.drawn if self.drawing else []
        same = (e for e in drawn if old and e.name == old.name and np.array_equal(e.point, old.point))
        self._select(next(same, recipes.every[0]))

    def _draw(self, recipes: Recipes) -> None:
        names = [goal.name for goal in recipes.book.trials.goals]
        sides = names.index(self.across.value), names.index(self.up.value)
        self.drawing = FrontDrawing(self.frame.plot, recipes, *sides)

    def _pick_sides(self) -> None:
        drawing = self.drawing if self._shown_key == self._key else None
        if self.across.value == self.up.value and drawing is not None:
            # Choosing the other side's goal swaps the two.
            self.up.setCurrentIndex(drawing.sides[0])
            self.across.setCurrentIndex(drawing.sides[1])
        elif self.across.value == self.up.value:
            self.across.setCurrentIndex(int(self.up.currentIndex() == 0))
        if drawing is not None and self.recipe is not None:
            self._draw(drawing.recipes)
            self._select(self.recipe)

    def _click(self, x: float, y: float) -> None:
        if self.drawing is not None and (recipe := self.drawing.recipe_at(x, y)) is not None:
            self._select(recipe)

    def _pick_recipe(self, name: str) -> None:
        if self.drawing is not None:
            self._select(next(each for each in self.drawing.recipes.every if each.name == name))

    def _select(self, recipe: FrontRecipe) -> None:
        assert self.drawing is not None
        self.recipe, recipes = recipe, self.drawing.recipes
        self.drawing.highlight(recipe)
        listed = [each for each in recipes.every if each.standing in _LISTED or each is recipe]
        self.choice.groups = {each.name: _LISTED.get(each.standing, "Other") for each in listed}
        self.choice.set_choices((each.name, each.name) for each in listed)
        self.choice.set_value(recipe.name)
        self.remark.setText(recipe.remark)
        goals = len(recipe.values)

        def decorate(place: int, cell: int, look: Look) -> None:
            look.bold, look.right = place < goals, cell == 1

        self.details.table.set_grid(TableGrid(recipes.table(recipe), decorate))
        why_not = "It is a pending trial already." if recipe.standing == "pending" else None
        if np.isnan(recipe.point).any() or not recipes.book.trials.space.allows(recipe.point[None])[0]:
            why_not = "Its settings are not within the held settings and the limits."
        allow(self.try_button, why_not, "Lists these settings under Trials, as pending.")

    def _add_trial(self) -> None:
        # A plot stays in view for a moment after its inputs have changed.
        if self.recipe is None or self._shown_key != self._key:
            return
        space, data = self.subject.space, self.subject.project.data
        trial = self.recipe.forecast or Proposal(self.recipe.point)
        if change_study(self.shell, "Add a trial", lambda study: study.with_proposals(space, [trial], data)):
            self.shell.told.emit("Added it under Trials, as pending.")
