"""The report as HTML. Every text passes through Jinja's escaping."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFont, QImage, QTextDocument

from lionworkbench.core.description import Cell
from lionworkbench.core.resources import resource_path
from lionworkbench.core.wording import UNDEFINED, score
from lionworkbench.export.report.parts import Block, Figure, Numeral, Report, Sheet
from lionworkbench.render.markup import one_line
from lionworkbench.render.picture import png
from lionworkbench.render.report.figures import Pictures

if TYPE_CHECKING:
    import jinja2

_LONGEST_WORD = 40


@dataclass(frozen=True)
class Illustrated:
    report: Report
    pictures: Pictures

    def with_notes(self, notes: str) -> "Illustrated":
        return Illustrated(self.report.with_notes(notes), self.pictures)

    def without_appendix(self) -> "Illustrated":
        report = self.report.without_appendix()
        return Illustrated(report, {figure: self.pictures[figure] for figure in report.figures})


def web_page(illustrated: Illustrated) -> str:
    """One file that refers to no other."""
    sources = {figure: _data_address(image) for figure, image in illustrated.pictures.items()}
    return (
        _templates()
        .get_template("page.html")
        .render(report=illustrated.report, **_about(illustrated, sources))
    )


def fragments(illustrated: Illustrated) -> Iterator[tuple[Block, str]]:
    """Each block as HTML for a `text_document`, with any headings that must stay above it."""
    template, report = _templates().get_template("block.html"), illustrated.report
    about = _about(illustrated, {figure: _name(figure) for figure in illustrated.pictures})
    for section in report.sections:
        for block in section.blocks:
            yield block, template.render(report=report, section=section, block=block, **about)


def text_document(illustrated: Illustrated) -> QTextDocument:
    """An empty document that has the report's style and pictures."""
    document, font = QTextDocument(), QFont()
    font.setPixelSize(12)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document.setDefaultFont(font)
    document.setDefaultStyleSheet(_templates().get_template("style.css").render())
    document.setUndoRedoEnabled(False)
    for figure, image in illustrated.pictures.items():
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(_name(figure)), image)
    return document


def compile_templates() -> None:
    """For a worker, so that the preview does not stall on it."""
    for name in ("block.html", "style.css"):
        _templates().get_template(name)


def _about(illustrated: Illustrated, sources: dict[Figure, str]) -> dict[str, Any]:
    sizes = {
        figure: image.deviceIndependentSize().toSize().toTuple()
        for figure, image in illustrated.pictures.items()
    }
    return {"sources": sources, "sizes": sizes}


def _name(figure: Figure) -> str:
    return f"figure:{id(figure)}"


def _data_address(image: QImage) -> str:
    return "data:image/png;base64," + base64.b64encode(png(image)).decode()


@cache
def _templates() -> "jinja2.Environment":
    import jinja2  # Not at the top, since the window would start later.

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_path("report")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "kind": lambda block: type(block).__name__, "numeric": _numeric}
    return environment


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        # One endless word would push the table's other columns off the page.
        return " ".join(one_line(word, _LONGEST_WORD) for word in one_line(value, 600).split())
    if isinstance(value, float) and 10 <= abs(value) < 999:
        return f"{value:#.4g}"  # With its trailing zeros, so that a column lines up.
    return UNDEFINED if value is None else score(value) if isinstance(value, float) else f"{value:,}"


def _numeric(sheet: Sheet) -> list[bool]:
    """For each column, whether it holds numbers."""
    columns = ([row[j] for row in sheet.table.rows] for j in range(len(sheet.table.header)))
    return [all(isinstance(c, Numeral) or not isinstance(c, str) for c in cells) for cells in columns]
