"""The table as models see it: standardised quantities, and indicators for levels."""

import numpy as np

from ...kernels.jit import Array
from ...table.arrays import Table

MOST_LEVELS = 31  # a column with more is filled by neighbours
MOST_SLOTS = 600
LEAST_LEVEL_ROWS = 2
HEAVY_SKEW = 1.0
FARTHEST = 1e3  # standard deviations; a new row beyond this tells nothing more


def _skew(values: Array) -> float:
    centred = (values - values.mean()) / (values.std() or 1)
    return float(np.mean(centred**3))


class Design:
    """Maps `[column, row]` values to `[row, slot]`, and estimates of slots back to columns.

    With `warp`, a column with a heavy right tail goes on a log scale, so that its small values
    do not drown.
    """

    def __init__(self, table: Table, *, warp: bool = False) -> None:
        self.low, self.high, self.scale = table.low, table.high, table.scale
        self.shares = table.level_shares
        # The rarest level needs no indicator. Wide tables give each column fewer.
        most = min(MOST_LEVELS - 1, max(1, MOST_SLOTS // max(1, len(self.shares))))
        self.indicated = {}
        for column, shares in self.shares.items():
            order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares) - 1][:most]
            common = shares[order] * table.n_observed[column] > LEAST_LEVEL_ROWS - 0.5
            self.indicated[column] = order[common]
        widths = [len(self.indicated.get(column, [0])) for column in range(len(table.values))]
        self.starts = np.concatenate(([0], np.cumsum(widths))).astype(np.intp)
        self.column_of = np.repeat(np.arange(len(widths)), widths)
        self.level_of = np.full(len(self.column_of), np.nan)
        for column, levels in self.indicated.items():
            self.level_of[self.slots(column)] = levels
        self.bends = np.array([self._bend(table, c) if warp else 0.0 for c in range(len(widths))])
        raw = self._raw(table.values)
        counts = np.maximum((~np.isnan(raw)).sum(0), 1)
        self.centre = np.nansum(raw, 0) / counts
        deviation = np.sqrt(np.nansum((raw - self.centre) ** 2, 0) / counts)
        self.spread = np.where(deviation > 1e-12, deviation, 1)

    def _bend(self, table: Table, column: int) -> float:
        """The b for which log(1 + b * unit value) is least skewed; 0 leaves the column as it is."""
        if table.levels[column] or table.n_observed[column] < 3:
            return 0.0
        values = table.values[column, ~np.isnan(table.values[column])]
        unit = (values[:: len(values) // 2000 + 1] - self.low[column]) * self.scale[column]
        if _skew(unit) < HEAVY_SKEW:
            return 0.0
        # The bend stays above the smallest values, so that a spike at zero cannot stretch it.
        limit = 4 / np.quantile(unit[unit > 0], 0.25)
        bends = np.geomspace(1, max(limit, 2), 12)
        return float(min(bends, key=lambda bend: abs(_skew(np.log1p(bend * unit)))))

    @property
    def size(self) -> int:
        return len(self.column_of)

    def slots(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column + 1])

    def _raw(self, values: Array) -> Array:
        taken, columns = values.T[:, self.column_of], self.column_of
        raw = np.ascontiguousarray((taken - self.low[columns]) * self.scale[columns])
        if len(bent := np.flatnonzero(self.bends[columns])):
            unit = raw[:, bent] * self.bends[columns[bent]]
            raw[:, bent] = np.copysign(np.log1p(np.abs(unit)), unit)
        if len(levels := np.flatnonzero(~np.isnan(self.level_of))):
            codes = taken[:, levels]
            raw[:, levels] = np.where(np.isnan(codes), np.nan, codes == self.level_of[levels])
        return raw

    def encode(self, values: Array) -> Array:
        rows = self._raw(values)
        rows -= self.centre
        rows /= self.spread
        return rows.clip(-FARTHEST, FARTHEST, out=rows)

    def decode(self, column: int, slots: Array) -> Array:
        """A column's estimates from its slots': `[row, 1]` values, or `[row, level]` shares."""
        raw = slots * self.spread[self.slots(column)] + self.centre[self.slots(column)]
        if column not in self.shares:
            if bend := self.bends[column]:
                raw = np.expm1(raw.clip(0, np.log1p(bend))) / bend
            return np.asarray(
                self.low[column] + raw.clip(0, 1) * (self.high[column] - self.low[column])
            )
        rest = self.shares[column].copy()
        rest[self.indicated[column]] = 0
        shares = (1 - raw.sum(1, keepdims=True)).clip(0) * (rest / (rest.sum() or 1))
        shares[:, self.indicated[column]] = raw.clip(0)
        return np.asarray(shares / np.maximum(shares.sum(1, keepdims=True), 1e-12))


def decide(estimates: Array, *, voted: bool) -> Array:
    """The value, or the likeliest level, of each row of estimates."""
    return estimates.argmax(1).astype(np.float64) if voted else estimates[:, 0]
