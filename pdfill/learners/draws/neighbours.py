"""The rows that share a group with each row, in their order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...places import Places
from ...timeline import Timeline
from ..bridge.windows import FIXED_POINT, Series

PANEL = -1  # as a key: the rows' own groups


class Line(NamedTuple):
    """Rows sorted by group and time, as the kernels take them."""

    rows: Array
    groups: Array
    times: Array  # infinite where a row has no place in its group's order

    def take(self, chosen: Array | slice) -> "Line":
        return Line(self.rows[chosen], self.groups[chosen], self.times[chosen])

    def spread(self, rows: Array, values: Array) -> Array:
        """The values of some rows along the whole line, with NaN for the other rows."""
        by_row = np.full(len(self.rows), np.nan)
        by_row[rows] = values
        return np.asarray(by_row[self.rows])


def likeness_in_groups(groups: Array, scores: Array) -> float:
    """The correlation of two rows of one group, given standardised `scores`."""
    sizes, sums = np.bincount(groups), np.bincount(groups, scores)
    return float((sums @ sums - scores @ scores) / max(1, sizes @ (sizes - 1)))


class Neighbours:
    """Each row's group and its neighbours in time. Only the first `n_context` rows inform."""

    def __init__(self, places: Places, n_context: int) -> None:
        self.places, self.n_context = places, n_context
        self.line = _line_of(places)
        n_rows = len(places.groups)
        self.positions = np.empty(n_rows, np.int32)  # each row's, on the line
        self.positions[self.line.rows] = np.arange(n_rows)

        timeline = Timeline(places.take(slice(n_context)))
        is_on_timeline = np.zeros(n_rows, bool)
        is_on_timeline[timeline.rows] = True
        others = np.flatnonzero(~is_on_timeline)
        by_row = np.argsort(np.concatenate((timeline.rows, others)))
        self.spots = spots = timeline.spots(places.take(others)).take(by_row)
        self.step, self.context_rows = timeline.usual_step(), timeline.rows
        # A row with no neighbour on one side stands in for it.
        ordered, own = np.append(timeline.rows, 0), np.arange(n_rows, dtype=np.int32)
        is_timed = ~np.isnan(spots.times)
        self.before = np.where(is_timed & (spots.left > spots.first), ordered[spots.left - 1], own)
        self.after = np.where(is_timed & (spots.right < spots.last), ordered[spots.right], own)

    def time_scale(self) -> tuple[float, float]:
        """The mean and the deviation of the known times."""
        times = self.line.times[np.isfinite(self.line.times)]
        return (float(times.mean()), float(times.std()) or 1.0) if len(times) else (0.0, 1.0)

    def informing(self, rows: Array, values: Array | None) -> Array:
        """Some rows' values along the line, with NaN for the rows that inform no other."""
        if values is None:
            return np.full(len(self.positions), np.nan)
        return self.line.spread(rows, np.where(rows < self.n_context, values, np.nan))

    def have_context(self, rows: Array, known: Array) -> Array:
        """For each of some rows, whether it has a time, and a `known` row in its group."""
        groups = self.line.groups[self.positions]
        has_time = np.isfinite(self.line.times[self.positions[rows]])
        return np.asarray(
            has_time & (np.bincount(groups[known], minlength=groups.max() + 1) > 0)[groups[rows]]
        )

    def means(self, values: Array, prior_rows: float) -> Array:
        """Each row's group mean, shrunk as if the group had `prior_rows` more rows of 0."""
        sums, spots = Series.of(values[self.context_rows]).sums, self.spots
        others = sums[spots.left] - sums[spots.first] + sums[spots.last] - sums[spots.right]
        counts = 1 + spots.left - spots.first + spots.last - spots.right
        return np.asarray((others / FIXED_POINT + values) / (counts + prior_rows))

    def leaders(self, is_known: Array) -> Array:
        """For each row, the row of its group to copy: the first observed one, else the first."""
        line = self.line.take(self.line.rows < self.n_context)
        if not self.places.past_only:
            line = line.take(np.argsort(~is_known[line.rows], kind="stable"))
        groups, firsts = np.unique(line.groups, return_index=True)
        leader_of = np.full(self.line.groups.max() + 1, -1, np.int32)
        leader_of[groups] = line.rows[firsts]
        leaders = leader_of[self.line.groups[self.positions]]
        leads_itself = leaders < 0
        if self.places.past_only:
            leads_itself |= self.positions[leaders] > self.positions
        return np.where(leads_itself, np.arange(len(leaders), dtype=np.int32), leaders)


class Around(NamedTuple):
    """All the ways in which some rows belong together."""

    panel: Neighbours | None  # if they have groups or an order
    by_key: dict[int, Neighbours]  # for each key that has facts of its own


def _line_of(places: Places) -> Line:
    """A row that can draw on no other is a group of its own."""
    n_rows = len(places.groups)
    times = np.full(n_rows, np.inf)
    is_alone = places.groups < 0
    if places.times is not None:
        times = np.where(np.isnan(places.times), np.inf, places.times)
        is_alone = is_alone | (np.isnan(places.times) & (places.past_only or not places.has_groups))
    groups = np.where(is_alone, places.groups.max() + np.cumsum(is_alone), places.groups)
    groups = groups.astype(np.int64) + 1
    rows = replace(places, groups=groups, times=times).in_order()
    return Line(rows, groups[rows], times[rows])
