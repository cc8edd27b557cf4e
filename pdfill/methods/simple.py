"""The mean, median or mode of each column."""

from dataclasses import dataclass

import numpy as np

from ..errors import check_choice
from ..imputer import Imputer, parameters
from ..kernels.donors import Votes
from ..kernels.jit import Array
from ..lazy import lazy
from ..table.arrays import Model, Table


@parameters
class SimpleImputer(Imputer):
    """Fill each gap with its column's mean or median, or its mode if it has levels.

    Parameters
    ----------
    strategy : {"mean", "median"}, default "mean"
        What numeric and integer columns take.

    Examples
    --------
    >>> df = pd.DataFrame({"kg": [60.5, None, 70.5], "eyes": ["blue", "blue", None]})
    >>> df.fill.simple()
         kg  eyes
    0  60.5  blue
    1  65.5  blue
    2  70.5  blue
    """

    strategy: str = "mean"

    method = "simple"

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("strategy", self.strategy, ("mean", "median"))

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        return Simple(table, exact, self.strategy)


@dataclass
class Simple(Model):
    strategy: str

    @lazy
    def centres(self) -> Array:
        centres = self.table.typical.copy()
        if self.strategy == "median":
            for column in np.flatnonzero(self.table.levels == 0):
                centres[column] = np.nanmedian(self.table.values[column])
        return centres

    def fill_new(self, rows: Table) -> Votes:
        votes = Votes.blank(len(rows.gaps.row))
        votes.value[:] = self.centres[rows.gaps.column]
        votes.n_donors[:] = self.table.n_observed[rows.gaps.column]
        return votes
