"""Intervals around filled quantities, by split conformal prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..columns.circles import angles_of, distances, encoded_period, from_angles
from ..columns.column import EncodedColumn
from ..predictions import HiddenCells


@dataclass(frozen=True)
class Bands:
    """What the intervals of one column's gaps are made from, at any level."""

    column: EncodedColumn
    centres: Array  # by gap, encoded: its guess
    fills: Array  # the same, or what the rules made of it
    doubts: Array  # by gap; NaN if it has no interval
    set_numbers: Array  # by gap: the place in `tested` of the cells that stand for it
    tested: list[HiddenCells]

    def take(self, places: Array) -> "Bands":
        by_gap = ("centres", "fills", "doubts", "set_numbers")
        return replace(self, **{name: getattr(self, name)[places] for name in by_gap})

    def bounds(self, level: float) -> tuple[Array, Any, Any]:
        """The places of the gaps that have an interval, and its ends in the column's dtype."""
        places = np.flatnonzero(~np.isnan(self.doubts))
        centres, doubts = self.centres[places], self.doubts[places]
        factors = np.array([self._factor(tested, level) for tested in self.tested])
        reach = np.where(doubts > 0, factors[self.set_numbers[places]], 0) * doubts
        low, high = (self._end(centres, sign * reach) for sign in (-1, 1))
        if not self.column.period:
            low, high = np.minimum(low, self.fills[places]), np.maximum(high, self.fills[places])
        return places, self.column.codec.decode(low), self.column.codec.decode(high)

    def _factor(self, tested: HiddenCells, level: float) -> float:
        """What to multiply a doubt by, so that `level` of the hidden cells lie within it."""
        errors = distances(self.column, tested.truth, tested.guesses)
        scores = np.sort(np.divide(errors, tested.doubts, where=tested.doubts > 0, out=0 * errors))
        rank = int(np.ceil(level * (len(scores) + 1)))
        return float(scores[rank - 1]) if rank <= len(scores) else np.inf

    def _end(self, centres: Array, steps: Array) -> Array:
        """The possible value that is nearest to each end. None inside the interval is lost."""
        column, possible = self.column, self.column.possible
        ends = centres + steps
        if column.period:
            is_whole = 2 * np.abs(steps) >= encoded_period(column)
            wrapped = from_angles(column, angles_of(column, np.where(is_whole, centres, ends)))
            return possible.nearest(np.where(is_whole, np.copysign(np.inf, steps), wrapped))
        # A deduced value or a trend may be none of those values, and its interval goes with it.
        is_beyond = possible.nearest(centres) != centres
        unbounded = column.recordable(np.where(np.isfinite(ends), ends, centres))
        ends = np.where(is_beyond, unbounded, possible.nearest(ends))
        return np.where((ends - centres) * np.sign(steps) > 0, ends, centres)
