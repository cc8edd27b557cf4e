"""Predicts the size of a cell's error, from its reach, its level and how its series moves there."""

import numpy as np

from ...arrays import Array
from .features import Reach
from .ridge import Examples, fit_ridge

MAX_LEVEL = 3.0  # in standard deviations
STEADY_SHARE = 0.2  # of a cell's volatility, that is the column's usual one
RESIDUAL_FLOOR = 0.3  # of the mean residual, before its logarithm is taken


class SpreadModel:
    """A regression for the logarithm of the residuals, scaled to their root mean square."""

    def __init__(
        self, line: Array, reach: Reach, volatility: Array, residuals: Array, folds: Array
    ) -> None:
        self.usual_volatility = float(np.nan_to_num(volatility).mean()) + 1e-9
        features, sizes = self._features(line, reach, volatility), np.abs(residuals) + 1e-9
        logs = np.log(sizes + RESIDUAL_FLOOR * sizes.mean())
        self.ridge = fit_ridge(features, Examples(logs - logs.mean(), np.ones(len(logs)), folds))[0]
        self.scale = float(np.sqrt(np.mean((sizes / np.exp(self.ridge.predict(features))) ** 2)))

    def _features(self, line: Array, reach: Reach, volatility: Array) -> Array:
        relative = np.where(np.isnan(volatility), 1, volatility / self.usual_volatility)
        steadied = np.log(STEADY_SHARE + (1 - STEADY_SHARE) * relative)
        level = line.clip(-MAX_LEVEL, MAX_LEVEL)
        return np.array([np.ones(len(line)), *reach, steadied, level, np.abs(level)])

    def predict(self, line: Array, reach: Reach, volatility: Array) -> Array:
        features = self._features(line, reach, volatility)
        return np.asarray(self.scale * np.exp(self.ridge.predict(features)))
