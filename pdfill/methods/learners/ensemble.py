"""All of `auto`'s learners on one table.

The joint models go first. Their fills complete the rows that neighbours and trees then work on.
An estimate is `[gap, 1]` values, or `[gap, level]` shares for a column with few levels.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from ...kernels.donors import Cells, Donors
from ...kernels.forest import Forest, Settings, grow_forest, predict
from ...kernels.jit import Array
from ...kernels.lists import vote_lists
from ...kernels.search import Rule
from ...lazy import lazy
from ...table.arrays import Table
from .design import MOST_LEVELS, decide
from .joint import Joint, fit_joint

MOST_PREDICTORS = 24  # the most dependent columns, for neighbours and trees
NEIGHBOURS = {"neighbours": (10, 0.5), "close_neighbours": (3, 1.0)}  # donors, power of 1/d^2

TREE_ROWS = 150_000  # summed over one column's trees
ALL_TREE_ROWS = 6_000_000
FEWEST_TREES, MOST_TREES = 20, 40
TREE_SAMPLE_ROWS = 100_000
MOST_SPLITS_TRIED = 10
LEAST_SPLIT_ROWS = 5

Estimates = dict[str, Array]


@dataclass
class Ensemble:
    """`budget_rows` sizes the models, so that a trial on a sample runs those of the whole table."""

    table: Table
    exact: bool
    seed: int
    dependence: Array
    budget_rows: int
    forests: dict[int, Forest] = field(default_factory=dict)

    @lazy
    def joint(self) -> dict[str, Joint]:
        return fit_joint(self.table, self.budget_rows, self.seed)

    @property
    def names(self) -> list[str]:
        return ["simple", *self.joint, *NEIGHBOURS, "trees"]

    @lazy
    def predictors(self) -> list[Array]:
        order = np.argsort(-self.dependence, axis=1, kind="stable")
        return [
            others[(others != column) & self.table.varies[others]][:MOST_PREDICTORS]
            for column, others in enumerate(order)
        ]

    def _modelled(self, rows: Table) -> tuple[dict[int, Estimates], Array]:
        """The joint models' estimates by column, and the rows completed with them."""
        by_column: dict[int, Estimates] = {}
        for name, joint in self.joint.items():
            for column, estimates in joint.estimate(rows).items():
                by_column.setdefault(column, {})[name] = estimates
        completed = rows.values.copy()
        for column in np.flatnonzero(rows.n_observed < rows.n_rows).tolist():
            fills, by_name = self.typical[column], by_column.get(column)
            if by_name:
                best = [part for name, part in by_name.items() if name != "gaussian"]
                fills = decide(
                    reduce(np.add, best) / len(best) if best else by_name["gaussian"],
                    voted=rows.levels[column] > 0,
                )
            completed[column, np.isnan(completed[column])] = fills
        return by_column, completed

    @lazy
    def typical(self) -> Array:
        # A trial's sample may hold no value of a sparse column.
        return np.where(np.isnan(self.table.typical), self.table.low, self.table.typical)

    @lazy
    def own_rows(self) -> tuple[dict[int, Estimates], Array]:
        return self._modelled(self.table)

    @lazy
    def donors(self) -> Donors:
        """Profile 0 arranges the donors; profile 1 + j weighs columns by their ties to column j."""
        table, weights = self.table, np.zeros((len(self.dependence) + 1, len(self.dependence)))
        for column, others in enumerate(self.predictors):
            weights[1 + column, others] = self.dependence[column, others] ** 3 + 1e-9
        weights[0] = (weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)).sum(0)
        metric = table.metric(weights * table.standard_weights, missing=0.0)
        return Donors(self.own_rows[1], table.values, table.levels, metric, exact=self.exact)

    def _simple(self, column: int, n_gaps: int) -> Array:
        estimate = self.typical[column : column + 1]
        if 0 < self.table.levels[column] <= MOST_LEVELS:
            estimate = self.table.level_shares[column]
        return np.broadcast_to(estimate, (n_gaps, len(estimate)))

    def neighbours(
        self, rows: Table, column: int, lacking: Array, selves: Array | None = None
    ) -> Estimates:
        """`selves` are the rows' places in the table, if they are there with the cell observed."""
        cells, count = Cells(lacking, np.full(len(lacking), column)), NEIGHBOURS["neighbours"][0]
        rule = Rule(count + (selves is not None), probes=32)
        nearest, distances = self.donors.neighbours(rows.values, cells, rule, 1 + column)
        if selves is not None:
            order = np.argsort(nearest == selves[:, None], axis=1, kind="stable")[:, :count]
            nearest, distances = (np.take_along_axis(a, order, 1) for a in (nearest, distances))
        values, n_levels, estimates = self.table.values[column], rows.levels[column], {}
        for name, (count, power) in NEIGHBOURS.items():
            shares = 0 < n_levels <= MOST_LEVELS
            votes = vote_lists(
                values, n_levels, nearest[:, :count], distances[:, :count], power, shares
            )
            estimates[name] = np.where(np.isnan(votes), self._simple(column, 1), votes)
        return estimates

    def _grow(self, column: int) -> Forest:
        table, others = self.table, self.predictors[column]
        rows = np.flatnonzero(~np.isnan(table.values[column]))
        rows = rows[:: len(rows) // TREE_SAMPLE_ROWS + 1]
        outcomes, n_levels = table.values[column, rows], int(table.levels[column])
        if not n_levels:
            outcomes = (outcomes - table.low[column]) * table.scale[column]
        outcomes = outcomes.astype(np.float32)
        budget = min(TREE_ROWS, ALL_TREE_ROWS // len(table.values))
        n_trees = int(np.clip(budget // len(rows), FEWEST_TREES, MOST_TREES))
        settings = Settings(max(2, min(len(others), MOST_SPLITS_TRIED)), LEAST_SPLIT_ROWS, n_levels)
        features = self._features(self.own_rows[1], others, rows)
        tree_rows = min(len(rows), budget // n_trees)
        nominal = table.nominal[others]
        return grow_forest(
            features, nominal, outcomes, settings, n_trees, tree_rows, self.seed + column
        )

    def _features(self, completed: Array, columns: Array, rows: Array) -> Array:
        table, features = self.table, np.empty((len(columns), len(rows)), np.float32)
        for feature, column in zip(features, columns, strict=True):
            values = completed[column].take(rows)
            if not table.levels[column]:
                values = ((values - table.low[column]) * table.scale[column]).clip(-1, 2)
            feature[:] = values
        return features

    def _trees(self, completed: Array, column: int, lacking: Array, *, keep: bool) -> Array:
        table, others = self.table, self.predictors[column]
        if not len(others) or not table.n_observed[column]:
            return self._simple(column, len(lacking))
        forest = self.forests.get(column) or self._grow(column)
        if keep:
            self.forests[column] = forest
        features = np.ascontiguousarray(self._features(completed, others, lacking).T)
        estimates = predict(forest, table.nominal[others], features, table.levels[column])
        if table.levels[column]:
            return estimates
        return np.asarray(table.low[column] + estimates * (table.high[column] - table.low[column]))

    def estimate(
        self, rows: Table, needed: Mapping[int, Collection[str]]
    ) -> Iterator[tuple[int, Array, Estimates]]:
        """For each needed column: the rows that lack it, and the named learners' estimates."""
        own = rows is self.table
        modelled, completed = self.own_rows if own else self._modelled(rows)
        for column, names in needed.items():
            lacking = np.flatnonzero(np.isnan(rows.values[column]))
            estimates = {"simple": self._simple(column, len(lacking))} | modelled.get(column, {})
            if any(name in names for name in NEIGHBOURS):
                estimates |= self.neighbours(rows, column, lacking)
            if rows.levels[column] <= MOST_LEVELS and "trees" in names:
                estimates["trees"] = self._trees(completed, column, lacking, keep=not own)
            yield column, lacking, estimates
