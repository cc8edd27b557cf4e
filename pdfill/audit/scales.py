"""How a column of numbers or times lies along an axis: evenly, or by its logarithm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..columns.reading import NUMBERS, TIMES, ColumnData, floats, times
from .extras import plot_extra

TAIL_SHARE = 0.005  # at each end, outside the span of the bins
MIN_TAIL_RATIO = 12  # of the span to the middle half's, beyond which an even axis shows one bar
MIN_VALUES_FOR_LOG = 20


@dataclass(frozen=True)
class Scale:
    numbers: Array  # by row; times are in days
    family: str | None
    low: float
    high: float
    # For a heavy tail, the size up to which the axis stays even. 0 gives a plain log axis.
    even_within: float | None

    @classmethod
    def of(cls, data: ColumnData, kind: str | None) -> "Scale | None":
        """A column's scale. It has none if it holds levels, or values that bins cannot show."""
        if kind in ("ordinal", "nominal") or data.family not in NUMBERS + TIMES:
            return None
        numbers = numbers_of(data)
        finite = numbers[np.isfinite(numbers)]
        if not len(finite):
            return None
        low, high = np.quantile(finite, [TAIL_SHARE, 1 - TAIL_SHARE], method="nearest").tolist()
        if not 1e-12 * abs(high) < high - low < 1e300:
            return None
        even_within = _log_threshold(finite, high - low) if data.family in NUMBERS else None
        return cls(numbers, data.family, low, high, even_within)

    def edges(self, n_bins: int) -> Array:
        if self.even_within == 0:
            return np.geomspace(self.low, self.high, n_bins + 1)
        if self.even_within:
            bend = plot_extra("matplotlib.scale").SymmetricalLogTransform(10, self.even_within, 1)
            ends = bend.transform(np.array([self.low, self.high]))
            inner = bend.inverted().transform(np.linspace(ends[0], ends[1], n_bins + 1)[1:-1])
            return np.concatenate(([self.low], inner, [self.high]))
        if self.family in NUMBERS and not (self.numbers[np.isfinite(self.numbers)] % 1).any():
            step = np.ceil((self.high - self.low + 1) / n_bins)  # as many whole numbers in each
            return np.arange(self.low - 0.5, self.high + step, step)
        return np.linspace(self.low, self.high, n_bins + 1)

    def apply(self, axes: Any, name: str) -> None:
        """Set up the axis "x" or "y"."""
        axis, set_scale = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}scale")
        if self.even_within == 0:
            set_scale("log")
        elif self.even_within:
            # A little over, or matplotlib's rounding puts a tick on top of that of zero.
            set_scale("symlog", linthresh=1.001 * self.even_within)
            axis.get_major_locator().set_params(numticks=7)
        elif self.family == "timedelta":
            axis.set_label_text("days", fontsize=8)
        elif self.family in TIMES:
            dates = plot_extra("matplotlib.dates")
            axis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
            axis.set_major_formatter(dates.ConciseDateFormatter(locator))


def numbers_of(data: ColumnData) -> Array:
    if data.family in NUMBERS:
        return floats(data)
    numbers, index = np.full(len(data.missing), np.nan), times(data)
    if data.family == "timedelta":
        numbers[~data.missing] = index / pd.Timedelta(days=1)
    else:
        index = index.to_timestamp() if data.family == "period" else index.tz_localize(None)
        numbers[~data.missing] = plot_extra("matplotlib.dates").date2num(index.to_numpy())
    return numbers


def _log_threshold(numbers: Array, span: float) -> float | None:
    sizes = np.abs(numbers[numbers != 0])
    if len(sizes) < MIN_VALUES_FOR_LOG:
        return None
    small, lower, upper = np.quantile(sizes, [0.1, 0.25, 0.75])
    if span < MIN_TAIL_RATIO * (upper - lower) or span < MIN_TAIL_RATIO * lower:
        return None
    return 0.0 if numbers.min() > 0 else float(10 ** np.floor(np.log10(small)))
