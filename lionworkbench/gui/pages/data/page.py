"""What is in the file, and what is predicted."""

from PySide6.QtWidgets import QTabWidget

from lionworkbench.gui.page import Page
from lionworkbench.gui.pages.data.goal import Goal
from lionworkbench.gui.pages.data.rows import RowsTab
from lionworkbench.gui.shell import Shell


class DataPage(Page):
    title = "Data"
    question = "What is in my file, and what do I predict?"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.goal, self.rows = Goal(shell), RowsTab(shell)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.rows, "Rows")
        self.arrange([self.goal], self.tabs)

    def refresh(self) -> None:
        self.banner.say("notes", self.project.data.notes, "info")
        self.goal.refresh()
        self.rows.refresh()
