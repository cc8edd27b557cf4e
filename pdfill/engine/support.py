"""Finds the gaps that nothing in their row can inform, as after stacking unrelated files."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, scattered
from ..table import Table

GLANCE_ROWS = 256
CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Support:
    """Which columns can inform each feature: those that vary, and were observed together with it.

    A feature that was observed together with every column is not listed.
    """

    columns: dict[int, Array]

    @classmethod
    def of(cls, table: Table) -> "Support":
        together = _together(table.values[:, scattered(table.n_rows, GLANCE_ROWS)])
        if not together.all() and table.n_rows > GLANCE_ROWS:
            size = max(1, CHUNK_CELLS // table.n_columns)
            for start in range(0, table.n_rows, size):
                together |= _together(table.values[:, start : start + size])
        if together.all():
            return cls({})
        speaks = together & table.varies
        lonely = np.flatnonzero(~together[: table.n_features].all(axis=1)).tolist()
        return cls({column: np.flatnonzero(speaks[column]) for column in lonely})

    def lacking(self, column: int, values: Array, rows: Array) -> Array:
        """For each of `rows`, whether it has no value that can inform the column."""
        if column not in self.columns:
            return np.zeros(len(rows), bool)
        unsupported = np.arange(len(rows))
        for other in self.columns[column]:
            unsupported = unsupported[np.isnan(values[other, rows[unsupported]])]
            if not len(unsupported):
                break
        return np.isin(np.arange(len(rows)), unsupported)


def _together(values: Array) -> Array:
    observed = (~np.isnan(values)).astype(np.float32)
    return np.asarray(observed @ observed.T > 0)
