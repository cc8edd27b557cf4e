"""What may tell how far a number lies from the line between its anchors."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...timeline import Anchors
from .scene import Scene
from .surroundings import Cells
from .windows import Series

# In observed cells on each side. None is the whole group.
WINDOWS = (2, 4, 12)
INDEX_WINDOWS = (2, 12, None)
PEER_WINDOWS = (2, None)
TREND_LENGTHS = (1, 3, 10)
N_LEVEL_FEATURES = 3  # the first features say where the line lies, and not how the series moves


class Index(NamedTuple):
    """What the helpers make of a column: at its observed cells, and at the cells to predict."""

    series: Series
    here: Array


class Reach(NamedTuple):
    """How far some cells are from what is known."""

    log_steps: Array  # the logarithm of the distance to the anchors
    is_one_sided: Array
    is_timeless: Array

    @classmethod
    def of(cls, anchors: Anchors, step: float) -> "Reach":
        # Between two anchors, a random walk is as uncertain as at this distance from one.
        distance = anchors.since * np.where(anchors.is_between, 2 * (1 - anchors.share), 1)
        log_steps = np.log(0.5 + distance / step) * anchors.is_timed
        return cls(log_steps, anchors.is_timed & ~anchors.is_between, ~anchors.is_timed)


def features_of(
    scene: Scene, anchors: Anchors, cells: Cells, by_change: Index, by_level: Index, step: float
) -> Array:
    """`[feature, cell]`, all in the column's scaled units."""
    own, line = scene.own, scene.line(anchors, cells)
    group_mean, shrinkage = scene.group_mean(anchors, cells), 1 / (1 + anchors.n_observed)
    features = [-line, -group_mean * shrinkage, np.ones(len(line))]
    features += [by_level.here - line, (by_level.series.mean(anchors) - group_mean) * shrinkage]
    is_comparable = scene.is_comparable(anchors, cells)
    for index, n_trends in ((by_change, 2), (by_level, 1)):
        moves = [index.here - index.series.line(anchors)]
        if scene.has_order:
            moves += _pulls(index.series, anchors, INDEX_WINDOWS)
            moves += _bends(index.series, anchors, TREND_LENGTHS[:n_trends])
        features += [move * is_comparable for move in moves]
    if scene.has_order:
        features += [group_mean - line, *_pulls(own, anchors, WINDOWS)]
        features += _bends(own, anchors, TREND_LENGTHS)
        ahead = np.where(anchors.has_before, anchors.since, -anchors.since) / step
        features.append(np.where(anchors.is_between, 0, ahead))  # for a drift that all groups share
    if scene.of_peers:
        deviation, is_known = scene.peer_deviation(anchors, cells)
        moves = [deviation, *_pulls(scene.of_peers, anchors, PEER_WINDOWS)]
        moves += _bends(scene.of_peers, anchors, TREND_LENGTHS[:2])
        features += [move * is_known for move in moves]
    if scene.lags:
        completed = scene.surroundings.completed[scene.column]
        features += scene.lags.deviations(scene.track, anchors, cells, completed)
    return np.array(features)


def _pulls(series: Series, anchors: Anchors, windows: tuple[int | None, ...]) -> list[Array]:
    """How far the means of some windows lie from the line."""
    line = series.line(anchors)
    return [series.mean(anchors, window) - line for window in windows]


def _bends(series: Series, anchors: Anchors, lengths: tuple[int, ...]) -> list[Array]:
    """How far the slopes beyond the anchors carry a curve from the line, as in a cubic spline."""
    span = anchors.since + anchors.until
    rise = series.values[anchors.after] - series.values[anchors.before]
    chord = rise / np.where(span > 0, span, 1)
    lever = anchors.since * np.where(anchors.is_between, 1 - anchors.share, 1)
    share = np.where(anchors.is_between, anchors.share, anchors.has_after)
    bends = []
    for length in lengths:
        before, after = anchors.slopes(series.values, length)
        turns = (1 - share) * np.nan_to_num(before - chord) + share * np.nan_to_num(chord - after)
        bends.append(turns * lever)
    return bends
