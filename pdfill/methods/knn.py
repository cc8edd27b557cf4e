"""Nearest neighbours on standardised columns."""

from dataclasses import dataclass

import numpy as np

from ..errors import check_choice, check_count
from ..imputer import Imputer, parameters
from ..kernels.donors import Donors, Votes
from ..kernels.search import Rule
from ..lazy import lazy
from ..table.arrays import Model, Table


@parameters
class KNNImputer(Imputer):
    """Fill each gap from the nearest rows that have it.

    On numeric data, exact search equals scikit-learn's ``KNNImputer`` on standardised columns.
    A target is used like any other column.

    Parameters
    ----------
    n_neighbors : int, default 10
        Donors per gap.
    weights : {"uniform", "distance"}, default "uniform"
        Whether donors count equally, or by the inverse of their distance.

    Examples
    --------
    >>> df = pd.DataFrame({"cm": [150.5, 152.5, 190.5], "kg": [50.5, None, 90.5]})
    >>> df.fill.knn(n_neighbors=1)["kg"].tolist()
    [50.5, 50.5, 90.5]
    """

    n_neighbors: int = 10
    weights: str = "uniform"

    method = "knn"

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, ("uniform", "distance"))

    def make_model(self, table: Table, exact: bool, seed: int) -> Model:
        # Distances are squared, so 1/d is the power 0.5.
        return KNN(table, exact, Rule(self.n_neighbors, power=0.5 * (self.weights == "distance")))


@dataclass
class KNN(Model):
    rule: Rule

    def _index(self, n_queries: float = np.inf) -> Donors:
        metric = self.table.metric(self.table.standard_weights)
        return self.table.donors(metric, exact=self.exact, n_queries=n_queries)

    @lazy
    def donors(self) -> Donors:
        return self._index()

    def fill_fitted(self) -> Votes:
        gaps = self.table.gaps
        return self._index(len(gaps.row)).vote(self.table.values, gaps, self.rule)

    def fill_new(self, rows: Table) -> Votes:
        return self.donors.vote(rows.values, rows.gaps, self.rule)
