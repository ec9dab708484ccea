"""How the models are validated: a plan or a separate test file, and the seed."""

from PySide6.QtWidgets import QWidget

from lionworkbench.core.parameters import Number
from lionworkbench.core.wording import count
from lionworkbench.evaluation.plans import Plan
from lionworkbench.gui.forms.editors import NumberField
from lionworkbench.gui.forms.spec_form import SpecPicker
from lionworkbench.gui.opening import TABLE_FILTER
from lionworkbench.gui.shell import Shell
from lionworkbench.gui.widgets.controls import allow, button, column, label, row, show_text
from lionworkbench.io.source import Source
from lionworkbench.project.new_rows import with_test_file

_SEED = Number(default=0, whole=True, low=0, help="The same seed gives the same folds and the same models.")


class PlanControls(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.plan = SpecPicker("Validation plan", Plan)
        self.plan.edited.connect(
            lambda plan: shell.commit("Change the validation plan", shell.project.replace(plan=plan))
        )
        self.seed = NumberField(
            "Seed", _SEED, lambda seed: shell.commit("Change the seed", shell.project.replace(seed=seed))
        )
        self.seed.setToolTip(_SEED.help)
        self.test_name, self.test_file = label(), button("", self._switch_test_file)
        self.warning = label(look="error")
        seed = row(label("Seed"), self.seed)
        self.setLayout(
            column(
                label("Validation", "heading"), self.plan, self.warning, self.test_name, seed, self.test_file
            )
        )

    def refresh(self) -> None:
        project = self._shell.project
        self.plan.show_value(project.plan, project.data.names)
        self.plan.setVisible(project.test is None)
        self.seed.set_value(project.seed)
        test, plan = project.test, project.plan
        warning = plan.objection(project.data) or plan.caution(project.data) or ""
        show_text(self.warning, "" if test else warning)
        show_text(
            self.test_name,
            f"Trained on every row, and scored on the {count(len(test.data), 'row')} of {test.name}."
            if test
            else "",
        )
        self.test_file.setText("Validate on this table again" if test else "Score on a separate file…")
        allow(self.test_file, None if test else project.obstacle())

    def _switch_test_file(self) -> None:
        shell = self._shell
        if shell.project.test is not None:
            shell.commit("Stop using the test file", shell.project.replace(test=None))
        elif path := shell.ask_open_path("Open the test file", TABLE_FILTER):
            shell.change(
                f"Score on {path.name}",
                lambda project, ctx: with_test_file(project, Source.from_path(path), ctx),
            )
