"""One column of numbers in its surroundings: all the series that its features are read from."""

from collections.abc import Callable

import numpy as np

from ...arrays import Array
from ...timeline import Anchors
from .seasons import Lags
from .surroundings import Cells, Surroundings, chunks
from .windows import Series, mean_of

VOLATILITY_WINDOW = 6  # in observed cells on each side


class Scene:
    def __init__(
        self,
        surroundings: Surroundings,
        column: int,
        lags: Lags | None,
        peer_means: Array | None,
    ) -> None:
        """`peer_means` are by position, and NaN where no peer was fitted."""
        self.surroundings, self.column, self.lags = surroundings, column, lags
        self.track, values = surroundings.track(column)
        self.own = Series.of(surroundings.scales.forward(column, values))
        self.steps = Series.of(np.abs(np.diff(self.own.values, prepend=0))).sums
        self.has_order = surroundings.places.times is not None
        self.peer_means, self.of_peers = peer_means, None
        if peer_means is not None:
            means = peer_means[self.track.positions]
            self.of_peers, self.has_peers = Series.of(np.nan_to_num(means)), ~np.isnan(means)

    def group_mean(self, anchors: Anchors, cells: Cells) -> Array:
        """A single series has none of its own, and takes the table's."""
        if not self.surroundings.places.has_groups:
            return np.zeros(len(cells.positions))
        return self.own.mean(anchors) + cells.jitter

    def line(self, anchors: Anchors, cells: Cells) -> Array:
        """The line between the anchors, or the group's mean for a cell that has no time."""
        line = anchors.line(self.own.values)
        if anchors.is_timed.all():
            return line
        return np.where(anchors.is_timed, line, self.group_mean(anchors, cells))

    def along(self, function: Callable[[Array, Array], Array]) -> Array:
        """A function of completed rows and their times, at each of the observed cells."""
        positions, completed = self.track.positions, self.surroundings.completed
        parts = [
            function(completed.take(positions[part], axis=1), self.track.times[part])
            for part in chunks(len(positions))
        ]
        return np.concatenate(parts, axis=-1)

    def truth(self, lessons: Cells) -> Array:
        return np.asarray(self.own.values[self.track.ranks[lessons.positions]])

    def is_comparable(self, anchors: Anchors, cells: Cells) -> Array:
        """Whether a row knows the same helpers as its anchor. Else they only seem to change."""
        n_unknown = self.surroundings.n_unknown
        at_anchor = n_unknown[self.track.positions[anchors.before]]
        return np.asarray(at_anchor == n_unknown[cells.positions])

    def peer_deviation(self, anchors: Anchors, cells: Cells) -> tuple[Array, Array]:
        """How far the other groups lay from their own line, and whether that is known."""
        if self.of_peers is None or self.peer_means is None:
            return np.zeros(len(cells.positions)), np.zeros(len(cells.positions), bool)
        deviations = self.peer_means[cells.positions] - anchors.line(self.of_peers.values)
        is_known = self.has_peers[anchors.before] & self.has_peers[anchors.after]
        is_known &= anchors.is_timed & ~np.isnan(deviations)
        return np.where(is_known, deviations, 0), is_known

    def volatility(self, anchors: Anchors) -> Array:
        """The mean size of the steps beyond the anchors; NaN if there is none."""
        start, stop = anchors.window(VOLATILITY_WINDOW)
        # The first step of each side comes from a cell outside it.
        start, right = np.minimum(start + 1, anchors.left), np.minimum(anchors.right + 1, stop)
        return mean_of(self.steps, (start, anchors.left, right, stop))
