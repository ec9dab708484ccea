"""A model's answers over two features, with the rows on top."""

import numpy as np
from PySide6.QtCore import QRectF

from lionworkbench.core.wording import number
from lionworkbench.evaluation.surfaces import DecisionGrid
from lionworkbench.explore.cloud import jitter
from lionworkbench.render import theme
from lionworkbench.render.charts import draw_image
from lionworkbench.render.plot import Plot
from lionworkbench.render.points import class_shades, points, shades

_FAINTEST, _STRONGEST = 28, 105


def draw_regions(plot: Plot, grid: DecisionGrid) -> None:
    plot.reset(grid.x.column.name, grid.y.column.name)
    plot.use_columns(grid.x.column, grid.y.column)
    plot.show_grid(False, False)
    if grid.classes:
        codes, colours = class_shades(grid.point_truth, grid.target)
        pixels = _class_pixels(grid)
        plot.legend.add_heading(grid.target.name)
        for name, colour in zip(grid.classes, colours, strict=False):
            plot.legend.add(name, colour, "dot")
    else:
        known = grid.point_truth if len(grid.point_truth) else grid.estimates
        low, high = float(known.min()), float(known.max())
        codes, colours = shades(grid.point_truth, low, high)
        colour_part = theme.ramp((grid.estimates - low) / ((high - low) or 1.0))
        pixels = np.dstack([colour_part, np.full(grid.estimates.shape, 170, np.uint8)])
        plot.legend.add_scale(grid.target.name, low, high)
    draw_image(
        plot, pixels, QRectF(grid.x.low, grid.y.low, grid.x.high - grid.x.low, grid.y.high - grid.y.low)
    )
    # A category's rows are spread over its band, since they would all fall on one line.
    x, y = (
        values + jitter(grid.point_ids, np.random.default_rng(side)) if axis.column.has_levels else values
        for side, (axis, values) in enumerate(((grid.x, grid.point_x), (grid.y, grid.point_y)))
    )
    plot.add(points(x, y, codes, colours, outlined=True))
    plot.set_extent((grid.x.low, grid.x.high), (grid.y.low, grid.y.high))
    plot.hover_points(
        x, y, lambda i: f"Row {grid.point_ids[i] + 1:,}: {grid.target.label(grid.point_truth[i])}"
    )
    plot.hover_anywhere(lambda x, y: f"{_answer_at(grid, x, y)}\n{plot.position_text(x, y)}")


def _class_pixels(grid: DecisionGrid) -> np.ndarray:
    """Stronger where the model is surer, and blank where it abstains."""
    codes, colours = class_shades(grid.estimates, grid.target)
    chance = 1 / len(grid.classes)
    sureness = (
        0.7 if grid.confidence is None else np.clip((grid.confidence - chance) / ((1 - chance) or 1), 0, 1)
    )
    alpha = np.where(np.isnan(grid.estimates), 0, _FAINTEST + (_STRONGEST - _FAINTEST) * sureness)
    return np.dstack([np.array([theme.rgb(colour) for colour in colours])[codes], alpha]).astype(np.uint8)


def _answer_at(grid: DecisionGrid, x: float, y: float) -> str:
    cell = np.abs(grid.y.centres - y).argmin(), np.abs(grid.x.centres - x).argmin()
    if not grid.classes:
        return f"Predicts {number(grid.estimates[cell])}"
    sureness = "" if grid.confidence is None else f" ({grid.confidence[cell]:.0%})"
    return (
        "No answer"
        if np.isnan(grid.estimates[cell])
        else f"Predicts {grid.target.label(grid.estimates[cell])}{sureness}"
    )
