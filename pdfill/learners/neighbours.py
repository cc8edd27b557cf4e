"""The learner that votes among the rows nearest on the columns that a column depends on."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, Cells
from ..kernels.donors import Donors
from ..kernels.lists import vote_lists
from ..kernels.search import DonorPolicy
from .base import Estimates, Learner, Query, Situation, Training, baseline_estimate, has_shares

# By name: how many donors vote, and the power of their squared distance that divides a vote.
VOTES = {"neighbours": (10, 0.5), "close_neighbours": (3, 1.0)}
VOTES_WITHOUT_BLOCK = VOTES | {"neighbours": (20, 0.5)}  # weaker predictors call for more donors
N_PROBES = 32


class Neighbours(Learner):
    names = tuple(VOTES)
    takes_many_levels = True
    needs_whole_table = True

    def __init__(self, training: Training) -> None:
        self.table = table = training.table
        self.baselines = [baseline_estimate(table, column) for column in range(table.n_columns)]
        situations = [s for c in range(table.n_columns) for s in training.situations(c)]
        self.profiles = {situation: number for number, situation in enumerate(situations, 1)}
        metric = table.metric(
            _profiles(training, self.profiles) * table.standard_weights(), missing=0.0
        )
        self.donors = Donors(
            training.completed, table.values, table.n_levels, metric, exact=training.exact
        )

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        return {column: self._vote(query, column, rows) for column, rows in gaps.items()}

    def _vote(self, query: Query, column: int, rows: Array) -> Estimates:
        ballots = VOTES_WITHOUT_BLOCK if query.lacks_block else VOTES
        nearest, distances = self._nearest(query, column, rows, max(ballots.values())[0])
        values, n_levels = self.table.values[column], self.table.n_levels[column]
        estimates = {}
        for name, (n_donors, power) in ballots.items():
            lists = nearest[:, :n_donors], distances[:, :n_donors]
            votes = vote_lists(values, n_levels, *lists, power, has_shares(n_levels))
            estimates[name] = np.where(np.isnan(votes), self.baselines[column], votes)
        return estimates

    def _nearest(
        self, query: Query, column: int, rows: Array, n_donors: int
    ) -> tuple[Array, Array]:
        """Each row's donors and their distances, nearest first. No row is its own donor."""
        n_sought = n_donors if query.training_rows is None else n_donors + 1
        cells = Cells(rows, np.full(len(rows), column))
        policy = DonorPolicy(n_sought, probes=N_PROBES)
        profile = self.profiles[Situation(column, query.lacks_block)]
        nearest, distances = self.donors.neighbours(query.values, cells, policy, profile)
        if query.training_rows is None:
            return nearest, distances
        is_itself = nearest == query.training_rows[rows, None]
        others = np.argsort(is_itself, axis=1, kind="stable")[:, :n_donors]
        return np.take_along_axis(nearest, others, 1), np.take_along_axis(distances, others, 1)


def _profiles(training: Training, numbers: Mapping[Situation, int]) -> Array:
    """Weights for the columns, to find donors in each situation. Profile 0 arranges the donors."""
    weights = np.zeros((1 + len(numbers), training.table.n_columns))
    for situation, number in numbers.items():
        others = training.predictors(situation)
        weights[number, others] = training.dependence[situation.column, others] ** 3 + 1e-9
    weights[0] = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)).sum(axis=0)
    return weights
