"""The first screen: open a file, drop one, or try a sample."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QWidget

from lionworkbench.core.resources import resource_path
from lionworkbench.gui.opening import Opener
from lionworkbench.gui.widgets.banner import Banner
from lionworkbench.gui.widgets.controls import button, column, label, panel, row
from lionworkbench.io.samples import SAMPLES, Sample


class StartScreen(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self.banner = Banner()
        self.open_button = button("Open a file…", opener.browse, primary=True)
        self.paste_button = button("Paste a table", opener.paste)
        self.sample_buttons: dict[str, QPushButton] = {}
        logo = QLabel(pixmap=QIcon(str(resource_path("icons", "app.svg"))).pixmap(56, 56))
        purpose = "Open a table, find the features that matter, compare models honestly, and predict."
        words = column(label("LION Workbench", "title"), label(purpose, "muted"), spacing=2)
        heading = row(logo, words, spacing=14)
        heading.setStretch(1, 1)
        kinds = label(
            "or drop a file anywhere in this window.\n"
            "CSV and other text tables, Excel, ODS, ARFF and Orange .tab",
            "muted",
        )
        kinds.setAlignment(Qt.AlignmentFlag.AlignCenter)
        drop_zone = _card()
        drop_zone.setLayout(
            column(row(None, self.open_button, self.paste_button, None), kinds, spacing=10, margin=26)
        )
        samples = row(*(self._sample_card(sample, opener) for sample in SAMPLES), spacing=12)
        content = panel(
            column(heading, self.banner, drop_zone, label("Or try a sample", "heading"), samples, spacing=14)
        )
        content.setMaximumWidth(860)
        centred = row(None, content, None)
        centred.setStretch(1, 100)
        self.setLayout(column(None, centred, None, margin=16))

    def _sample_card(self, sample: Sample, opener: Opener) -> QFrame:
        self.sample_buttons[sample.key] = button(sample.title, partial(opener.open_sample, sample))
        card = _card()
        parts = (
            self.sample_buttons[sample.key],
            label(sample.description),
            None,
            label(sample.credit, "help"),
        )
        card.setLayout(column(*parts, spacing=8, margin=12))
        return card


def _card() -> QFrame:
    card = QFrame()
    card.setProperty("look", "card")
    return card
