"""The settings for which a trained model predicts the best, or its best trade-offs with the other goals."""

import numpy as np
from PySide6.QtWidgets import QCheckBox

from lionworkbench.core.context import Context
from lionworkbench.core.description import Table
from lionworkbench.core.wording import count, number, short_names
from lionworkbench.gui.pages.optimize.model_choice import AskedModel, ModelChoice, steer
from lionworkbench.gui.pages.optimize.settings_table import SettingsTable
from lionworkbench.gui.pages.optimize.tab import OptimizeTab, OptimizeTabId
from lionworkbench.gui.pages.optimize.trying import add_trial
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, allow, button, column, label, panel, row
from lionworkbench.gui.widgets.framed import FramedPlot, FramedTable
from lionworkbench.gui.widgets.grids import Look, TableGrid
from lionworkbench.optimize.asking import ModelAdvice, Recipe, ask_model, trade_off_chart
from lionworkbench.optimize.model_outlook import LackingInputsError
from lionworkbench.render.charts import draw_chart

_UNRULED = (
    "A saved model knows each input's range, but not which settings go together. "
    "If they must make a total or keep a ratio, add that under Limits."
)


class AskTab(OptimizeTab):
    id = OptimizeTabId.ASK
    title = "Ask a model"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.choice = ModelChoice(shell, self.refresh)
        self.model, self.outcome = self.choice.model, self.choice.outcome
        self.together = QCheckBox("With the other goals")
        self.summary, self.trade_off = label(look="heading"), Picker("Trade-off", characters=30)
        self.frame = FramedTable(shell, "", SettingsTable(shell, "Best settings"))
        self.front = FramedPlot(shell, "The model's trade-offs")
        self.advice: ModelAdvice | None = None
        self.unranked = label("No model has a current result. Press Run to find the best.", "help")
        self._asked: object = None
        self._answered: object = None
        self.try_button = button("Add as a trial", self._add_trial)
        self.frame.caption.setText(
            "A model knows what went together in the data, not what a change will cause. Try it to be sure."
        )
        self.together.clicked.connect(lambda on: steer(shell, "Choose the model's goals", alone=not on))
        self.trade_off.picked.connect(self._show_recipe)
        self.front.clicked.connect(self._pick_nearest)
        sides = row(self.front, self.frame, spacing=10)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        uses = row(self.trade_off, None, button("Show in the profiler", self._profile), self.try_button)
        layout = column(self.unranked, self.summary, sides, uses)
        layout.setStretch(2, 1)
        self.arrange(panel(layout), label("Model", wrap=False), self.choice, self.together, None, margin=8)

    @property
    def recipe(self) -> Recipe | None:
        """The one on show. Advice stays in view for a moment after its inputs have changed."""
        current = self.advice is not None and self._answered == self._asked
        return self.advice.recipes[self.trade_off.value] if self.advice and current else None

    def refresh(self) -> None:
        subject, asked = self.subject, self.choice.follow(self.subject)
        self.unranked.setVisible(self.choice.unranked)
        self.together.setChecked(not subject.study.steering.alone)
        allow(self.try_button, subject.obstacle, "Lists these settings under Trials, as pending.")
        key = asked.key if isinstance(asked, AskedModel) else None
        if key != self._asked:
            self._asked = key
            self.banner.say("outside", "")
            self.banner.say("left out", "")
            self.together.setVisible(subject.study.steering.alone and key is not None)
        if not isinstance(asked, AskedModel):
            self.area.show_message(*asked)
        elif subject.setup.objection:
            self.area.show_message(subject.setup.objection)
        else:

            def work(ctx: Context) -> tuple[object, ModelAdvice | LackingInputsError]:
                try:
                    outlook = asked.outlook(ctx.child(share=0.6))
                except LackingInputsError as lack:
                    return key, lack.with_traceback(None)
                return key, ask_model(outlook, asked.table, ctx.child("ask", share=0.4))

            self.area.compute(key, f"Asking {asked.source.name}", work, self._show, seed=subject.project.seed)

    def _show(self, found: tuple[object, ModelAdvice | LackingInputsError]) -> None:
        self._answered, advice = found
        if isinstance(advice, LackingInputsError):
            self.advice = None
            self.area.show_message(str(advice), (("Use the model's inputs", self.choice.take_inputs),))
            return
        self.advice, outlook = advice, advice.outlook
        several = len(outlook.goals) > 1
        self.together.setVisible(several or self.subject.study.steering.alone)
        unruled = (
            not (self.subject.study.of_table or advice.space.constraints) and advice.space.free.sum() > 1
        )
        self.banner.say("left out", (*outlook.notes, *[_UNRULED] * bool(unruled)), "info")
        self.trade_off.set_choices(
            (_figures(advice, each), place) for place, each in enumerate(advice.recipes)
        )
        self.trade_off.set_value(advice.balanced)
        for widget in (self.front, self.trade_off):
            widget.setVisible(several)
        self._show_recipe()

    def _show_recipe(self) -> None:
        advice, recipe = self.advice, self.recipe
        if advice is None or recipe is None:
            return
        self.summary.setText(_summary(advice, recipe))
        self.banner.say("outside", recipe.warnings)
        inputs, several = advice.space.inputs, len(advice.outlook.goals) > 1
        columns = {
            "Input": list(short_names(advice.space.names).values()),
            "Setting" if several else "Best setting": [
                e.text(c) for e, c in zip(inputs, recipe.point, strict=True)
            ],
        }
        if several:
            chart = trade_off_chart(advice, self.trade_off.value)
            draw_chart(self.front.plot, chart, legend=False)
            self.front.caption.setText(f"{chart.caption} Click one to see its recipe.")
        else:
            columns["Allowed"] = [each.summary() for each in inputs]
        if recipe.nearest is not None and recipe.nearest_id is not None:
            near = [each.text(code) for each, code in zip(inputs, recipe.nearest, strict=True)]
            columns[f"Real row {recipe.nearest_id + 1:,}"] = near

        def decorate(place: int, cell: int, look: Look) -> None:
            look.bold, look.muted = inputs[place].free and cell == 1, not inputs[place].free or cell > 1

        table = Table("Best settings", tuple(columns), tuple(zip(*columns.values(), strict=True)))
        self.frame.table.set_grid(TableGrid(table, decorate))

    def _pick_nearest(self, x: float, y: float) -> None:
        if self.advice is not None:
            values = self.advice.values
            self.trade_off.set_value(
                int(self.front.plot.squared_pixels_from(x, y, values[:, 1], values[:, 0]).argmin())
            )
            self._show_recipe()

    def _profile(self) -> None:
        if self.advice is not None and (recipe := self.recipe) is not None:
            position = tuple(self.advice.space.settings(recipe.point).items())
            steer(self.shell, "Move the profiler", position=position, of_model=True)
            self.tab_wanted.emit(OptimizeTabId.PROFILER)

    def _add_trial(self) -> None:
        if self.advice is not None and (recipe := self.recipe) is not None:
            add_trial(self, self.advice.outlook.goals, recipe.point, recipe.said)


def _figures(advice: ModelAdvice, recipe: Recipe) -> str:
    names = short_names(goal.name for goal in advice.outlook.goals).values()
    return ", ".join(f"{name} {number(v)}" for name, v in zip(names, recipe.said.expected[0], strict=True))


def _summary(advice: ModelAdvice, recipe: Recipe) -> str:
    goal, *others = advice.outlook.goals
    if others:
        return f"{count(len(advice.recipes), 'trade-off')} found. This one: {_figures(advice, recipe)}."
    value, std = recipe.said.expected[0, 0], recipe.said.std[0, 0]
    figure = number(value) + ("" if np.isnan(std) else f" ± {number(std, 2)}")
    extreme = {"max": "highest", "min": "lowest"}.get(goal.aim, "closest")
    return f"The {extreme} {advice.outlook.oracle.measure} that was found is {figure}."
