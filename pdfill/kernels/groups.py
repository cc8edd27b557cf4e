"""Column statistics, group by group, that pass over gaps.

Columns are the inner loop, so that no sum waits for the one before it.
"""

import numpy as np

from ..arrays import Array
from .jit import kernel


@kernel
def _ranges(values: Array, rows: Array, groups: Array, ranges: Array) -> None:
    for i in range(len(rows)):
        lows, highs, row = ranges[groups[i], 0], ranges[groups[i], 1], np.uint32(rows[i])
        for column in range(len(values)):
            value = values[column, row]
            lows[column] = value if value < lows[column] else lows[column]
            highs[column] = value if value > highs[column] else highs[column]


def group_ranges(values: Array, rows: Array, groups: Array, n_groups: int) -> Array:
    """`[group, least or greatest, column]` over `rows`; NaN where a group has no value."""
    ranges = np.empty((n_groups, 2, len(values)))
    ranges[:, 0], ranges[:, 1] = np.inf, -np.inf
    _ranges(values, rows.astype(np.int32), groups.astype(np.int32), ranges)
    ranges[np.isinf(ranges)] = np.nan
    return ranges


@kernel
def _add_powers(values: Array, centres: Array, groups: Array, sums: Array) -> None:
    for row in range(len(groups)):
        if groups[row] >= 0:
            centre, own = centres[groups[row]], sums[groups[row]]
            for column in range(len(values)):
                offset = values[column, row] - centre[column]
                known = offset == offset
                offset = offset if known else 0.0
                own[0, column] += known
                own[1, column] += offset
                own[2, column] += offset * offset


def group_deviations(values: Array, low: Array, groups: Array, n_groups: int) -> Array:
    """Standard deviations as `[group, column]`; 0 where a group has no value."""
    centres = np.tile(low, (n_groups, 1))
    for _ in range(2):  # the second pass is about the means, and so loses no digits
        sums = np.zeros((n_groups, 3, len(values)))
        _add_powers(values, centres, groups, sums)
        counts = np.maximum(sums[:, 0], 1)
        centres = centres + sums[:, 1] / counts
    return np.sqrt(sums[:, 2] / counts)
