"""A card for each segment: its name, which can be typed over, its size, its description and its rule."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QLineEdit, QScrollArea

from lionworkbench.core.wording import count, shortener
from lionworkbench.gui.widgets.controls import button, clear, column, label, panel, row, show_text
from lionworkbench.gui.widgets.style import swatch
from lionworkbench.mining.segments.profiles import percentage
from lionworkbench.mining.segments.segmentation import Segment, Segmentation
from lionworkbench.render import theme

_LONGEST_NAME = 60
_UNSTEADY = 0.6


class SegmentCard(QFrame):
    def __init__(self, place: int) -> None:
        super().__init__()
        self.setProperty("look", "card")
        dot = QLabel()
        dot.setPixmap(swatch(theme.current().colour(place)).pixmap(18, 18))
        self.name = QLineEdit(maxLength=_LONGEST_NAME, placeholderText="Type a name")
        self.name.setAccessibleName(f"Name of segment {place + 1}")
        self.name.setToolTip("Type a name for this segment")
        font = self.name.font()
        font.setBold(True)
        self.name.setFont(font)
        self.pick = button("Pick")
        self.pick.setAccessibleName(f"Pick segment {place + 1}")
        self.pick.setToolTip("Pick its rows, here and in every other view. Shift adds.")
        self.rows, self.description, self.rule = label(look="muted", wrap=False), label(), label(look="help")
        top = row(dot, self.name, self.rows, self.pick)
        self.setLayout(column(top, self.description, self.rule, spacing=4, margin=8))

    def show_segment(self, segment: Segment, alone: bool, shortened: Callable[[str], str]) -> None:
        self.name.setText(segment.name)
        self.rows.setText(f"{count(segment.size, 'row')} ({percentage(segment.share)})")
        self.description.setText(shortened(segment.description))
        unsteady = segment.stability is not None and segment.stability < _UNSTEADY
        doubt = " Halves of the rows seldom give this segment again." * unsteady
        show_text(
            self.rule, "" if alone else f"Rule: {shortened(segment.rule.text)}. {segment.rule.fit}{doubt}"
        )


class SegmentCards(QScrollArea):
    named = Signal(int, str)
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards: list[SegmentCard] = []
        self._stack = column()
        self.setWidget(panel(column(self._stack, None, margin=6)))

    def show_segments(self, found: Segmentation) -> None:
        """The cards stay while their number does, so that Tab goes on from one name to the next."""
        if len(self.cards) != len(found.segments):
            for card in self.cards:
                card.name.blockSignals(True)
            clear(self._stack)
            self.cards = [self._card(place) for place in range(len(found.segments))]
        shortened = shortener(found.data.names)
        for card, segment in zip(self.cards, found.segments, strict=True):
            # A name that is being typed outlasts the result of the one before it.
            typed = card.name.text() if card.name.isModified() else None
            card.show_segment(segment, len(found.segments) == 1, shortened)
            if typed is not None:
                card.name.setText(typed)
                card.name.setModified(True)

    def _card(self, place: int) -> SegmentCard:
        card = SegmentCard(place)
        card.name.editingFinished.connect(partial(self._finish_name, card, place))
        card.pick.clicked.connect(lambda: self.picked.emit(place))
        self._stack.addWidget(card)
        return card

    def _finish_name(self, card: SegmentCard, place: int) -> None:
        if card.name.isModified():
            card.name.setModified(False)
            self.named.emit(place, card.name.text())
