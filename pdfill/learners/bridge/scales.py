"""Puts each column on the scale on which its changes are most alike in size."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, scattered
from ...places import Places
from ...table import Table
from ..base import MAX_LEVELS

SAMPLE_PAIRS = 2000
MIN_PAIRS = 20
N_SHIFTS = 8
MIN_GAIN = 0.05  # in nats per pair, for a logarithm to be taken
MAX_DEVIATIONS = 1e3
MAX_LOG = 100.0
LOWEST_LOG = -7.0  # below the least fitted value; a new row may hold a 0


class Curve(NamedTuple):
    """Maps values to `(value - origin) / unit`, or to the logarithm of that."""

    origin: float
    unit: float
    knee: float | None  # the logarithm below which it goes on straight; None for no logarithm

    def forward(self, values: Array) -> Array:
        ratios = (values - self.origin) / self.unit
        if self.knee is None:
            return ratios
        least = np.exp(self.knee)
        return np.asarray(np.log(np.maximum(ratios, least)) + np.minimum(ratios / least - 1, 0))

    def backward(self, bent: Array) -> Array:
        if self.knee is not None:
            bent = np.exp(bent.clip(self.knee, MAX_LOG)) * (1 + np.minimum(bent - self.knee, 0))
        return np.asarray(self.origin + self.unit * bent)

    def slope(self, bent: Array) -> Array:
        if self.knee is None:
            return np.full(bent.shape, self.unit)
        return np.asarray(self.unit * np.exp(bent.clip(self.knee, MAX_LOG)))


class Scales:
    """Standardises quantities, after a logarithm if their changes grow with their level.

    Two levels, or a few ordered ones, count as numbers. Other levels keep their codes.
    """

    def __init__(self, table: Table) -> None:
        self.is_nominal = (table.nominal & (table.n_levels > 2)) | (table.n_levels > MAX_LEVELS)
        self.curves: dict[int, Curve] = {}
        self.centres, self.spreads = np.zeros(table.n_columns), np.ones(table.n_columns)
        pairs = _neighbours(table.places)
        for column in np.flatnonzero(~self.is_nominal).tolist():
            cells, low = table.values[column], table.low[column]
            curve = Curve(low, table.high[column] - low or 1, None)
            if not table.n_levels[column]:
                curve = _best_curve(curve, cells[pairs], table.zeros[column])
            self.curves[column], bent = curve, curve.forward(cells[~np.isnan(cells)])
            if len(bent):
                self.centres[column], self.spreads[column] = bent.mean(), bent.std() or 1

    def forward(self, column: int, values: Array) -> Array:
        if self.is_nominal[column]:
            return values
        scaled = (self.curves[column].forward(values) - self.centres[column]) / self.spreads[column]
        return np.asarray(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))

    def backward(self, column: int, scaled: Array) -> Array:
        return self.curves[column].backward(scaled * self.spreads[column] + self.centres[column])

    def slope(self, column: int, scaled: Array) -> Array:
        """The column's own units in one scaled unit, around some values."""
        bent = scaled * self.spreads[column] + self.centres[column]
        return np.asarray(self.curves[column].slope(bent) * self.spreads[column])


def _neighbours(places: Places | None) -> Array:
    """Some pairs of rows that are next to each other in a group, as `[first or second, pair]`."""
    assert places is not None
    rows = places.in_order()
    firsts = np.flatnonzero(np.diff(places.groups[rows]) == 0)
    firsts = firsts[scattered(len(firsts), SAMPLE_PAIRS)]
    return np.asarray(rows[np.array([firsts, firsts + 1])])


def _best_curve(straight: Curve, pairs: Array, zero: float) -> Curve:
    """The curve under which the steps between pairs of neighbours are likeliest."""
    pairs = pairs[:, np.abs(pairs[0] - pairs[1]) > 0]
    if pairs.shape[1] < MIN_PAIRS:
        return straight

    def log_likelihood(curve: Curve) -> float:
        bent = curve.forward(pairs)
        steps = bent[1] - bent[0]
        size = np.abs(steps - np.median(steps)).mean() + 1e-12
        return float(-np.log(curve.slope(bent)).mean() - np.log(size))

    # The shifts are bounded by the small values, so that a pile at the low end is not stretched.
    low, span = straight.origin, straight.unit
    shifts = np.geomspace(
        span, min(np.quantile(pairs[pairs > low] - low, 0.25) / 4, span / 2), N_SHIFTS
    )
    best = max((Curve(low - shift, shift, 0.0) for shift in shifts), key=log_likelihood)
    if np.isfinite(zero):
        # Only the plain logarithm still holds for new rows below the fitted range.
        plain = Curve(zero, low - zero, LOWEST_LOG)
        best = plain if log_likelihood(plain) > log_likelihood(best) - MIN_GAIN else best
    return best if log_likelihood(best) > log_likelihood(straight) + MIN_GAIN else straight
