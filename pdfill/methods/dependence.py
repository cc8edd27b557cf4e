"""The matrix of distance correlations between a table's columns."""

import numpy as np

from ..kernels.dcor import distance_correlations
from ..kernels.jit import Array
from ..table.arrays import Table

# The cost is the square of rows times columns, so wide tables take a smaller sample.
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 64_000
LEAST_SAMPLE_ROWS = 128


def dependence(table: Table, seed: int, most_rows: int = SAMPLE_ROWS) -> Array:
    """On the complete rows if they are at least half, else on each pair's shared rows."""
    complete = np.flatnonzero(~np.isnan(table.values).any(0))
    rows = complete if 2 * len(complete) >= table.n_rows else np.arange(table.n_rows)
    size = min(most_rows, max(LEAST_SAMPLE_ROWS, SAMPLE_CELLS // len(table.values)))
    if len(rows) > size:
        rows = np.random.default_rng(seed).choice(rows, size, replace=False)
    scale = np.where(table.nominal, 1, table.scale)
    values = (table.values[:, rows] - table.low[:, None]) * scale[:, None]
    return distance_correlations(values, table.nominal)
