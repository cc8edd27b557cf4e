"""A method's guesses for one column, and what it costs to change them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..columns.column import EncodedColumn
from ..predictions import Distribution

MIN_DOUBT = 0.05
MIN_SHARE = 1e-3
MAX_CHANGE = 100.0  # a greater change costs hardly more, so that it never outweighs a rule


@dataclass
class Guesses:
    """Encoded values for some rows of one column. Where there is no guess, the value is NaN."""

    column: EncodedColumn
    values: Array
    unbounded: Array  # whether a guess follows a trend, and so may leave the observed range
    doubts: Array | None = None  # by row: the method's error, over that of the column's mean
    level_shares: Array | None = None  # [row, level]; NaN where the method gave none

    def weigh(self, rows: Array, distributions: list[Distribution], spread: float) -> None:
        """Learn how sure the guesses are, which are for `rows`, if the method says."""
        for given in distributions:
            _, own, theirs = np.intersect1d(rows, given.rows, True, return_indices=True)
            if given.level_shares is None and given.tested is not None:
                residuals = given.tested.truth - given.tested.guesses
                error = float(np.sqrt(np.mean((residuals / spread) ** 2)))
                if self.doubts is None:
                    self.doubts = np.ones(len(rows), np.float32)
                self.doubts[own] = min(max(error, MIN_DOUBT), 1.0)
            elif given.level_shares is not None:
                if self.level_shares is None:
                    shape = len(rows), given.level_shares.shape[1]
                    self.level_shares = np.full(shape, np.nan, np.float32)
                self.level_shares[own] = given.level_shares[theirs]

    def take(self, places: Array) -> Self:
        """The guesses at some places, where -1 gives none."""
        shares = None if self.level_shares is None else self.level_shares[places]
        values = np.where(places >= 0, self.values[places], np.nan)
        doubts = None if self.doubts is None else self.doubts[places]
        return type(self)(self.column, values, self.unbounded[places], doubts, shares)

    def doubt(self, rows: Array | slice = slice(None)) -> Array | float:
        return 1.0 if self.doubts is None else self.doubts[rows].astype(float)

    def possible(self, values: Array, rows: Array | slice = slice(None)) -> Array:
        """The nearest values that the column could hold, in some of the rows."""
        nearest, unbounded = self.column.possible.nearest(values), self.unbounded[rows]
        if unbounded.any():
            possible = self.column.possible
            beyond = unbounded & ((values < possible.low) | (values > possible.high))
            nearest[beyond] = self.column.recordable(values[beyond])
        return nearest

    def change(self, values: Array, rows: Array, spread: float) -> Array:
        """The cost of `values` in place of the guesses: about 1 for an error of the usual size."""
        guesses = self.values[rows]
        if not self.column.is_unordered:
            squares = ((values - guesses) / (spread * self.doubt(rows))) ** 2
            return np.asarray(np.minimum(squares, MAX_CHANGE + np.log1p(squares)))
        costs = 1.0 * (values != guesses)
        if self.level_shares is None:
            return costs
        levels = values.astype(np.intp).clip(0, self.level_shares.shape[1] - 1)
        shares = np.maximum(self.level_shares[rows, levels], MIN_SHARE)
        return np.where(np.isnan(shares), costs, -np.log(shares))
