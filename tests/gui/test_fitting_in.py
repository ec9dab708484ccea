"""At 1280x720, with long names and many features, nothing that matters is cut off or misstated."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QLabel

from lionworkbench.core.description import Bars, TreeDiagram, TreeNode
from lionworkbench.core.wording import short_names, shortener
from lionworkbench.render.charts import draw_bars
from lionworkbench.render.plot import Plot
from lionworkbench.render.tree_diagram import TreeView
from tests.gui.test_predict_page import use_models

LONG = ("Cement (kilograms in a cubic metre)", "water_that_was_added_to_the_mix_in_litres", "Age (days)")


def mixes(rows=40):
    cells = np.random.default_rng(0).uniform(10, 99, (rows, 3)).round(1)
    return "\n".join([",".join([*LONG, "strength"]), *(f"{a},{b},{c},{a - b + c:.1f}" for a, b, c in cells)])


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("Fly Ash (component 3)(kg in a m^3)", "Fly Ash"),
        ("Compressive strength(MPa)", "Compressive strength"),
        ("log(income_of_household)", None),
        ("satisfaction_score=(missing)", None),
        ("Smoker (by own account)=yes", None),
        ("Temperature (C) at the inlet", None),
    ],
)
def test_a_short_name_loses_only_a_remark_at_its_end(name, short):
    assert short_names([name]) == {name: short or name}
    assert shortener([name])(f"If {name} > 1") == f"If {short or name} > 1"


def test_each_of_thirty_bars_has_its_name_which_shows_in_full_when_pointed_at(qtbot):
    qtbot.addWidget(plot := Plot())
    names = tuple(f"{LONG[1] * 3} {n}" for n in range(30))
    draw_bars(plot, Bars("Importance", "share", names, np.linspace(1, 0, 30)))
    plot.resize(840, 30 * plot.fontMetrics().height() + 30)
    plot.show()
    plot.grab()
    axis = plot.y_axis
    assert axis.tickValues(*axis.range, axis.height())[0][1] == list(range(30))
    assert axis.style["tickFont"].pixelSize() < axis.height() / 30
    beside = QPointF(axis.scenePos().x() + 20, plot.box.mapViewToScene(QPointF(0, 7)).y())
    assert axis.label_at(beside) == names[7] and not plot.x_axis.label_at(beside)


def test_a_trees_node_has_the_short_name_and_its_tooltip_the_whole(qtbot):
    qtbot.addWidget(view := TreeView())
    leaves = tuple(TreeNode(branch=branch, question="", outcome="1", rows=5) for branch in ("≤ 1", "> 1"))
    view.show_tree(
        TreeDiagram("Tree", TreeNode(branch="", question=LONG[0], outcome="1", rows=10, children=leaves))
    )
    assert view.nodes[()].question == "Cement" and LONG[0] in view.nodes[()].toolTip()


def test_a_table_without_a_target_is_not_said_to_have_one(app):
    app.open_text(mixes().replace("strength", "firmness"))
    assert app.project.data.target is None
    app.click("Import options…")
    notes = app.window.centralWidget().notes.toPlainText()
    app.click("Cancel")
    assert "target" not in notes and not app.page("evaluate").rank_by.isVisible()
    assert not any("press Run" in each.text() for each in app.page("predict").findChildren(QLabel))


def test_a_single_column_of_baskets_takes_the_whole_width(app):
    app.click("Shopping baskets")
    table = app.window.page.rows.table
    assert table.columnWidth(0) == table.viewport().width()


def test_the_ranked_list_needs_no_scrolling_sideways_and_keeps_each_value_in_view(app):
    app.open_text(mixes(), target="strength")
    use_models(app, "ridge")
    ranked = app.page("predict").ranked
    app.tab("Ranked list")
    table = ranked.list.table
    assert table.horizontalScrollBar().maximum() == 0 and table.grid.headings[-1].text == "reason_3"
    lines = [table.grid.look(0, table.grid.first_reason + rank).text.split("\n") for rank in range(3)]
    assert {name[2:] for name, _ in lines} == {"Cement", *LONG[1:]}
    assert all(value.startswith("= ") for _, value in lines)
    assert ranked.summary.text() == "40 rows, the highest 'strength' first."
