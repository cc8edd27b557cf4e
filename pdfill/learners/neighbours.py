"""The learner that votes among the rows nearest on the columns that a column depends on."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, Cells
from ..kernels.donors import Donors
from ..kernels.lists import vote_lists
from ..kernels.search import DonorPolicy
from .base import Estimates, Learner, Query, Training, baseline_estimate, has_shares

# By name: how many donors vote, and the power of their squared distance that divides a vote.
VOTES = {"neighbours": (10, 0.5), "close_neighbours": (3, 1.0)}
N_DONORS = max(n_donors for n_donors, _ in VOTES.values())
N_PROBES = 32


class Neighbours(Learner):
    names = tuple(VOTES)
    takes_many_levels = True
    needs_whole_table = True

    def __init__(self, training: Training) -> None:
        self.table = table = training.table
        self.baselines = [baseline_estimate(table, column) for column in range(table.n_columns)]
        metric = table.metric(_profiles(training) * table.standard_weights(), missing=0.0)
        self.donors = Donors(
            training.completed, table.values, table.n_levels, metric, exact=training.exact
        )

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        return {column: self._vote(query, column, rows) for column, rows in gaps.items()}

    def _vote(self, query: Query, column: int, rows: Array) -> Estimates:
        nearest, distances = self._nearest(query, column, rows)
        values, n_levels = self.table.values[column], self.table.n_levels[column]
        estimates = {}
        for name, (n_donors, power) in VOTES.items():
            lists = nearest[:, :n_donors], distances[:, :n_donors]
            votes = vote_lists(values, n_levels, *lists, power, has_shares(n_levels))
            estimates[name] = np.where(np.isnan(votes), self.baselines[column], votes)
        return estimates

    def _nearest(self, query: Query, column: int, rows: Array) -> tuple[Array, Array]:
        """Each row's donors and their distances, nearest first. No row is its own donor."""
        n_sought = N_DONORS if query.training_rows is None else N_DONORS + 1
        cells = Cells(rows, np.full(len(rows), column))
        policy = DonorPolicy(n_sought, probes=N_PROBES)
        nearest, distances = self.donors.neighbours(query.values, cells, policy, 1 + column)
        if query.training_rows is None:
            return nearest, distances
        is_itself = nearest == query.training_rows[rows, None]
        others = np.argsort(is_itself, axis=1, kind="stable")[:, :N_DONORS]
        return np.take_along_axis(nearest, others, 1), np.take_along_axis(distances, others, 1)


def _profiles(training: Training) -> Array:
    """Weights for the columns. Profile 1 + j finds donors for column j; 0 arranges the donors."""
    n_columns = training.table.n_columns
    weights = np.zeros((1 + n_columns, n_columns))
    for column in range(n_columns):
        others = training.predictors(column)
        weights[1 + column, others] = training.dependence[column, others] ** 3 + 1e-9
    weights[0] = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)).sum(axis=0)
    return weights
