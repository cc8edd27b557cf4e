"""Counts the gaps and the unfamiliar values of new rows, beside those of the fit."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, scattered
from ..audit.drift import AtFit, BatchCounts
from ..columns.column import EncodedColumn
from ..columns.encoder import TableEncoder
from ..columns.level_codecs import LevelCodec
from ..columns.reading import TIMES, FrameData
from .selection import Selection

SAMPLE_ROWS = 1000
MIN_RISING_SHARE = 0.95  # of the steps from row to row, in a column that keeps time


@dataclass(frozen=True)
class FitCounts:
    columns: Mapping[Hashable, AtFit]
    ends: Array  # [used column, least or greatest]
    ordinal: Array  # the positions of the columns in which a new level lies between two codes

    @classmethod
    def of(cls, encoder: TableEncoder, observed: Array) -> "FitCounts":
        columns = {label: AtFit(encoder.n_rows, n) for label, n in encoder.n_missing.items()}
        ends = np.empty((len(encoder.used), 2))
        for position, column in enumerate(encoder.used):
            cells = observed[position, ~np.isnan(observed[position])]
            ends[position] = cells.min(initial=np.inf), cells.max(initial=-np.inf)
            columns[column.label] = columns[column.label]._replace(
                n_observed=len(cells), n_outermost=_count_outermost(column, cells)
            )
        return cls(columns, ends, np.flatnonzero([c.kind == "ordinal" for c in encoder.used]))

    def of_batch(
        self, encoder: TableEncoder, read: FrameData, values: Array, selection: Selection
    ) -> dict[Hashable, BatchCounts]:
        """Count the gaps and unfamiliar values in the columns `read`, whose codes are `values`."""
        values = values[: len(self.ends)]
        is_outside = (values < self.ends[:, :1]) | (values > self.ends[:, 1:])
        is_outside[self.ordinal] |= values[self.ordinal] % 1 > 0
        n_outside, n_rows = np.count_nonzero(is_outside, axis=1).tolist(), values.shape[1]
        for position in self.ordinal.tolist():  # a new level of an ordered dtype has no code
            column = encoder.used[position]
            if isinstance(column.codec, LevelCodec) and column.label in read:
                is_unread = np.isnan(values[position]) & ~read[column.label].missing
                n_outside[position] += int(np.count_nonzero(is_unread))
        counts = {}
        for label in filter(self.columns.__contains__, read):
            position, gaps = encoder.positions.get(label, len(values)), selection.get(label)
            counts[label] = BatchCounts(
                self.columns[label],
                n_rows,
                n_unasked=gaps.totals.n_unasked if gaps else 0,
                n_observed=n_rows - (len(gaps.rows) if gaps else 0),
                n_outside=n_outside[position] if position < len(values) else None,
            )
        return counts


def _count_outermost(column: EncodedColumn, cells: Array) -> int | None:
    if column.family in TIMES and column.family != "timedelta":
        return None
    steps = np.diff(cells[scattered(len(cells), SAMPLE_ROWS)])
    rises = np.count_nonzero(steps > 0) > 2 and np.mean(steps >= 0) >= MIN_RISING_SHARE
    if rises and not column.is_nominal:
        return None
    if column.has_levels:
        return int(np.count_nonzero(np.bincount(cells.astype(np.intp)) == 1))
    return min(2, len(cells))
