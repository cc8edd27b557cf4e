"""The plain estimate: the line between a gap's anchors, or without an order its group's mean."""

from functools import cached_property

import numpy as np

from ...arrays import Array
from ...table import Table
from ...timeline import Anchors, Timeline
from ..base import best_guess, has_shares
from .windows import Levels, Series


class Interpolation:
    """Interpolates one column. `values` are its observed cells, sorted by group and time."""

    def __init__(self, table: Table, column: int, values: Array) -> None:
        self.values, self.n_levels = values, int(table.n_levels[column])
        self.low, self.span = table.low[column], table.high[column] - table.low[column] or 1
        if self.n_levels:
            self.levels = Levels(values, self.n_levels)

    @cached_property
    def unit(self) -> Series:
        """Only gaps without a time need its sums."""
        return Series.of((self.values - self.low) / self.span)

    def estimate(self, anchors: Anchors) -> Array:
        """Values or level shares, as in `Estimates`."""
        if not self.n_levels:
            line = anchors.line(self.values)
            if not anchors.is_timed.all():
                means = self.low + self.span * self.unit.mean(anchors)
                line = np.where(anchors.is_timed, line, means)
            return line[:, None]
        codes = self.levels.codes
        if not has_shares(self.n_levels):
            usual = self.levels.commonest(anchors)
            return np.where(anchors.is_timed, codes[anchors.nearer()], usual)[:, None] * 1.0
        every = np.arange(self.n_levels)[:, None]
        shares = anchors.between(
            *(1.0 * (every == codes[r]) for r in (anchors.before, anchors.after))
        )
        if not anchors.is_timed.all():
            shares = np.where(anchors.is_timed, shares, self.levels.shares(anchors))
        return np.asarray(shares.T)


def interpolate(table: Table) -> Array:
    """The table's values with its gaps interpolated. One whose group has no value stays NaN."""
    assert table.places is not None
    timeline, filled = Timeline(table.places), table.values.copy()
    for column, cells in enumerate(filled):
        track, values = timeline.track(cells)
        rows = np.flatnonzero(np.isnan(cells))
        anchors = track.around(timeline.spots_of(table.places.take(rows)))
        estimates = Interpolation(table, column, values).estimate(anchors)
        guesses = best_guess(estimates, table.n_levels[column])
        cells[rows] = np.where(anchors.n_observed > 0, guesses, np.nan)
    return filled
