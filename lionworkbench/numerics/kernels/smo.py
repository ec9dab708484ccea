"""Sequential minimal optimisation of the problem that `numerics.smo` states."""

from typing import Any

import numpy as np
from numba import float32, float64, int64, uint64

from lionworkbench.numerics.kernels.compiler import STOP_FLAG, helper, kernel, reads, stop_requested, writes

FEATURE_STEP = 4
"""Features are summed this many at a time, so their number is padded to a multiple of it."""

_BLOCK = 2048
_ROW_BITS = (1 << 24) - 1
_FLATTEST = 1e-12


@helper(forceinline=True, fastmath={"contract"})
def _decay(square: Any) -> Any:
    """e^-square in float32. Unlike the C library's, it vectorises."""
    f = np.float32
    x = -square if square < f(60) else f(-60)
    # Adding 1.5 * 2^23 rounds to a whole number, which is left in the lowest bits.
    shifted = x * f(1.442695041) + f(12582912)
    whole = shifted - f(12582912)
    r = x - whole * f(0.693359375) + whole * f(2.12194440e-4)
    tail = f(1 / 24) + r * (f(1 / 120) + r * (f(1 / 720) + r * f(1 / 5040)))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * tail)))
    return series * np.int32((f(shifted).view(np.int32) + 127) << 23).view(np.float32)


@helper(fastmath={"contract"})
def _compute_row(points: Any, degree: int, constant: float, i: int, cache: Any, slot: int) -> None:
    """exp(-|a - b|^2) for degree 0, and otherwise (a . b + constant)^degree."""
    width, size = points.shape
    for first in range(0, size, _BLOCK):
        start, end = uint64(first), uint64(min(size, first + _BLOCK))
        for t in range(start, end):
            cache[slot, t] = constant
        for j in range(0, width, FEATURE_STEP):
            a, b, c, d = points[j, i], points[j + 1, i], points[j + 2, i], points[j + 3, i]
            if degree == 0:
                for t in range(start, end):
                    p, q, r, s = (
                        points[j, t] - a,
                        points[j + 1, t] - b,
                        points[j + 2, t] - c,
                        points[j + 3, t] - d,
                    )
                    cache[slot, t] = cache[slot, t] + p * p + q * q + r * r + s * s
            else:
                for t in range(start, end):
                    p, q, r, s = points[j, t], points[j + 1, t], points[j + 2, t], points[j + 3, t]
                    cache[slot, t] = cache[slot, t] + p * a + q * b + r * c + s * d
        if degree == 0:
            for t in range(start, end):
                cache[slot, t] = _decay(cache[slot, t])
        elif degree > 1:
            for t in range(start, end):
                power = 1.0
                for _ in range(degree):
                    power *= cache[slot, t]
                cache[slot, t] = power


@helper()
def _fetch(points: Any, degree: int, constant: float, i: int, cache: Any, ledger: Any, now: int) -> int:
    """The slot that holds kernel row i, which takes the least recently used one if it has none.

    The ledger's rows are each point's slot, each slot's point, and each slot's last use.
    """
    slot = ledger[0, i]
    if slot < 0:
        oldest = np.int64(2**62)
        for candidate in range(len(cache)):
            oldest = min(oldest, (ledger[2, candidate] << 24) | candidate)
        slot = oldest & _ROW_BITS
        if ledger[1, slot] >= 0:
            ledger[0, ledger[1, slot]] = -1
        ledger[0, i], ledger[1, slot] = slot, i
        _compute_row(points, degree, constant, i, cache, slot)
    ledger[2, slot] = now
    return slot


@helper(forceinline=True)
def _tagged(value: float, row: int) -> Any:
    """An integer that sorts as `value` does and ends in its row, for an argmax that vectorises."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & (2**63 - 1))) & ~_ROW_BITS) | row


@helper(forceinline=True)
def _set_tolls(tolls: Any, t: int, beta: float, low: float, high: float, epsilon: float) -> None:
    """What the epsilon term and the bounds add to the residual, for raising beta and for lowering it."""
    tolls[0, t] = -np.inf if beta >= high else (epsilon if beta < 0 else -epsilon)
    tolls[1, t] = np.inf if beta <= low else (-epsilon if beta > 0 else epsilon)


_MATRIX = (reads(float32, 2), int64, float32, reads(float32), writes(float32, 2), writes(int64, 2))
_PROBLEM = (reads(float64), reads(float64), float64, writes(float64), writes(float64), writes(float32, 2))


@kernel(*_MATRIX, *_PROBLEM, float64, int64, int64, STOP_FLAG)
def take_steps(
    points: Any,
    degree: int,
    constant: float,
    diagonal: Any,
    cache: Any,
    ledger: Any,
    low: Any,
    high: Any,
    epsilon: float,
    beta: Any,
    residual: Any,
    tolls: Any,
    tolerance: float,
    first_step: int,
    last_step: int,
    stop: Any,
) -> int:
    """Steps until no pair violates optimality by `tolerance`. Returns the number of the next step."""
    size = len(beta)
    best = np.int64(-(2**63))
    for t in range(size):
        _set_tolls(tolls, t, beta[t], low[t], high[t], epsilon)
        best = max(best, _tagged(residual[t] + tolls[0, t], t))
    for step in range(first_step, last_step):
        if stop_requested(stop):
            return step
        # i gains most from rising; j is the partner that gains most to second order (Fan, Chen and Lin).
        i = best & _ROW_BITS
        top, own = residual[i] + tolls[0, i], diagonal[i]
        row_i = _fetch(points, degree, constant, i, cache, ledger, 2 * step)
        best, widest = np.int64(0), np.int32(0)
        for t in range(size):
            slope = np.float32(top - residual[t]) - tolls[1, t]
            slope = slope if slope > np.float32(0) else np.float32(0)
            curve = own + diagonal[t] - np.float32(2) * cache[row_i, t]
            curve = curve if curve > np.float32(_FLATTEST) else np.float32(_FLATTEST)
            best = max(best, (np.int64(np.float32(slope * slope / curve).view(np.int32)) << 24) | t)
            widest = max(widest, np.float32(slope).view(np.int32))
        if np.int32(widest).view(np.float32) < tolerance:
            return step
        j = best & _ROW_BITS
        row_j = _fetch(points, degree, constant, j, cache, ledger, 2 * step + 1)

        # A move stops at 0, where the slope of epsilon |beta| changes.
        ceiling, floor = (0.0 if beta[i] < 0 else high[i]), (0.0 if beta[j] > 0 else low[j])
        room_i, room_j = ceiling - beta[i], beta[j] - floor
        bend = max(np.float64(cache[row_i, i]) + cache[row_j, j] - 2.0 * cache[row_i, j], _FLATTEST)
        move = min((top - residual[j] - tolls[1, j]) / bend, room_i, room_j)
        beta[i] = ceiling if move == room_i else beta[i] + move
        beta[j] = floor if move == room_j else beta[j] - move
        _set_tolls(tolls, i, beta[i], low[i], high[i], epsilon)
        _set_tolls(tolls, j, beta[j], low[j], high[j], epsilon)
        best = np.int64(-(2**63))
        for t in range(size):
            residual[t] -= move * (np.float64(cache[row_i, t]) - np.float64(cache[row_j, t]))
            best = max(best, _tagged(residual[t] + tolls[0, t], t))
    return last_step
