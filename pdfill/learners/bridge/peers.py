"""What the other groups did at the same time, in the fitted rows."""

from typing import Self

import numpy as np

from ...arrays import Array
from ...places import Places

MIN_ROWS_PER_TIME = 2
MAX_FOLDS = 16


class Peers:
    """For any group and time: the mean of the other groups, each about its own mean.

    The groups are dealt into folds, and a group's peers are those of the other folds. If only its
    own were left out, a model could learn each time's total and work a cell out from the rest.
    """

    def __init__(self, places: Places, completed: Array, times: Array) -> None:
        groups = places.groups
        self.times, self.n_folds = times, min(MAX_FOLDS, len(groups) // len(times) + 1)
        self.n_groups = int(groups.max()) + 1  # all new ones count as one more
        slots, sizes = self.look_up(places), np.maximum(np.bincount(groups), 1)

        def sums_of_others(weights: Array | None) -> Array:
            sums = np.bincount(slots, weights, len(times) * self.n_folds).reshape(len(times), -1)
            return np.append(sums.sum(axis=1, keepdims=True) - sums, 0)

        counts = sums_of_others(None)
        # By column and slot. It is NaN where there is no peer, as in the last slot.
        self.means = np.empty((len(completed), len(counts)), np.float32)
        for means, cells in zip(self.means, completed, strict=True):
            offsets = cells - (np.bincount(groups, cells) / sizes)[groups]
            means[:] = sums_of_others(offsets) / np.where(counts > 0, counts, np.nan)

    @classmethod
    def of(cls, places: Places, completed: Array) -> Self | None:
        """The peers, or None if groups do not share their times, or only the past may be used.

        The `places` are all known, and `completed[column, row]` has no gaps.
        """
        if places.times is None or places.past_only or not places.has_groups:
            return None
        times = np.unique(places.times)
        are_shared = 0 < MIN_ROWS_PER_TIME * len(times) <= len(places.times)
        return cls(places, completed, times) if are_shared else None

    def look_up(self, places: Places) -> Array:
        """Each row's slot in `means`."""
        assert places.times is not None
        numbers = self.times.searchsorted(places.times).clip(max=len(self.times) - 1)
        slots = numbers * self.n_folds + np.minimum(places.groups, self.n_groups) % self.n_folds
        return np.where(self.times[numbers] == places.times, slots, -1).astype(np.int32)
