"""Residuals as a group's own line, plus a drift that fades with time, plus noise of variance 1.

Rows come sorted by group and time. An infinite time is one that is not known. A state has a column
each for the line's level, its slope and the drift: their means in row 0, then their covariance.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .jit import helper, inlined, kernel

DRIFT = 2  # its place in a state
MAX_LEVER = 4.0


class Shape(NamedTuple):
    prior: Array  # the state of a group of which nothing is known
    fade_time: float  # in which the drift fades to 1/e
    mean_time: float
    time_spread: float


@inlined
def _memory(earlier: float, later: float, shape: Shape) -> float:
    """The share of the drift that is left after some time."""
    return np.exp((earlier - later) / shape.fade_time) if later < np.inf else 0.0


@inlined
def _loadings(time: float, shape: Shape) -> tuple[float, float, float]:
    """How much each part of the state adds to a residual."""
    lever = (time - shape.mean_time) / shape.time_spread if time < np.inf else 0.0
    return 1.0, min(max(lever, -MAX_LEVER), MAX_LEVER), 1.0


@inlined
def _dot(row: Array, weights: tuple[float, float, float]) -> float:
    return row[0] * weights[0] + row[1] * weights[1] + row[2] * weights[2]


@helper
def _faded(source: Array, memory: float, fresh: float, state: Array) -> None:
    """Copy a state with its drift scaled by `memory`, and `fresh` added to that one's variance."""
    for row in range(4):
        for part in range(3):
            state[row, part] = source[row, part]
        state[row, DRIFT] *= memory
    for part in range(3):
        state[1 + DRIFT, part] *= memory
    state[1 + DRIFT, DRIFT] += fresh


@inlined
def _fresh(memory: float, shape: Shape) -> float:
    return shape.prior[1 + DRIFT, DRIFT] * (1 - memory**2)


@helper
def _observe(
    state: Array, loadings: tuple[float, float, float], residual: float, gains: Array
) -> float:
    """Kalman's update. It writes the gains, and gives the variance that the residual had."""
    for part in range(3):
        gains[part] = _dot(state[1 + part], loadings)
    variance = 1 + max(_dot(gains, loadings), 0.0)
    surprise = residual - _dot(state[0], loadings)
    for part in range(3):
        gains[part] /= variance
        state[0, part] += gains[part] * surprise
    for part in range(3):
        for other in range(3):
            state[1 + part, other] -= gains[part] * gains[other] * variance
    return variance


@kernel
def whiten(
    groups: Array, times: Array, shape: Shape, state: Array, steps: Array, block: Array
) -> float:
    """Make each row of `block` uncorrelated along its length, and give the log determinant."""
    log_determinant = 0.0
    for i in range(len(groups)):
        is_first = i == 0 or groups[i] != groups[i - 1]
        memory = 0.0 if is_first else _memory(times[i - 1], times[i], shape)
        _faded(shape.prior if is_first else state, memory, _fresh(memory, shape), state)
        loadings = _loadings(times[i], shape)
        variance = _observe(state, loadings, 0.0, steps[i])
        steps[i, 3], steps[i, 4] = not is_first, memory
        steps[i, 5], steps[i, 6] = loadings[1], 1 / np.sqrt(variance)
        log_determinant += np.log(variance)
    for series in block:
        level = slope = drift = 0.0
        for i in range(len(groups)):
            step = steps[i]
            level, slope, drift = level * step[3], slope * step[3], drift * step[4]
            surprise = series[i] - level - slope * step[5] - drift
            level += step[0] * surprise
            slope += step[1] * surprise
            drift += step[2] * surprise
            series[i] = surprise * step[6]
    return log_determinant


@kernel
def look_ahead(groups: Array, times: Array, shape: Shape, residuals: Array, ahead: Array) -> None:
    """For each row, what the later residuals of its group say of its state, in information form.

    `ahead` comes with zeros, and has a spare last entry.
    """
    known, known_time = ahead[len(groups)], np.inf
    for i in range(len(groups) - 1, -1, -1):
        if i + 1 < len(groups) and groups[i] != groups[i + 1]:
            _faded(ahead[i], 0.0, 0.0, known)
            known_time = np.inf
        own, memory = ahead[i], _memory(times[i], known_time, shape)
        lost = _fresh(memory, shape) / (1 + _fresh(memory, shape) * known[1 + DRIFT, DRIFT])
        for row in range(4):
            for part in range(3):
                own[row, part] = (
                    known[row, part] - lost * known[row, DRIFT] * known[1 + DRIFT, part]
                )
        _faded(own, memory, 0.0, own)
        if residuals[i] == residuals[i]:
            loadings, known_time = _loadings(times[i], shape), times[i]
            for part in range(3):
                known[0, part] = own[0, part] + loadings[part] * residuals[i]
                for other in range(3):
                    known[1 + part, other] = own[1 + part, other] + loadings[part] * loadings[other]


@helper
def _combined(
    state: Array, ahead: Array, loadings: tuple[float, float, float], system: Array
) -> tuple[float, float]:
    """The mean and the variance of a residual without its noise, from the rows on both sides."""
    for a in range(3):
        for b in range(3):
            system[a, b] = (a == b) + _dot(ahead[1 + a], (state[1, b], state[2, b], state[3, b]))
    mean = variance = determinant = 0.0
    for part in range(3):  # Cramer's rule for the weights w in: system @ w = loadings
        b, c, weight = (part + 1) % 3, (part + 2) % 3, 0.0
        for a in range(3):
            below, last = system[(a + 1) % 3], system[(a + 2) % 3]
            cofactor = below[b] * last[c] - below[c] * last[b]
            weight += cofactor * loadings[a]
            determinant += cofactor * system[a, part] / 3
        pull = _dot(state[1 + part], (ahead[0, 0], ahead[0, 1], ahead[0, 2]))
        mean += weight * (state[0, part] + pull)
        variance += weight * _dot(state[1 + part], loadings)
    return mean / determinant, max(variance / determinant, 0.0)


@kernel
def expect_in_turn(
    groups: Array,
    times: Array,
    shape: Shape,
    residuals: Array,
    ahead: Array,
    shocks: Array,
    scratch: Array,
    expected: Array,
) -> None:
    """Write the mean and the deviation of each row's residual, given all the others.

    A row with no residual but a shock takes its mean plus so many deviations, and the rows after
    it count that as known. So the draws of a run hang together.
    """
    known, state, system, known_time = scratch[0], scratch[1], scratch[2], -np.inf
    for i in range(len(groups)):
        if i == 0 or groups[i] != groups[i - 1]:
            _faded(shape.prior, 1.0, 0.0, known)
            known_time = -np.inf
        memory, loadings = _memory(known_time, times[i], shape), _loadings(times[i], shape)
        _faded(known, memory, _fresh(memory, shape), state)
        mean, variance = _combined(state, ahead[i], loadings, system)
        expected[0, i], expected[1, i] = mean, np.sqrt(1 + variance)
        residual = residuals[i]
        if residual != residual:
            residual = mean + expected[1, i] * shocks[i]
        if residual == residual:
            _observe(state, loadings, residual, system[3])
            known, state, known_time = state, known, times[i]
