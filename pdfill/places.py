"""Where rows lie in a panel or a series: in which group, and at what time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Array, row_hashes

# How many rows away a series without groups is read. It bounds what Dask must overlap.
REACH = 10_000
CONTEXT_ROWS = 2 * REACH  # the rows within reach were themselves completed from those in theirs
STRETCH_ROWS = 2500  # a sample takes a long group in such pieces


@dataclass(frozen=True)
class Places:
    """The group and the time of each of some rows."""

    groups: Array  # -1 where the key is missing; all 0 in a single series
    times: Array | None  # NaN where it is missing; None if the groups have no order
    has_groups: bool
    past_only: bool = False  # whether a row may draw on earlier rows only
    key_columns: tuple[int, ...] = ()  # the table's columns that these were read from

    @property
    def is_known(self) -> Array:
        """For each row, whether it has a group, and a time if there is an order."""
        has_group = self.groups >= 0
        return has_group if self.times is None else has_group & ~np.isnan(self.times)

    def take(self, rows: Array | slice) -> Self:
        times = None if self.times is None else self.times[rows]
        return replace(self, groups=self.groups[rows], times=times)

    def without(self, mask: Array) -> Self:
        return replace(self, groups=np.where(mask, -1, self.groups))

    def followed_by(self, other: "Places") -> Self:
        times = None
        if self.times is not None and other.times is not None:
            times = np.concatenate((self.times, other.times))
        return replace(self, groups=np.concatenate((self.groups, other.groups)), times=times)

    def keys(self) -> Array:
        """A complex number for each row, since numpy sorts those by group and then by time."""
        return self.groups + 1j * (0 if self.times is None else self.times)

    def in_order(self) -> Array:
        """The rows whose place is known, group after group. Ties keep the order of the rows."""
        rows = np.flatnonzero(self.is_known).astype(np.int32)
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
        return rows[np.argsort(self.groups[rows], kind="stable")]

    def sample(self, size: int, seed: int) -> Array:
        """At most `size` rows, in whole groups or long stretches, so that each has neighbours."""
        if len(self.groups) <= size:
            return np.arange(len(self.groups))
        rows, random = self.in_order(), np.random.default_rng(seed)
        groups = self.groups[rows]
        steps = np.arange(len(rows)) - groups.searchsorted(groups)
        stretches = np.cumsum(steps % min(STRETCH_ROWS, max(1, size // 4)) == 0)
        turns = random.random(len(self.groups))  # a row without a place is drawn on its own
        turns[rows] = random.random(len(rows) + 1)[stretches]
        return np.sort(np.argsort(turns, kind="stable")[:size])


@dataclass(frozen=True)
class NewBatch:
    """All the new rows of one fill, of which a model may be asked for only some."""

    values: Array  # [column, row], not clipped to the fitted range
    places: Places
    asked: Array  # the positions of those that the model is asked for
    is_context: bool  # whether they inform one another, as they do if the user named the keys

    def after_fitted_rows(self, values: Array, places: Places) -> tuple[Array, Places, Array]:
        """The fitted rows that bear on the batch, followed by its own, and which the former are.

        If the batch is context, it takes the place of any fitted rows that it repeats.
        """
        rows, own = self._nearby(places), self.values[: len(values)]
        if self.is_context:
            rows = rows[~_recur(values.take(rows, axis=1), places.take(rows), own, self.places)]
        joined = np.hstack((values.take(rows, axis=1), own))
        return joined, places.take(rows).followed_by(self.places), rows

    def _nearby(self, fitted: Places) -> Array:
        """The fitted rows of the batch's groups. Of a single series, those within reach."""
        if fitted.has_groups:
            return np.flatnonzero(np.isin(fitted.groups, self.places.groups[self.places.is_known]))
        assert fitted.times is not None and self.places.times is not None
        rows, times = fitted.in_order(), self.places.times[self.places.is_known]
        if not len(times):
            return rows[:0]
        start = fitted.times[rows].searchsorted(times.min(), "left")
        stop = fitted.times[rows].searchsorted(times.max(), "right")
        return np.asarray(rows[max(0, start - CONTEXT_ROWS) : stop + CONTEXT_ROWS])


def _recur(fitted: Array, fitted_places: Places, new: Array, new_places: Places) -> Array:
    """A mask of the fitted rows that come again: at the same time, or else with the same values."""
    if fitted_places.times is not None:
        return np.isin(fitted_places.keys(), new_places.keys()[new_places.is_known])
    old, again = (
        row_hashes(np.vstack((values, places.groups)))
        for values, places in ((fitted, fitted_places), (new, new_places))
    )
    return np.isin(old, again)
