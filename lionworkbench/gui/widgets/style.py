"""The look of the widgets. An explicit palette works on every desktop; colour-scheme hints do not."""

import functools

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QCompleter, QWidget

from lionworkbench.core.resources import resource_path
from lionworkbench.render import theme
from lionworkbench.render.theme import Theme

_ICON_PIXELS = 72

_SHEET = """
QToolTip {{ background: {t.base}; color: {t.text}; border: 1px solid {t.border}; padding: 4px; }}
QToolBar {{ background: {t.base}; border: none; border-bottom: 1px solid {t.border}; padding: 3px 6px; }}
QMenuBar {{ background: {t.base}; }}
QMenuBar::item:selected {{ background: {t.accent_wash}; }}
QMenu, SearchPopup, PinForm {{ background: {t.base}; border: 1px solid {edge}; }}
QMenu::separator {{ height: 1px; margin: 3px 6px; background: {t.border}; }}
QComboBox QAbstractItemView, QListView#completions {{ border: 1px solid {edge}; }}
QAbstractScrollArea::corner {{ background: transparent; border: none; }}
QMenu::item:selected {{ background: {t.accent_wash}; }}
QMenu::item:disabled {{ color: {disabled}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 3px 5px; }}
QToolButton:hover {{ background: {t.accent_wash}; }}
QToolButton:focus {{ border-color: {t.accent}; }}
QToolButton[look="link"] {{ color: {t.accent}; }}
QFileDialog QToolButton {{ background: {handle}; padding: 1px; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ background: {t.base}; border: 1px solid {t.border}; border-radius: 4px; padding: 5px 12px; }}
QPushButton:hover, QPushButton:checked {{ background: {t.accent_wash}; }}
QPushButton:focus {{ border-color: {t.accent}; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
[look="primary"], QPushButton[look="primary"], QToolButton[look="primary"] {{
    background: {t.accent}; color: {t.on_accent}; border: 1px solid {t.accent}; padding: 5px 14px; }}
QPushButton[look="primary"]:hover, QToolButton[look="primary"]:hover {{ background: {hover}; }}
QPushButton[look="primary"]:focus, QToolButton[look="primary"]:focus {{ border-color: {t.text}; }}
QPushButton:disabled, QPushButton[look="primary"]:disabled, QToolButton[look="primary"]:disabled {{
    background: {t.window}; color: {disabled}; border-color: {t.border}; }}
QStatusBar {{ border-top: 1px solid {t.border}; }}
QStatusBar::item {{ border: none; }}
QProgressBar {{ background: {t.border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
QTabWidget::pane {{ border: 1px solid {t.border}; background: {t.base}; top: -1px; }}
QTabBar::tab {{ padding: 6px 8px; border: none; border-bottom: 2px solid transparent; color: {t.muted}; }}
QTabBar::tab:hover {{ color: {t.text}; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QTabBar::tab:focus {{ background: {t.accent_wash}; }}
QTabBar::tab:disabled {{ color: {disabled}; }}
QTabBar QToolButton {{ background: {t.window}; }}
QScrollBar {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 11px; }}
QScrollBar:horizontal {{ height: 11px; }}
QScrollBar::handle {{ background: {handle}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {t.muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QSlider::groove:horizontal {{ height: 4px; border-radius: 2px; background: {handle}; }}
QSlider::sub-page:horizontal {{ border-radius: 2px; background: {t.accent}; }}
QSlider::handle:horizontal {{ width: 12px; margin: -5px 0; border: 1px solid {t.muted}; border-radius: 7px;
    background: {t.field}; }}
QSlider::handle:horizontal:focus {{ border-color: {t.accent}; background: {t.accent}; }}
QSlider::handle:horizontal:disabled {{ border-color: {t.border}; background: {t.window}; }}
FormulaBox {{ background: {t.field}; border: 1px solid {t.border}; border-radius: 3px; }}
FormulaBox:focus {{ border-color: {t.accent}; }}
QSplitter::handle {{ background: transparent; }}
QListWidget {{ border: 1px solid {t.border}; border-radius: 4px; outline: 0; icon-size: 16px; }}
QListWidget:focus {{ border-color: {t.accent}; }}
QListWidget::item {{ padding: 3px; }}
QListWidget::item:selected {{ background: {t.accent_wash}; color: {t.text}; }}
QCheckBox::indicator, QListWidget::indicator {{
    width: 13px; height: 13px; border: 1px solid {t.muted}; border-radius: 3px; background: {t.base}; }}
QCheckBox::indicator:checked, QListWidget::indicator:checked {{
    background: {t.accent}; border-color: {t.accent}; image: url("{tick}"); }}
QCheckBox::indicator:disabled {{ border-color: {t.border}; }}
QCheckBox::indicator:checked:disabled {{ background: {disabled}; }}
QRadioButton::indicator {{
    width: 12px; height: 12px; border: 1px solid {t.muted}; border-radius: 7px; background: {t.base}; }}
QRadioButton::indicator:checked {{ background: {t.accent}; border-color: {t.accent}; }}
QRadioButton::indicator:disabled {{ border-color: {t.border}; }}
QListWidget#rail {{ background: {t.base}; border: none; border-right: 1px solid {t.border};
    border-radius: 0; padding: 6px 5px; }}
QListWidget#rail::item {{ padding: 8px 5px; border: 1px solid transparent; border-radius: 5px; }}
QListWidget#rail::item:hover:!selected {{ background: {t.window}; }}
QListWidget#rail::item:focus {{ border-color: {t.accent}; }}
QLabel[look="muted"], QLabel[look="help"] {{ color: {t.muted}; }}
QLabel[look="error"] {{ color: {t.error}; }}
QFrame[look="card"] {{ background: {t.base}; border: 1px solid {t.border}; border-radius: 6px; }}
QFrame[look="nested"] {{ border: none; border-left: 2px solid {t.border}; }}
QFrame[look="info"] {{ background: {t.accent_wash}; border-radius: 5px; }}
QFrame[look="warning"] {{ background: {t.warning_wash}; border-radius: 5px; }}
QFrame[look="failure"] {{ background: {t.error_wash}; border-radius: 5px; }}
"""


def apply_theme(app: QApplication, window: QWidget, chosen: Theme) -> None:
    theme.use(chosen)
    role, palette = QPalette.ColorRole, QPalette(QColor(chosen.window))
    colours = {
        chosen.window: (role.Window,),
        chosen.stripe: (role.AlternateBase,),
        chosen.base: (role.Base, role.Button, role.ToolTipBase),
        chosen.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        chosen.muted: (role.PlaceholderText,),
        chosen.accent: (role.Highlight, role.Link, role.Accent),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(role.HighlightedText, QColor(chosen.on_accent))
    disabled = theme.with_alpha(chosen.muted, 0.6)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, disabled)
    # Setting it again would restyle every widget, just before they are all replaced.
    if app.style().name() != "fusion":
        app.setStyle("Fusion")
    app.setPalette(palette)
    # Fusion outlines a field in a darker shade, which a dark background swallows.
    palette.setColor(role.Base, QColor(chosen.field))
    palette.setColor(role.Button, QColor(chosen.field))
    for fields in ("QAbstractSpinBox", "QComboBox", "QLineEdit"):
        app.setPalette(palette, fields)  # type: ignore[arg-type]
    translucent = QColor.NameFormat.HexArgb
    shades = {
        "tick": resource_path("icons", "tick.svg").as_posix(),
        "hover": QColor(chosen.accent).lighter(115).name(),
        "disabled": disabled.name(translucent),
        "handle": theme.with_alpha(chosen.muted, 0.4).name(translucent),
        # Through a translucent edge, a popup would show scraps of what lies under it.
        "edge": QColor(chosen.border).darker(115 if chosen is theme.LIGHT else 70).name(),
    }
    # With a sheet on the application, Qt would restyle all that a widget holds each time it gets a parent.
    window.setStyleSheet(_SHEET.format(t=chosen, **shades))


def style_completions(completer: QCompleter, field: QWidget) -> None:
    """A completer's list has no parent, so the window's style sheet would not reach it."""
    if (popup := completer.popup()) is not None:
        popup.setObjectName("completions")
        popup.setParent(field, popup.windowFlags())


def icon(name: str, colour: str = "") -> QIcon:
    """A bundled line icon in the colour of text."""
    colours = theme.current()
    result = QIcon(_pixmap(name, colour or colours.text, 1.0))
    result.addPixmap(_pixmap(name, colours.accent, 1.0), QIcon.Mode.Selected)
    result.addPixmap(_pixmap(name, colours.muted, 0.5), QIcon.Mode.Disabled)
    return result


def swatch(colour: QColor) -> QIcon:
    """A dot in the colour of a class or a model."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(6, 6, 20, 20)
    result = QIcon(pixmap)
    result.addPixmap(pixmap, QIcon.Mode.Selected)
    return result


@functools.cache
def _pixmap(name: str, colour: str, opacity: float) -> QPixmap:
    pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setOpacity(opacity)
        QSvgRenderer(QByteArray(_drawing(name).replace(b"currentColor", colour.encode()))).render(painter)
    return pixmap


@functools.cache
def _drawing(name: str) -> bytes:
    return resource_path("icons", f"{name}.svg").read_bytes()
