"""The form in which chains hold a table: standardised quantities, and the codes of levels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...table import Table
from ..design import MAX_DEVIATIONS, Design
from .terms import Terms

SAMPLE_ROWS = 20_000
MAX_LOGARITHM = 50.0


class Scale(NamedTuple):
    """Standardises one quantity, on a log scale if it has a heavy right tail."""

    low: float
    per_unit: float
    log_scale: float
    centre: float
    spread: float

    def forward(self, values: Array) -> Array:
        units = (values - self.low) * self.per_unit
        if self.log_scale:
            units = np.copysign(np.log1p(np.abs(units) * self.log_scale), units)
        return np.asarray((units - self.centre) / self.spread)

    def back(self, scaled: Array) -> Array:
        units = scaled * self.spread + self.centre
        if self.log_scale:
            sizes = np.expm1(np.minimum(np.abs(units), MAX_LOGARITHM))
            units = np.copysign(sizes, units) / self.log_scale
        return np.asarray(self.low + units / self.per_unit)


class Scales:
    """Each column's scale, and all the features that the columns give."""

    def __init__(self, table: Table, seed: int) -> None:
        # An ordinal column is one feature, its rank, so that a survey's items stay few.
        sample = table.sample(SAMPLE_ROWS, seed)
        design = Design(
            replace(sample, n_levels=table.n_levels * table.nominal), log_heavy_tails=True
        )
        self.by_column = {
            column: Scale(
                float(table.low[column]),
                float(table.scale[column]) or 1.0,
                float(design.log_scales[column]),
                float(design.centre[design.starts[column]]),
                float(design.spread[design.starts[column]]),
            )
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
