"""Draws clouds, distributions, box plots and correlations. Picked rows stand out, and the others fade."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from lionworkbench.core.description import Heatmap
from lionworkbench.core.schema import Kind
from lionworkbench.core.wording import count, short_names
from lionworkbench.explore.boxes import HALF_HEIGHT, BoxPlots
from lionworkbench.explore.cloud import Cloud, ColourScale, spoken
from lionworkbench.explore.correlation import Correlations, heading
from lionworkbench.explore.distribution import Distribution
from lionworkbench.explore.groups import OTHERS, Groups
from lionworkbench.explore.picking import PointMarks, nearest
from lionworkbench.numerics.arrays import Floats, Ints, Mask
from lionworkbench.render import theme
from lionworkbench.render.charts import draw_heatmap
from lionworkbench.render.legend import Mark
from lionworkbench.render.lines import PlotLine
from lionworkbench.render.markup import one_line
from lionworkbench.render.picking import PickingPlot
from lionworkbench.render.plot import Plot, room_if_flat
from lionworkbench.render.points import points, shades

Highlighter = Callable[[Mask], None]
"""Shows which rows are picked, without drawing the plot anew."""

MOST_BARS_IN_VIEW = 26

_FADED = 0.25
_SCALE_STEPS = 5
_MOST_NAMED_ACROSS = 4


def group_colours(groups: Groups) -> list[QColor]:
    colours = theme.current()
    muted = QColor(colours.muted)
    others = muted.lighter(165) if colours is theme.LIGHT else muted.darker(190)
    return [
        colours.colour(code) if code >= 0 else others if code == OTHERS else muted
        for code in groups.colour_codes
    ]


def draw_cloud(plot: PickingPlot, cloud: Cloud) -> Highlighter:
    plot.reset(cloud.across.name, cloud.up.name)
    plot.use_columns(cloud.across, cloud.up)
    marks, colouring = cloud.points, cloud.colouring
    if isinstance(colouring, ColourScale):
        codes, colours = shades(colouring.values, colouring.low, colouring.high)
        _add_scale(plot, colouring)
    else:
        codes, colours = colouring.members, group_colours(colouring)
        _add_key(plot, colouring, "dot")
    plot.add(everything := points(marks.x, marks.y, codes, colours, outlined=True))
    spans = [
        (-0.6, len(column.levels) - 0.4) if column.has_levels else room_if_flat([values])
        for column, values in ((cloud.across, marks.x), (cloud.up, marks.y))
    ]
    plot.set_extent(*spans)

    def describe(x: float, y: float) -> str:
        row = nearest(marks.x, marks.y, (x, y), plot.pixel)
        return "" if row is None else cloud.describe(row)

    plot.hover_anywhere(describe)
    return _picked_points(plot, marks, codes, colours, everything)


def draw_distribution(plot: PickingPlot, spread: Distribution) -> Highlighter:
    tiles, column, lying = spread.tiles, spread.column, spread.tiles.long_axis == 0
    amount = "% of the bar's rows" if spread.arrangement == "shares" else "rows"
    plot.reset(*((amount, column.name) if lying else (column.name, amount)))
    (plot.x_axis if lying else plot.y_axis).whole = True
    plot.show_grid(lying, not lying)
    plot.box.setMouseEnabled(x=not lying, y=lying)
    heights = (0.0, 1.04 * tiles.high[:, tiles.long_axis].max())
    if lying:
        plot.y_axis.labels = spread.bins
        plot.box.invertY(True)
        plot.set_extent(heights, (-0.6, np.clip(len(spread.bins), 4, MOST_BARS_IN_VIEW) - 0.4))
    else:
        plot.use_columns(column, None)
        plot.set_extent(None, heights)
    _add_key(plot, spread.groups, "block")
    filled = np.flatnonzero(tiles.sizes)
    palette = [pg.mkBrush(colour) for colour in group_colours(spread.groups)]
    brushes = [palette[tile % len(palette)] for tile in filled]
    edge = pg.mkPen(
        theme.current().base if len(spread.bins) <= 100 and spread.arrangement != "beside" else None
    )
    low, picked_sizes = tiles.low[filled], np.zeros_like(tiles.sizes)

    def bars(high: Floats) -> dict[str, Any]:
        return {"x0": low[:, 0], "y0": low[:, 1], "x1": high[:, 0], "y1": high[:, 1]}

    everything, chosen = (
        pg.BarGraphItem(**bars(tiles.high[filled]), brushes=brushes, pen=edge) for _ in "ab"
    )
    plot.add(everything)
    plot.item.addItem(chosen, ignoreBounds=True)

    def highlight(picked: Mask) -> None:
        picked_sizes[:] = tiles.picked_sizes(picked)
        high, axis = tiles.high[filled], tiles.long_axis
        high[:, axis] = low[:, axis] + (high - low)[:, axis] * picked_sizes[filled] / tiles.sizes[filled]
        chosen.setOpts(**bars(high))
        chosen.setVisible(bool(picked.any()))
        everything.setOpacity(_FADED if picked.any() else 1.0)

    def describe(x: float, y: float) -> str:
        tile = tiles.tile_at((x, y), plot.pixel)
        return "" if tile is None else spread.describe(tile, int(picked_sizes[tile]))

    plot.hover_anywhere(describe)
    return highlight


def draw_boxes(plot: PickingPlot, plots: BoxPlots) -> Highlighter:
    groups, marks, outliers = plots.groups, plots.points, plots.outliers
    plot.reset(plots.column.name, groups.title)
    plot.use_columns(plots.column, None)
    plot.y_axis.labels = groups.names
    plot.box.invertY(True)
    plot.show_grid(True, False)
    colours, ink, items = group_colours(groups), theme.current().text, []
    for place, (box, colour) in enumerate(zip(plots.boxes, colours, strict=True)):
        if box.rows:
            pen, fill = pg.mkPen(colour, width=1.5), theme.with_alpha(colour, 0.35)
            ends = np.repeat([box.low, box.high], 2)
            x = np.array([box.low, box.q1, box.q3, box.high, *ends])
            y = place + HALF_HEIGHT * np.array([0, 0, 0, 0, -0.5, 0.5, -0.5, 0.5])
            top_and_bottom = [place - HALF_HEIGHT, place + HALF_HEIGHT]
            items += [
                PlotLine(x, y, pen, connect="pairs"),
                pg.BarGraphItem(
                    x0=[box.q1], x1=[box.q3], y=[place], height=2 * HALF_HEIGHT, pen=pen, brush=fill
                ),
                PlotLine(np.full(2, box.median), np.array(top_and_bottom), pg.mkPen(ink, width=2)),
                pg.ScatterPlotItem(
                    [box.mean], [place], symbol="d", size=11, pen=ink, brush=theme.current().base
                ),
            ]
    dots = points(marks.x[outliers], marks.y[outliers], groups.members[outliers], colours)
    for item in (*items, dots):
        plot.add(item)
    margin = max(0, 3 - len(groups)) / 2 + 0.6
    plot.set_extent(room_if_flat([marks.x]), (-margin, len(groups) - 1 + margin))

    def describe(x: float, y: float) -> str:
        tile = plots.tiles.tile_at((x, y), plot.pixel)
        return "" if tile is None else plots.describe(tile)

    plot.hover_anywhere(describe)
    return _picked_points(plot, plots.strip, groups.members, colours, dots)


def draw_correlations(plot: Plot, found: Correlations) -> None:
    """Names would not fit along the bottom, so many columns are numbered."""
    names = tuple(heading(column) for column in found.columns)
    short = short_names(names)
    rows = columns = tuple(one_line(short[name], 32) for name in names)
    if len(names) > _MOST_NAMED_ACROSS:
        columns = tuple(str(place + 1) for place in range(len(names)))
        rows = tuple(f"{name} ({place})" for name, place in zip(rows, columns, strict=True))
    draw_heatmap(plot, Heatmap("Correlations", "", "", rows, columns, found.r.round(2)), limit=1.0)
    plot.setAccessibleName("Heat map of correlations")
    plot.x_axis.in_full = plot.y_axis.in_full = names

    def describe(x: float, y: float) -> str:
        if not (0 <= (i := round(y)) < len(names) and 0 <= (j := round(x)) < len(names)):
            return ""
        value = "r is undefined" if np.isnan(found.r[i, j]) else f"r = {found.r[i, j]:z.3f}"
        return f"{names[i]}\n{names[j]}\n{value} on {count(int(found.rows[i, j]), 'row')}"

    plot.hover_anywhere(describe)


def _picked_points(
    plot: Plot, marks: PointMarks, codes: Ints, colours: Sequence[QColor], others: Any
) -> Highlighter:
    drawn: list[Any] = []

    def highlight(picked: Mask) -> None:
        rows = np.flatnonzero(picked)
        while drawn:
            plot.item.removeItem(drawn.pop())
        others.setOpacity(_FADED if len(rows) else 1.0)
        if len(rows):
            drawn.append(points(marks.x[rows], marks.y[rows], codes[rows], colours, outlined=True))
            plot.item.addItem(drawn[0], ignoreBounds=True)

    return highlight


def _add_key(plot: Plot, groups: Groups, mark: Mark) -> None:
    if groups.title:
        plot.legend.add_heading(groups.title)
        for name, colour in zip(groups.names, group_colours(groups), strict=True):
            plot.legend.add(name, colour, mark)


def _add_scale(plot: Plot, scale: ColourScale) -> None:
    plot.legend.add_heading(scale.column.name)
    shares = np.linspace(1, 0, _SCALE_STEPS) if scale.low < scale.high else np.zeros(1)
    values = scale.low + shares * (scale.high - scale.low)
    if scale.column.kind is Kind.DATETIME and scale.high - scale.low >= _SCALE_STEPS:
        values = np.floor(values)
    signs = {0.0: "≤ " * scale.trimmed[0], 1.0: "≥ " * scale.trimmed[1]}
    for share, value, colour in zip(shares, values, theme.ramp(shares).tolist(), strict=True):
        plot.legend.add(signs.get(share, "") + spoken(scale.column, value), QColor(*colour), "block")
    if scale.has_missing:
        plot.legend.add("(missing)", QColor(theme.current().muted), "block")
