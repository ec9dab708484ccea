"""Synthetic points. Each shape fits the square from -1 to 1 before its noise is added."""

from dataclasses import KW_ONLY
from string import ascii_uppercase
from typing import ClassVar

import numpy as np

from lionworkbench.core.parameters import integer, real
from lionworkbench.core.spec import Spec
from lionworkbench.lab.points import MOST_CLASSES, MOST_POINTS, Points, drawn_lots, span_round
from lionworkbench.numerics.arrays import Floats, Ints

Shape = tuple[Floats, Floats, Ints]


class Generator(Spec):
    family: ClassVar[str] = "generator"

    points: int = integer(200, low=4, high=MOST_POINTS, log=True, help="How many points there are.")
    noise: float = real(0.1, low=0.0, high=2.0, help="The standard deviation of the scatter.")
    _: KW_ONLY
    stretch: float = real(
        1.0, low=1e-6, high=1e6, log=True, help="Multiplies y, as a change of its unit would."
    )
    seed: int = integer(0, low=0, help="Another seed draws other points.")

    def generate(self) -> Points:
        rng = np.random.default_rng(self.seed)
        x, y, codes = self._shape(rng)
        classes = tuple(ascii_uppercase[: codes.max() + 1]) if codes.any() else ()
        x = np.round(x + self.noise * rng.normal(size=len(x)) * bool(classes), 4)
        y = np.round(y + self.noise * rng.normal(size=len(y)), 4) * self.stretch
        spans = span_round(np.append(x, (-1, 1))), span_round(np.append(y, (-self.stretch, self.stretch)))
        sigma = None if classes else self.noise * self.stretch or None
        return Points(x, y, codes, drawn_lots(codes, rng), *spans, classes, sigma=sigma)

    def _shape(self, rng: np.random.Generator) -> Shape:
        """The codes are all 0 where y is a number to predict."""
        raise NotImplementedError

    def _dealt(self, classes: int = 2) -> Ints:
        return np.arange(self.points) % classes


class Blobs(Generator, id="blobs"):
    """A round cloud for each class."""

    classes: int = integer(2, low=2, high=MOST_CLASSES, help="How many clouds there are.")

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes = self._dealt(self.classes)
        centres = -0.55 * np.exp(1j * (0.7 + 2 * np.pi * codes / self.classes))
        x, y = 0.15 * rng.normal(size=(2, self.points))
        return centres.real + x, centres.imag + y, codes


class Moons(Generator, id="moons"):
    """Two half circles that hook into each other."""

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes, angles = self._dealt(), rng.uniform(0, np.pi, self.points)
        side = 1 - 2 * codes
        return side * (np.cos(angles) - 0.5) / 1.5, side * (np.sin(angles) - 0.25), codes


class Circles(Generator, id="circles"):
    """One class in a ring round the other."""

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes, angles = self._dealt(), rng.uniform(0, 2 * np.pi, self.points)
        radii = np.where(codes, 0.35, 0.85)
        return radii * np.cos(angles), radii * np.sin(angles), codes


class Xor(Generator, id="xor", title="XOR"):
    """Opposite quarters share a class, so neither feature says anything alone."""

    def _shape(self, rng: np.random.Generator) -> Shape:
        quarters = self._dealt(4)
        x, y = rng.uniform(0.08, 1, (2, self.points))
        return x * (1 - 2 * (quarters // 2)), y * (1 - 2 * (quarters % 2)), (quarters // 2 + quarters) % 2


class Spirals(Generator, id="spirals"):
    """Two arms that wind round each other."""

    noise: float = real(0.03, low=0.0, high=2.0, help="The standard deviation of the scatter.")

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes, radii = self._dealt(), np.sqrt(rng.uniform(0.01, 1, self.points))
        angles = 3 * np.pi * radii + np.pi * codes
        return radii * np.cos(angles), radii * np.sin(angles), codes


class Diagonal(Generator, id="diagonal", title="Diagonal boundary"):
    """A square that the line y = x divides."""

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes, (low, high) = self._dealt(), np.sort(rng.uniform(-1, 1, (2, self.points)), axis=0)
        return np.where(codes, low, high), np.where(codes, high, low), codes


class Bowl(Generator, id="bowl"):
    """One class lies inside a parabola, so x matters, but not in a straight line."""

    def _shape(self, rng: np.random.Generator) -> Shape:
        x, y = rng.uniform(-1, 1, (2, self.points))
        x[:2], y[:2] = 0.0, (-0.9, 0.5)
        return x, y, (y > 2.2 * x * x - 0.6).astype(np.int64)


class Imbalanced(Generator, id="imbalanced", title="Imbalanced pair"):
    """A common class, and a rare one that overlaps it."""

    rare: float = real(0.08, above=0.0, high=0.5, help="The rare class's share of the points.")

    def _shape(self, rng: np.random.Generator) -> Shape:
        codes = (np.arange(self.points) < max(1, round(self.rare * self.points))).astype(np.int64)
        x, y = 0.3 * rng.normal(size=(2, self.points)) + 0.33 * codes - 0.1
        return x, y, codes


class NoisyCurve(Generator, id="noisy_curve"):
    """A number to predict: a slope with a wave on it."""

    wave: float = real(0.6, low=0.0, high=2.0, help="The height of the wave; 0 leaves a straight line.")

    def _shape(self, rng: np.random.Generator) -> Shape:
        x = (np.arange(self.points) + rng.random(self.points)) * 2 / self.points - 1
        return x, 0.6 * x + self.wave * np.sin(4 * x), np.zeros(self.points, np.int64)
