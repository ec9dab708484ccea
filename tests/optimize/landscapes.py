"""Functions with known minima, and a simulated decision maker."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lionworkbench import Context
from lionworkbench.optimize.preferences import Opinions, Taste, next_candidates
from lionworkbench.optimize.space import Input, Space


@dataclass(frozen=True)
class Problem:
    name: str
    cost: Callable
    bounds: dict
    minimum: float


def _branin(point):
    x, y = point["x"], point["y"]
    valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def _hartmann(steepness, centres, minimum):
    names = [f"x{j + 1}" for j in range(len(centres[0]))]

    def cost(point):
        offsets = np.array([point[name] for name in names]) - np.array(centres) / 1e4
        return -float(np.array([1, 1.2, 3, 3.2]) @ np.exp(-(np.array(steepness) * offsets**2).sum(axis=1)))

    return Problem(f"Hartmann-{len(names)}", cost, dict.fromkeys(names, (0, 1)), minimum)


BRANIN = Problem("Branin", _branin, {"x": (-5, 10), "y": (0, 15)}, 5 / (4 * np.pi))
HARTMANN_3 = _hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
    -3.86277979,
)
HARTMANN_6 = _hartmann(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
    -3.32236801,
)


def in_odd_units(problem):
    """The same problem with inputs in units from a millionth to a million."""
    units = dict(zip(problem.bounds, np.logspace(-6, 6, len(problem.bounds)), strict=True))
    return Problem(
        f"{problem.name}, units 1e-6 to 1e6",
        lambda point: problem.cost({name: value / units[name] for name, value in point.items()}),
        {name: (low * units[name], high * units[name]) for name, (low, high) in problem.bounds.items()},
        problem.minimum,
    )


def chosen_by_simulation(width, choices, seed):
    """How far from a hidden ideal a decision maker ends with proposed pairs, and with random challengers.

    They prefer the point nearer the ideal, and misjudge each distance by a normal error of 0.02.
    """
    rng, space = np.random.default_rng(seed), Space(tuple(Input(f"x{j}") for j in range(width)))
    ideal = rng.uniform(0.1, 0.9, width)

    def in_order(pair):
        return sorted(pair, key=lambda point: np.linalg.norm(point - ideal) + 0.02 * rng.normal())

    opinions, kept = Opinions.of(space), rng.random(width)
    pairs = []
    for done in range(choices):
        pairs.append(in_order(next_candidates(opinions, Context(seed).child(done))))
        opinions = Opinions.of(space, choices=pairs)
        kept = in_order([kept, rng.random(width)])[0]
    favourite = Taste.fit(opinions, Context(seed)).favourite
    return float(np.linalg.norm(favourite - ideal)), float(np.linalg.norm(kept - ideal))
