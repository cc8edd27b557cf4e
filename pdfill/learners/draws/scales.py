"""The form in which chains hold a table: standardised quantities, and the codes of levels."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Array
from ...table import Table
from ..design import Design
from .terms import Terms

SAMPLE_ROWS = 20_000
MAX_LOGARITHM = 300.0
TINY = 1e-300
SKEW_LEEWAY = 0.3
MAX_DEVIATIONS = 30.0


class Scale(NamedTuple):
    """Standardises one quantity. If it has a heavy right tail, `origin` is that of a log scale."""

    origin: float | None
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Array, origin: float | None) -> Self:
        shaped = cls(origin, 0.0, 1.0).forward(values)
        return cls(origin, float(shaped.mean()), float(shaped.std()) or 1.0)

    def forward(self, values: Array) -> Array:
        if self.origin is not None:
            values = np.log(np.maximum(values - self.origin, TINY))
        return np.asarray((values - self.centre) / self.spread)

    def back(self, scaled: Array) -> Array:
        values = scaled * self.spread + self.centre
        if self.origin is None:
            return np.asarray(values)
        return np.asarray(self.origin + np.exp(np.minimum(values, MAX_LOGARITHM)))


def _scale_of(table: Table, column: int, log_scale: float) -> Scale:
    """A positive column takes its plain logarithm if that is about as even as any other."""
    values, low = table.values[column, ~np.isnan(table.values[column])], table.low[column]
    if not (log_scale and len(values)):
        return Scale.of(np.append(values, np.nan_to_num(low)), None)
    shifted = Scale.of(values, low - (table.high[column] - low) / log_scale)
    if np.isinf(table.zeros[column]):
        return shifted
    plain = Scale.of(values, table.zeros[column])
    skews = [abs(np.mean(scale.forward(values) ** 3)) for scale in (plain, shifted)]
    return plain if skews[0] < skews[1] + SKEW_LEEWAY else shifted


class Scales:
    """Each column's scale, and all the features that the columns give."""

    def __init__(self, table: Table, seed: int) -> None:
        # An ordinal column is one feature, its rank, so that a survey's items stay few.
        sample = table.sample(SAMPLE_ROWS, seed)
        design = Design(
            replace(sample, n_levels=table.n_levels * table.nominal), log_heavy_tails=True
        )
        self.by_column = {
            column: _scale_of(sample, column, design.log_scales[column])
            for column in np.flatnonzero(~table.nominal).tolist()
        }
        every = Terms(design.column_of.astype(np.int32), design.level_of, design.centre)
        self.features = every.take(table.varies[design.column_of])

    def forward(self, column: int, values: Array) -> Array:
        if column not in self.by_column:
            return values
        scaled = self.by_column[column].forward(values)
        return np.asarray(np.minimum(np.maximum(scaled, -MAX_DEVIATIONS), MAX_DEVIATIONS))

    def cells(self, values: Array, n_spare: int = 0) -> Array:
        """Encoded `values[column, row]` as cells, with some spare rows of zeros below them."""
        cells = np.zeros((len(values) + n_spare, values.shape[1]), np.float32)
        for column, own in enumerate(values):
            cells[column] = self.forward(column, own)
        return cells
