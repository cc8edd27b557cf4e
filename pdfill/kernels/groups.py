"""Column statistics, group by group, that pass over gaps."""

import numpy as np

from .jit import Array, kernel


@kernel
def _ranges(values: Array, rows: Array, groups: Array, ranges: Array) -> None:
    for column in range(len(values)):
        for i in range(len(rows)):
            value, group = values[column, rows[i]], groups[i]
            low, high = ranges[group, 0, column], ranges[group, 1, column]
            ranges[group, 0, column] = value if value < low else low
            ranges[group, 1, column] = value if value > high else high


def group_ranges(values: Array, rows: Array, groups: Array, n_groups: int) -> Array:
    """`[group, least or greatest, column]` over `rows`; NaN where a group has no value."""
    ranges = np.empty((n_groups, 2, len(values)))
    ranges[:, 0], ranges[:, 1] = np.inf, -np.inf
    _ranges(values, rows.astype(np.int32), groups.astype(np.int32), ranges)
    ranges[np.isinf(ranges)] = np.nan
    return ranges


@kernel
def _moments(values: Array, low: Array, groups: Array, sums: Array) -> None:
    for column in range(len(values)):
        by_group = sums[column]
        for row in range(len(groups)):
            value, group = values[column, row] - low[column], groups[row]
            if group >= 0:
                by_group[group, 0] += value == value
                by_group[group, 1] += value if value == value else 0.0
        for group in range(len(by_group)):
            by_group[group, 1] /= max(by_group[group, 0], 1.0)
        for row in range(len(groups)):
            group = groups[row]
            if group >= 0:
                deviation = values[column, row] - low[column] - by_group[group, 1]
                by_group[group, 2] += deviation * deviation if deviation == deviation else 0.0


def group_deviations(values: Array, low: Array, groups: Array, n_groups: int) -> Array:
    """Standard deviations as `[group, column]`; 0 where a group has no value."""
    sums = np.zeros((len(values), n_groups, 3))
    _moments(values, low, groups, sums)
    return np.sqrt(sums[..., 2] / np.maximum(sums[..., 0], 1)).T
