"""Puts each column on the scale on which its changes are most alike in size."""

import numpy as np

from ...arrays import Array, scattered
from ...places import Places
from ...table import Table
from ..base import MAX_LEVELS

SAMPLE_PAIRS = 2000
MIN_PAIRS = 20
N_BENDS_TRIED = 8
MIN_GAIN = 0.05  # in nats per pair, for a logarithm to be taken
MAX_DEVIATIONS = 1e3
MAX_LOG = 30.0


class Scales:
    """Standardises quantities, after `log(1 + bend * unit value)` if they have a bend.

    Two levels, or a few ordered ones, count as numbers. Other levels keep their codes.
    """

    def __init__(self, table: Table) -> None:
        self.is_nominal = (table.nominal & (table.n_levels > 2)) | (table.n_levels > MAX_LEVELS)
        self.low, self.span = table.low, np.where(table.varies, table.high - table.low, 1)
        self.bends, self.centres, self.spreads = np.zeros((3, table.n_columns))
        pairs = _neighbours(table.places)
        for column in np.flatnonzero(~self.is_nominal).tolist():
            unit = (table.values[column] - self.low[column]) / self.span[column]
            if not table.n_levels[column]:
                self.bends[column] = _best_bend(unit[pairs])
            bent = _bent(unit[~np.isnan(unit)], self.bends[column])
            if len(bent):
                self.centres[column], self.spreads[column] = bent.mean(), bent.std()
        self.spreads[self.spreads == 0] = 1

    def forward(self, column: int, values: Array) -> Array:
        if self.is_nominal[column]:
            return values
        bent = _bent((values - self.low[column]) / self.span[column], self.bends[column])
        scaled = (bent - self.centres[column]) / self.spreads[column]
        return np.asarray(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))

    def backward(self, column: int, scaled: Array) -> Array:
        unit = scaled * self.spreads[column] + self.centres[column]
        if bend := self.bends[column]:
            unit = np.copysign(np.expm1(np.minimum(np.abs(unit), MAX_LOG)), unit) / bend
        return np.asarray(self.low[column] + unit * self.span[column])

    def slope(self, column: int, scaled: Array) -> Array:
        """The column's own units in one scaled unit, around some values."""
        slope = np.full(len(scaled), self.spreads[column] * self.span[column])
        if bend := self.bends[column]:
            logs = np.abs(scaled * self.spreads[column] + self.centres[column])
            slope *= np.exp(np.minimum(logs, MAX_LOG)) / bend
        return slope


def _neighbours(places: Places | None) -> Array:
    """Some pairs of rows that are next to each other in a group, as `[first or second, pair]`."""
    assert places is not None
    rows = places.in_order()
    firsts = np.flatnonzero(np.diff(places.groups[rows]) == 0)
    firsts = firsts[scattered(len(firsts), SAMPLE_PAIRS)]
    return np.asarray(rows[np.array([firsts, firsts + 1])])


def _bent(unit: Array, bend: float) -> Array:
    return np.copysign(np.log1p(bend * np.abs(unit)), unit) if bend else unit


def _best_bend(pairs: Array) -> float:
    """The bend under which the steps between pairs of neighbours are likeliest, or 0."""
    pairs = pairs[:, np.abs(pairs[0] - pairs[1]) > 0]
    if pairs.shape[1] < MIN_PAIRS:
        return 0.0

    def log_likelihood(bend: float) -> float:
        steps = np.diff(_bent(pairs, bend), axis=0)
        stretch = np.log(bend / (1 + bend * pairs)).mean() if bend else 0.0
        return float(stretch - np.log(np.abs(steps - np.median(steps)).mean() + 1e-12))

    # Bounded by the small values, so that a pile at the low end cannot stretch the scale.
    limit = 4 / np.quantile(pairs[pairs > 0], 0.25)
    best = max(np.geomspace(1, max(limit, 2), N_BENDS_TRIED), key=log_likelihood)
    return float(best) if log_likelihood(best) > log_likelihood(0) + MIN_GAIN else 0.0
