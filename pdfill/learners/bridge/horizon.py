"""How the bridge's error grows with the distance to the anchors."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from .features import Reach

N_BANDS = 6  # of distance, each with as many lessons


class Horizon(NamedTuple):
    log_steps: Array
    errors: Array  # at those distances, where the mean or mode scores 1

    @classmethod
    def of(cls, reach: Reach, losses: Array, baseline_loss: float, power: float) -> "Horizon":
        """An error is a ratio of mean losses, to the given `power`."""
        distances = _log_steps(reach)
        bands = np.array_split(np.argsort(distances, kind="stable"), N_BANDS)
        errors = np.array([losses[band].mean() / (baseline_loss or 1) for band in bands]) ** power
        return cls(np.array([distances[b].mean() for b in bands]), np.maximum.accumulate(errors))

    def error_at(self, reach: Reach) -> Array:
        """Beyond the farthest lessons, it grows as a random walk's does."""
        distances = _log_steps(reach)
        growth = np.exp(np.maximum(distances - self.log_steps[-1], 0) / 2)
        errors = np.interp(distances, self.log_steps, self.errors) * growth
        return np.where(reach.is_timeless, 0, np.minimum(errors, 1))


def _log_steps(reach: Reach) -> Array:
    return np.asarray(reach.log_steps + np.log(2) * reach.is_one_sided)
