"""The Rules job: what goes together."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QHeaderView, QLineEdit

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.wording import count
from lionworkbench.gui.jobs.keyed import KeyedJob
from lionworkbench.gui.pages.discover.job import DiscoverJob
from lionworkbench.gui.pages.discover.rules.form import RulesForm
from lionworkbench.gui.pages.discover.rules.listing import ListingGrid
from lionworkbench.gui.pages.discover.rules.matches import MatchingRows
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import Picker, button, column, label, panel, row, show_text
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.result_area import ResultArea
from lionworkbench.gui.widgets.splitter import split
from lionworkbench.gui.widgets.working.link import WorkingLink
from lionworkbench.lab.working.offers import WorkingOffer, method_offers
from lionworkbench.mining.rules.choices import KEPT, LIST_NAME, LISTINGS, TEXTBOOK, RuleChoices, listed
from lionworkbench.mining.rules.finding import find_rules
from lionworkbench.mining.rules.found import FoundRules, ItemSets, RuleList
from lionworkbench.mining.rules.recognising import recognised
from lionworkbench.mining.rules.settings import AssociationRules
from lionworkbench.mining.rules.shaping import layout_sentence

_TYPING_MILLISECONDS = 250


class RulesJob(DiscoverJob):
    title = "Rules"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.found: FoundRules | None = None
        self._recognising = KeyedJob(shell.jobs, self)
        self._layout: AssociationRules | None = None
        self.form = RulesForm()
        self.form.edited.connect(
            lambda settings: self._choose("Change the rules' settings", settings=settings)
        )
        self.summary = label()
        self.listing = Picker("List", characters=22)
        self.listing.picked.connect(lambda listing: self._choose("Choose a list of rules", listing=listing))
        self.search = QLineEdit(placeholderText="Search, as in: milk, or: if tea then milk")
        self.search.setAccessibleName("Search the rules")
        self.search.setClearButtonEnabled(True)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._follow_search)
        self.search.textEdited.connect(lambda: self._typing.start())
        self.search.editingFinished.connect(self._follow_search)
        self.list, self.matches = FramedTable(shell, LIST_NAME), MatchingRows(shell)
        table = self.list.table
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.moved.connect(self._follow_move)
        # Another page may have picked other rows since this line became the current one.
        table.clicked.connect(lambda index: self._show_rows(table.grid.source_row(index.row())))
        self._halves = split(self.list, self.matches, 0.6, stacked=True)
        self.list_area = ResultArea(shell.jobs, self._halves)
        self.working = WorkingLink(shell, self._workings)
        head = column(self.summary, row(self.search, self.listing, self.working), margin=8)
        content = column(head, self.list_area, spacing=0)
        content.setStretch(1, 1)
        self.drop = button("Put the rules away", lambda: self._choose("Put the rules away", wanted=False))
        self.drop.setToolTip("Takes them out of the report and the script")
        self.arrange([self.form, row(self.drop, None)], panel(content), memory=2)

    @property
    def choices(self) -> RuleChoices:
        return self.shell.project.discovery.rules

    def refresh(self) -> None:
        project, choices = self.shell.project, self.choices
        data, asked = project.data, choices.settings_for(project.data)
        self._recognise(data, asked)
        self.drop.setVisible(choices.wanted)
        if not choices.wanted:
            self.found = None
            start = ("Start", lambda: self._choose("Find rules", wanted=True))
            self.area.show_message(
                "Finds what goes together, as rules: if bread and jam, then butter.", (start,)
            )
        else:
            earlier, self.found = self.found, None
            key = (project.data_key, asked)
            if not self.area.compute(
                key, "Finding rules", lambda ctx: find_rules(data, asked, ctx=ctx), self._show
            ):
                self.found = earlier
        self._show_current()

    def _workings(self) -> list[WorkingOffer]:
        found = self.found
        return [] if found is None else method_offers("Apriori", found.settings, self.shell.project.data)

    def _recognise(self, data: Dataset, asked: AssociationRules) -> None:
        """Apart from the search, so that the settings show the layout before it starts, and if it fails."""
        shape = asked.replace(support=None, confidence=None, longest=None)

        def done(layout: AssociationRules | None) -> None:
            self._layout = layout
            self._show_current()

        if self._recognising.turn_to((self.shell.project.data_key, shape)):
            self._layout = None
            work = lambda ctx: recognised(data, shape, ctx)  # noqa: E731
            self._recognising.start("Looking for baskets", work, done, on_error=lambda _: done(None))

    def _choose(self, step: str, **changes: Any) -> None:
        if (changed := replace(self.choices, **changes)) != self.choices:
            self.decide(step, rules=changed)

    def _follow_search(self) -> None:
        self._typing.stop()
        self._choose("Search the rules", search=self.search.text())

    def _show(self, found: FoundRules) -> None:
        self.found = found
        self._show_current()

    def _show_current(self) -> None:
        found, choices, data = self.found, self.choices, self.shell.project.data
        used = self._layout if found is None else found.settings
        self.form.show_settings(data, choices.settings_for(data), used)
        show_text(self.form.sentence, found.layout if found else layout_sentence(data, used) if used else "")
        self.banner.say("notes", () if found is None else found.notes, "info")
        if not self._typing.isActive() and self.search.text() != choices.search:
            self.search.setText(choices.search)
        if found is None:
            self.matches.forget()
            return
        self.summary.setText(found.summary)
        self.listing.set_choices(
            (f"{text} ({len(listed(found, key)):,})", key) for key, text in LISTINGS.items()
        )
        self.listing.set_value(choices.listing)

        def work(_: Context) -> RuleList | ItemSets:
            return listed(found, choices.listing).search(choices.search)

        if len(listed(found, choices.listing)):
            self.list_area.compute(
                (found, choices.listing, choices.search), "Searching", work, self._show_list
            )
        elif choices.listing == KEPT and found.textbook:
            everything = ("Show every rule", lambda: self._choose("Choose a list of rules", listing=TEXTBOOK))
            self.list_area.show_message("Random baskets would give such rules too.", (everything,))
        else:
            self.list_area.show_message("Nothing reaches these limits.")

    def _show_list(self, entries: RuleList | ItemSets) -> None:
        table = self.list.table
        self.matches.forget()
        grid = ListingGrid(entries, self.choices.listing == TEXTBOOK, self.shell.project.data.names)
        line = table.fontMetrics().height()
        table.rows_header.setDefaultSectionSize(line * (1 + grid.two_lines) + 9)
        table.set_grid(grid)
        table.columns_header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        noun = "rule" if isinstance(entries, RuleList) else "set"
        match = " with these words" if self.choices.search.strip() else ""
        self.list.caption.setText(
            f"{count(len(entries), noun)}{match}. Click a line for its rows, or a heading to sort."
        )

    def _follow_move(self, position: int) -> None:
        """The rows wait for the end of a first click, since opening them moves the lines."""
        if self.matches.isVisible() or QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._show_rows(position)

    def _show_rows(self, position: int) -> None:
        grid = self.list.table.grid
        if self.found is not None and isinstance(grid, ListingGrid):
            self.matches.show_entry(self.shell.project.data, self.found, grid.entries[position])
            # The list has just given up room, and the line must stay in view.
            self._halves.refresh()
            self.list.table.scrollTo(self.list.table.currentIndex())
