import numpy as np
import pytest

from lionworkbench import Context
from lionworkbench.lab.gold import HOLES, Dig, survey


def drilled(places, field=1):
    dig = Dig(field)
    for place in places:
        dig = dig.drilled(*place)
    return survey(dig, Context())


def test_the_map_is_sure_beside_a_hole_and_sharpens_with_more():
    grid = [(east, north) for east in (12, 37, 62, 87) for north in (10, 30, 50, 70, 90)]
    few, many = drilled(grid[::7]), drilled(grid)
    std = few.belief.std
    assert std[9, 10] < 0.15 * std[-1, 0]
    assert many.numbers["map_error"] < few.numbers["map_error"] / 2
    assert many.belief.std.mean() < std.mean()


def test_the_optimiser_usually_beats_random_holes_but_can_settle_for_less():
    shares, wins = [], []
    for field in range(1, 9):
        found = drilled([], field)
        places = np.random.default_rng(field).uniform(0, 100, (50, HOLES, 2))
        wins += [found.rival.results.max() > found.dig.grades(each).max() for each in places]
        shares.append(found.rival.results.max() / found.truth.expected.max())
    assert np.mean(wins) > 0.6 and np.median(shares) > 0.95 and min(shares) < 0.8


def test_the_advice_is_the_peak_of_the_expected_improvement():
    found = drilled([(20, 20), (80, 25), (50, 50), (25, 80), (75, 75)])
    north, east = np.unravel_index(found.belief.improvement.argmax(), found.belief.improvement.shape)
    assert found.advice == pytest.approx(
        (found.belief.across.values[east], found.belief.up.values[north]), abs=2
    )


def test_the_race_is_hole_for_hole_and_the_answer_waits_for_the_end():
    found = drilled([(10, 10), (10.2, 9.9), (500, -3)])
    assert found.dig.holes == ((10, 10), (100, 0)) and "richest" not in found.numbers
    assert found.race().series[1].y[-1] == found.rival.results[:2].max()
    over = drilled([(east, 50) for east in range(30)])
    assert len(over.dig.holes) == HOLES and over.numbers["richest"] >= 9


def test_the_gain_in_the_text_is_the_mean_excess_over_the_best():
    found = drilled([(20, 20), (80, 25), (50, 50), (25, 80), (75, 75)]).numbers
    grades = np.random.default_rng(0).normal(found["m"], found["s"], 400_000)
    assert found["gain"] == pytest.approx(np.maximum(grades - found["yours"], 0).mean(), rel=0.02)
