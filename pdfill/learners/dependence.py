"""The matrix of distance correlations between a table's columns."""

import numpy as np

from ..arrays import Array
from ..kernels.dcor import distance_correlations
from ..table import Table

# The cost is the square of rows times columns, so wide tables take a smaller sample.
MAX_SAMPLE_ROWS = 1000
MAX_SAMPLE_CELLS = 64_000
MIN_SAMPLE_ROWS = 128


def dependence(table: Table, seed: int) -> Array:
    """The distance correlation of every pair of columns, as a matrix.

    It is measured on the complete rows if they are at least half of the table, and otherwise on
    the rows where both columns are observed.
    """
    complete = np.flatnonzero(~np.isnan(table.values).any(0))
    rows = complete if 2 * len(complete) >= table.n_rows else np.arange(table.n_rows)
    size = min(MAX_SAMPLE_ROWS, max(MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS // table.n_columns))
    if len(rows) > size:
        rows = np.random.default_rng(seed).choice(rows, size, replace=False)
    scale = np.where(table.nominal, 1, table.scale)
    values = (table.values[:, rows] - table.low[:, None]) * scale[:, None]
    return distance_correlations(values, table.nominal)
