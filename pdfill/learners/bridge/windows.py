"""The means of numbers, and the shares of levels, in windows around some spots."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...timeline import Anchors

N_LEVELS_TRIED = 5  # cells spread over a group, among which its commonest level is sought
FIXED_POINT = 2.0**30  # running sums are whole numbers, so that no other group's rows round them


class Series(NamedTuple):
    """Numbers of about unit size, one for each rank of a track."""

    values: Array
    sums: Array  # running; their differences are exact even where they overflow

    @classmethod
    def of(cls, values: Array) -> "Series":
        sums = np.zeros(len(values) + 1, np.int64)
        np.multiply(values, FIXED_POINT, out=sums[1:], casting="unsafe")
        return cls(values, sums.cumsum(out=sums))

    def mean(self, anchors: Anchors, n_each_side: int | None = None) -> Array:
        """The mean over a window around each spot; NaN over no cells."""
        start, stop = anchors.window(n_each_side)
        return mean_of(self.sums, (start, anchors.left, anchors.right, stop))

    def line(self, anchors: Anchors) -> Array:
        """The line between the anchors, or the group's mean for a spot that has no time."""
        line = anchors.line(self.values)
        if anchors.is_timed.all():
            return line
        return np.where(anchors.is_timed, line, self.mean(anchors))


def mean_of(sums: Array, edges: tuple[Array, Array, Array, Array]) -> Array:
    """The mean over two spans of ranks, given where each starts and stops."""
    start, left, right, stop = edges
    total, count = sums[left] - sums[start] + sums[stop] - sums[right], left - start + stop - right
    return np.asarray(total / np.where(count > 0, count * FIXED_POINT, np.nan))


class Levels:
    """The codes of a column's levels, one for each rank of a track."""

    def __init__(self, codes: Array, n_levels: int) -> None:
        self.codes, self.n_levels = codes.astype(np.int64), n_levels
        self.by_level = np.sort(self.codes * len(codes) + np.arange(len(codes)))

    def share_of(
        self, levels: Array | int, anchors: Anchors, n_each_side: int | None = None
    ) -> Array:
        """The share that each spot's level has of a window around it."""
        start, stop = anchors.window(n_each_side)
        edges = np.array([start, anchors.left, anchors.right, stop], np.int64)
        counts = self.by_level.searchsorted(levels * len(self.codes) + edges)
        signs = np.array([-1, 1, -1, 1])
        return np.asarray(signs @ counts / np.maximum(signs @ edges, 1))

    def shares(self, anchors: Anchors) -> Array:
        """`[level, spot]`, over all that a spot may draw on."""
        return np.array([self.share_of(level, anchors) for level in range(self.n_levels)])

    def commonest(self, anchors: Anchors) -> Array:
        """The commonest level around each spot, of those at its anchors and a few others."""
        n_before = anchors.left - anchors.first
        fractions = (np.arange(N_LEVELS_TRIED)[:, None] + 0.5) / N_LEVELS_TRIED
        steps = (fractions * anchors.n_observed).astype(int)
        ranks = np.where(steps < n_before, anchors.first + steps, anchors.right + steps - n_before)
        tried = self.codes[np.vstack((anchors.before, anchors.after, ranks))]
        shares = [self.share_of(levels, anchors) for levels in tried]
        return np.take_along_axis(tried, np.argmax(shares, axis=0)[None], axis=0)[0]
