"""Curves that a method records while it learns."""

import numpy as np

from lionworkbench.core.record import Record
from lionworkbench.numerics.arrays import Floats


class Track(Record, id="track", eq=True):
    """What a curve measures. Tracks with the same quantity share a plot."""

    quantity: str
    against: str
    series: str = "training"
    log: bool = False


TRAINING_ENERGY = Track("energy", "epoch", "training")
VALIDATION_ENERGY = Track("energy", "epoch", "validation")


class Curve(Record, id="curve"):
    track: Track
    x: Floats
    y: Floats


class CurveLog:
    """Written by one worker, and safe to read from another thread meanwhile."""

    def __init__(self) -> None:
        self._points: dict[Track, list[tuple[float, float]]] = {}

    def add(self, track: Track, x: float, y: float) -> None:
        self._points.setdefault(track, []).append((x, y))

    def curves(self) -> tuple[Curve, ...]:
        copies = [(track, points.copy()) for track, points in self._points.copy().items()]
        return tuple(Curve(track, *np.array(points, float).T.copy()) for track, points in copies if points)
