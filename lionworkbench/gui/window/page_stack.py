"""The rail of pages and the page that it shows. A page is built when first visited."""

from typing import cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from lionworkbench.gui.pages.loading import page_type
from lionworkbench.gui.pages.page import Page
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.controls import row
from lionworkbench.gui.widgets.style import icon

_ID = Qt.ItemDataRole.UserRole


class PageStack(QWidget):
    def __init__(self, shell: Shell, first: PageId, window: QWidget) -> None:
        # Given a parent later, every widget in it would be styled a second time.
        super().__init__(window)
        self._shell = shell
        self._pages: dict[PageId, Page] = {}
        self.items: dict[PageId, QListWidgetItem] = {}
        self._stack = QStackedWidget()
        # It shows until the first page does.
        self._stack.addWidget(QWidget())
        self.rail = QListWidget()
        self.rail.setObjectName("rail")
        self.rail.setIconSize(QSize(20, 20))
        self.rail.setAccessibleName("Pages")
        self.rail.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rail.setFixedWidth(max(self.fontMetrics().horizontalAdvance(page.title) for page in PageId) + 66)
        for page in PageId:
            item = self.items[page] = QListWidgetItem(icon(page.value), page.title, self.rail)
            item.setData(_ID, page)
            item.setToolTip(page.question)
            if page.needs_table and not shell.is_open:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setToolTip(f"{page.question} Open a table first.")
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 24))
        self.rail.setCurrentItem(self.items[first])
        self.rail.currentItemChanged.connect(self._show)
        self.setLayout(row(self.rail, self._stack, spacing=0))
        # These follow `go_to` at once, and are meant for a page that shows.
        for asked in (
            shell.model_wanted,
            shell.call_list_wanted,
            shell.predictions_wanted,
            shell.weak_spots_wanted,
        ):
            asked.connect(self._reveal)
        if first is PageId.LAB:
            self._reveal()
        else:
            shell.jobs.after_painting(self, self._build_first)

    @property
    def current(self) -> Page:
        self._reveal()
        return cast(Page, self._stack.currentWidget())

    @property
    def pages(self) -> list[Page]:
        """Those that have been built."""
        return list(self._pages.values())

    def go_to(self, page: PageId) -> None:
        self.rail.setCurrentItem(self.items[page])

    def take_over(self, former: "PageStack") -> None:
        self._reveal()
        for page in former._pages.values():
            if page is former.current or page.holds_a_draft:
                self._built(page.id).take_over(page)

    def _show(self, item: QListWidgetItem) -> None:
        new = (page := item.data(_ID)) not in self._pages
        self._built(page)
        # Building a page, and then filling and painting it, would together stall. The Lab has its own steps.
        if new and page is not PageId.LAB:
            self._shell.jobs.after_painting(self, self._reveal)
        else:
            self._reveal()

    def _build_first(self) -> None:
        # It may have been replaced already, and its table closed.
        if not self._pages and not self.isHidden():
            self._show(self.rail.currentItem())

    def _reveal(self) -> None:
        page = self.rail.currentItem().data(_ID)
        # If a page could not be built, the last one stays, and shows the error.
        if page in self._pages or not self._pages:
            self._stack.setCurrentWidget(self._built(page))

    def _built(self, page: PageId) -> Page:
        if page not in self._pages:
            self._pages[page] = page_type(page)(self._shell)
            self._pages[page].room_wanted.connect(self.rail.setHidden)
            self._stack.addWidget(self._pages[page])
        return self._pages[page]
