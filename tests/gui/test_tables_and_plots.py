import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

import lionworkbench as lw
from lionworkbench.core.description import Bars, Chart, Heatmap, Series, Table
from lionworkbench.gui.widgets.framed import FramedTable
from lionworkbench.gui.widgets.grids import DatasetGrid
from lionworkbench.gui.widgets.views import ViewPanel
from lionworkbench.render import picture, theme
from lionworkbench.render.plot import Plot

X = np.array([1.0, 10.0, 100.0])
HOSTILE = "<b>x</b> & y"
VIEWS = [
    Chart(
        "chart",
        HOSTILE,
        "y",
        (Series(HOSTILE, X, X, "marked_line", X / 2, X * 2), Series("b", X, X, "points")),
        log_x=True,
    ),
    Bars("bars", HOSTILE, ("a", "b", "c"), np.array([2.0, -1.0, np.nan]), X / 100),
    Heatmap("map", "rows", HOSTILE, ("a", "b"), ("c", "d"), np.array([[1.0, -1.0], [np.nan, 0.5]])),
]


def shown(app, widget):
    app.window.setCentralWidget(widget)
    widget.show()
    app.settle()
    return widget


def click_heading(app, view, column):
    header = view.columns_header
    app.qtbot.mouseClick(
        header.viewport(), Qt.LeftButton, pos=QPoint(header.sectionViewportPosition(column) + 15, 8)
    )
    app.settle()


@pytest.mark.parametrize("rows", [50, 50_000])
def test_a_heading_sorts_up_then_down_then_not_with_missing_last(app, rows):
    values = np.random.default_rng(0).normal(size=rows)
    values[3] = np.nan
    view = shown(app, FramedTable(app.shell, "t")).table
    view.set_grid(DatasetGrid(lw.Dataset.of([lw.Column("x")], [values])))
    for expected in (np.sort(values), -np.sort(-values), values):
        click_heading(app, view, 0)
        np.testing.assert_array_equal(values[view.grid.source_rows()], expected)
    assert view.model().index(3, 0).data() == "missing"


def test_copied_and_saved_cells_are_exact_and_inert(app):
    frame = shown(app, FramedTable(app.shell, "t"))
    frame.table.show_table(Table("t", ("=name", "value"), (("=1+1", -1 / 3), ("two\tparts", None))))
    assert frame.table.model().index(0, 1).data() == "-0.3333"
    app.choose(frame.menu, "Copy the table")
    assert QApplication.clipboard().text() == f"'=name\tvalue\n'=1+1\t{-1 / 3}\n\"two\tparts\"\t\n"
    path = app.answer_dialogs_with(app.folder / "t.csv")
    app.choose(frame.menu, "Save the table…")
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1] == ["'=1+1", str(-1 / 3)]


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.title)
def test_a_plot_is_copied_and_saved_with_its_text_as_text(app, view):
    panel = shown(app, ViewPanel(app.shell))
    panel.show_view(view)
    app.settle()
    frame = panel.currentWidget()
    app.choose(frame.menu, "Copy the picture")
    assert QApplication.clipboard().image().width() == 2 * frame.plot.sceneRect().width()
    for suffix in ("png", "svg"):
        app.answer_dialogs_with(app.folder / f"plot.{suffix}")
        app.choose(frame.menu, "Save as PNG or SVG…")
    assert not QImage(app.folder / "plot.png").isNull()
    assert HOSTILE in "".join(ElementTree.parse(app.folder / "plot.svg").getroot().itertext())


def test_hovering_gives_values_and_the_legend_covers_no_data(app):
    panel = shown(app, ViewPanel(app.shell))
    panel.show_view(VIEWS[0])
    app.settle()
    plot = panel.currentWidget().plot
    plot.grab()
    assert plot.hover_text(1.0, 10.0) == f"b\n{HOSTILE}: 10\ny: 10" and plot.hover_text(0.5, 150.0) == ""
    assert plot.legend.sceneBoundingRect().left() >= plot.box.sceneBoundingRect().right()


def test_very_many_points_are_drawn_where_they_are(app):
    x = np.repeat([0.0, 1.0], 20_000) + np.random.default_rng(0).uniform(-0.05, 0.05, (2, 40_000))
    panel = shown(app, ViewPanel(app.shell))
    panel.show_view(Chart("c", "x", "y", (Series("s", x[0], x[1], "points"),)))
    app.settle()
    plot = panel.currentWidget().plot
    plot.grab()
    image = picture.image(plot, scale=1)

    def coloured(x, y):
        colour = image.pixelColor(plot.box.mapViewToScene(QPointF(x, y)).toPoint())
        return colour.saturation() > 100 and abs(colour.hue() - theme.current().colour(0).hue()) < 5

    assert [coloured(0.01, 0.01), coloured(0.99, 0.99), coloured(0.01, 0.99)] == [True, True, False]


def test_a_new_axis_name_is_centred(qtbot):
    plot = Plot()
    qtbot.addWidget(plot)
    plot.reset("x", "y")
    plot.show()
    qtbot.waitExposed(plot)
    plot.reset("a far longer name than before", "y")
    name = plot.x_axis.label
    assert abs(name.x() + name.boundingRect().width() / 2 - plot.x_axis.size().width() / 2) < 2
