"""Rows sorted by group and time, and the observed cells that lie around a place among them."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Array
from .places import REACH, Places

STEP_TOLERANCE = 0.15  # of the median step, for another to be of the usual length


class Spots(NamedTuple):
    """Places in a timeline. Each may draw on the positions `first:left` and `right:last`."""

    times: Array  # NaN for a spot that has a group, but no place in its order
    first: Array
    left: Array
    right: Array
    last: Array

    def take(self, chosen: Array | slice) -> Self:
        return type(self)(*(part[chosen] for part in self))

    def blacked_out(self, n_before: Array, n_after: Array) -> Self:
        """The same spots, without so many rows on either side."""
        left = np.maximum(self.left - n_before, self.first)
        return self._replace(left=left, right=np.minimum(self.right + n_after, self.last))


class Timeline:
    """The rows whose place is known. A position counts them in their sorted order."""

    def __init__(self, places: Places) -> None:
        self.rows = places.in_order()
        self.places = places.take(self.rows)
        no_times = np.broadcast_to(np.nan, len(self.rows))
        self.times = no_times if self.places.times is None else self.places.times
        sizes = np.bincount(self.places.groups)
        self.group_starts = np.append(0, np.cumsum(sizes)).astype(np.int32)

    def __len__(self) -> int:
        return len(self.rows)

    def usual_step(self) -> float:
        """The usual time from one row to the next. For months it is their mean length."""
        steps = np.diff(self.times)[np.diff(self.places.groups) == 0]
        steps = steps[steps > 0]
        if not len(steps):
            return 1.0
        median = np.quantile(steps, 0.5, method="lower")
        return float(steps[np.abs(steps - median) <= STEP_TOLERANCE * median].mean())

    def find(self, places: Places, tolerance: float = 0.0) -> Array:
        """The position of a row at each of some places, or as near in time as that; else -1."""
        if not len(self):
            return np.full(len(places.groups), -1, np.int32)
        own, keys = self.places.keys(), places.keys()
        positions = own.searchsorted(keys - 1j * tolerance).clip(max=len(own) - 1)
        offsets = own[positions] - keys
        is_there = (offsets.real == 0) & (np.abs(offsets.imag) <= tolerance)
        return np.where(is_there, positions, -1).astype(np.int32)

    def track(self, cells: Array) -> tuple["Track", Array]:
        """The track of a column that is given by row, and its values by rank."""
        cells = cells.take(self.rows)
        is_observed = ~np.isnan(cells)
        return Track(self, is_observed), np.append(cells[is_observed], 0)

    def spots(self, others: Places) -> Spots:
        """The spots of its own rows, none of which draws on itself, and then of some others."""
        positions = np.arange(len(self), dtype=np.int32)
        left: Array = positions
        if self.places.past_only:  # a row at the same time is not earlier
            left = self.places.keys().searchsorted(self.places.keys())
        own = self._spots(self.places, left, positions + 1)
        if not len(others.groups):
            return own
        return Spots(*map(np.append, own, self.spots_of(others)))

    def spots_of(self, places: Places) -> Spots:
        """The spots of rows that are not among its own."""
        left = self.places.keys().searchsorted(places.keys())
        return self._spots(places, left, left)

    def _spots(self, places: Places, left: Array, right: Array) -> Spots:
        times = np.full(len(left), np.nan) if places.times is None else places.times
        # A group that it lacks, and a missing one, are empty.
        groups = np.where(places.groups < 0, len(self.group_starts), places.groups)
        first = self.group_starts.take(groups, mode="clip")
        last = self.group_starts.take(groups + 1, mode="clip")
        left, right = (side.astype(np.int32).clip(first, last) for side in (left, right))
        if not places.has_groups:
            first, last = np.maximum(first, left - REACH), np.minimum(last, right + REACH)
        if places.times is not None and (places.past_only or not places.has_groups):
            first = np.where(np.isnan(times), last, first)  # nothing is known to be near or earlier
            left, right = np.maximum(left, first), np.maximum(right, first)
        if places.past_only:
            right = last = left
        return Spots(times, first, left, right, last)


class Track:
    """The cells of one column that are observed, along a timeline. A rank counts only those."""

    def __init__(self, timeline: Timeline, is_observed: Array) -> None:
        # The last entry is a spare, for spots that have nothing on one side.
        self.positions = np.append(np.flatnonzero(is_observed).astype(np.int32), np.int32(0))
        self.ranks = np.append(np.int32(0), np.cumsum(is_observed, dtype=np.int32))
        self.times = timeline.times[self.positions] if len(timeline) else np.zeros(1)

    def around(self, spots: Spots) -> "Anchors":
        return Anchors(self, spots)

    def count_around(self, spots: Spots) -> Array:
        first, left, right, last = (self.ranks[part] for part in spots[1:])
        return np.asarray(left - first + last - right)


class Anchors:
    """For some spots, the nearest observed cell on each side, and the line between the two.

    Its methods take a series by the track's ranks, such as the track's own values.
    """

    def __init__(self, track: Track, spots: Spots) -> None:
        self.first, self.left, self.right, self.last = (track.ranks[part] for part in spots[1:])
        self.track = track
        self.n_observed = self.left - self.first + self.last - self.right
        self.is_timed = ~np.isnan(spots.times) & (self.n_observed > 0)
        self.has_before = (self.left > self.first) & self.is_timed
        self.has_after = (self.last > self.right) & self.is_timed
        self.is_between = self.has_before & self.has_after
        # A spot with one anchor has it on both sides.
        self.before = np.where(self.left > self.first, self.left - 1, self.right)
        self.after = np.where(self.has_after, self.right, self.before)
        self.since = np.where(self.is_timed, np.abs(spots.times - track.times[self.before]), 0)
        self.until = np.where(self.is_timed, np.abs(track.times[self.after] - spots.times), 0)
        span = self.since + self.until
        self.share = np.divide(self.since, span, out=np.full(len(span), 0.5), where=span > 0)

    def line(self, series: Array) -> Array:
        """The straight line between the anchors' values, or the one anchor's value."""
        return self.between(series[self.before], series[self.after])

    def between(self, at_before: Array, at_after: Array) -> Array:
        return np.asarray(at_before + self.share * (at_after - at_before))

    def nearer(self) -> Array:
        """The rank of the nearer anchor, or of the earlier if both are as near."""
        return np.where(self.share <= 0.5, self.before, self.after)

    def window(self, n_each_side: int | None) -> tuple[Array, Array]:
        """The first and last ranks of a window of so many cells, or of all that may be used."""
        if n_each_side is None:
            return self.first, self.last
        start = np.where(self.is_timed, np.maximum(self.first, self.left - n_each_side), self.first)
        stop = np.where(self.is_timed, np.minimum(self.last, self.right + n_each_side), self.last)
        return start, stop

    def slopes(self, series: Array, n_steps: int) -> tuple[Array, Array]:
        """The slope over up to `n_steps` cells before the first anchor, and after the second."""
        earlier = np.maximum(self.before - n_steps * self.has_before, self.first)
        later = np.where(
            self.has_after, np.minimum(self.after + n_steps, self.last - 1), self.after
        )
        return self._slope(series, earlier, self.before), self._slope(series, self.after, later)

    def _slope(self, series: Array, start: Array, stop: Array) -> Array:
        span = self.track.times[stop] - self.track.times[start]
        rise = series[stop] - series[start]
        return np.asarray(np.divide(rise, span, out=np.full(len(span), np.nan), where=span > 0))
