"""The values that a column could have held. All of them are encoded."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array, scattered
from .codecs import DURATION, NUMBER, Codec
from .extremes import find_fences
from .precision import Precision, find_precision, precision_of_dtype

SAMPLE_ROWS = 8192  # that a longer column is judged by, with its extremes
MIN_CELLS = 21
MAX_SINGLES_SHARE = 0.02  # of the cells, for a column that seldom shows a new value
MIN_SPIKE_SHARE = 0.2
MIN_SPIKE_RATIO = 2  # over the count of the next value
HOLE_NEIGHBOURS = 10  # on each side, whose mean spacing a hole is compared with
MIN_HOLE_SPACINGS = 30
MIN_HOLE_SHARE = 0.02  # of the range
N_TYPICAL = 24


@dataclass(frozen=True)
class PossibleValues:
    low: float  # the observed range, without far outliers
    high: float
    limits: tuple[float, ...]  # for a deduced value: the dtype's, and the sign that all have had
    rounding: Precision  # of fills
    recorded: Precision  # of the observed values
    listed: Array | None = None  # in ascending order, if a fill must be one of these
    holes: Array = field(default_factory=lambda: np.empty(0))  # their edges, in ascending order
    spike: float | None = None  # a value at one end that many cells have
    keeps_spike: bool = False  # whether a fill is either the spike or a likely other value
    fences: tuple[float, float] = (-np.inf, np.inf)  # beyond these lie far outliers
    typical: Array = field(default_factory=lambda: np.empty(0))  # a few, over the whole range
    repeated: Array = field(default_factory=lambda: np.empty(0))  # those that several cells have
    n_distinct: int = 0
    must_be_listed: bool = False  # by a schema

    @property
    def has_outliers(self) -> bool:
        return self.fences != (-np.inf, np.inf)

    def is_outlier(self, values: Array) -> Array:
        return np.asarray((values < self.fences[0]) | (values > self.fences[1]))

    def nearest(self, values: Array) -> Array:
        """The possible value that is nearest to each of `values`."""
        values = np.minimum(np.maximum(values, self.low), self.high)
        if self.listed is not None:
            return _nearest_of(self.listed, values)
        values = np.minimum(np.maximum(self.rounding.round(values), self.low), self.high)
        if len(self.holes):
            above = self.holes.searchsorted(values)
            inside = above % 2 == 1
            lower, upper = self.holes[above[inside] - 1], self.holes[above[inside]]
            is_lower = values[inside] - lower <= upper - values[inside]
            values[inside] = np.where(is_lower, lower, upper)
        return values

    def familiar(self, values: Array) -> Array:
        """For each of `values`, the nearest one that was observed more than once, if any."""
        return _nearest_of(self.repeated, values) if len(self.repeated) else values * np.nan

    def plainly_nearest(self, values: Array) -> Array:
        """Clip to the observed range, and snap to an observed value only if a schema lists them."""
        return self.nearest(values) if self.must_be_listed else values.clip(self.low, self.high)

    def within_limits(self, values: Array) -> Array:
        """The nearest values that could be recorded, inside the observed range or not."""
        return np.minimum(np.maximum(values, self.limits[0]), self.limits[1])

    def next_to(self, values: Array, direction: int) -> Array:
        """The possible value just above each of `values`, or below it if `direction` is -1."""
        if self.listed is not None:
            place = self.listed.searchsorted(values, "right" if direction > 0 else "left")
            return self.listed.take(place + min(direction, 0), mode="clip")
        step = self.rounding.step or self.recorded.error * np.abs(values)
        moved = values + direction * step
        if len(self.holes):
            above = self.holes.searchsorted(moved)
            moved = np.where(
                above % 2, self.holes.take(above + min(direction, 0), mode="clip"), moved
            )
        return self.nearest(moved)


def _nearest_of(ascending: Array, values: Array) -> Array:
    midpoints = ascending[:-1] / 2 + ascending[1:] / 2
    return np.where(np.isnan(values), np.nan, ascending[midpoints.searchsorted(values)])


def ascending_sample(encoded: Array) -> Array:
    """A column's values in ascending order; of a long column, a sample and all that lie beyond."""
    if len(encoded) > SAMPLE_ROWS:
        sample = encoded[scattered(len(encoded), SAMPLE_ROWS)]
        sample = sample[~np.isnan(sample)]
        if len(sample) > SAMPLE_ROWS / 4:
            beyond = encoded[(encoded < sample.min()) | (encoded > sample.max())]
            return np.sort(np.concatenate((sample, beyond)))
    return np.sort(encoded[~np.isnan(encoded)])


def levels_of(codec: Codec, recorded: Precision | None = None) -> PossibleValues:
    """The possible values of a column with levels. Numeric levels have a `recorded` precision."""
    last = codec.n_levels - 1.0
    return PossibleValues(
        0.0,
        last,
        _limits(codec, 0.0, last) if codec.measures else (0.0, last),
        Precision(1.0),
        recorded or Precision(1.0),
        repeated=np.arange(last + 1 if codec.measures else 0),
        n_distinct=codec.n_levels,
    )


def range_of(codec: Codec, encoded: Array, *, listed: bool) -> PossibleValues:
    """A quantity's possible values by its range alone. With `listed`, only the observed ones."""
    low, high = float(np.fmin.reduce(encoded)), float(np.fmax.reduce(encoded))
    values = np.unique(encoded[~np.isnan(encoded)]) if listed else None
    return PossibleValues(
        low,
        high,
        _limits(codec, low, high),
        Precision(),
        Precision(),
        values,
        must_be_listed=listed,
    )


def learn_possible_values(
    codec: Codec,
    encoded: Array,
    ascending: Array,
    *,
    listed: bool,
    continuous: bool,
    all_count: bool = False,
) -> PossibleValues:
    """Learn a quantity's possible values. A `continuous` one keeps only to its usable range.

    With `all_count`, no value is an outlier.
    """
    fences = (-np.inf, np.inf) if all_count else find_fences(ascending)
    low, high = float(ascending[0]), float(ascending[-1])
    if fences != (-np.inf, np.inf):
        ascending = ascending[(ascending >= fences[0]) & (ascending <= fences[1])]
        usable = encoded[(encoded >= fences[0]) & (encoded <= fences[1])]
        low, high = float(usable.min()), float(usable.max())
    starts = np.flatnonzero(np.concatenate(([True], ascending[1:] > ascending[:-1], [True])))
    distinct, counts = ascending[starts[:-1]], starts[1:] - starts[:-1]
    recorded = find_precision(codec, distinct, len(ascending))
    possible = PossibleValues(
        low,
        high,
        _limits(codec, low, high),
        precision_of_dtype(codec) if continuous else recorded,
        recorded,
        distinct if listed else None,
        spike=_find_spike(distinct, counts, len(ascending)),
        fences=fences,
        typical=distinct[:: len(distinct) // N_TYPICAL + 1],
        repeated=distinct[counts > 1],
        n_distinct=len(distinct),
        must_be_listed=listed,
    )
    if continuous or len(ascending) < MIN_CELLS:
        return possible
    keeps_spike = possible.spike is not None
    if np.count_nonzero(counts == 1) < MAX_SINGLES_SHARE * len(ascending):
        return replace(possible, listed=distinct, keeps_spike=keeps_spike)
    holes = _find_holes(ascending, starts[1:-1], recorded.step, possible.spike)
    return replace(possible, holes=holes, keeps_spike=keeps_spike)


def _limits(codec: Codec, low: float, high: float) -> tuple[float, float]:
    least, greatest = codec.limits
    if codec.measures in (NUMBER, DURATION):
        zero = float(codec.from_numbers(np.zeros(1))[0])
        least, greatest = (zero if low >= zero else least), (zero if high <= zero else greatest)
    return min(least, low), max(greatest, high)


def _find_spike(distinct: Array, counts: Array, n_cells: int) -> float | None:
    if n_cells < MIN_CELLS or len(distinct) < 2:
        return None
    end, inner = (0, 1) if counts[0] >= counts[-1] else (-1, -2)
    is_spike = counts[end] >= max(MIN_SPIKE_SHARE * n_cells, MIN_SPIKE_RATIO * counts[inner])
    return float(distinct[end]) if is_spike else None


def _find_holes(ascending: Array, rises: Array, step: float, spike: float | None) -> Array:
    """The edges of the holes. `rises` are the places where `ascending` has a new value."""
    lower, upper = ascending[rises - 1], ascending[rises]
    is_hole = (lower == spike) | (upper == spike)
    is_wide = upper - lower > max(MIN_HOLE_SHARE * (ascending[-1] - ascending[0]), 1.5 * step)
    is_wide &= (rises > HOLE_NEIGHBOURS) & (rises < len(ascending) - HOLE_NEIGHBOURS)
    if is_wide.any():
        below = lower[is_wide] - ascending[rises[is_wide] - 1 - HOLE_NEIGHBOURS]
        above = ascending[rises[is_wide] + HOLE_NEIGHBOURS] - upper[is_wide]
        spacing = np.maximum(below, above) / HOLE_NEIGHBOURS
        is_hole[is_wide] |= (upper - lower)[is_wide] > MIN_HOLE_SPACINGS * spacing
    return np.column_stack((lower[is_hole], upper[is_hole])).ravel()
