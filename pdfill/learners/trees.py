"""The learner that grows extremely randomised trees for each column."""

import copy
from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Array
from ..kernels.forest import Forest, Settings, TrainingSet, grow_forest, predict
from .base import Estimates, Learner, Query, Situation, Training, baseline_estimate

# Budgets, in rows summed over trees.
MAX_ROWS_PER_COLUMN = 150_000
MAX_ROWS_IN_ALL = 6_000_000
MIN_TREES, MAX_TREES = 20, 40
MAX_SAMPLE_ROWS = 100_000
MAX_SPLITS_TRIED = 10
EFFORT_WITHOUT_BLOCK = 3  # times as many splits are tried, since few of those left are of use
MIN_SPLIT_ROWS = 5


class ColumnForest(NamedTuple):
    predictors: Array
    forest: Forest


class Trees(Learner):
    names = ("trees",)

    def __init__(self, training: Training) -> None:
        self.training = training
        self.forests: dict[Situation, ColumnForest | None] = {}  # None with nothing to learn from

    def ready_for(self, situations: Collection[Situation]) -> Self:
        ready = copy.copy(self)
        ready.forests = {
            s: self.forests[s] if s in self.forests else self._grow(s) for s in situations
        }
        return ready

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        return {
            column: {"trees": self._predict(query, column, rows)} for column, rows in gaps.items()
        }

    def _grow(self, situation: Situation) -> ColumnForest | None:
        table, column = self.training.table, situation.column
        predictors = self.training.predictors(situation)
        if not len(predictors) or not table.n_observed[column]:
            return None
        rows = np.flatnonzero(~np.isnan(table.values[column]))
        rows = rows[:: len(rows) // MAX_SAMPLE_ROWS + 1]
        outcomes, n_levels = table.values[column, rows], int(table.n_levels[column])
        if not n_levels:
            outcomes = (outcomes - table.low[column]) * table.scale[column]
        features = self._features(self.training.completed, predictors, rows)
        data = TrainingSet(features, table.nominal[predictors], outcomes.astype(np.float32))

        budget = min(MAX_ROWS_PER_COLUMN, MAX_ROWS_IN_ALL // table.n_columns)
        n_trees = int(np.clip(budget // len(rows), MIN_TREES, MAX_TREES))
        tree_rows = min(len(rows), budget // n_trees)
        n_tried = max(2, min(len(predictors), MAX_SPLITS_TRIED))
        if situation.lacks_block:
            n_tried *= EFFORT_WITHOUT_BLOCK
        settings = Settings(n_tried, MIN_SPLIT_ROWS, n_levels)
        seed = self.training.seed + column
        return ColumnForest(predictors, grow_forest(data, settings, n_trees, tree_rows, seed))

    def _predict(self, query: Query, column: int, rows: Array) -> Array:
        table, grown = self.training.table, self.forests[Situation(column, query.lacks_block)]
        if grown is None:
            return np.tile(baseline_estimate(table, column), (len(rows), 1))
        features = np.ascontiguousarray(self._features(query.completed, grown.predictors, rows).T)
        nominal, n_levels = table.nominal[grown.predictors], table.n_levels[column]
        estimates = predict(grown.forest, nominal, features, n_levels)
        if n_levels:
            return estimates
        return np.asarray(table.low[column] + estimates * (table.high[column] - table.low[column]))

    def _features(self, completed: Array, columns: Array, rows: Array) -> Array:
        """`[feature, row]` in float32, for which quantities go on unit scale."""
        table, features = self.training.table, np.empty((len(columns), len(rows)), np.float32)
        for feature, column in zip(features, columns, strict=True):
            values = completed[column].take(rows)
            if not table.n_levels[column]:
                values = ((values - table.low[column]) * table.scale[column]).clip(-1, 2)
            feature[:] = values
        return features
