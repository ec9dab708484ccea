"""What is drawn over a model's regions to show its idea, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lionworkbench.lab.points import Points
from lionworkbench.numerics.arrays import Floats, Ints

Look = Literal["strong", "plain", "faint", "alert"]


@dataclass(frozen=True)
class Strokes:
    segments: Floats
    """Segments by two ends by (x, y)."""
    look: Look = "plain"
    class_code: int | None = None


@dataclass(frozen=True)
class Marks:
    caption: str = ""
    strokes: tuple[Strokes, ...] = ()
    ringed: Ints | None = None
    """Positions among the scene's points."""
    weights: Floats | None = None
    """For each point, its area beside the usual one."""
    band: tuple[Floats, Floats, Floats] | None = None
    """x, and the low and the high edge."""
    label: tuple[float, float, str] | None = None
    probe: tuple[float, float] | None = None
    """Set where the marks depend on the pointer's place."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    """For a lesson's formulas."""


def centres(span: tuple[float, float], cells: int) -> Floats:
    return span[0] + (np.arange(cells) + 0.5) * (span[1] - span[0]) / cells


def mesh(points: Points, nodes: int) -> tuple[Floats, Floats]:
    """The x and the y of a grid that reaches the picture's edges, rows by columns."""
    x, y = np.meshgrid(np.linspace(*points.x_span, nodes), np.linspace(*points.y_span, nodes))
    return x, y


def between(x0: Floats | float, y0: Floats | float, x1: Floats, y1: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(x0, y0, x1, y1), axis=-1).reshape(-1, 2, 2)


def polyline(x: Floats, y: Floats) -> Floats:
    """Along the last axis."""
    return between(x[..., :-1], y[..., :-1], x[..., 1:], y[..., 1:])


def ellipse(centre: Floats, half_axes: Floats) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 73)
    return polyline(centre[0] + half_axes[0] * np.cos(angles), centre[1] + half_axes[1] * np.sin(angles))


def contour(x: Floats, y: Floats, values: Floats, level: float = 0.0) -> Floats:
    """Where values on a mesh cross a level, by marching squares."""
    nodes = np.stack([x, y, values.reshape(x.shape) - level], axis=-1)
    above = nodes[..., 2] > 0
    corner = above[:-1, :-1]
    i, j = np.nonzero((corner != above[:-1, 1:]) | (corner != above[1:, 1:]) | (corner != above[1:, :-1]))
    starts = nodes[i[:, None] + (0, 0, 1, 1), j[:, None] + (0, 1, 1, 0)]
    ends = np.roll(starts, -1, axis=1)
    # A cell has two crossed edges or four, so the crossings pair up in order.
    crossed = (starts[..., 2] > 0) != (ends[..., 2] > 0)
    starts, ends = starts[crossed], ends[crossed]
    shares = starts[:, 2:] / (starts[:, 2:] - ends[:, 2:])
    return (starts + shares * (ends - starts))[:, :2].reshape(-1, 2, 2)


def springs(x: Floats, y: Floats, ends: Floats, width: float) -> Floats:
    """Zigzags from each (x, y) to (x, end)."""
    sways = np.array([0, 0, 1, -1, 1, -1, 1, -1, 0, 0])
    shares = np.array([0, 2, 3, 5, 7, 9, 11, 13, 14, 16]) / 16
    return polyline(x[:, None] + width * sways, y[:, None] + (ends - y)[:, None] * shares)
