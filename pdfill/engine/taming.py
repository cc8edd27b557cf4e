"""Clips or blanks far outliers before a method sees the rows. The rules see the true values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array
from ..columns.codecs import NUMBER
from ..columns.encoder import TableEncoder
from ..columns.level_codecs import STEP_BEYOND
from ..rules.deduction import Deduced

MAX_RANGES_AWAY = 1e6  # a new value beyond so many fitted ranges could overflow a distance
FAR_RANGES_AWAY = 50  # a new number beyond so many is a far outlier


def tame_fitted_rows(encoder: TableEncoder, deduced: Deduced, *, as_predictors: bool) -> Array:
    """The values without far outliers, and with deduced values of a column's levels only.

    With `as_predictors`, an outlier whose row has a gap to predict is clipped instead.
    """
    given = values = deduced.values[: len(encoder.used)]
    for position, column in enumerate(encoder.used):
        possible, cells = column.possible, given[position]
        if column.has_levels and position in deduced.rule_numbers:
            tamed = possible.nearest(cells)
        elif possible.has_outliers:
            rows, tamed = np.flatnonzero(possible.is_outlier(cells)), cells.copy()
            predicts = as_predictors & np.isnan(given[: encoder.n_features, rows]).any(axis=0)
            tamed[rows] = np.where(predicts, cells[rows].clip(possible.low, possible.high), np.nan)
        else:
            continue
        values = given.copy() if values is given else values
        values[position] = tamed
    return values


@dataclass(frozen=True)
class Taming:
    """Replaces the far values of new rows. Both arrays are `[column, lower or upper]`."""

    fences: Array
    replacements: Array  # of the values beyond them

    @classmethod
    def of(cls, encoder: TableEncoder) -> Self:
        fences, replacements = np.empty((2, len(encoder.used), 2))
        for position, column in enumerate(encoder.used):
            possible = column.possible
            ends = np.array([possible.low, possible.high])
            outwards = np.array([-1, 1]) * (possible.high - possible.low or 1)
            fences[position] = replacements[position] = ends + MAX_RANGES_AWAY * outwards
            if column.kind == "ordinal":
                fences[position] = replacements[position] = ends + STEP_BEYOND * np.sign(outwards)
            elif encoder.rules and column.measures == NUMBER:
                far = ends + FAR_RANGES_AWAY * outwards
                fences[position] = np.where(np.isinf(possible.fences), far, possible.fences)
                replacements[position] = ends
        return cls(fences, replacements)

    @classmethod
    def none(cls) -> Self:
        """For a fit that will be given no new rows."""
        return cls(np.empty((0, 2)), np.empty((0, 2)))

    def apply(self, values: Array) -> Array:
        values = values[: len(self.fences)]
        is_low, is_high = values < self.fences[:, :1], values > self.fences[:, 1:]
        if is_low.any():
            values = np.where(is_low, self.replacements[:, :1], values)
        return np.where(is_high, self.replacements[:, 1:], values) if is_high.any() else values
