"""Residuals as a group's level, plus a drift that fades with time, plus noise of variance 1.

Rows come sorted by group and time. `shape` holds the variances of the level and the drift, and
the time in which the drift fades to 1/e. An infinite time is one that is not known.
"""

import numpy as np

from ..arrays import Array
from .jit import inlined, kernel

State = tuple[float, float, float, float, float]  # two means, and their covariance's three parts


@inlined
def _memory(earlier: float, later: float, shape: Array) -> float:
    """The share of the drift that is left after some time."""
    return np.exp((earlier - later) / shape[2]) if later < np.inf and shape[1] > 0 else 0.0


@inlined
def _advanced(state: State, memory: float, shape: Array) -> State:
    level, drift, of_level, of_both, of_drift = state
    of_drift = shape[1] + memory**2 * (of_drift - shape[1])
    return level, memory * drift, of_level, memory * of_both, of_drift


@inlined
def _gains(state: State) -> tuple[float, float, float]:
    """Kalman's gains for the level and the drift, and the variance of the next residual."""
    _, _, of_level, of_both, of_drift = state
    variance = max(of_level + 2 * of_both + of_drift, 0.0) + 1
    return (of_level + of_both) / variance, (of_both + of_drift) / variance, variance


@inlined
def _updated(state: State, residual: float) -> State:
    level, drift, of_level, of_both, of_drift = state
    to_level, to_drift, variance = _gains(state)
    surprise = residual - level - drift
    return (
        level + to_level * surprise,
        drift + to_drift * surprise,
        of_level - to_level * to_level * variance,
        of_both - to_level * to_drift * variance,
        of_drift - to_drift * to_drift * variance,
    )


@kernel
def whiten(groups: Array, times: Array, shape: Array, gains: Array, block: Array) -> float:
    """Make each row of `block` uncorrelated along its length, and give the log determinant."""
    state, log_determinant = (0.0, 0.0, shape[0], 0.0, shape[1]), 0.0
    for i in range(len(groups)):
        is_first = i == 0 or groups[i] != groups[i - 1]
        memory = 0.0 if is_first else _memory(times[i - 1], times[i], shape)
        state = _advanced((0.0, 0.0, shape[0], 0.0, 0.0) if is_first else state, memory, shape)
        to_level, to_drift, variance = _gains(state)
        gains[i, 0], gains[i, 1] = not is_first, memory
        gains[i, 2], gains[i, 3], gains[i, 4] = to_level, to_drift, 1 / np.sqrt(variance)
        log_determinant += np.log(variance)
        state = _updated(state, 0.0)
    for series in block:
        level = drift = 0.0
        for i in range(len(groups)):
            level, drift = level * gains[i, 0], drift * gains[i, 1]
            surprise = series[i] - level - drift
            level, drift = level + gains[i, 2] * surprise, drift + gains[i, 3] * surprise
            series[i] = surprise * gains[i, 4]
    return log_determinant


@kernel
def look_ahead(groups: Array, times: Array, shape: Array, residuals: Array, ahead: Array) -> None:
    """For each row, what the later residuals of its group say, in information form."""
    known, known_time = (0.0, 0.0, 0.0, 0.0, 0.0), np.inf
    for i in range(len(groups) - 1, -1, -1):
        if i + 1 < len(groups) and groups[i] != groups[i + 1]:
            known, known_time = (0.0, 0.0, 0.0, 0.0, 0.0), np.inf
        level, drift, on_level, on_both, on_drift = known
        memory = _memory(times[i], known_time, shape)
        fresh = shape[1] * (1 - memory**2)
        kept = 1 / (1 + fresh * on_drift)
        level -= fresh * kept * on_both * drift
        on_level -= fresh * kept * on_both**2
        drift, on_both = memory * kept * drift, memory * kept * on_both
        on_drift *= memory**2 * kept
        ahead[i, 0], ahead[i, 1] = level, drift
        ahead[i, 2], ahead[i, 3], ahead[i, 4] = on_level, on_both, on_drift
        if residuals[i] == residuals[i]:
            level, drift, known_time = level + residuals[i], drift + residuals[i], times[i]
            known = (level, drift, on_level + 1, on_both + 1, on_drift + 1)


@kernel
def expect_in_turn(
    groups: Array,
    times: Array,
    shape: Array,
    residuals: Array,
    ahead: Array,
    shocks: Array,
    expected: Array,
) -> None:
    """Write the mean and the deviation of each row's residual, given all the others.

    A row with no residual but a shock takes its mean plus so many deviations, and the rows after
    it count that as known. So the draws of a run hang together.
    """
    known, known_time = (0.0, 0.0, shape[0], 0.0, shape[1]), -np.inf
    for i in range(len(groups)):
        if i > 0 and groups[i] != groups[i - 1]:
            known, known_time = (0.0, 0.0, shape[0], 0.0, shape[1]), -np.inf
        state = _advanced(known, _memory(known_time, times[i], shape), shape)
        level, drift, of_level, of_both, of_drift = state
        on_level, on_both, on_drift = ahead[i, 2], ahead[i, 3], ahead[i, 4]
        # The sum of the level and the drift has the weights 1'(I + covariance @ information)^-1.
        a, b = 1 + of_level * on_level + of_both * on_both, of_level * on_both + of_both * on_drift
        c, d = of_both * on_level + of_drift * on_both, 1 + of_both * on_both + of_drift * on_drift
        first, second = (d - c) / (a * d - b * c), (a - b) / (a * d - b * c)
        mean = first * (level + of_level * ahead[i, 0] + of_both * ahead[i, 1])
        mean += second * (drift + of_both * ahead[i, 0] + of_drift * ahead[i, 1])
        variance = first * (of_level + of_both) + second * (of_both + of_drift)
        expected[0, i], expected[1, i] = mean, np.sqrt(1 + max(variance, 0.0))
        residual = residuals[i]
        if residual != residual:
            residual = mean + expected[1, i] * shocks[i]
        if residual == residual:
            known, known_time = _updated(state, residual), times[i]
