"""Tells far outliers from the usual values of a rare group, such as whales among mice."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from .column import EncodedColumn
from .possible import ascending_sample, learn_possible_values

MIN_ROWS = 2
MIN_SHARE = 0.8  # of the outliers that are in the group, and of its cells that are outliers
MAX_RANGES_APART = 1e4  # a value that is farther still is a no-data value of one source


def admit_rare_groups(columns: Sequence[EncodedColumn], values: Array) -> None:
    """Count a column's far values as usual ones, if one level of another column has them."""
    for column, cells in zip(columns, values, strict=False):
        possible = column.possible
        if not possible.has_outliers:
            continue
        rows, observed = np.flatnonzero(possible.is_outlier(cells)), ~np.isnan(cells)
        farthest = np.abs(cells[rows] - possible.low).max() / (possible.high - possible.low)
        groups = (codes for other, codes in zip(columns, values, strict=False) if other.has_levels)
        if farthest < MAX_RANGES_APART and any(_has_them(g, rows, observed) for g in groups):
            column.possible = learn_possible_values(
                column.codec,
                cells,
                ascending_sample(cells),
                listed=column.constraints.listed,
                continuous=column.continuous,
                all_count=True,
            )


def _has_them(codes: Array, rows: Array, observed: Array) -> bool:
    levels, counts = np.unique(codes[rows], return_counts=True)
    if counts.max() < max(MIN_ROWS, MIN_SHARE * len(rows)):
        return False
    n_in_level = np.count_nonzero(observed & (codes == levels[counts.argmax()]))
    return bool(0 < MIN_SHARE * n_in_level <= counts.max())
