"""The learner that the others must beat: a column's mean, or the shares of its levels."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from .base import BASELINE, Estimates, Learner, Query, Training, baseline_estimate


class Baseline(Learner):
    names = (BASELINE,)
    takes_many_levels = True

    def __init__(self, training: Training) -> None:
        table = training.table
        self.by_column = [baseline_estimate(table, column) for column in range(table.n_columns)]

    def estimate(self, query: Query, gaps: Mapping[int, Array]) -> dict[int, Estimates]:
        estimates = {}
        for column, rows in gaps.items():
            same = self.by_column[column]
            estimates[column] = {BASELINE: np.broadcast_to(same, (len(rows), len(same)))}
        return estimates
