"""Writes a report to a file."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from lionworkbench.core.context import Context
from lionworkbench.io.atomic import replacing
from lionworkbench.project.report.parts import Report
from lionworkbench.render.report.figures import paint
from lionworkbench.render.report.pages import Illustrated, web_page
from lionworkbench.render.report.pdf import pdf


def save_report(illustrated: Illustrated, path: Path, ctx: Context) -> None:
    """A PDF for a name that ends in .pdf, and otherwise HTML."""
    as_pdf = path.suffix.lower() == ".pdf"
    content = pdf(illustrated, ctx) if as_pdf else web_page(illustrated).encode(errors="replace")
    ctx.check()
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def save_without_a_window(report: Report, path: Path) -> None:
    """For the main thread of a program that may have no display."""
    if QApplication.instance() is None:
        # Windows and macOS always have their own platform, and only that one finds their fonts.
        platform = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
        QApplication(["lionworkbench", *platform])
    save_report(Illustrated(report, {figure: paint(figure) for figure in report.figures}), path, Context())
