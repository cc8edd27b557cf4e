"""Finds the regions of a table in which a column is never observed, such as `age < 16`."""

from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln

from ..arrays import Array, scattered, sort_by_group
from .column import EncodedColumn
from .names import indicator_label, is_named_like_time
from .reading import TIMES

MAX_REGIONS = 3
MAX_LEVELS = 30
MIN_ROWS = 20
MAX_OBSERVED_SHARE = 0.01
MAX_CHANCE = 1e-6  # that so many rows lack the column, at the highest rate seen outside them
MAX_CHANCE_OF_LEVEL = 0.01  # the same for one level, for it to join a region
# The brink is the rows just before a bound: a part of as many as lie beyond it.
MIN_BRINK_ROWS, BRINK_PARTS = 12, 4
MAX_CHANCE_AT_BRINK = 1e-5
MAX_BRINK_SHARE, MAX_BRINK_RISE = 0.6, 0.3  # of gaps; a brink with both is part of a slope
MIN_GROUP_ROWS, MIN_EMPTY_GROUPS = 5, 3

# A few rows of each possible region rule most out, before any column is read in full.
PROBE_ROWS = 16
MIN_PROBE_ROWS = 6
SAMPLE_ROWS = 1024


@dataclass(frozen=True)
class Region:
    """The rows in which the column `driver` has one of `levels`, or lies beyond a bound."""

    driver: int
    levels: tuple[float, ...] = ()
    below: float = -np.inf
    above: float = np.inf
    has_most_gaps: bool = False  # so a gap in a row that lacks the driver is likely in it too

    def holds(self, driver: Array) -> Array:
        if self.levels:
            return np.isin(driver, self.levels)
        return np.asarray((driver < self.below) | (driver > self.above))

    def covers(self, driver: Array) -> Array:
        """Whether a gap stays, going by the value of the driver in its row."""
        return self.holds(driver) | (np.isnan(driver) & self.has_most_gaps)


class RegionFinder:
    def __init__(self, values: Array, columns: Sequence[EncodedColumn], by: Set[Hashable]) -> None:
        """The columns in `by` mark out no region: a group may well lack what the others have."""
        self.values, self.columns = values, columns
        samples = np.sort(values[: len(columns), scattered(values.shape[1], SAMPLE_ROWS)], axis=1)
        self.commonest = [_commonest(sample) for sample in samples]
        # An indicator from an earlier fill marks a column's gaps, and does not explain them.
        indicators = {indicator_label(column.label, n) for column in columns for n in (1, 2)}
        probes = [
            (driver, rows[np.arange(PROBE_ROWS) % len(rows)])
            for driver, sample in enumerate(samples)
            if columns[driver].label not in indicators | by
            for rows in self._probes(driver, sample[~np.isnan(sample)])
            if len(rows) >= MIN_PROBE_ROWS
        ]
        self.probed_drivers = np.array([driver for driver, _ in probes], int)
        self.probed_rows = np.array([rows for _, rows in probes], int).reshape(-1, PROBE_ROWS)

    def _has_few_levels(self, driver: int) -> bool:
        return 0 < self.columns[driver].codec.n_levels <= MAX_LEVELS

    def _probes(self, driver: int, ascending: Array) -> Iterator[Array]:
        cells, column = self.values[driver], self.columns[driver]
        if self._has_few_levels(driver):
            order, bounds = sort_by_group(_codes(cells), column.codec.n_levels)
            yield from (rows[:PROBE_ROWS] for rows in np.split(order, bounds[1:-1]))
        elif not column.is_nominal and len(ascending) >= PROBE_ROWS:
            low = np.flatnonzero(cells <= ascending[PROBE_ROWS - 1])
            high = np.flatnonzero(cells >= ascending[-PROBE_ROWS])
            yield low[cells[low].argpartition(PROBE_ROWS - 1)[:PROBE_ROWS]]
            yield high[cells[high].argpartition(-PROBE_ROWS)[-PROBE_ROWS:]]
            yield np.flatnonzero(cells == self.commonest[driver])[:PROBE_ROWS]

    def find(self, missing: Array) -> tuple[Region, ...]:
        """The regions in which a column with these gaps is as good as never observed."""
        is_empty = np.count_nonzero(missing[self.probed_rows], axis=1) >= PROBE_ROWS - 1
        drivers = np.unique(self.probed_drivers[is_empty]).tolist()
        regions: list[Region] = []
        outside = np.ones(len(missing), bool)
        while drivers and len(regions) < MAX_REGIONS:
            found = [sized for d in drivers for sized in self._regions_of(d, missing, outside)]
            if not found:
                break
            size, region = max(found, key=lambda sized: sized[0])
            driver = self.values[region.driver]
            n_gaps = np.count_nonzero(missing & outside & ~np.isnan(driver))
            regions.append(replace(region, has_most_gaps=bool(size > n_gaps / 2)))
            outside &= ~(region.holds(driver) | (missing & regions[-1].covers(driver)))
        return tuple(regions)

    def _regions_of(
        self, driver: int, missing: Array, outside: Array
    ) -> Iterator[tuple[int, Region]]:
        """The regions that one column marks out among the rows `outside`, with their sizes."""
        judged = outside & ~np.isnan(self.values[driver])
        cells, missing = self.values[driver, judged], missing[judged]
        if missing.all() or np.count_nonzero(missing) < MIN_ROWS:
            return
        if self._has_few_levels(driver):
            size, levels = _empty_levels(_codes(cells), missing)
            if size:
                yield size, Region(driver, tuple(map(float, levels)))
            return
        size, levels = _empty_levels((cells == self.commonest[driver]).astype(np.intp), missing)
        if levels == [1]:
            yield size, Region(driver, (self.commonest[driver],))
        least, greatest = float(cells[~missing].min()), float(cells[~missing].max())
        column = self.columns[driver]
        is_time = column.family in TIMES or is_named_like_time(column.label)
        if size := _size_beyond(-cells, missing, -least, is_time):
            yield size, Region(driver, below=least)
        if size := _size_beyond(cells, missing, greatest, is_time):
            yield size, Region(driver, above=greatest)


def _codes(cells: Array) -> Array:
    return np.where(np.isnan(cells), -1, cells).astype(np.int32)


def _commonest(ascending: Array) -> float:
    starts = np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1], [True])))
    return float(ascending[starts[np.diff(starts).argmax()]])


def _is_cliff(size: int, share_outside: float, missing: Array) -> bool:
    """Whether a region is too large to be empty by chance. A few cells miss any region easily."""
    missed_by_all = (1 - size / len(missing)) ** np.count_nonzero(~missing)
    return size >= MIN_ROWS and max(share_outside**size, missed_by_all) < MAX_CHANCE


def _empty_levels(codes: Array, missing: Array) -> tuple[int, list[int]]:
    """The rows and the levels of the region that some levels make up; no rows if none do."""
    sizes = np.bincount(codes)
    gaps = np.bincount(codes[missing], minlength=len(sizes))
    is_empty = (sizes > 0) & (sizes - gaps <= MAX_OBSERVED_SHARE * sizes)
    if is_empty.all() or not sizes[~is_empty].any():
        return 0, []
    share = gaps[~is_empty].sum() / sizes[~is_empty].sum()
    is_empty &= share**sizes < MAX_CHANCE_OF_LEVEL
    is_rival = ~is_empty & (sizes >= MIN_ROWS)
    share = gaps[~is_empty].sum() / sizes[~is_empty].sum()
    share = (gaps[is_rival] / sizes[is_rival]).max(initial=share)
    size = int(sizes[is_empty].sum())
    return (size, np.flatnonzero(is_empty).tolist()) if _is_cliff(size, share, missing) else (0, [])


def _size_beyond(cells: Array, missing: Array, bound: float, is_time: bool) -> int:
    """The number of rows above `bound`, if the column stops there abruptly, and else 0."""
    inside = cells <= bound
    size = len(cells) - int(np.count_nonzero(inside))
    if size < MIN_ROWS or not _is_cliff(size, missing[inside].mean(), missing):
        return 0
    edge = np.sort(cells[inside])[-size:][0]
    band = inside & (cells >= edge)
    if not _is_cliff(size, missing[band].mean(), missing):
        return 0
    if is_time:  # records are often patchy where they begin
        return size
    if _is_run_of_groups(cells, missing, bound):
        return 0
    edge = np.sort(cells[band])[-max(MIN_BRINK_ROWS, size // BRINK_PARTS) :][0]
    brink = missing[band & (cells >= edge)]
    return 0 if _is_slope(brink, missing[inside].mean(), size) else size


def _is_run_of_groups(cells: Array, missing: Array, bound: float) -> bool:
    """Whether the empty values beyond `bound` could be chance, as so many others are empty too.

    That happens with numbered sites, some of which never recorded the column.
    """
    values, groups, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    is_judged = (values <= bound) & (sizes >= MIN_GROUP_ROWS)
    is_empty = (np.bincount(groups, missing) == sizes)[is_judged]
    if np.count_nonzero(is_empty) < MIN_EMPTY_GROUPS:
        return False
    return bool(is_empty.mean() ** np.count_nonzero(values > bound) > MAX_CHANCE)


def _is_slope(brink: Array, share_inside: float, size: int) -> bool:
    """Gaps that grow steadily likelier also end in a run, but are already thick just before it."""
    if brink.mean() > max(MAX_BRINK_SHARE, share_inside + MAX_BRINK_RISE):
        return True
    # The chance that so many more rows are all missing, at a rate that only the brink has shown.
    n_gaps, n_seen = 1 + np.count_nonzero(brink), 1 + np.count_nonzero(~brink)
    return bool(
        np.exp(betaln(n_gaps + size, n_seen) - betaln(n_gaps, n_seen)) > MAX_CHANCE_AT_BRINK
    )
