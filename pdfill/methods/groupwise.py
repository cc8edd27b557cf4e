"""The rows of each gap's own group, for the methods that take `by`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, Cells
from ..kernels.vote import vote_groups
from ..predictions import Predictions
from ..table import Rows, Table


class Groups(NamedTuple):
    """Fitted rows, and any new ones, with their groups numbered from 0."""

    values: Array
    groups: Array  # -1 for none
    gaps: Cells  # those that are asked for, among these rows
    fitted_rows: Array  # by row, its position in the fitted table, or -1

    @classmethod
    def of(cls, table: Table, rows: Rows) -> "Groups | None":
        """Gather the rows that `rows` may draw on, or return None if there are no groups."""
        if table.places is None or rows.places is None:
            return None
        if rows.batch is None:
            return cls(table.values, table.places.groups, rows.gaps, np.arange(table.n_rows))
        values, places, fitted = rows.batch.after_fitted_rows(table.values, table.places)
        groups = pd.factorize(np.where(places.groups < 0, np.nan, places.groups))[0]
        gaps = Cells(
            (len(fitted) + rows.batch.asked[rows.gaps.row]).astype(np.int32), rows.gaps.column
        )
        fitted_rows = np.append(fitted, np.full(len(groups) - len(fitted), -1))
        return cls(table.without_new_levels(values), groups.astype(np.int32), gaps, fitted_rows)

    def centres(self, n_levels: Array, *, median: bool = False) -> Predictions:
        """For each gap, its group's mean or median, or its mode; NaN if the group has none."""
        n_groups = int(self.groups.max(initial=0)) + 2  # a row without one reads the empty last
        centres, counts = vote_groups(self.values, n_levels, self.groups, n_groups)
        if median:
            quantities = np.flatnonzero(n_levels == 0)
            medians = pd.DataFrame(self.values[quantities].T).groupby(self.groups).median()
            centres[quantities] = medians.reindex(range(n_groups)).to_numpy().T
        cells = self.gaps.column, self.groups[self.gaps.row]
        found = Predictions.of(centres[cells])
        found.n_donors[:] = counts[cells]
        return found
